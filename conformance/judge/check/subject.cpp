#include "conformance/judge/check/subject.h"

#include <utility>

#include "conformance/judge/check/trial.h"

namespace ulpine {

Profile Subject::profileFor(const Support& kernel, const CheckOptions& options) {
  return Profile().with(rig.device().info().profile).with(kernel.profile).with(options.profile);
}

Result Subject::newResult(const Op& op, Type type, const Support& kernel,
                          const CheckOptions& options) {
  Result result{.backend = label,
                .device = rig.device().info(),
                .op = op.name,
                .type = type,
                .bound = std::string(op.bound),
                .claim = kernel.claim,
                .oracle = options.oracle,
                .restrictions = kernel.restrictions};
  if (!hasSeparableRows(op) && std::exchange(result.claim.batchInvariant, false))
    result.notes.emplace_back(
        "its claim of batch invariance is not accepted, since no row of this op can run alone");
  const Profile profile = profileFor(kernel, options);
  result.device.profile = profile.name();
  if (profile != Profile()) result.bound += ", as the profile adjusts it";
  return result;
}

}  // namespace ulpine
