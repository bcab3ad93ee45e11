// GPT-2's forward pass over `t` positions of width d = nh·dh, with hidden width `f`. Each weight
// array holds every layer's, one after another, and `l` chooses the layer.
#pragma once

#include "reference/spec/prelude.h"

namespace ulpine::reference {

/// gelu(x[t, d]·wfc[d, f] + bfc)·wproj[f, d] + bproj.
Array mlp(const Array& x, const Array& wfc, const Array& bfc, const Array& wproj,
          const Array& bproj, Index l, Index t, Index d, Index f);

/// Attention and then the MLP, each on a layer norm of its input and added to that input.
Array block(const Array& x, const Array& g1, const Array& b1, const Array& wq, const Array& bq,
            const Array& wk, const Array& bk, const Array& wv, const Array& bv, const Array& wo,
            const Array& bo, const Array& g2, const Array& b2, const Array& wfc, const Array& bfc,
            const Array& wproj, const Array& bproj, Index l, Index t, Index nh, Index dh, Index f,
            double eps);

/// Row i is wte[tokens[i]] + wpe[i].
Array embed(const std::vector<Index>& tokens, const Array& wte, const Array& wpe, Index t, Index d);

/// The logits [t, vocab]. The output projection is `wte` again.
Array forward(const std::vector<Index>& tokens, const Array& wte, const Array& wpe, const Array& g1,
              const Array& b1, const Array& wq, const Array& bq, const Array& wk, const Array& bk,
              const Array& wv, const Array& bv, const Array& wo, const Array& bo, const Array& g2,
              const Array& b2, const Array& wfc, const Array& bfc, const Array& wproj,
              const Array& bproj, const Array& gf, const Array& bf, Index layers, Index t, Index nh,
              Index dh, Index f, Index vocab, double eps);

}  // namespace ulpine::reference
