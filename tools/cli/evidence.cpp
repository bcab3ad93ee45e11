#include "tools/cli/evidence.h"

#include <fmt/core.h>

#include <iostream>

#include "conformance/data/errors.h"
#include "conformance/model/calls.h"
#include "conformance/ops/catalogue.h"

namespace ulpine::cli {

Contents contentsOf(const CaseFlags& flags, const std::string& suite) {
  auto [ops, types, shard] = flags.selection();
  Contents contents = suite.empty() ? Contents() : namedSuite(suite);
  if (suite.empty() || !ops.empty() || !types.empty()) {
    if (ops.empty() && flags.model)
      std::ranges::transform(Gpt2Calls::ops, std::back_inserter(ops),
                             [](const char* name) { return &opNamed(name); });
    if (ops.empty() && suite.empty()) ops = coreOps();
    const bool anyOp = ops.empty(), anyType = types.empty();
    if (anyType) types.push_back(Type::f32);
    for (const Kernel& kernel : contents.kernels) {
      if (anyOp) ops.push_back(kernel.op);
      if (anyType) types.push_back(kernel.type);
    }
    contents = {.kernels = kernelsOf(ops, types)};
  }
  contents.shard = shard;
  contents.seed = flags.seedValue();
  contents.effort = flags.effort();
  if (contents.seed != defaultSeed || contents.effort != Effort::normal)
    contents.name = Contents().name;
  return contents;
}

ExitCode deliver(const JudgingFlags& flags, Certification found) {
  if (found.verdict == Verdict::skipped)
    found.report.omissions.push_back(
        {"a certificate", "it takes every one of its suite's standard cases, under today's bounds",
         true});
  const ExitCode code = flags.deliver(found.report);
  std::cout << found.statement << '\n';
  return code;
}

}  // namespace ulpine::cli
