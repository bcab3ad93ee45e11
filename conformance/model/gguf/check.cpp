#include "conformance/model/gguf/check.h"

#include <fmt/format.h>
#include <algorithm>
#include <cfloat>
#include <list>
#include <regex>
#include <set>

#include "conformance/data/files/text.h"
#include "conformance/judge/check/failure.h"
#include "conformance/judge/diagnosis/diagnose.h"
#include "conformance/judge/reach.h"
#include "conformance/model/audit/audit.h"
#include "conformance/targets/ggml/nodes.h"
#include "conformance/targets/ggml/trace.h"

namespace ulpine {
namespace {

using ggml::TracedNode;

/// Names nodes by their place in the model.
class Places {
 public:
  /// "node 131, 'ffn_up-3', layer 3, tokens 0 to 4"
  std::string next(const TracedNode& traced) {
    if (std::exchange(firstToken_, traced.firstToken) != traced.firstToken) {
      number_ = 0;
      layer_.clear();
    }
    // llama.cpp ends the names that it gives in a layer with its number. Other nodes have no name
    // of their own, or that of a view, and are in the layer of their weights or of the node before.
    static const std::regex numbered(R"(^[^ ]*-(\d+)( |$))"), weight(R"(^blk\.(\d+)\.)");
    const std::string name = traced.node.result.name;
    std::cmatch match;
    const auto isWeight = [&](const ulpine_ggml_tensor& source) {
      return std::regex_search(source.name, match, weight);
    };
    if (std::regex_search(name.c_str(), match, numbered) ||
        std::ranges::any_of(traced.node.sources, isWeight)) {
      layer_ = fmt::format(", layer {}", match.str(1));
    } else if (name == "norm" || name.starts_with("result")) {
      layer_ = ", after the layers";
    }
    return fmt::format(
        "node {}, '{}'{}, {}", number_++, name, layer_,
        describeStretch({std::size_t(traced.firstToken), std::size_t(traced.tokens)}));
  }

 private:
  int firstToken_ = 0;
  std::size_t number_ = 0;
  std::string layer_;
};

/// A bound says nothing where a shortcut through f16 may overflow. But a model is lost if it does,
/// so a result that is not finite has to be right without the shortcuts, under `plain`.
std::optional<Fault> overflowIn(const Case& inputs, std::span<const Tensor> after,
                                const Profile& plain) {
  const Tensor& result = after.back();
  if (allWithin(result, -FLT_MAX, FLT_MAX)) return std::nullopt;
  const std::optional<Fault> fault = judge(inputs, after, plain).fault;
  return fault && fault->element && !std::isfinite(result[fault->element->second]) ? fault
                                                                                   : std::nullopt;
}

bool hasInputPastF16(const Case& inputs) {
  const double largest = formatOf(Type::f16).largest();
  return std::ranges::any_of(inputs.operands, [&](const Tensor& one) {
    return one.type() == Type::f32 && !allWithin(one, -largest, largest);
  });
}

class NodeAudit {
 public:
  NodeAudit(DeviceUnderTest& dut, const Selection& selection, const CheckOptions& options)
      : dut_(dut), selection_(selection), options_(options) {}

  /// `steps` tokens follow the prompt.
  void judgeAll(ggml::Trace& trace, int steps) {
    std::string place = "none: it was before the first node";
    try {
      int batches = 0, firstToken = 0;
      while (std::optional<TracedNode> traced = trace.next()) {
        place = places_.next(*traced);
        batches += std::exchange(firstToken, traced->firstToken) != traced->firstToken;
        if (options_.progress) options_.progress(place, double(batches) / (steps + 1));
        if (!judgeNode(trace, *traced, place)) return;
      }
    } catch (const KernelFault& crash) {
      Result& result = kernels_.emplace_back().result;
      result = {.backend = dut_.label, .device = dut_.harness.device().info(), .op = "model"};
      result.addCrash(crash.what(), "in or after " + place);
    }
  }

  void finish(const std::string& file, Report& report) && {
    // The failures are reported in the order in which they arose.
    kernels_.sort([](const Kernel& a, const Kernel& b) { return a.faultNumber < b.faultNumber; });
    for (Kernel& kernel : kernels_) {
      Result& result = report.results.emplace_back(std::move(kernel.result));
      accountForBlindNodes(kernel, result);
      kernel.reach.finish(result);
      result.model = file;
      result.device.definitions.clear();
      result.restrictions.clear();  // They are of generated cases.
    }
    for (const auto& [what, places] : unjudged_) {
      report.omissions.push_back({fmt::format("{} on {}, {} of them from {}", what.first,
                                              dut_.label, places.size(), places.front()),
                                  what.second, true});
    }
  }

 private:
  struct Kernel {
    Result result;
    Profile profile;
    ReachLog reach;
    /// The nodes at which zeros would pass, with their sizes, and the sizes of all the others.
    std::vector<std::pair<std::string, Sizes>> blind;
    std::set<Sizes> seen;
    std::size_t faultNumber = 0;
  };

  /// Layers repeat their calls, so another node mostly shows what the kernel does at those sizes.
  static void accountForBlindNodes(const Kernel& kernel, Result& result) {
    if (kernel.blind.empty()) return;
    const std::string text =
        fmt::format("under this profile zeros would pass at {} of its {} nodes",
                    kernel.blind.size(), result.cases);
    const auto alone = std::ranges::find_if(
        kernel.blind, [&](const auto& node) { return !kernel.seen.contains(node.second); });
    if (alone != kernel.blind.end() && !result.failure)
      return result.skip(
          fmt::format("{}, and at every one with the sizes of {}", text, alone->first));
    result.notes.push_back(
        fmt::format("{}, from {}{}", text, kernel.blind.front().first,
                    result.failure ? "" : "; it passes others of the same sizes"));
  }

  bool isSelected(const std::string& op) const {
    return selection_.ops.empty() || std::ranges::any_of(selection_.ops, [&](const Op* one) {
             return stemOf(one->name) == lowerCase(op);
           });
  }

  /// Of the device that ran the node, which may be the CPU in the place of the one that was named.
  Kernel& kernelFor(const TracedNode& traced, const ggml::NodeAsCall& read) {
    const bool isOwn = dut_.harness.device().info().driver.ends_with(' ' + traced.device);
    DeviceUnderTest& dut = isOwn ? dut_ : dut_.sibling(traced.device);
    for (Kernel& kernel : kernels_) {
      const Result& result = kernel.result;
      if (result.backend == dut.label && result.op == read.call.op && result.type == read.call.type)
        return kernel;
    }
    const Support support = dut.harness.device().supports({read.call.op, read.call.type});
    return kernels_.emplace_back(Kernel{dut.newResult(*read.op, read.call.type, support, options_),
                                        dut.profileFor(support, options_)});
  }

  static Case caseOf(TracedNode& traced, const ggml::NodeAsCall& read) {
    const ggml::Description& description = *read.variant.description;
    std::vector<Tensor> operands(read.op->operands.size());
    for (std::size_t source = 0; source < description.sources.size(); ++source) {
      const Operand& operand = read.op->operands[description.sources[source]];
      if (!operand.isRead()) continue;
      if (!traced.sources[source])
        throw InputError(fmt::format("its {} is repacked, and is not in this file", operand.name));
      operands[description.sources[source]] = ggml::gather(
          traced.node.sources[source], traced.sources[source], operand.shapeAt(read.call.sizes));
    }
    Case inputs(*read.op, read.call, std::move(operands));
    inputs.family = "a model's activations";
    return inputs;
  }

  /// False if the run cannot go on.
  bool judgeNode(ggml::Trace& trace, TracedNode& traced, const std::string& place) {
    std::optional<Fault> crash;
    try {
      trace.complete(traced);
    } catch (const KernelFault& fault) {
      crash = {Gate::behaviour, "the kernel", fault.what()};
    }
    try {
      if (crash || isSelected(traced.node.op)) measure(traced, crash, place);
    } catch (const InputError& why) {
      if (crash) throw KernelFault(crash->what);
      unjudged_[{traced.node.op, why.what()}].push_back(place);
    }
    return !crash;
  }

  void measure(TracedNode& traced, const std::optional<Fault>& crash, const std::string& place) {
    const ggml::NodeAsCall read = ggml::callOf(traced.node, traced.backend);
    if (!crash && !selection_.types.empty() &&
        std::ranges::count(selection_.types, read.call.type) == 0)
      return;
    const Case inputs = caseOf(traced, read);
    std::vector<Tensor> after = inputs.operands;
    if (!crash)
      after.back() = ggml::gather(traced.node.result, traced.result, after.back().shape());
    Kernel& kernel = kernelFor(traced, read);
    Result& result = kernel.result;
    Measurement found = crash ? Measurement{.fault = crash}
                              : judge(inputs, after, kernel.profile, {}, options_.oracle);
    const Profile plain{kernel.profile.base, kernel.profile.directed};
    const auto overflows =
        !found.fault && plain != kernel.profile ? overflowIn(inputs, after, plain) : std::nullopt;
    if (overflows) found.fault = overflows;
    if (!found.fault && !found.outsideDomain.empty())
      return result.skip(fmt::format("{}: on its inputs the true {}", place, found.outsideDomain));
    if (!found.fault && sees(found)) kernel.seen.insert(inputs.call.sizes);
    if (!found.fault && !sees(found)) kernel.blind.emplace_back(place, inputs.call.sizes);
    result.add(found);
    kernel.reach.add(inputs, inputs.call.sizes, found);
    if (!found.fault || result.failure) return;
    kernel.faultNumber = ++faults_;
    const Placement layout{.constant = true,
                           .arrangements = ggml::arrangementsOf(traced.node, read)};
    const Replay replay{
        {{inputs, layout}}, 1, result.backend, (overflows ? plain : kernel.profile).name()};
    result.failure = {*found.fault,
                      fmt::format("{}: {}{}", place, describeCall(*read.op, read.call),
                                  faults_ == 1 ? " (the model's first faulty node)" : ""),
                      "", saveFailure(replay, options_)};
    constexpr double mostDiagnosedWork = 0x1p22;
    if (overflows ||
        (!crash && kernel.profile.multiplicands == Precision::f16 && hasInputPastF16(inputs))) {
      result.failure->cause = "these inputs overflow the f16 that this kernel works in on purpose";
      return;
    }
    if (crash || read.op->work(read.call.sizes) > mostDiagnosedWork) return;
    const Cause cause = diagnoseGiven(inputs, after, kernel.profile, *found.fault);
    result.failure->cause = cause.text;
    result.failure->causeKind = cause.kind;
    result.failure->weakestProfile = cause.weakestProfile;
  }

  DeviceUnderTest& dut_;
  const Selection& selection_;
  const CheckOptions& options_;
  Places places_;
  std::list<Kernel> kernels_;
  std::size_t faults_ = 0;
  /// By ggml's op and the reason.
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> unjudged_;
};

}  // namespace

void checkGguf(std::span<const std::unique_ptr<DeviceUnderTest>> duts, const std::string& file,
               const std::string& prompt, const Selection& selection, const CheckOptions& options,
               const WorkerOptions& worker, Report& report) {
  const int steps = options.effort == Effort::thorough ? 8
                    : options.effort == Effort::quick  ? 0
                                                       : 1;
  for (const auto& dut : duts) {
    if (!Target::parse(dut->label).ggmlPrefix())
      throw InputError(
          fmt::format("llama.cpp runs a GGUF model, so the target is "
                      "ggml:PREFIX[:DEVICE], and not {}",
                      dut->label));
  }
  for (const auto& dut : duts) {
    const Target target = Target::parse(dut->label);
    ggml::Trace trace({*target.ggmlPrefix(), target.selector, file, prompt, steps, worker.threads},
                      worker);
    NodeAudit audit(*dut, selection, options);
    audit.judgeAll(trace, steps);
    std::move(audit).finish(file, report);
  }
  report.omissions.push_back({"kernels that fuse several nodes",
                              "each node runs alone; without --model, the commonest are judged"});
}

}  // namespace ulpine
