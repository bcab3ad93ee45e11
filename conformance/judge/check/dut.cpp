#include "conformance/judge/check/dut.h"

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "conformance/cases/conditions.h"
#include "conformance/cases/describe_bound.h"
#include "conformance/data/errors.h"
#include "conformance/judge/check/trial.h"
#include "conformance/ops/catalogue.h"

namespace ulpine {

DeviceUnderTest& DeviceUnderTest::sibling(const std::string& selector) {
  static std::mutex turn;
  std::unique_lock lock(turn);
  std::unique_ptr<DeviceUnderTest>& known = siblings[selector];
  lock.unlock();
  if (!known) known = openSibling(selector);
  return *known;
}

std::vector<const Op*> DeviceUnderTest::ownOps() {
  std::vector<const Op*> own;
  for (const std::string& text : harness.device().info().definitions) {
    const Op* op = &opDefinedBy(unpackedDefinition(text));
    if (std::ranges::count(own, op) == 0) own.push_back(op);
  }
  return own;
}

std::vector<const Op*> DeviceUnderTest::ops() {
  const std::vector<const Op*> own = ownOps();
  std::vector<const Op*> all = own;
  for (const Op* op : catalogue()) {
    if (std::ranges::count(own, op->name, &Op::name) == 0) all.push_back(op);
  }
  std::ranges::sort(all, {}, &Op::name);
  return all;
}

Profile DeviceUnderTest::profileFor(const Support& kernel, const CheckOptions& options) {
  return Profile().with(harness.device().info().profile).with(kernel.profile).with(options.profile);
}

Result DeviceUnderTest::newResult(const Op& op, Type type, const Support& kernel,
                                  const CheckOptions& options) {
  for (const Op* known : op.identity.isPlain() ? ownOps() : ops()) {
    if (known->name != op.name || known->signature() == op.signature()) continue;
    throw InputError(fmt::format("for {}, {} is {}, and not {}", label, op.name, known->signature(),
                                 op.signature()));
  }
  Result result{.backend = label,
                .device = harness.device().info(),
                .op = op.name,
                .type = type,
                .definition = op.identity,
                .bound = describeBound(op),
                .claim = kernel.claim,
                .oracle = options.oracle,
                .restrictions = kernel.restrictions};
  result.device.definitions.clear();
  for (const auto& [name, range] : op.identity.ranges) {
    const bool onlyCounts = op.hasOneShape() && name == op.sizes[0].name && !op.sizes[0].isExtent;
    if (!onlyCounts) result.restrictions.push_back(fmt::format("{} in {}", name, range.words));
  }
  for (const auto& [name, text] : op.identity.types)
    result.restrictions.push_back(fmt::format("{} in {}", name, text.words));
  if (op.identity.ties != Ties::first)
    result.restrictions.push_back(fmt::format(
        "the {} of equal values", op.identity.ties == Ties::any ? "index of any" : "last"));
  std::ranges::move(valuesAssumedBy(op), std::back_inserter(result.restrictions));
  if (result.claim.batchInvariant && !op.rows() &&
      std::exchange(result.claim.batchInvariant, false))
    result.notes.emplace_back(
        "its claim of batch invariance is not accepted, since no row of this op can run alone");
  if (op.writesBlocks && std::exchange(result.claim.maxUlp, 0) > 0)
    result.notes.emplace_back(
        "its claim of max_ulp is not accepted, since a block's error is that of its codes");
  const Profile profile = profileFor(kernel, options);
  result.device.profile = profile.name();
  if (profile != Profile()) result.bound += ", as the profile adjusts it";
  return result;
}

}  // namespace ulpine
