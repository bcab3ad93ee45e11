// Just enough lexing to find the declarations of C, C++ and OpenCL C.
#pragma once

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ulpine::draft {

using Tokens = std::span<const std::string>;

/// Words, numbers and single marks. Comments, strings and preprocessor lines are left out.
std::vector<std::string> tokensOf(const std::filesystem::path& source);

bool isWord(const std::string& token);

inline bool mentions(Tokens tokens, std::initializer_list<std::string_view> words) {
  return std::ranges::find_first_of(tokens, words) != tokens.end();
}

/// What follows the first `sequence`; empty if there is none.
Tokens after(Tokens tokens, std::initializer_list<std::string_view> sequence);

/// What lies between the ( or { that `tokens` starts with and its partner.
Tokens enclosed(Tokens tokens);

/// Split at each `separator` that is outside all brackets. No part is empty.
std::vector<Tokens> split(Tokens tokens, std::string_view separator);

/// The whole number that `tokens` starts with, or else `otherwise`.
std::uint64_t leadingNumber(Tokens tokens, std::uint64_t otherwise);

}  // namespace ulpine::draft
