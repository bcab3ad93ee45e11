// Dot products and matrix products. Matrices are row-major.
#pragma once

#include "reference/spec/prelude.h"

namespace ulpine::reference {

/// Σᵢ u[u0 + i·du]·v[v0 + i·dv].
double stridedDot(Index count, const Array& u, Index u0, Index du, const Array& v, Index v0,
                  Index dv);

/// Both run over the length of `u`.
double dot(const Array& u, const Array& v);
Array add(const Array& u, const Array& v);

/// matrix[height, width] · vector[width].
Array matVec(const Array& matrix, const Array& vector, Index height, Index width);

/// w2[d, hidden] · (w1[hidden, d] · x[d]).
Array matVec2(const Array& w1, const Array& w2, const Array& x, Index hidden, Index d);

/// left[height, inner] · right[inner, width].
Array matMul(const Array& left, const Array& right, Index height, Index inner, Index width);

/// left[height, inner] · right[width, inner]ᵀ.
Array matMulT(const Array& left, const Array& right, Index height, Index inner, Index width);

/// x[n, k] · w[l][k, m] + b[l][m], for layer `l`. The bias comes after the whole sum.
Array linear(const Array& x, const Array& w, const Array& b, Index l, Index n, Index k, Index m);

}  // namespace ulpine::reference
