// Replay files: one saved failure each. docs/formats.md describes them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "conformance/cases/plan.h"

namespace ulpine {

inline constexpr int replayFormat = 1;

struct ReplayStep {
  Case testCase;
  Placement layout;
};

struct Replay {
  /// The failing call comes last. Any before it are the history that the fault needs.
  std::vector<ReplayStep> steps;
  /// How many times to run the steps, for a fault that comes and goes.
  std::size_t rounds = 1;
  std::string target;
  /// As `Profile::name` gives it.
  std::string profile;
};

/// Saves it in `folder` as OP-N.safetensors, with the first N that is free.
std::filesystem::path saveReplay(const std::filesystem::path& folder, const Replay& replay);
/// Throws InputError.
Replay loadReplay(const std::filesystem::path& path);

}  // namespace ulpine
