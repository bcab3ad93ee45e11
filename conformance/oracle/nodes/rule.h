// All that the judge knows of one kind of node. Each file beside this one gives one or a few.
#pragma once

#include <string_view>
#include <vector>

#include "conformance/oracle/evaluator.h"
#include "conformance/oracle/nodes/hazard.h"

namespace ulpine {

struct Rule {
  /// Writes the node's cells in `box`, which is not empty, to `out`.
  void (*evaluate)(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out);
  /// Why the bound is what it is, under `ieee`, for `explain`. Empty if the node adds no error.
  std::string_view (*derivation)(const Node& node) = nullptr;
  std::vector<Hazard> (*hazards)(const Node& node) = nullptr;
  /// The version of the bounds in which this rule last changed.
  int version = 2;
};

extern const Rule numberRule, indexRule, inputRule, sumRule, productRule, functionRule, choiceRule,
    roundingRule, shiftRule, gatherRule, scatterRule, totalRule, contractionRule, scanRule,
    extremumRule, chainRule, chainsRule, sortedRule, attentionRule;

/// Widens the bounds in `out` for a kernel that rounds between its steps. In rounding.cpp.
void admitIntermediates(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out);

inline const Rule& ruleOf(Node::Kind kind) {
  static constexpr std::array rules{
      &numberRule,  &numberRule,   &numberRule,      &indexRule,    &inputRule,    &sumRule,
      &productRule, &functionRule, &choiceRule,      &roundingRule, &shiftRule,    &gatherRule,
      &scatterRule, &totalRule,    &contractionRule, &scanRule,     &extremumRule, &chainRule,
      &chainsRule,  &sortedRule,   &attentionRule};
  return *rules.at(std::size_t(kind));
}

}  // namespace ulpine
