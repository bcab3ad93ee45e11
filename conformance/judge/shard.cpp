#include "conformance/judge/shard.h"

#include <fmt/core.h>

#include "conformance/data/errors.h"
#include "conformance/data/files/text.h"

namespace ulpine {
namespace {

constexpr std::size_t mostShards = 4096;

}  // namespace

Shard Shard::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const Shard shard{parseWhole(text.substr(0, slash)).value_or(0),
                    parseWhole(text.substr(slash + 1)).value_or(0)};
  if (slash == text.npos || shard.index < 1 || shard.index > shard.count ||
      shard.count > mostShards) {
    throw InputError(fmt::format("a shard is I/N with 1 ≤ I ≤ N ≤ {}, not '{}'", mostShards, text));
  }
  return shard;
}

std::string Shard::name() const { return fmt::format("{}/{}", index, count); }

}  // namespace ulpine
