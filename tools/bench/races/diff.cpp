// `diff` of two reports of half a million cases each.
#include "golden/regression/diff.h"

#include <fmt/core.h>

#include "conformance/cases/random.h"
#include "conformance/data/errors.h"
#include "conformance/report/json.h"
#include "conformance/targets/worker/memory_file.h"
#include "tools/bench/track.h"

namespace ulpine::bench {
namespace {

std::string largeReport() {
  constexpr std::size_t results = 400, cases = 1200;
  Random random(1);
  const auto hash = [&] { return fmt::format("{:012x}", random.word() >> 16); };
  ulpine::Report report{.seed = 1, .effort = "normal"};
  while (report.results.size() < results) {
    ulpine::Result result{.backend = fmt::format("backend{}", report.results.size()),
                          .op = "add",
                          .definition = Definition{"add"},
                          .cases = cases,
                          .evidence = cases};
    while (result.records.size() < cases)
      result.records.push_back({hash(), random.uniform(0, 1), {}, hash()});
    report.results.push_back(std::move(result));
  }
  return toJson(report);
}

void raceDiff(Track& track) {
  const MemoryFile file(largeReport());
  const std::string path = MemoryFile::pathOf(file.descriptor());
  const double megabytes = double(std::filesystem::file_size(path)) / 1e6;
  track.runOnce(fmt::format("two reports of {:.0f} MB", megabytes),
                {.seconds = 1, .countsGrowth = true}, [&] {
                  if (compareReports(path, path).regressed)
                    throw KernelFault("a report differs from itself");
                });
}

const Race diffRace("judge-diff", raceDiff);

}  // namespace
}  // namespace ulpine::bench
