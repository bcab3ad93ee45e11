// Layer norm and softmax, of one array and of the rows of a matrix.
#pragma once

#include "reference/spec/prelude.h"

namespace ulpine::reference {

/// (xs − mean)/√(variance + eps)·g + b.
Array layerNorm(const Array& xs, const Array& g, const Array& b, double eps);

/// The steps of `layerNormRows`, on x[t, d].
Array rowMeans(const Array& x, Index t, Index d);
Array rowInvStd(const Array& x, const Array& means, Index t, Index d, double eps);
Array normalizeRows(const Array& x, const Array& means, const Array& invStd, const Array& g,
                    const Array& b, Index l, Index t, Index d);

/// `layerNorm` of each row of x[t, d], with layer `l`'s gain g[l][d] and bias b[l][d].
Array layerNormRows(const Array& x, const Array& g, const Array& b, Index l, Index t, Index d,
                    double eps);

Array softmax(const Array& xs);

/// The steps of `stepSoftmax`, on s[nh, w]: each row's maximum, and its Σ exp(s − mx).
Array headMax(const Array& s, Index nh, Index w);
Array headSumExp(const Array& s, const Array& mx, Index nh, Index w);

/// exp(x − mx)/sums, for x[t, w] with one `mx` and one of `sums` a row.
Array softmaxApply(const Array& x, const Array& mx, const Array& sums, Index t, Index w);

/// `softmax` of each row of s[nh, w].
Array stepSoftmax(const Array& s, Index nh, Index w);

}  // namespace ulpine::reference
