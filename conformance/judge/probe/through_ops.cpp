// Arithmetic as it shows through a target's ops. What is found belongs to that op's kernel.
#include <fmt/format.h>
#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/judge/probe/functions.h"
#include "conformance/judge/probe/products.h"
#include "conformance/judge/probe/ways.h"
#include "conformance/ops/catalogue.h"

namespace ulpine::probe {
namespace {

/// The elements in a call of an elementwise op: whole vectors and workgroups on any device.
constexpr std::uint64_t elements = 1024;

/// Of a product, as m, k and n. The first that a kernel takes is used.
const std::vector<Sizes> productShapes{{64, 1024, 64}, {128, 128, 128}, {64, 64, 64},
                                       {16, 16, 16},   {1, 1024, 64},   {4, 4, 4}};

/// The values of the operand that the op writes.
std::vector<double> resultOf(Harness& harness, const Case& testCase) {
  const Outcome outcome = harness.run(testCase, {});
  if (outcome.fault) {
    const bool ended = outcome.after.empty();
    throw KernelFault(
        ended ? outcome.fault->what
              : fmt::format("misbehaved: {}: {}", outcome.fault->where, outcome.fault->what));
  }
  if (outcome.kind != Outcome::Kind::returned) throw Unavailable(outcome.reason);
  return outcome.after.back().values();
}

Call elementwiseCall(const std::string& op, Type type) {
  Call call{op, type, Sizes(opNamed(op).sizes.size(), 1)};
  call.sizes.back() = elements;
  call.scalars.resize(opNamed(op).scalars.size(), 1);
  return call;
}

/// a, b and c go to the operands that the op reads, in order, and b to its scalar if it has one.
Operation elementwise(Harness& harness, const Call& call) {
  return [&harness, call](const std::vector<Arguments>& all) {
    constexpr std::array members{&Arguments::a, &Arguments::b, &Arguments::c};
    std::vector<double> results;
    for (std::size_t first = 0; first < all.size(); first += elements) {
      Case testCase = caseOf(call);
      std::ranges::fill(testCase.call.scalars, float(all[first].b));
      for (std::size_t i = 0; i < testCase.operands.size(); ++i) {
        if (!testCase.op->operands[i].isRead()) continue;
        Tensor& operand = testCase.operands[i];
        for (std::size_t at = 0; at < operand.size(); ++at)
          operand.set(at, all[(first + at) % all.size()].*members.at(i));
      }
      std::ranges::copy(resultOf(harness, testCase), std::back_inserter(results));
    }
    results.resize(all.size());
    return results;
  };
}

/// Sum i takes row i of the first matrix and column i of the second, so it lands on the diagonal.
Product productOf(Harness& harness, const Call& call) {
  const std::size_t m = call.sizes[0], k = call.sizes[1], n = call.sizes[2];
  const auto evaluate = [=, &harness](const std::vector<Sum>& sums) {
    std::vector<double> results;
    while (results.size() < sums.size()) {
      const std::size_t count = std::min({m, n, sums.size() - results.size()});
      Case testCase = caseOf(call);
      for (std::size_t i = 0; i < count; ++i) {
        for (const auto& [position, a, b] : sums[results.size() + i]) {
          testCase.operands[0].set(i * k + position, a);
          testCase.operands[1].set(call.op == "matmul_t" ? i * k + position : position * n + i, b);
        }
      }
      const std::vector<double> y = resultOf(harness, testCase);
      for (std::size_t i = 0; i < count; ++i) results.push_back(y[i * n + i]);
    }
    return results;
  };
  return {call.type, k, evaluate};
}

class Examiner {
 public:
  Examiner(Harness& harness, Findings& findings) : harness_(harness), findings_(findings) {}

  /// Through the first of `ops` that the target has, in each of `types`.
  void arithmetic(const std::string& testCase, const std::vector<std::string>& ops,
                  std::span<const Type> types, Cells (*examine)(const Operation&, Format)) {
    bool offered = false;
    for (const Type type : types) {
      const auto op = std::ranges::find_if(ops, [&](const auto& name) { return has(name, type); });
      if (op == ops.end()) continue;
      offered = true;
      addRow(
          findings_.arithmetic, kernelName(*op, type), {elementwiseCall(*op, type)},
          [&](const Call& call) { return examine(elementwise(harness_, call), formatOf(type)); });
    }
    if (!offered) lacks(testCase, ops, types.size() == 1);
  }

  void products() {
    const std::vector<std::string> ops{"matmul", "matmul_t", "linear"};
    bool offered = false;
    for (const std::string& op : ops) {
      for (const Type type : storageTypes) {
        if (!has(op, type)) continue;
        offered = true;
        std::vector<Call> calls;
        calls.reserve(productShapes.size());
        for (const Sizes& shape : productShapes) calls.push_back({op, type, shape});
        addRow(findings_.products, kernelName(op, type), calls, [&](const Call& call) {
          Cells cells = examineProduct(productOf(harness_, call));
          cells.insert(cells.begin(), {"shape", fmt::format("{}", fmt::join(call.sizes, "×"))});
          return cells;
        });
      }
    }
    if (!offered) lacks("multiplicand and accumulator bits", ops, false);
  }

  void function(const std::string& op) {
    if (!has(op, Type::f32)) return lacks("the error of " + op, {op}, true);
    for (const Function& function : functions()) {
      if (function.op != op) continue;
      addRow(findings_.functions, kernelName(op, Type::f32) + ", " + function.range,
             {elementwiseCall(op, Type::f32)}, [&](const Call& call) {
               return examineFunction(elementwise(harness_, call), function);
             });
    }
  }

 private:
  static std::string kernelName(const std::string& op, Type type) {
    return fmt::format("{} {}", op, nameOf(type));
  }

  bool has(const std::string& op, Type type) {
    Support answer{.reason = "it failed when asked"};
    attempt(findings_, kernelName(op, type), [&] { answer = support({op, type}); });
    lastRefusal_ = answer.reason;
    return answer.supported;
  }

  Support support(const Call& call) {
    try {
      return harness_.device().supports(call);
    } catch (const KernelFault&) {
      harness_.restart();
      throw;
    }
  }

  void lacks(const std::string& testCase, const std::vector<std::string>& ops, bool onlyF32) {
    const std::string wanted =
        fmt::format("{}{}", fmt::join(ops, " or "), onlyF32 ? " in f32" : "");
    // After a fault, a refusal may come from a lost device and not from a missing kernel.
    findings_.notMeasured.emplace_back(
        testCase, findings_.interrupted ? fmt::format("it offered no {}: {}", wanted, lastRefusal_)
                                        : "it has no " + wanted);
  }

  /// Runs `experiment` on the first of `calls` that the kernel takes.
  void addRow(Table& table, const std::string& testCase, const std::vector<Call>& calls,
              const std::function<Cells(const Call&)>& experiment) {
    attempt(findings_, testCase, [&] {
      for (const Call& call : calls) {
        if (support(call).supported) return table.push_back({testCase, experiment(call)});
      }
      findings_.notMeasured.emplace_back(testCase, support(calls.front()).reason);
    });
  }

  Harness& harness_;
  Findings& findings_;
  std::string lastRefusal_;
};

}  // namespace

void examineOps(Harness& harness, Findings& findings) {
  Examiner examiner(harness, findings);
  examiner.arithmetic("an addition", {"add", "accum", "add_bias"}, storageTypes, examineAddition);
  examiner.arithmetic("a multiplication", {"mul", "scale"}, storageTypes, examineMultiplication);
  examiner.arithmetic("a multiply-add", {"axpy"}, std::array{Type::f32}, examineMultiplyAdd);
  examiner.products();
  examiner.function("exp");
  examiner.function("tanh");
}

}  // namespace ulpine::probe
