// The loops of a node that folds its one argument along its inner axes.
#pragma once

#include <algorithm>

#include "conformance/oracle/evaluator.h"

namespace ulpine {

/// If `whole`, the node's box with its inner axes, is too large, has `fill` do it in pieces along
/// the node's own axes. Otherwise gives false.
bool fillInRows(const Node& node, const Box& box, const Box& whole, Evaluator& evaluator,
                const Cells& out);

/// Gives `take` the argument's cells over `whole` in order, in pieces along the inner axes.
void forEachStretch(const Node& node, const Box& whole, Evaluator& evaluator,
                    const std::function<void(const Box&, const Cells&)>& take);

/// One copy of `start` for each cell of `box` takes each of that cell's terms in order, through
/// `add(state, term)`. `finish(state)` gives the cell. `whole` is the box with its inner axes.
template <class State>
void fold(const Node& node, const Box& box, const Box& whole, Evaluator& evaluator,
          const Cells& out, const State& start, auto add, auto finish) {
  if (fillInRows(node, box, whole, evaluator, out)) return;
  std::vector<State> states(std::size_t(volumeOf(box)), start);
  Strides strides = denseStrides(box);
  strides.resize(whole.size());
  forEachStretch(node, whole, evaluator, [&](const Box& piece, const Cells& terms) {
    for (Runs runs(piece, {strides, terms.strides}, box.size()); runs.next();) {
      State* const state = &states[runs.offset(0)];
      const Cell* const term = terms.data + runs.offset(1);
      const std::ptrdiff_t length = runs.length(), stateStep = runs.step(0),
                           termStep = runs.step(1);
      if (stateStep != 0) {
        for (std::ptrdiff_t i = 0; i < length; ++i) add(state[i * stateStep], term[i * termStep]);
        continue;
      }
      State local = std::move(*state);  // So that it can live in registers.
      for (std::ptrdiff_t i = 0; i < length; ++i) add(local, term[i * termStep]);
      *state = std::move(local);
    }
  });
  for (Runs runs(box, {out.strides, strides}); runs.next();) {
    for (std::ptrdiff_t i = 0; i < runs.length(); ++i)
      out.data[runs.offset(0) + i * runs.step(0)] =
          finish(states[runs.offset(1) + i * runs.step(1)]);
  }
}

/// For a node whose last axis runs along its one inner axis. Calls `visit(terms, step, results,
/// step)` for each line along them.
void forEachLine(
    const Node& node, const Box& box, const Box& whole, Evaluator& evaluator, const Cells& out,
    const std::function<void(const Cell*, std::ptrdiff_t, Cell*, std::ptrdiff_t)>& visit);

}  // namespace ulpine
