// A table of kernels/backend.h, called in this process.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "conformance/targets/devices/device.h"
#include "kernels/backend.h"

namespace ulpine {

/// See `ulpine_device_entry`.
struct DeviceEntry {
  std::string selector;
  std::string name;
  bool judgedByDefault = true;
};

/// A file, or a compiler, on which a kernel's answers depend.
struct Ingredient {
  std::string name;
  std::string sha256;
};

std::vector<DeviceEntry> listDevices(const ulpine_backend& backend);

/// An empty selector opens the best device, and 0 threads leaves their number to the backend.
std::unique_ptr<Device> openDevice(const ulpine_backend& backend, const std::string& selector,
                                   unsigned threads);

}  // namespace ulpine
