// A case as replay files and suites store it: JSON for the call, safetensors for the inputs.
#pragma once

#include "conformance/cases/case.h"
#include "conformance/data/files/field.h"
#include "conformance/data/files/safetensors.h"

namespace ulpine {

/// The keys op, type, sizes, scalars, family and inputs; and definition, unless the name says it
/// all.
nlohmann::json toJson(const Op& op, const Call& call, const std::string& family, Inputs inputs);

// Each throws InputError.
const Op& opFrom(const Field& stored);
/// `stored` has no keys but those that `toJson` writes, and `others`.
Call callFrom(const Op& op, const Field& stored, std::vector<std::string> others);
Inputs inputsFrom(const Field& stored);
/// Each operand that is read is the tensor named `prefix` and then the operand's name.
Case caseFrom(const Op& op, const Call& call, const Safetensors& file, const std::string& prefix);

}  // namespace ulpine
