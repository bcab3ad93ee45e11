#include "conformance/report/shard.h"

#include <fmt/core.h>
#include <charconv>

#include "conformance/errors.h"

namespace ulpine {
namespace {

constexpr std::size_t mostShards = 4096;

/// 0 unless all of `text` is a number.
std::size_t wholeNumber(std::string_view text) {
  std::size_t value = 0;
  return std::from_chars(text.begin(), text.end(), value).ptr == text.end() ? value : 0;
}

}  // namespace

Shard Shard::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const Shard shard{wholeNumber(text.substr(0, slash)), wholeNumber(text.substr(slash + 1))};
  if (slash == text.npos || shard.index < 1 || shard.index > shard.count ||
      shard.count > mostShards) {
    throw InputError(fmt::format("a shard is I/N with 1 ≤ I ≤ N ≤ {}, not '{}'", mostShards, text));
  }
  return shard;
}

std::string Shard::name() const { return fmt::format("{}/{}", index, count); }

}  // namespace ulpine
