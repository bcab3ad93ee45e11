#include "conformance/judge/check/selection.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/judge/check/generated.h"
#include "conformance/judge/check/targets.h"

namespace ulpine {
namespace {

bool includes(const auto& chosen, const auto& item) {
  return chosen.empty() || std::ranges::count(chosen, item) != 0;
}

}  // namespace

Kernels kernelsToJudge(Subject& subject, const Selection& selection,
                       std::vector<Omission>& omissions) {
  // A built-in backend owes every op, so one that it lacks shows as skipped.
  const bool builtIn =
      std::ranges::count(builtInBackends, Target::parse(subject.label).backend) != 0;
  Kernels kernels;
  for (const Op* op : catalogue()) {
    for (const Type type : storageTypes) {
      if (!includes(selection.ops, op) || !includes(selection.types, type)) continue;
      const bool bothNamed = !selection.ops.empty() && !selection.types.empty();
      const bool wanted =
          builtIn ? type == Type::f32 || !selection.types.empty()
                  : bothNamed || subject.rig.device().supports({op->name, type}).supported;
      if (wanted) kernels.emplace(op, type);
    }
  }
  const std::size_t earlier = omissions.size();
  const auto omit = [&](std::string_view what) {
    omissions.push_back({subject.label, fmt::format("it has no kernel for {}", what), true});
  };
  for (const Op* op : selection.ops) {
    if (std::ranges::count(kernels, op, &Kernels::value_type::first) == 0) omit(op->name);
  }
  for (const Type type : selection.types) {
    if (std::ranges::count(kernels, type, &Kernels::value_type::second) == 0) omit(nameOf(type));
  }
  if (kernels.empty() && omissions.size() == earlier) omit("any op");
  return kernels;
}

void checkGenerated(std::span<const std::unique_ptr<Subject>> subjects, const Selection& selection,
                    const CheckOptions& options, Report& report) {
  std::vector<Kernels> kernels;
  Kernels all;
  for (const auto& subject : subjects) {
    kernels.push_back(kernelsToJudge(*subject, selection, report.omissions));
    all.insert(kernels.back().begin(), kernels.back().end());
  }
  std::vector<Kernels::value_type> own;
  std::size_t unit = 0;
  for (const Type type : storageTypes) {
    for (const Op* op : catalogue()) {
      if (all.contains({op, type}) && selection.shard.owns(unit++)) own.emplace_back(op, type);
    }
  }
  double finished = 0;
  CheckOptions each = options;
  if (options.progress) {
    each.progress = [&](const std::string& what, double done) {
      options.progress(what, (finished + done) / double(own.size()));
    };
  }
  for (const auto& [op, type] : own) {
    std::vector<Subject*> owners;
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      if (kernels[i].contains({op, type})) owners.push_back(subjects[i].get());
    }
    std::ranges::move(checkOp(*op, type, owners, each), std::back_inserter(report.results));
    ++finished;
  }
}

}  // namespace ulpine
