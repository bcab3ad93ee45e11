// The ops that have names. Each is a .toml file in this folder, written as a manifest would be.
#pragma once

#include <map>
#include <string_view>

#include "conformance/cases/by_hand.h"

namespace ulpine {

/// In order.
std::vector<std::string> opNames();
/// In order of name. Making them all takes some milliseconds.
std::vector<const Op*> catalogue();

/// The ops of GPT-2, and all that the built-in backends have.
std::vector<const Op*> gpt2Ops();
std::vector<const Op*> coreOps();

// What these give lives as long as the process, and equal definitions give the same op. Each throws
// InputError, with the nearest name or the place.

const Op& opNamed(std::string_view name);
const Op& opDefinedBy(const Definition& definition);
/// Of a named op, with every operand zero.
inline Case caseOf(const Call& call) { return {opNamed(call.op), call}; }

/// The same as `opDefinedBy`, for an op that is not to be kept.
SharedOp makeOp(const Definition& definition);

/// In by_hand/.
extern const ByHand l2NormRsqrtByHand, rnntLossByHand, sampleTopKByHand;

/// Each file's name without .toml, and its text.
extern const std::map<std::string_view, std::string_view> catalogueFiles;

}  // namespace ulpine
