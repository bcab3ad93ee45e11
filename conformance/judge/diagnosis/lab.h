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
  Case subject;
  Layout layout;
  Expectation expectation;
  Trial trial;

  /// The oracle's estimates of the first output, and what the kernel wrote there.
  const std::vector<Estimate>& expected() const { return expectation.front().elements; }
  const Tensor& got() const;
  /// Whether that output's element `at` is judged, and is off by more than its bound and one ULP.
  bool isWrongAt(std::size_t at) const;
};

/// Edits a case, and says whether the edit applies to it.
using Change = std::function<bool(Case&)>;
/// What a kernel with some particular fault would give; nothing if that cannot be said.
using Rival = std::function<std::optional<Expectation>(const Case&)>;

class Lab {
 public:
  Lab(Rig& rig, const Profile& profile, const History& history, const Counterexample& smallest);

  Rig& rig;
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
  Trial run(const Case& subject, const Layout& layout);
  bool passes(const Case& subject, const Layout& layout);

  /// Whether it failed on plain random inputs too, and not only on hard ones.
  bool failsOnOrdinaryInputs() const;
  /// Whether every failing probe passes once it is changed.
  bool curedBy(const Change& change);
  /// Whether every probe's outputs pass the gates against `rival`'s.
  bool explainedBy(const Rival& rival) const;
  /// The same, for the op's own oracle on changed inputs.
  bool explainedByChange(const Change& change) const;
  /// Whether every failing probe's outputs would pass under `other`.
  bool wouldPassUnder(const Profile& other) const;

 private:
  void addProbe(Case subject, const Layout& layout);

  double probeWork_ = 0;
};

/// Applies `edit` to each element. True if any changed.
bool editEach(Tensor& tensor, const std::function<double(double)>& edit);
/// The operands that are read and are of the storage type.
std::vector<std::size_t> floatingInputs(const Op& op);
bool hasOperand(const Op& op, std::string_view name);
bool hasFamily(const Op& op, std::string_view name);

}  // namespace ulpine
