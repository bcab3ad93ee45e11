// Causal self-attention over `t` positions, with `nh` heads of width `dh`. Queries, keys and values
// are [t, nh, dh]; scores and weights are [t, nh, t], and position i sees the entries j ≤ i.
#pragma once

#include "reference/spec/prelude.h"

namespace ulpine::reference {

/// (qᵢ·kⱼ)·scale where j ≤ i, and 0·scale elsewhere.
Array maskedScores(const Array& q, const Array& k, Index t, Index nh, Index dh, double scale);

/// The steps of `softmaxRows`: the maximum, and Σ exp(x − mx), of each row's visible entries.
Array rowMax(const Array& x, Index t, Index nh);
Array rowSumExp(const Array& x, const Array& mx, Index t, Index nh);

/// The softmax of each row's visible entries. The other results mean nothing.
Array softmaxRows(const Array& x, Index t, Index nh);

/// Σⱼ p[i, h, j]·v[j, h] over j ≤ i.
Array causalMatMul(const Array& p, const Array& v, Index t, Index nh, Index dh);

/// Layer `l`'s attention on x[t, nh·dh], with its three input projections and its output one.
Array attention(const Array& x, const Array& wq, const Array& bq, const Array& wk, const Array& bk,
                const Array& wv, const Array& bv, const Array& wo, const Array& bo, Index l,
                Index t, Index nh, Index dh);

}  // namespace ulpine::reference
