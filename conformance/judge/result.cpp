#include "conformance/judge/result.h"

#include <algorithm>
#include <array>

namespace ulpine {

void Result::add(const Measurement& measurement) {
  ++cases;
  failedCases += measurement.fault.has_value();
  maxUlp = worse(maxUlp, measurement.maxUlp);
  ofBound = worse(ofBound, measurement.ofBound);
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
  if (version != 1) return version == boundsVersion;
  // Since then, a shader's sine may reduce its argument in f32, and a stored answer is not judged
  // outside the range of a format that its profile declares.
  const Profile profile = Profile().with(result.device.profile);
  const bool narrowed =
      profile.multiplicands == Precision::f16 || profile.accumulator == Precision::f16;
  return !narrowed && !(profile.base == Profile::Base::vulkan && result.op.starts_with("rope"));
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
