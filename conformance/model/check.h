// Judging devices on a whole GPT-2: each op, then the logits, then sampling.
#pragma once

#include <string>
#include <vector>

#include "conformance/judge/check/selection.h"
#include "conformance/model/model.h"
#include "conformance/model/text/tokenizer.h"

namespace ulpine {

using DevicesUnderTest = std::span<const std::unique_ptr<DeviceUnderTest>>;

/// Adds the results to `report` under `name`. The oracle stands in for an op that a device lacks
/// or that `selection` leaves out.
void checkModel(DevicesUnderTest duts, const std::string& name, const Model& model,
                const std::vector<Token>& prompt, const Selection& selection,
                const CheckOptions& options, Report& report);

/// The same on `seededModel`, for each device that can run all of it, unless `selection` asks
/// for certain ops or leaves f32 out.
void checkSeededModel(DevicesUnderTest duts, const Selection& selection,
                      const CheckOptions& options, Report& report);

}  // namespace ulpine
