// GPT-2 one position at a time, with the bits of that position's row of `forward`.
//
// A cache is one block for each position, of bsize = (2·layers + 1)·d values:
//   hidden row, key of layer 0, value of layer 0, key of layer 1, ...
// Below, `s` is the block being made for position `p`, which the cache does not hold yet.
#pragma once

#include "reference/spec/prelude.h"

namespace ulpine::reference {

/// A new block: the hidden row is wte[token] + wpe[p], and the rest is zero.
Array embedBlock(const Array& wte, const Array& wpe, Index token, Index p, Index d, Index bsize);

/// The hidden row of a block, and of the cache's last block.
Array firstRow(const Array& s, Index d);
Array lastHidden(const Array& cache, Index d, Index bsize);

/// The scores [nh, p + 1] of `q` against layer `l`'s cached keys and then `k`.
Array stepScores(const Array& q, const Array& k, const Array& cache, Index l, Index p, Index nh,
                 Index dh, Index bsize, double scale);

/// Layer `l`'s cached values and then `v`, summed with the weights pw[nh, p + 1].
Array stepMix(const Array& pw, const Array& v, const Array& cache, Index l, Index p, Index nh,
              Index dh, Index bsize);

/// `s` with a new hidden row `x`, and layer `l`'s key and value filled in.
Array writeBlock(const Array& s, const Array& x, const Array& k, const Array& v, Index l, Index d);

Array appendBlock(const Array& cache, const Array& s);

/// `block` for one position.
Array layerStep(const Array& s, const Array& cache, const Array& g1, const Array& b1,
                const Array& wq, const Array& bq, const Array& wk, const Array& bk, const Array& wv,
                const Array& bv, const Array& wo, const Array& bo, const Array& g2, const Array& b2,
                const Array& wfc, const Array& bfc, const Array& wproj, const Array& bproj, Index l,
                Index p, Index nh, Index dh, Index f, Index bsize, double eps);

/// The cache with one more token.
Array step(const Array& cache, const Array& wte, const Array& wpe, const Array& g1, const Array& b1,
           const Array& wq, const Array& bq, const Array& wk, const Array& bk, const Array& wv,
           const Array& bv, const Array& wo, const Array& bo, const Array& g2, const Array& b2,
           const Array& wfc, const Array& bfc, const Array& wproj, const Array& bproj, Index token,
           Index layers, Index nh, Index dh, Index f, double eps);

/// The logits [vocab] of the cache's last position.
Array scores(const Array& cache, const Array& wte, const Array& gf, const Array& bf, Index layers,
             Index nh, Index dh, Index vocab, double eps);

}  // namespace ulpine::reference
