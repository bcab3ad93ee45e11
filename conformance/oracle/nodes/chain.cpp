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
};

void evaluateChain(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  const auto multiply = [](Chain& chain, const Cell& factor) {
    const double own = std::abs(factor.value), size = std::abs(chain.value);
    chain.error = chain.error * (own + factor.bound) + size * factor.bound;
    chain.typical = chain.typical * (own + 16 * factor.typical) + size * factor.typical;
    chain.value *= factor.value;
    chain.inherited += factor.bound;
    chain.largest *= std::max(own + factor.bound, 1.0);
    chain.smallest *= own == 0 ? 1 : std::min(own, 1.0);
    chain.count += own != 1 || factor.bound > 0;
  };
  const double rounding = evaluator.setting.profile.rounding();
  fold(node, box, evaluator.withInner(node, box), evaluator, out, Chain(), multiply,
       [&](const Chain& chain) {
         if (chain.largest > largestF32 / 2 && !evaluator.setting.special)
           return Cell::anything(chain.value);
         const double size = std::abs(chain.value), roundings = std::max(chain.count - 1, 0.0);
         const double lost = chain.smallest < 0x1p-125 ? 0x1p-125 * chain.count * chain.largest : 0;
         // Factors near 1 may all round the same way, so the typical error is no smaller than the
         // worst.
         const double own = growthOf(roundings * rounding) * (size + chain.error) + lost;
         Cell made = Cell::within(chain.value, chain.error + own, chain.typical + own / 4);
         settle(made, chain.inherited, evaluator.setting.largestOf(node));
         return made;
       });
}

}  // namespace

const Rule chainRule{
    .evaluate = evaluateChain,
    .derivation = [](const Node&) -> std::string_view {
      return R"(A product of n factors other than ±1 meets n − 1 roundings in any order:
    H = Π(|vᵢ| + Hᵢ)·exp((n − 1)u) − |y|.
If its small factors together are below 2⁻¹²⁶, they may be lost. If its large ones together overflow,
it is not judged.)";
    },
    .hazards = [](const Node&) { return std::vector{Hazard::factors}; }};

}  // namespace ulpine
