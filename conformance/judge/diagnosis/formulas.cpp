#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <numeric>

#include "conformance/data/errors.h"
#include "conformance/judge/diagnosis/hypotheses.h"
#include "conformance/judge/diagnosis/rivals.h"
#include "conformance/ops/catalogue.h"

namespace ulpine {
namespace {

constexpr double log2e = 1.4426950408889634;

Cause variant(std::string text) { return {"formula-variant", std::move(text)}; }

Finding overwritesAll(const Probes& probes) {
  std::vector<std::string> names;
  for (const Operand& operand : probes.op.operands) {
    if (operand.role == Operand::Role::updated && operand.isFloating())
      names.push_back(operand.name);
  }
  const auto zeroed = [&](Case& c) {
    for (const std::string& name : names) editEach(c[name], [](double) { return 0; });
    return true;
  };
  if (names.size() < 2 || !probes.explainedByChange(zeroed)) return std::nullopt;
  return Cause{"overwrites", fmt::format("it overwrites {}, where it should add to them",
                                         fmt::join(names, " and "))};
}

Finding wrongOperand(const Probes& probes) {
  for (const std::size_t i : floatingInputs(probes.op)) {
    const Operand& operand = probes.op.operands[i];
    const auto actsAs = [&](const std::function<double(double)>& edit) {
      return probes.explainedByChange([&](Case& c) { return editEach(c.operands[i], edit), true; });
    };
    const bool zero = actsAs([](double) { return 0; });
    if (zero && operand.isWritten() && i != 0) {
      return Cause{"overwrites",
                   fmt::format("it overwrites {}, where it should add to it", operand.name)};
    }
    if (zero || actsAs([](double) { return 1; })) {
      return Cause{"ignored-operand",
                   fmt::format("{} is ignored, as if it were all {}", operand.name, zero ? 0 : 1)};
    }
    if (actsAs([](double x) { return -x; }))
      return variant(fmt::format("{} has the wrong sign", operand.name));
    for (const std::size_t j : floatingInputs(probes.op)) {
      const Operand& other = probes.op.operands[j];
      if (j > i && other.extentTexts() == operand.extentTexts() &&
          probes.explainedByChange(
              [&](Case& c) { return std::swap(c.operands[i], c.operands[j]), true; })) {
        return variant(fmt::format("{} and {} are swapped", operand.name, other.name));
      }
    }
  }
  return std::nullopt;
}

Finding wrongScalar(const Probes& probes) {
  for (std::size_t i = 0; i < probes.op.scalars.size(); ++i) {
    const Scalar& scalar = probes.op.scalars[i];
    const auto actsAs = [&](const std::function<double(double s, double n)>& edit) {
      return probes.explainedByChange([&](Case& c) {
        c.call.scalars[i] = float(edit(c.call.scalars[i], double(c.call.sizes.back())));
        return true;
      });
    };
    // A temperature or a cap of 0 has no meaning, even to a faulty kernel.
    for (const double fixed : {scalar.usual, 1.0, 0.5, scalar.low <= 1e-6 ? 0 : 1.0, 0.1, 0.01,
                               1e-5, 1e-6, 1e-8, 1e-12}) {
      if (!actsAs([=](double, double) { return fixed; })) continue;
      return Cause{"ignored-operand",
                   fmt::format("{} is ignored, as if it were always {:g}", scalar.name, fixed)};
    }
    const std::string& n = probes.op.sizes.back().name;
    if (actsAs([](double, double size) { return 1 / std::sqrt(size); })) {
      return Cause{"ignored-operand",
                   fmt::format("{} is ignored, as if it were always 1/√{}", scalar.name, n)};
    }
    std::vector<std::pair<std::string, std::function<double(double, double)>>> forms{
        {"1/{}", [](double s, double) { return 1 / s; }},
        {"{}²", [](double s, double) { return s * s; }},
        {"√{}", [](double s, double) { return std::sqrt(std::abs(s)); }},
        {"{}·" + n, [](double s, double size) { return s * size; }},
        {"{}/" + n, [](double s, double size) { return s / size; }}};
    for (int copies = 2; copies <= 64; copies *= 2) {
      forms.emplace_back(std::to_string(copies) + "·{}",
                         [=](double s, double) { return s * copies; });
    }
    for (const auto& [form, edit] : forms) {
      if (actsAs(edit))
        return variant(fmt::format("it uses {} in place of {}",
                                   fmt::format(fmt::runtime(form), scalar.name), scalar.name));
    }
  }
  return std::nullopt;
}

Finding neighbouringOp(const Probes& probes) {
  const auto alike = [](const Operand& a, const Operand& b) {
    return a.isWritten() == b.isWritten() && a.fixedType == b.fixedType;
  };
  for (const Op* other : catalogue()) {
    if (other->name == probes.op.name || other->sizes.size() != probes.op.sizes.size() ||
        other->scalars.size() > probes.op.scalars.size() ||
        !std::ranges::equal(other->operands, probes.op.operands, alike)) {
      continue;
    }
    const bool fits = probes.explainedBy([&](const Case& testCase) -> std::optional<Expectation> {
      Call call = testCase.call;
      call.op = other->name;
      call.scalars.resize(other->scalars.size());
      try {
        return Case(*other, call, testCase.operands).expect(probes.profile);
      } catch (const InputError&) {
        return std::nullopt;  // The tensors do not fit that op.
      }
    });
    if (fits)
      return Cause{"other-op",
                   fmt::format("it computes {}: {}", other->name, other->particulars.summary)};
  }
  return std::nullopt;
}

/// The true estimates with other values, and bounds that grow as the values do.
Rival revalued(const Probes& probes,
               const std::function<void(const Case&, std::span<double>)>& edit) {
  return [&probes, edit](const Case& testCase) -> std::optional<Expectation> {
    Expectation expectation = testCase.expect(probes.profile);
    std::vector<Estimate>& elements = expectation[probes.smallest().output].elements;
    std::vector<double> values(elements.size());
    std::ranges::transform(elements, values.begin(), &Estimate::value);
    edit(testCase, values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      Estimate& e = elements[i];
      const double scale = std::max(std::abs(e.value), e.scale);
      e = {values[i], 2 * e.limit() * (scale > 0 ? std::max(1.0, std::abs(values[i]) / scale) : 1) +
                          4 * u * std::abs(values[i])};
      if (std::isnan(e.bound)) e.bound = 0;
    }
    return expectation;
  };
}

Finding wrongFactor(const Probes& probes) {
  const auto scaledBy = [&](const std::function<double(const Case&)>& factor) {
    return probes.explainedBy(revalued(probes, [&](const Case& c, std::span<double> y) {
      for (double& value : y) value *= factor(c);
    }));
  };
  for (const double factor : {-1.0, 2.0, 0.5, log2e, 1 / log2e}) {
    if (scaledBy([=](const Case&) { return factor; }))
      return variant(fmt::format("every result is {:.6g} times the right one", factor));
  }
  for (const Size& size : probes.op.sizes) {
    if (scaledBy([&](const Case& c) { return 1 / double(c.size(size.name)); })) {
      return variant(
          fmt::format("the result is divided by {}: a mean in place of a sum", size.name));
    }
  }
  return std::nullopt;
}

Finding rivalFormula(const Probes& probes) {
  if (!probes.op.formula || probes.op.isDeep()) return std::nullopt;
  const auto rival = findRival(*probes.op.formula, [&](const Formula& formula) {
    const Graph graph(formula);
    return probes.explainedBy(
        [&](const Case& testCase) { return testCase.expectBy(graph, probes.profile); });
  });
  return rival ? Finding(Cause{rival->kind, rival->text}) : std::nullopt;
}

/// Makes every sequence as long as the padding allows, with zeros where the poison was.
bool fillEveryFrame(Case& testCase) {
  editEach(testCase["x"], [](double x) { return std::abs(x) < 1e4 ? x : 0; });
  return editEach(testCase["t_len"], [&](double) { return double(testCase.size("t")); });
}

/// For the two ops that have no formula to vary.
Finding slipsByHand(Experiments& experiments) {
  if (experiments.op.formula) return std::nullopt;
  if (hasOperand(experiments.op, "t_len") && experiments.curedBy(fillEveryFrame))
    return Cause{"ignored-operand",
                 "it passes once every t_len is t: the frame counts are ignored"};
  const auto storesWord = [](const Probe& p) {
    return p.got().view<std::uint64_t>()[0] ==
           reference::splitMix(p.testCase["state"].view<std::uint64_t>()[0]).second;
  };
  if (hasOperand(experiments.op, "state") && std::ranges::all_of(experiments.failing, storesWord))
    return variant("it stores the generator's output word as its next state");
  return std::nullopt;
}

}  // namespace

Finding explainByRival(const Probes& probes) {
  if (probes.isJustOutside()) return std::nullopt;
  for (const auto explain :
       {wrongOperand, overwritesAll, neighbouringOp, wrongScalar, explainTransposition,
        rivalFormula, explainInterleaving, wrongFactor}) {
    if (Finding cause = explain(probes)) return cause;
  }
  return std::nullopt;
}

Finding explainFormula(Experiments& experiments) {
  if (Finding cause = explainByRival(experiments)) return cause;
  return experiments.isJustOutside() ? std::nullopt : slipsByHand(experiments);
}

}  // namespace ulpine
