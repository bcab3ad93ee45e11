// The hub's name for a file's contents, which is also the name of their blob in the cache.
#pragma once

#include <filesystem>
#include <string_view>

namespace ulpine {

/// Lower-case hexadecimal, of that length.
bool isHash(std::string_view text, std::size_t digits);

/// The hub gives a SHA-256 for a large file and git's SHA-1 for a small one. A mirror may give the
/// plain SHA-1, or something that says nothing about the contents: then this is empty.
std::string_view kindOfHash(std::string_view etag);

/// Whether `path` is a file, and has the hash `etag` if that is one. Reads it whole.
bool matchesEtag(const std::filesystem::path& path, std::string_view etag);

}  // namespace ulpine
