// What a device or its driver cannot do is never the kernel's fault.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/engine.h"

namespace ulpine {

/// The kernel needs a feature that the device lacks, so it is for another kind of device.
struct Lacking : Unavailable {
  using Unavailable::Unavailable;
};

/// Runs `build`, in which a driver compiles and no code of any kernel runs. A failure that would be
/// a KernelFault, be it an error, a crash or a hang, is Unavailable instead.
void building(const std::function<void()>& build);

/// What `load` gives or, if it throws Unavailable, a program that refuses every call for that
/// reason. So a manifest's other kernels are still judged.
std::unique_ptr<Program> loadOrRefuse(const std::function<std::unique_ptr<Program>()>& load);

/// "the kernel needs 40000 bytes of shared memory, and the device allows 32768"; or empty, if
/// `needed` is at most `most`.
std::string pastLimit(double needed, std::string_view what, double most);

/// The same for a workgroup, whose size has a limit on each axis and in all.
std::string pastWorkgroupLimit(const std::array<std::uint64_t, 3>& size,
                               const std::array<std::uint64_t, 3>& mostOnAxis,
                               std::uint64_t mostInAll);

/// The first of `reasons` that is not empty, if any.
std::string firstOf(std::initializer_list<std::string> reasons);

}  // namespace ulpine
