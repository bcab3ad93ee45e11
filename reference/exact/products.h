// Sums of products, and attention.
#pragma once

#include "reference/exact/values.h"

namespace ulpine::reference::exact {

/// x[rows, cols] + bias[cols]
Values addBias(const Values& x, const Values& bias, Index cols);
/// The sums of the columns of x[rows, cols].
Values columnSums(const Values& x, Index rows, Index cols);

/// a[m, k]·b[k, n]
Values matmul(const Values& a, const Values& b, Index k, Index n);
/// a[m, k]·b[n, k]ᵀ
Values matmulT(const Values& a, const Values& b, Index k, Index n);

/// t queries that follow `past` earlier keys. Query i sees keys 0…past + i.
struct AttentionShape {
  Index t, past, heads, kvHeads, dim;

  Index keys() const { return past + t; }
  /// How many keys row i·heads + h sees.
  Index visible(Index row) const { return past + row / heads + 1; }
  /// Where the head that this row uses starts, in key j of k or of v.
  Index start(Index row, Index j) const {
    return (j * kvHeads + row % heads / (heads / kvHeads)) * dim;
  }
};

/// scale·q·kᵀ, as [t, heads, keys].
Values scores(const Values& q, const Values& k, AttentionShape shape, const Real& scale);
/// The softmax of the visible part of each row of s[t, heads, keys], and 0 past it.
Values causalSoftmax(const Values& s, AttentionShape shape);
/// The visible part of p[t, heads, keys] times v, as [t, heads, dim].
Values causalMatmul(const Values& p, const Values& v, AttentionShape shape);
Values attention(const Values& q, const Values& k, const Values& v, AttentionShape shape,
                 const Real& scale);

}  // namespace ulpine::reference::exact
