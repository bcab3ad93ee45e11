#include "conformance/judge/result.h"

#include <algorithm>
#include <array>

#include "conformance/ops/catalogue.h"

namespace ulpine {

void Result::add(const Measurement& measurement) {
  ++cases;
  failedCases += measurement.fault.has_value();
  maxUlp = worse(maxUlp, measurement.maxUlp);
  ofBound = worse(ofBound, measurement.ofBound);
  ofLimit = worse(worse(ofLimit, measurement.ofLimit), ofBound);
  if (measurement.ofTypical) ofTypical = worse(ofTypical.value_or(0), *measurement.ofTypical);
  evidence += measurement.evidence;
  closeCalls += measurement.closeCalls;
}

void Result::addCrash(const std::string& what, const std::string& when) {
  const Fault fault{Gate::behaviour, "the device", what};
  add({.fault = fault});
  failure = {fault, when};
}

void Result::skip(const std::string& reason) {
  if (skippedCases++ == 0) skipReason = reason;
}

Verdict Result::verdict() const {
  if (failure || failedCases != 0) return Verdict::fail;
  return skippedCases != 0 || evidence == 0 ? Verdict::skipped : Verdict::pass;
}

const char* Result::verdictName() const {
  return std::array{"pass", "fail", "skipped"}[int(verdict())];
}
bool hasSameBounds(const Result& result, int version) {
  if (version >= boundsVersion) return version == boundsVersion;
  // A model's logits and draws are no op, and their bounds have never changed.
  if (result.definition.isPlain() && std::ranges::count(opNames(), result.op) == 0) return true;
  return (result.definition.isPlain() ? opNamed(result.op) : opDefinedBy(result.definition))
             .boundsVersion() <= version;
}

const char* Report::verdictName() const {
  return std::array{"pass", "fail", "incomplete"}[int(verdict())];
}

Verdict Report::verdict() const {
  const auto any = [&](Verdict verdict) {
    return std::ranges::count(results, verdict, &Result::verdict) != 0;
  };
  if (any(Verdict::fail)) return Verdict::fail;
  const bool incomplete =
      results.empty() || any(Verdict::skipped) || std::ranges::any_of(omissions, &Omission::asked);
  return incomplete ? Verdict::skipped : Verdict::pass;
}

}  // namespace ulpine
