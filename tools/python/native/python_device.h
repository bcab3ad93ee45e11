// A Python object as a `Device`. ulpine/_device.py is the other side.
#pragma once

#include <nanobind/nanobind.h>
#include <memory>

#include "conformance/targets/devices/backend_device.h"

namespace ulpine::python {

/// Gives each exception of errors.h a Python class in `module`, and translates both ways.
void bindErrors(nanobind::module_& module);

/// Calls `open(selector, threads)`. Neither this nor the device needs the caller to hold the GIL.
/// The device's calls run in the floating-point environment that `open` leaves.
std::unique_ptr<Device> openDevice(nanobind::handle open, const std::string& selector,
                                   unsigned threads);

/// Hashes each of the files that `files()` names, as bytes. The caller need not hold the GIL.
std::vector<Ingredient> ingredientsFrom(nanobind::handle files);

}  // namespace ulpine::python
