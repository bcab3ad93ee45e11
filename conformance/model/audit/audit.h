// Judges each op of a running model on the inputs that the backend itself made, so that errors
// never compound and a fault is named where it arises.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "conformance/judge/check/dut.h"
#include "conformance/judge/reach.h"
#include "conformance/model/audit/baseline.h"
#include "conformance/model/runner.h"

namespace ulpine {

class Audit {
 public:
  /// Only `ops` run on the device. The oracle stands in for the others.
  Audit(DeviceUnderTest& dut, const std::vector<const Op*>& ops, const CheckOptions& options);

  /// Runs the text and judges every call. A crash is recorded against its op, and thrown again.
  void judgeText(Runner& runner, const Baseline& baseline);
  /// Enqueues a call with no judgement and no wait, unless the oracle has to stand in.
  void enqueue(const Runner& runner, const Launch& launch);

  /// Tries each op's claims of the same bits, on its call with the most rows. That may cost the
  /// device its device, so it comes last.
  void testClaims();

  const std::vector<Result>& results() const { return results_; }
  std::vector<Result> finish() &&;
  /// "gelu at layer 3, MLP"; empty if every call passed.
  const std::string& firstFault() const { return firstFault_; }

 private:
  Result* resultFor(const Call& call);
  void judgeCall(const Runner& runner, const Launch& launch, const std::string& when);

  std::vector<Tensor> runPoisoned(const Case& inputs, const Launch& launch);

  void record(Result& result, const Measurement& measurement, const Case& inputs,
              const Launch& launch, const std::string& when);

  DeviceUnderTest& dut_;
  Device& device_;
  const CheckOptions& options_;
  std::vector<Result> results_;
  std::string firstFault_;
  std::set<std::pair<std::string, Sizes>> watched_;
  std::map<Result*, Case> widest_;
  std::map<Result*, ReachLog> reach_;
};

/// "tokens 0 to 4" or "token 5"
std::string describeStretch(Stretch stretch);

}  // namespace ulpine
