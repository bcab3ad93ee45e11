// What is written in C++ for the few ops that a formula cannot say. Each member is optional.
#pragma once

#include "conformance/cases/case.h"

namespace ulpine {

struct ByHand {
  /// Nothing leaves it to the formula.
  std::optional<Expectation> (*expect)(const Case&, const Profile&) = nullptr;
  std::optional<ExactOutputs> (*exact)(const Case&, const Profile&) = nullptr;
  std::string_view derivation;
  int boundsVersion = 2;
  Aims aims;
  Families (*families)(const Op&) = nullptr;
  /// Runs after each family.
  void (*complete)(Draft&) = nullptr;
  /// In elements, beyond a pass over the operands.
  double (*cost)(const Sizes&) = nullptr;
  /// Whether the integer inputs of a case from outside, such as a file, are in range.
  bool (*indicesInRange)(const Case&) = nullptr;
  /// For an op whose outputs show no error, so that a search needs another slope: how much of what
  /// the bound allows an answer used, and a way to aim a case at a share of that.
  double (*shareUsed)(const Case&, const Profile&, std::span<const Tensor> after) = nullptr;
  void (*aimAtShare)(Case&, const Profile&, double share, std::uint64_t seed) = nullptr;
};

}  // namespace ulpine
