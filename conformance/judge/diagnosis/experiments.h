// Experiments on a kernel that has failed. A hypothesis holds only if it accounts for every probe.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/judge/check/replay.h"
#include "conformance/judge/check/shrink.h"

namespace ulpine {

/// How each planned case fared.
struct History {
  std::vector<PlannedCase> passed, failed;
  /// The case that ran just before the one that was shrunk.
  std::optional<PlannedCase> previous;
};

struct Probe {
  Case testCase;
  Placement layout;
  Expectation expectation;
  Trial trial;

  /// Which of the outputs is looked at.
  std::size_t output = 0;

  /// Makes that the one that failed.
  void focusOnFault();
  std::size_t operand() const;
  /// The oracle's estimates of that output, and what the kernel wrote there.
  const std::vector<Estimate>& expected() const { return expectation[output].elements; }
  const Tensor& got() const;
  /// Whether that output's element `at` is judged, and is off by more than its bound and one ULP.
  bool isWrongAt(std::size_t at) const;
};

/// Edits a case, and says whether the edit applies to it.
using Change = std::function<bool(Case&)>;
/// What a kernel with some particular fault would give; nothing if that cannot be said.
using Rival = std::function<std::optional<Expectation>(const Case&)>;

class Experiments {
 public:
  Experiments(Harness& harness, const Profile& profile, const History& history,
              const Counterexample& smallest);

  Harness& harness;
  const Profile& profile;
  const History& history;
  const Op& op;
  const Type type;
  /// The shrunk case, then failing cases of as many families as there are. All came back.
  std::vector<Probe> failing;
  std::vector<Probe> passing;

  /// Fills `failing` and `passing`, from every family at the smallest case's shape and from the
  /// plan.
  void gatherProbes();
  /// Whether the target's own profile says that it is in a shading language.
  bool judgesShader() const;
  /// The same for any language whose kernels run in workgroups, and keep no state of their own.
  bool judgesWorkgroups() const;

  const Probe& smallest() const { return failing.front(); }
  Case remake(const Recipe& recipe) const;
  Trial run(const Case& testCase, const Placement& layout);
  bool passes(const Case& testCase, const Placement& layout);

  /// Whether it failed on plain random inputs too, and not only on hard ones.
  bool failsOnOrdinaryInputs() const;
  /// Whether every failing probe passes once it is changed.
  bool curedBy(const Change& change);
  /// Whether every probe's outputs pass the gates against `rival`'s.
  bool explainedBy(const Rival& rival) const;
  /// The same, for the op's own oracle on changed inputs.
  bool explainedByChange(const Change& change) const;
  /// Whether no error is even twice its bound, so that any formula near the true one would fit.
  bool isJustOutside() const;
  /// Whether every failing probe's outputs would pass under `other`.
  bool wouldPassUnder(const Profile& other) const;

 private:
  void addProbe(Case testCase, const Placement& layout);

  double probeWork_ = 0;
};

/// Applies `edit` to each element. True if any changed.
bool editEach(Tensor& tensor, const std::function<double(double)>& edit);
/// The same for each row that the hazard aims at.
bool editRows(Case& testCase, Hazard hazard, const std::function<void(Row)>& edit);

/// The floating operands that are read.
std::vector<std::size_t> floatingInputs(const Op& op);
bool hasOperand(const Op& op, std::string_view name);
bool hasFamily(const Op& op, std::string_view name);

}  // namespace ulpine
