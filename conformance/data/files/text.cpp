#include "conformance/data/files/text.h"

#include <fmt/core.h>
#include <algorithm>
#include <charconv>
#include <cstdio>

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"

namespace ulpine {

std::optional<std::uint64_t> parseWhole(std::string_view text, std::uint64_t most) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && value <= most ? std::optional(value) : std::nullopt;
}

std::string readText(const std::filesystem::path& path, std::size_t mostBytes) {
  std::string text = readFile(path, mostBytes);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw InputError(path.string() + " is saved as UTF-16; save it as UTF-8");
  }
  if (text.starts_with("version https://git-lfs")) {
    throw InputError(describeLfsPointer(path.string()));
  }
  if (text.starts_with("\uFEFF")) text.erase(0, 3);
  return text;
}

void say(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string lowerCase(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

std::string describeLfsPointer(std::string_view name) {
  return fmt::format("{} is a Git LFS pointer, not the file itself: run git lfs pull", name);
}

}  // namespace ulpine
