// Products along axes.
#include "conformance/oracle/nodes/reduction.h"
#include "conformance/oracle/nodes/rule.h"

namespace ulpine {
namespace {

struct Chain {
  double value = 1, error = 0, typical = 0, inherited = 0;
  /// The factors above 1 together, and those below: the ends of any partial product.
  double largest = 1, smallest = 1;
  /// Of the factors that can round, which ±1 cannot.
  double count = 0;

  void multiply(const Cell& factor) {
    const double own = std::abs(factor.value), size = std::abs(value);
    error = error * (own + factor.bound) + size * factor.bound;
    typical = typical * (own + 16 * factor.typical) + size * factor.typical;
    value *= factor.value;
    inherited += factor.bound;
    largest *= std::max(own + factor.bound, 1.0);
    smallest *= own == 0 ? 1 : std::min(own, 1.0);
    count += own != 1 || factor.bound > 0;
  }

  Cell result(const Node& node, const Setting& setting) const {
    if (largest > largestF32 / 2 && !setting.special) return Cell::anything(value);
    const double size = std::abs(value), roundings = std::max(count - 1, 0.0);
    const double lost = smallest < 0x1p-125 ? 0x1p-125 * count * largest : 0;
    // Factors near 1 may all round the same way, so the typical error is no smaller than the worst.
    const double own = growthOf(roundings * setting.profile.rounding()) * (size + error) + lost;
    Cell made = Cell::within(value, error + own, typical + own / 4);
    settle(made, inherited, setting.largestOf(node));
    return made;
  }
};

void evaluateChain(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  fold(node, box, evaluator.withInner(node, box), evaluator, out, Chain(),
       std::mem_fn(&Chain::multiply),
       [&](const Chain& chain) { return chain.result(node, evaluator.setting); });
}

void evaluateChains(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  const Span wanted = box.back();
  forEachLine(
      node, box, evaluator.withInner(node, box), evaluator, out,
      [&](const Cell* factor, std::ptrdiff_t factorStep, Cell* result, std::ptrdiff_t resultStep) {
        Chain chain;
        for (std::int64_t k = 0; k < wanted.end(); ++k) {
          if (k >= wanted.first)
            result[(k - wanted.first) * resultStep] = chain.result(node, evaluator.setting);
          if (k + 1 < wanted.end()) chain.multiply(factor[k * factorStep]);
        }
      });
}

std::string_view derivationOfChain(const Node&) {
  return R"(A product of n factors other than ±1 meets n − 1 roundings in any order:
    H = Π(|vᵢ| + Hᵢ)·exp((n − 1)u) − |y|.
If its small factors together are below 2⁻¹²⁶, they may be lost. If its large ones together overflow,
it is not judged.)";
}

std::vector<Hazard> hazardsOfChain(const Node&) { return {Hazard::factors}; }

}  // namespace

const Rule chainRule{
    .evaluate = evaluateChain, .derivation = derivationOfChain, .hazards = hazardsOfChain};
const Rule chainsRule{
    .evaluate = evaluateChains, .derivation = derivationOfChain, .hazards = hazardsOfChain};

}  // namespace ulpine
