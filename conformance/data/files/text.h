// Text that a person typed or another program saved.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ulpine {

/// All of `text` as decimal digits; nothing if it is anything else, or is above `most`.
std::optional<std::uint64_t> parseWhole(std::string_view text, std::uint64_t most = UINT64_MAX);

/// A UTF-8 file or pipe, without its byte-order mark. Throws InputError for UTF-16, for a Git LFS
/// pointer, and as soon as it is seen to hold more than `mostBytes`.
std::string readText(const std::filesystem::path& path, std::size_t mostBytes);

/// Writes to standard error. That it is closed or full is no reason to stop.
void say(std::string_view text);

/// `text` with A to Z in lower case.
std::string lowerCase(std::string text);

/// The complaint about a file that a clone without Git LFS has left as a stub.
std::string describeLfsPointer(std::string_view name);

}  // namespace ulpine
