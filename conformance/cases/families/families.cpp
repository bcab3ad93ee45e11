#include "conformance/cases/families/families.h"

#include <algorithm>

namespace ulpine {
namespace {

/// Whether some element of an input may go unread.
bool mayLeaveUnread(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node* node) {
    return node->kind == Node::Kind::gather ||
           (node->is(Node::Kind::choice, Operator::select) && node->arguments[0]->isIndexing);
  });
}

}  // namespace

Families familiesOf(const Op& op) {
  const Aims& aims = op.aims;
  Families families;
  if (aims.scores) families = scoreFamilies();
  if (aims.has(Hazard::angle)) families = families + angleFamilies();
  families = families + codeFamilies(op);
  if (labelsOf(op)) families = families + labelFamilies(op);
  if (aims.has(Hazard::logits))
    families = families + logitFamilies() + maskFamilies(op, Hazard::logits);
  if (aims.has(Hazard::squares)) families = families + normFamilies(op);
  if (aims.has(Hazard::terms)) families = families + termFamilies(op);
  if (aims.has(Hazard::ranks) && !aims.has(Hazard::logits))
    families = families + rankFamilies(op) + maskFamilies(op, Hazard::ranks);
  if (aims.has(Hazard::factors)) families = families + chainFamilies();
  if (aims.has(Hazard::curve)) families = families + curveFamilies(op);
  families = families + generalFamilies() + factorFamilies(op);
  if (aims.has(Hazard::threshold) && aims.thresholds.size() + aims.thresholdScalars.size() != 0)
    families = families + thresholdFamilies();
  if (aims.has(Hazard::opposed)) families = families + opposedFamilies();
  families = families + exampleFamilies(op) + gradientFamilies(op);
  if (op.graph && mayLeaveUnread(*op.graph) && !op.particulars.anyPadding && !op.isDeep()) {
    const auto fill = [](Draft& draft) {
      fillBell(draft);
      drawIntegers(draft);
      poisonUnread(draft);
    };
    families.push_back({"poison in what it does not read", fill, Inputs::special});
  }
  // Blocks hold no NaN, no infinity and no sign of zero.
  const auto holdsSpecials = [](const Operand& one) {
    return one.isRead() && one.isFloating() && !one.isBlock();
  };
  if (op.writesBlocks || (std::ranges::any_of(op.operands, &Operand::isBlock) &&
                          std::ranges::none_of(op.operands, holdsSpecials)))
    std::erase_if(families, [](const Family& one) { return one.inputs == Inputs::special; });
  for (std::size_t i = 0; i < families.size(); ++i) {
    const std::string& name = families[i].name;
    families[i].sparse = families[i].sparse || name == "four terms a row" ||
                         name == "few terms a row" || name.starts_with("four live");
    if (aims.has(Hazard::angle) && i >= angleFamilies().size())
      families[i] = withFrequencies(families[i]);
  }
  return families;
}

}  // namespace ulpine
