// Experiments on a kernel that has failed.
#pragma once

#include <optional>
#include <vector>

#include "conformance/judge/check/replay.h"
#include "conformance/judge/diagnosis/probes.h"

namespace ulpine {

/// How each planned case fared.
struct History {
  std::vector<PlannedCase> passed, failed;
  /// The case that ran just before the one that was shrunk.
  std::optional<PlannedCase> previous;
};

class Experiments : public Probes {
 public:
  Experiments(Harness& harness, const Profile& profile, const History& history,
              const Counterexample& smallest);

  Harness& harness;
  const History& history;

  /// Fills `failing` and `passing`, from every family at the smallest case's shape and from the
  /// plan.
  void gatherProbes();
  /// Whether the target's own profile says that it is in a shading language.
  bool judgesShader() const;
  /// The same for any language whose kernels run in workgroups, and keep no state of their own.
  bool judgesWorkgroups() const;

  Case remake(const Recipe& recipe) const;
  Trial run(const Case& testCase, const Placement& layout);
  bool passes(const Case& testCase, const Placement& layout);

  /// Whether it failed on plain random inputs too, and not only on hard ones.
  bool failsOnOrdinaryInputs() const;
  /// Whether every failing probe passes once it is changed.
  bool curedBy(const Change& change);

 private:
  void addProbe(Case testCase, const Placement& layout);

  double probeWork_ = 0;
};

}  // namespace ulpine
