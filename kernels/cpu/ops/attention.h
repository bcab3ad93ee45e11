// Causal attention, fused: query i sees keys 0 to past + i, and no matrix of scores is ever stored.
#pragma once

#include "kernels/cpu/simd/query_panel.h"
#include "kernels/cpu/simd/softmax.h"
#include "kernels/cpu/simd/storage.h"
#include "kernels/cpu/threads.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

struct Attention {
  Input q, k, v;
  Output y;
  Size past, heads, kvHeads, dim;
  float scale;

  Size keyHead(Size head) const { return head / (heads / kvHeads); }
  /// Where a query's vector starts in `q` and in `y`.
  Size start(Size query, Size head) const { return (query * heads + head) * dim; }
};

/// Decoding. The heads of a position lie together, so each position is read for all of them at
/// once.
inline void attendOne(const Attention& a, Span heads, Size query) {
  const Size visible = a.past + query + 1, dim = a.dim, start = a.start(query, heads.first);
  const Size group = a.heads / a.kvHeads, firstKeyHead = a.keyHead(heads.first);
  const Size stretch = (a.keyHead(heads.end() - 1) + 1 - firstKeyHead) * dim;
  const auto forEachVector = [&](const Input& x, auto visit) HWY_ATTR {
    constexpr Size ahead = 4;
    Reader reader(x);
    for (Size j = 0; j < visible; ++j) {
      const Size first = (j * a.kvHeads + firstKeyHead) * dim;
      if (j + ahead < visible) prefetch(x.from(first + ahead * a.kvHeads * dim), stretch);
      const float* vector = reader.read(first, stretch);
      for (Size h = 0, served = heads.first % group; h < heads.count; ++h, ++served) {
        if (served == group) served = 0, vector += dim;
        visit(h, j, vector);
      }
    }
  };

  Floats scores;
  float* weights = scores.reserve(heads.count * visible);
  Reader reader(a.q);
  const float* queries = reader.read(start, heads.count * dim);
  forEachVector(a.k, [&](Size h, Size j, const float* key) HWY_ATTR {
    weights[h * visible + j] = a.scale * dot(queries + h * dim, key, dim);
  });
  for (Size h = 0; h < heads.count; ++h) {
    softmaxRow(weights + h * visible, weights + h * visible, visible);
  }
  Writer(a.y).write(start, heads.count * dim, [&](float* y) HWY_ATTR {
    std::fill_n(y, heads.count * dim, 0.0f);
    forEachVector(a.v, [&](Size h, Size j, const float* value) HWY_ATTR {
      addMultiple(value, weights[h * visible + j], y + h * dim, dim);
    });
  });
}

/// Shows every key of a head to the panels of `queries`, which lie one after another in `state`.
inline void attendToKeys(const Attention& a, Size head, Span queries, float* state) {
  static thread_local Floats keyScratch, valueScratch;
  float* keys = keyScratch.reserve(QueryPanel::mostKeys * a.dim);
  float* values = valueScratch.reserve(QueryPanel::mostKeys * a.dim);
  const Size keyCount = a.past + queries.end();
  for (Size b = 0; b < ceilDivide(keyCount, QueryPanel::mostKeys); ++b) {
    const Span block = Span::piece(b, QueryPanel::mostKeys, keyCount);
    for (Size j = 0; j < block.count; ++j) {
      const Size start = ((block.first + j) * a.kvHeads + a.keyHead(head)) * a.dim;
      loadRow(a.k.from(start), keys + j * a.dim, a.dim);
      loadRow(a.v.from(start), values + j * a.dim, a.dim);
    }
    for (Size i = 0; i < queries.count; i += panelWidth) {
      const Size seenByAll = a.past + queries.first + i + 1;
      const Size end = std::min(seenByAll + panelWidth - 1, block.end());
      if (end <= block.first) continue;
      const Size sharedEnd = std::clamp(seenByAll, block.first, end);
      QueryPanel(state, a.dim, i)
          .attend(keys, values, end - block.first, sharedEnd - block.first,
                  std::max(sharedEnd, seenByAll) - seenByAll, a.scale);
    }
  }
}

inline void attendBlock(const Attention& a, Size head, Span queries) {
  static thread_local Floats scratch;
  float* state = scratch.reserve(QueryPanel::floatsNeeded(a.dim, queries.count));
  Reader reader(a.q);
  for (Size i = 0; i < queries.count; ++i) {
    QueryPanel panel(state, a.dim, i);
    if (i % panelWidth == 0) panel.clear();
    panel.setQuery(i % panelWidth, reader.read(a.start(queries.first + i, head), a.dim));
  }
  attendToKeys(a, head, queries, state);
  Writer writer(a.y);
  for (Size i = 0; i < queries.count; ++i) {
    writer.write(a.start(queries.first + i, head), a.dim, [&](float* y) HWY_ATTR {
      QueryPanel(state, a.dim, i).getResult(i % panelWidth, y);
    });
  }
}

inline void attention(Input q, Input k, Input v, Output y, Size t, Size past, Size heads,
                      Size kvHeads, Size dim, float scale) {
  const Attention problem{q, k, v, y, past, heads, kvHeads, dim, scale};
  if (t <= ceilDivide(panelWidth, 8)) {  // A panel would be nearly empty.
    const Size together = ceilDivide(heads, threadCount()), groups = ceilDivide(heads, together);
    return parallelFor(groups * t, 2 * (past + t) * together * dim,
                       [&](Size first, Size last) HWY_ATTR {
                         for (Size i = first; i < last; ++i)
                           attendOne(problem, Span::piece(i / t, together, heads), i % t);
                       });
  }
  constexpr Size height = 128;
  const Size blocks = ceilDivide(t, height);
  const Size cost = (past + t) * dim * ceilDivide(std::min(t, height), lanes);
  parallelFor(heads * blocks, cost, [&](Size first, Size last) HWY_ATTR {
    for (Size i = first; i < last; ++i) {
      attendBlock(problem, i / blocks, Span::piece(i % blocks, height, t));
    }
  });
}

inline const Kernel attentionKernel(
    HWY_TARGET,
    "attention; q[t,heads,dim] k[past+t,kv_heads,dim] v[past+t,kv_heads,dim] "
    "y[t,heads,dim]; t past? heads kv_heads dim; heads/kv_heads",
    attention);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
