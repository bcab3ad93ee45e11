// The specification's functions by name, in the text form that its Lean evaluator reads.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

namespace ulpine::reference {

/// Enough for GPT-2's largest product at one position, and over in about a second.
inline constexpr std::uint64_t stepsPerCall = std::uint64_t{1} << 26;

/// Answers `name argument argument ...`. An argument or a result is a list of 64-bit hexadecimal
/// words (a double's bits, or an integer) with commas between them; `-` is the empty list.
/// Throws std::invalid_argument, with the cause, if the call is malformed or asks too much.
std::string answerCall(std::string_view call, std::uint64_t mostSteps = stepsPerCall);

/// Answers one call a line, up to a blank line as Lean's evaluator does. Gives that line's number
/// if calls follow it. What it throws names the line.
std::optional<std::size_t> answerCalls(std::istream& calls, std::ostream& answers,
                                       std::uint64_t mostSteps = stepsPerCall);

}  // namespace ulpine::reference
