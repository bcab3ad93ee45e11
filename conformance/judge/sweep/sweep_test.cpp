#include "conformance/judge/sweep/sweep.h"

#include "conformance/judge/sweep/record.h"
#include "conformance/ops/catalogue.h"
#include "conformance/targets/devices/backend_device.h"
#include "kernels/cpu/cpu.h"
#include "reference/threads/threads.h"
#include "testing.h"

namespace ulpine {
namespace {

Result sweepOfExp(std::size_t threads) {
  const reference::ThreadLimit limit(threads);
  DeviceUnderTest cpu{"cpu", Harness([] { return openDevice(*kernels::cpuBackend(), "", 1); })};
  Report report;
  // Every 31st band, with enough inputs to be judged on a thread of its own.
  sweepKernels(cpu, {{&opNamed("exp")}, {Type::f32}, {1, 31}}, 257, {}, report);
  return report.results.at(0);
}

TEST_CASE("A sweep finds the same on one thread and on all") {
  const Result one = sweepOfExp(1), all = sweepOfExp(0);
  CHECK(all.verdict() == Verdict::pass);
  CHECK(all.cases == one.cases);
  CHECK(all.sweep->normal.worst.value().bits == one.sweep->normal.worst.value().bits);
  CHECK(all.sweep->curve.size() == one.sweep->curve.size());
}

}  // namespace
}  // namespace ulpine
