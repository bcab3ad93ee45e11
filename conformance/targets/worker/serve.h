// The worker's side: it holds the kernels and their inputs, and never an expected value or a seed.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "conformance/targets/devices/backend_device.h"

namespace ulpine {

/// Somewhere that devices come from: a backend's table, or a user's file.
struct DeviceSource {
  std::function<std::vector<DeviceEntry>()> list;
  std::function<std::unique_ptr<Device>(const std::string& selector, unsigned threads)> open;
  /// Optional.
  std::function<std::vector<Ingredient>()> ingredients;
};

DeviceSource sourceOf(const ulpine_backend& backend);

/// Answers the judge until it hangs up. The first failure, `load`'s included, is sent to the judge
/// and ends the service. The process cannot outlive the judge: see lifeline.h.
void serve(const std::function<DeviceSource()>& load);

}  // namespace ulpine
