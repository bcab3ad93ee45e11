// Runs the search of `check --thorough` alone, on every kernel of one target, and prints a line of
// JSON for each summit. The kernels are trusted not to crash, so they run in this process.
#include <fmt/core.h>
#include <unistd.h>

#include "conformance/judge/check/search.h"
#include "conformance/judge/check/subject.h"
#include "conformance/targets/adapters/load.h"
#include "conformance/targets/worker/worker.h"
#include "kernels/cpu/cpu.h"

namespace ulpine {
namespace {

void search(Subject& subject, const Op& op, Type type, std::uint64_t seed, double effort) {
  const Support support = subject.rig.device().supports({op.name, type});
  if (!support.supported) return;
  const Profile profile = subject.profileFor(support, {});
  for (const Summit& summit :
       climb(subject.rig, {op, type, profile, seed, effort * thoroughAllowance})) {
    const auto& fault = summit.reached.trial.measurement.fault;
    fmt::print(R"({{"op": "{}", "type": "{}", "profile": "{}", "long_size": "{}", "share": "{}", )"
               R"("case": "{}", "fault": "{}"}})"
               "\n",
               op.name, nameOf(type), profile.name(), summit.longSize, summit.share,
               describeCase(summit.reached.subject),
               fault ? fault->where + ": " + fault->what : "");
  }
}

}  // namespace
}  // namespace ulpine

int main(int argc, char** argv) {
  using namespace ulpine;
  if (argc != 4) {
    fmt::print(stderr,
               "usage: zoo_search TARGET SEED EFFORT, where 1 is the effort of --thorough\n");
    return 2;
  }
  const MemoryFile stash;  // Where an adapter keeps what it compiles, as in a worker.
  dup2(stash.descriptor(), workerStash);
  const Target target = Target::parse(argv[1]);
  const DeviceSource source =
      target.backend == "cpu" ? sourceOf(*kernels::cpuBackend()) : loadTarget(target.backend);
  Subject subject{target.label(), Rig([&] { return source.open(target.selector, 1); })};
  for (const Op* op : catalogue()) {
    for (const Type type : storageTypes) {
      search(subject, *op, type, std::stoull(argv[2]), std::stod(argv[3]));
    }
  }
}
