// A device under judgement, and the settings of a run.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>

#include "conformance/judge/result.h"
#include "conformance/judge/verdict/harness.h"
#include "conformance/targets/devices/simulated.h"

namespace ulpine {

/// The seed of a run that names none.
inline constexpr std::uint64_t defaultSeed = 1;

struct CheckOptions {
  std::uint64_t seed = defaultSeed;
  Effort effort = Effort::normal;
  /// Whether a wrong answer outside the domain fails a kernel.
  bool strict = false;
  /// Whether to leave an op at its first failing case.
  bool failFast = false;
  /// Whether results keep a record of each case.
  bool recordCases = false;
  /// Changes to each device's own profile, as `Profile::with` takes them.
  std::string profile;
  Oracle oracle = Oracle::binary64;
  /// Where replay files go. Empty saves none.
  std::filesystem::path failures;
  /// After it no case is begun, and no failure is explained.
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  /// Told what is being judged, and what share of that is done. Optional.
  std::function<void(const std::string& what, double done)> progress;

  bool isLate() const { return std::chrono::steady_clock::now() > deadline; }
};

struct DeviceUnderTest {
  /// The target as the command line takes it.
  std::string label;
  Harness harness;
  /// Opens another device of the same target, by its selector.
  std::function<std::unique_ptr<DeviceUnderTest>(const std::string&)> openSibling;
  /// Whether its kernels are to meet its target's simulator too.
  bool withSimulator = false;
  std::map<std::string, std::unique_ptr<DeviceUnderTest>> siblings;

  bool isSimulator() { return !harness.device().info().checks.empty(); }
  /// Opened once. Throws Unavailable or InputError. Threads may ask for different ones at once.
  DeviceUnderTest& sibling(const std::string& selector);

  /// Those that it brings with it, or narrows.
  std::vector<const Op*> ownOps();
  /// The named ops, with its own in the place of any that have the same name. In order of name.
  std::vector<const Op*> ops();

  /// The device's profile, then the kernel's changes to it, then the user's.
  Profile profileFor(const Support& kernel, const CheckOptions& options);
  /// A result with no cases yet. Throws InputError if the device takes that name for an op with
  /// other operands.
  Result newResult(const Op& op, Type type, const Support& kernel, const CheckOptions& options);
};

}  // namespace ulpine
