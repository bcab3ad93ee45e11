#include "conformance/judge/check/generated.h"

#include <algorithm>

#include "conformance/ops/catalogue.h"
#include "conformance/targets/devices/backend_device.h"
#include "kernels/cpu/cpu.h"
#include "testing.h"

namespace ulpine {
namespace {

DeviceUnderTest cpu(const std::string& selector) {
  return {"cpu", Harness([=] { return openDevice(*kernels::cpuBackend(), selector, 0); })};
}

std::vector<std::string> outputHashes(const Result& result) {
  std::vector<std::string> hashes(result.records.size());
  std::ranges::transform(result.records, hashes.begin(), &CaseRecord::hash);
  return hashes;
}

TEST_CASE("Subjects side by side get the results that each gets alone") {
  const Op& op = opNamed(GENERATE("attention", "cross_entropy", "gelu", "layer_norm", "linear"));
  const CheckOptions options{.effort = Effort::quick, .recordCases = true};
  DeviceUnderTest best = cpu(""), scalar = cpu("scalar");
  const std::vector duts{&best, &scalar};
  const std::vector<Result> together = checkOp(op, Type::f32, duts, options);
  for (std::size_t i = 0; i < duts.size(); ++i) {
    const Result alone = checkOp(op, Type::f32, {&duts[i], 1}, options).front();
    CHECK(together[i].verdict() == Verdict::pass);
    CHECK(together[i].ofBound == alone.ofBound);
    CHECK(alone.records.size() == alone.cases);
    CHECK(outputHashes(together[i]) == outputHashes(alone));
  }
}

}  // namespace
}  // namespace ulpine
