// What a failing kernel gave on some cases. A hypothesis holds only if it accounts for all of them.
#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <type_traits>

#include "conformance/judge/check/shrink.h"

namespace ulpine {

struct Probe {
  Case testCase;
  Placement layout;
  Expectation expectation;
  Trial trial;

  /// Which of the outputs is looked at.
  std::size_t output = 0;

  /// Makes that the one that failed.
  void focusOnFault();
  std::size_t operand() const { return testCase.op->writtenOperand(output); }
  /// The oracle's estimates of that output, and what the kernel wrote there.
  const std::vector<Estimate>& expected() const { return expectation[output].elements; }
  const Tensor& got() const;
  /// Whether that output's element `at` is judged, and is off by more than its limit and any
  /// rounding to 16 bits.
  bool isWrongAt(std::size_t at) const;
};

/// Edits a case, and says whether the edit applies to it.
using Change = std::function<bool(Case&)>;
/// What a kernel with some particular fault would give; nothing if that cannot be said.
using Rival = std::function<std::optional<Expectation>(const Case&)>;

class Probes {
 public:
  Probes(const Profile& profile, const Counterexample& smallest);

  const Profile& profile;
  const Op& op;
  const Type type;
  /// The smallest case, then failing cases of as many families as there are. All came back.
  std::vector<Probe> failing;
  std::vector<Probe> passing;

  const Probe& smallest() const { return failing.front(); }
  /// Whether every probe's outputs pass the gates against `rival`'s.
  bool explainedBy(const Rival& rival) const;
  /// The same, for the op's own oracle on changed inputs.
  bool explainedByChange(const Change& change) const;
  /// Whether no error is even twice its bound, so that any formula near the true one would fit.
  bool isJustOutside() const;
  /// Whether every failing probe's outputs would pass under `other`.
  bool wouldPassUnder(const Profile& other) const;
  /// The same, and whether most of their wrong elements would be judged there, and not just
  /// excused.
  bool explainedByProfile(const Profile& other) const;
  /// The op's own oracle.
  Expectation expect(const Case& testCase) const;

  /// What `explain()` finds within so much of the oracle's work. Past that it is broken off, and
  /// finds nothing: an experiment that was not made must not count as one that failed.
  template <class Explain>
  std::invoke_result_t<Explain> within(double allowance, Explain explain) const {
    std::invoke_result_t<Explain> found;
    allowance_ = allowance;
    try {
      found = explain();
    } catch (const OutOfAllowance&) {
      found = {};
    }
    allowance_ = infinity;
    return found;
  }

 protected:
  /// Comes before each run of the oracle.
  void charge(const Case& testCase) const;

 private:
  struct OutOfAllowance : std::exception {};

  mutable double allowance_ = infinity;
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
