#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <numeric>

#include "conformance/data/errors.h"
#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

constexpr double log2e = 1.4426950408889634;

Cause variant(std::string text) { return {"formula-variant", std::move(text)}; }

Finding wrongOperand(const Lab& lab) {
  for (const std::size_t i : floatingInputs(lab.op)) {
    const Operand& operand = lab.op.operands[i];
    const auto actsAs = [&](const std::function<double(double)>& edit) {
      return lab.explainedByChange([&](Case& c) { return editEach(c.operands[i], edit), true; });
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
    for (const std::size_t j : floatingInputs(lab.op)) {
      const Operand& other = lab.op.operands[j];
      if (j > i && other.extents == operand.extents && lab.explainedByChange([&](Case& c) {
            return std::swap(c.operands[i], c.operands[j]), true;
          })) {
        return variant(fmt::format("{} and {} are swapped", operand.name, other.name));
      }
    }
  }
  return std::nullopt;
}

Finding wrongScalar(const Lab& lab) {
  for (std::size_t i = 0; i < lab.op.scalars.size(); ++i) {
    const Scalar& scalar = lab.op.scalars[i];
    const auto actsAs = [&](const std::function<double(double s, double n)>& edit) {
      return lab.explainedByChange([&](Case& c) {
        c.call.scalars[i] = float(edit(c.call.scalars[i], double(c.call.sizes.back())));
        return true;
      });
    };
    // A temperature or a cap of 0 has no meaning, even to a faulty kernel.
    for (const double fixed :
         {scalar.usual, 1.0, scalar.name == "eps" ? 0 : 1.0, 1e-5, 1e-6, 1e-8, 1e-12}) {
      if (!actsAs([=](double, double) { return fixed; })) continue;
      return Cause{"ignored-operand",
                   fmt::format("{} is ignored, as if it were always {:g}", scalar.name, fixed)};
    }
    const std::string& n = lab.op.sizes.back().name;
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

Finding neighbouringOp(const Lab& lab) {
  const auto alike = [](const Operand& a, const Operand& b) {
    return a.isWritten() == b.isWritten() && a.fixedType == b.fixedType;
  };
  for (const Op* other : catalogue()) {
    if (other == &lab.op || other->sizes.size() != lab.op.sizes.size() ||
        other->scalars.size() > lab.op.scalars.size() ||
        !std::ranges::equal(other->operands, lab.op.operands, alike)) {
      continue;
    }
    const bool fits = lab.explainedBy([&](const Case& subject) -> std::optional<Expectation> {
      Call call = subject.call;
      call.op = other->name;
      call.scalars.resize(other->scalars.size());
      try {
        return Case(call, subject.operands).expect(lab.profile);
      } catch (const InputError&) {
        return std::nullopt;  // The tensors do not fit that op.
      }
    });
    if (fits)
      return Cause{"other-op", fmt::format("it computes {}: {}", other->name, other->result)};
  }
  return std::nullopt;
}

/// The true estimates with other values, and bounds that grow as the values do.
Rival revalued(const Lab& lab, const std::function<void(const Case&, std::span<double>)>& edit) {
  return [&lab, edit](const Case& subject) -> std::optional<Expectation> {
    Expectation expectation = subject.expect(lab.profile);
    std::vector<Estimate>& elements = expectation.front().elements;
    std::vector<double> values(elements.size());
    std::ranges::transform(elements, values.begin(), &Estimate::value);
    edit(subject, values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      Estimate& e = elements[i];
      const double scale = std::max(std::abs(e.value), e.scale);
      e = {values[i], 2 * e.bound * (scale > 0 ? std::max(1.0, std::abs(values[i]) / scale) : 1) +
                          4 * u * std::abs(values[i])};
      if (std::isnan(e.bound)) e.bound = 0;
    }
    return expectation;
  };
}

Finding wrongFactor(const Lab& lab) {
  const auto scaledBy = [&](const std::function<double(const Case&)>& factor) {
    return lab.explainedBy(revalued(lab, [&](const Case& c, std::span<double> y) {
      for (double& value : y) value *= factor(c);
    }));
  };
  for (const double factor : {-1.0, 2.0, 0.5, log2e, 1 / log2e}) {
    if (scaledBy([=](const Case&) { return factor; }))
      return variant(fmt::format("every result is {:.6g} times the right one", factor));
  }
  for (const Size& size : lab.op.sizes) {
    if (scaledBy([&](const Case& c) { return 1 / double(c.size(size.name)); })) {
      return variant(
          fmt::format("the result is divided by {}: a mean in place of a sum", size.name));
    }
  }
  for (const double factor : {log2e, log2e * log2e, 1 / log2e}) {
    if (lab.op.name != "log_softmax") break;
    const auto rebased = [=](const Case& c, std::span<double> y) {
      for (std::size_t at = 0; at < y.size(); at += c.size("cols")) {
        const auto row = y.subspan(at, c.size("cols"));
        const double logSum = -std::ranges::max(row);
        for (double& value : row) value -= (factor - 1) * logSum;
      }
    };
    if (lab.explainedBy(revalued(lab, rebased)))
      return variant(fmt::format(
          "log Σ is {:.6g} times too large: the base of a logarithm is converted wrongly", factor));
  }
  return std::nullopt;
}

/// One way of normalising a row by the sum S of its n squares.
struct NormForm {
  bool centred;
  int divisor, epsPlace;

  static constexpr std::array divisors{"S/n", "S/(n − 1)", "S"};
  static constexpr std::array epsPlaces{"√({} + eps)", "√({}) + eps", "max(√({}), eps)",
                                        "√(max({}, eps))"};

  void apply(const Case& c, std::span<double> y) const {
    const std::size_t cols = c.size("cols");
    const double n = double(cols), eps = c.scalar("eps");
    const auto x = c.values("x");
    const auto gain = hasOperand(*c.op, "gain") ? c.values("gain") : std::vector(cols, 1.0);
    const auto bias = hasOperand(*c.op, "bias") ? c.values("bias") : std::vector(cols, 0.0);
    for (std::size_t at = 0; at < x.size(); at += cols) {
      const double mean = centred ? std::accumulate(&x[at], &x[at] + cols, 0.0) / n : 0;
      double s = 0;
      for (std::size_t i = 0; i < cols; ++i) s += (x[at + i] - mean) * (x[at + i] - mean);
      s /= std::array{n, std::max(n - 1, 1.0), 1.0}[divisor];
      const double norm =
          std::array{std::sqrt(s + eps), std::sqrt(s) + eps, std::max(std::sqrt(s), eps),
                     std::sqrt(std::max(s, eps))}[epsPlace];
      for (std::size_t i = 0; i < cols; ++i)
        y[at + i] = (x[at + i] - mean) / norm * gain[i] + bias[i];
    }
  }
};

Finding wrongNorm(const Lab& lab) {
  if (!hasFamily(lab.op, "rows near eps") || !hasOperand(lab.op, "y") || !hasOperand(lab.op, "x"))
    return std::nullopt;
  const bool centres = hasOperand(lab.op, "bias");
  for (int i = 0; i < 24; ++i) {
    const NormForm form{centres != (i >= 12), i % 3, i / 3 % 4};
    if (!lab.explainedBy(
            revalued(lab, [&](const Case& c, std::span<double> y) { form.apply(c, y); })))
      continue;
    return variant(fmt::format("it divides by {}, where S is the sum of the n squares{}",
                               fmt::format(fmt::runtime(NormForm::epsPlaces[form.epsPlace]),
                                           NormForm::divisors[form.divisor]),
                               form.centred ? " about the mean"
                               : centres    ? ", and does not subtract the mean"
                                            : ""));
  }
  return std::nullopt;
}

/// The same attention with one key head for each head: head h's is h % kv_heads.
bool mapHeadsByRemainder(Case& subject) {
  const std::size_t heads = subject.size("heads"), kvHeads = subject.size("kv_heads"),
                    dim = subject.size("dim");
  Call call = subject.call;
  call.sizes[subject.op->sizeIndex("kv_heads")] = heads;
  Case expanded(call);
  expanded["q"] = subject["q"];
  for (const char* name : {"k", "v"}) {
    for (std::size_t at = 0; at < expanded[name].size(); ++at) {
      expanded[name].set(
          at, subject[name][(at / dim / heads * kvHeads + at / dim % kvHeads) * dim + at % dim]);
    }
  }
  subject = expanded;
  return true;
}

/// Makes every sequence as long as the padding allows, with zeros where the poison was.
bool fillEveryFrame(Case& subject) {
  editEach(subject["x"], [](double x) { return std::abs(x) < 1e4 ? x : 0; });
  return editEach(subject["t_len"], [&](double) { return double(subject.size("t")); });
}

Finding wrongIndexing(Lab& lab) {
  if (lab.op.name == "attention" && lab.explainedByChange(mapHeadsByRemainder)) {
    return variant("head h uses key head h % kv_heads, not h / (heads / kv_heads)");
  }
  if (hasOperand(lab.op, "freqs")) {
    if (lab.explainedByChange([](Case& c) { return editEach(c["freqs"], std::negate()), true; }))
      return variant("it rotates the other way");
    if (lab.explainedByChange([](Case& c) { return c.call.sizes.back() = 0, true; }))
      return Cause{"ignored-operand", "offset is ignored"};
    if (lab.explainedByChange([](Case& c) { return ++c.call.sizes.back(), true; }))
      return variant("positions count from 1");
  }
  if (hasOperand(lab.op, "t_len") && lab.curedBy(fillEveryFrame)) {
    return Cause{"ignored-operand",
                 "it passes once every t_len is t: the frame counts are ignored"};
  }
  const auto storesWord = [](const Probe& p) {
    return p.got().view<std::uint64_t>()[0] ==
           reference::splitMix(p.subject["state"].view<std::uint64_t>()[0]).second;
  };
  if (hasOperand(lab.op, "state") && std::ranges::all_of(lab.failing, storesWord)) {
    return variant("it stores the generator's output word as its next state");
  }
  return std::nullopt;
}

}  // namespace

Finding explainFormula(Lab& lab) {
  // A rival's bounds are wider, so the true formula would explain a failure that is just outside.
  if (lab.explainedBy(revalued(lab, [](const Case&, std::span<double>) {}))) return std::nullopt;
  for (const auto explain : {wrongOperand, neighbouringOp, wrongScalar, wrongNorm, wrongFactor}) {
    if (Finding cause = explain(lab)) return cause;
  }
  return wrongIndexing(lab);
}

}  // namespace ulpine
