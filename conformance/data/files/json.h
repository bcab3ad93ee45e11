// Parsing JSON that came from someone else.
#pragma once

#include <cstddef>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace ulpine {

inline constexpr std::size_t maxJsonBytes = 100'000'000;
inline constexpr std::size_t maxJsonValues = 4'000'000;
inline constexpr std::size_t maxJsonDepth = 64;

struct JsonLimits {
  std::size_t bytes = maxJsonBytes, values = maxJsonValues;
};

/// Refuses a repeated key, and too many values or too deep a nesting; skips a UTF-8 byte-order
/// mark. Throws InputError, which calls the text `name`.
nlohmann::json parseJson(std::string_view text, std::string_view name,
                         std::size_t mostValues = maxJsonValues);

/// `parseJson` of a file.
nlohmann::json readJson(const std::filesystem::path& path, JsonLimits most = {});

}  // namespace ulpine
