// The ordered reference as a `Decoder`. The model must outlive it.
#pragma once

#include <functional>
#include <memory>

#include "conformance/model/decoder.h"
#include "conformance/model/model.h"

namespace ulpine {

/// In binary64, with the specification's bits.
std::unique_ptr<Decoder> oracleDecoder(const Model& model);

/// The same operations in f32, for a model in f32. `multiplicands`, if given, rounds the operands
/// of every matrix product in place.
std::unique_ptr<Decoder> yardstickDecoder(const Model& model,
                                          std::function<void(std::span<float>)> multiplicands = {});

}  // namespace ulpine
