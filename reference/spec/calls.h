// The specification's functions by name, in the text form that its Lean evaluator reads.
#pragma once

#include <string>
#include <string_view>

namespace ulpine::reference {

/// Answers `name argument argument ...`. An argument or a result is a list of 64-bit hexadecimal
/// words (a double's bits, or an integer) with commas between them; `-` is the empty list.
/// Throws std::invalid_argument, with the cause, if the call is malformed or asks too much.
std::string answerCall(std::string_view call);

}  // namespace ulpine::reference
