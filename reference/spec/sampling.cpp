#include "reference/spec/sampling.h"

#include <algorithm>

#include "reference/spec/elementary.h"

namespace ulpine::reference {

Array negInfs(Index k) {
  return build(k, [](Index) { return -infinity; });
}

Array insertTop(const Array& buf, const Array& s, Index i, Index k) {
  const double x = at(s, i);
  const Index place =
      loop(k, Index{0}, [&](Index j, Index p) { return at(buf, j) < x ? p : p + 1; });
  return build(k, [&](Index j) { return j == place ? x : at(buf, j < place ? j : j - 1); });
}

Array topKBuffer(const Array& s, Index k) {
  return loop(s.size(), negInfs(k),
              [&](Index i, const Array& buf) { return insertTop(buf, s, i, k); });
}

std::pair<Index, Index> sampleFrom(const Array& s, const Array& buf, Index k, double temperature,
                                   Index state) {
  const auto kept = [&](Index i) { return at(buf, k - 1) <= s[i]; };
  const auto addWeight = [&](Index i, double total) {
    return kept(i) ? total + exp((s[i] - at(buf, 0)) / temperature) : total;
  };
  const auto [next, word] = splitMix(state);
  const double target = unitFloat(word) * loop(s.size(), 0.0, addWeight);
  // If rounding lets no running weight pass the target, the last score kept wins.
  Index token = s.size();
  double running = 0.0;
  for (Index i = 0; i < s.size(); ++i) {
    if (!kept(i)) continue;
    token = i;
    running = addWeight(i, running);
    if (target < running) break;
  }
  return {token, next};
}

std::pair<Index, Index> sampleTopK(const Array& s, Index k, double temperature, Index state) {
  const Index atLeastOne = std::max<Index>(k, 1);
  return sampleFrom(s, topKBuffer(s, atLeastOne), atLeastOne, temperature, state);
}

}  // namespace ulpine::reference
