#include "conformance/ops/by_hand/utterances.h"

#include <algorithm>

#include "reference/math/functions.h"

namespace ulpine {
namespace {

/// With the blank alone there is no label to emit.
std::size_t mostLabels(const Draft& draft) {
  return draft.size("vocab") == 1 ? 0 : draft.size("u");
}

void stretchOneSequence(Draft& draft) {
  const std::size_t b = draft.random.tellingIndex(draft.size("batch"));
  draft["t_len"][b] = double(draft.size("t"));
  const std::size_t u = mostLabels(draft);
  draft["u_len"][b] = double(u);
  // The first label to overflow a narrow index.
  if (u > 0) draft["labels"][b * u + u - 1] = double(draft.size("vocab") - 1);
}

/// Mostly ragged.
void chooseLengths(Draft& draft) {
  const std::size_t t = draft.size("t"), u = mostLabels(draft);
  const auto frames = draft["t_len"], symbols = draft["u_len"];
  const bool ragged = !draft.random.oneIn(4);
  const auto upTo = [&](std::size_t most) {
    const auto any = double(draft.random.below(most + 1));
    return ragged ? draft.random.oneOf({0, double(most), any, any}) : double(most);
  };
  for (std::size_t b = 0; b < frames.size(); ++b) {
    frames[b] = 1 + upTo(t - 1);
    symbols[b] = upTo(u);
  }
  if (draft.random.oneIn(2)) stretchOneSequence(draft);
}

/// A label often repeats the one before it, which a transducer, unlike CTC, does not merge.
void chooseLabels(Draft& draft) {
  const std::size_t classes = std::max<std::size_t>(draft.size("vocab") - 1, 1);
  double previous = 1;
  for (double& label : draft["labels"]) {
    const auto any = double(1 + draft.random.below(classes));
    const auto telling = double(1 + draft.random.tellingIndex(classes));
    label = previous = draft.random.oneOf({any, any, telling, double(classes), previous});
  }
}

/// Calls `visit(logits, b, i, j)` for the node at frame i and label j of each sequence b.
void forEachNode(Draft& draft, const auto& visit) {
  const std::size_t t = draft.size("t"), width = draft.size("u") + 1;
  std::size_t n = 0;
  draft.editRows({0, {3}}, [&](Row logits) {
    visit(logits, n / width / t, n / width % t, n % width);
    ++n;
  });
}

void poisonPastLengths(Draft& draft) {
  const auto frames = draft["t_len"], symbols = draft["u_len"], labels = draft["labels"];
  // Ordinary padding too, since a NaN can vanish in a maximum or a comparison.
  const bool poisoned = !draft.random.oneIn(4);
  const double poison = draft.poison();
  forEachNode(draft, [&](std::span<double> logits, std::size_t b, std::size_t i, std::size_t j) {
    const bool past = double(i) >= frames[b] || double(j) > symbols[b];
    if (past && poisoned) std::ranges::fill(logits, poison);
  });
  if (!poisoned) return;
  const std::size_t u = draft.size("u");
  const double pad = draft.random.oneOf({0, -1, -100, double(draft.size("vocab")), 0x1p31 - 1});
  for (std::size_t b = 0; b < symbols.size(); ++b) {
    std::ranges::fill(labels.subspan(b * u, u).subspan(std::size_t(symbols[b])), pad);
  }
}

/// As from a trained model: every node favours the step towards one alignment. The loss stays
/// small, so the bound stays tight on a long lattice. Detours, and the last symbol, are
/// anything from likely to barely visible.
void fillAligned(Draft& draft) {
  stretchOneSequence(draft);
  const auto frames = draft["t_len"], symbols = draft["u_len"], labels = draft["labels"];
  const std::size_t u = draft.size("u");
  const double doubt = -draft.random.uniform(2, 16);
  const double rest =
      draft.random.oneOf({-150, doubt - 2 - reference::math::log(draft.size("vocab"))});
  forEachNode(draft, [&](std::span<double> logits, std::size_t b, std::size_t i, std::size_t j) {
    for (double& x : logits) x = rest + draft.random.bell();
    const bool emits = double(j) < symbols[b];
    const std::size_t label = emits ? std::size_t(labels[b * u + j]) : 0;
    for (const std::size_t c : {std::size_t{0}, label, logits.size() - 1}) {
      logits[c] = doubt + draft.random.bell();
    }
    const bool behind = double(j) * frames[b] < double(i + 1) * symbols[b];
    logits[behind ? label : 0] = draft.random.bell() / 4;
  });
}

/// The blank far above or below the rest, so that every path's probability underflows, even in
/// binary64, unless it is kept as a logarithm.
void fillBlankApart(Draft& draft) {
  fillBell(draft);
  const double lead = draft.random.oneOf({5, 20, 110, 800, -20, -110, -800});
  draft.editRows({0, {3}}, [&](Row logits) { logits[0] += lead; });
}

}  // namespace

Families utteranceFamilies(const Op& /*op*/) {
  Families families = Families{{"one likely alignment", fillAligned, Inputs::any, 3},
                               {"blank apart", fillBlankApart, Inputs::any, 2}} +
                      logitFamilies() + generalFamilies();
  // How far a NaN spreads through the gradient depends on the formula.
  std::erase_if(families, [](const Family& family) { return family.inputs == Inputs::special; });
  for (Family& family : families) {
    family.inputs = Inputs::any;
    family.fill = [fill = family.fill](Draft& draft) {
      chooseLengths(draft);
      chooseLabels(draft);
      fill(draft);
      poisonPastLengths(draft);
    };
  }
  return families;
}

}  // namespace ulpine
