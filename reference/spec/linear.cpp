#include "reference/spec/linear.h"

namespace ulpine::reference {

double stridedDot(Index count, const Array& u, Index u0, Index du, const Array& v, Index v0,
                  Index dv) {
  return sum(count, [&](Index i) { return at(u, u0 + i * du) * at(v, v0 + i * dv); });
}

double dot(const Array& u, const Array& v) { return stridedDot(u.size(), u, 0, 1, v, 0, 1); }

Array add(const Array& u, const Array& v) {
  return build(u.size(), [&](Index i) { return u[i] + at(v, i); });
}

Array matVec(const Array& matrix, const Array& vector, Index height, Index width) {
  return build(height,
               [&](Index r) { return stridedDot(width, matrix, r * width, 1, vector, 0, 1); });
}

Array matVec2(const Array& w1, const Array& w2, const Array& x, Index hidden, Index d) {
  return matVec(w2, matVec(w1, x, hidden, d), d, hidden);
}

Array matMul(const Array& left, const Array& right, Index height, Index inner, Index width) {
  return build(height * width, [&](Index e) {
    return stridedDot(inner, left, e / width * inner, 1, right, e % width, width);
  });
}

Array matMulT(const Array& left, const Array& right, Index height, Index inner, Index width) {
  return build(height * width, [&](Index e) {
    return stridedDot(inner, left, e / width * inner, 1, right, e % width * inner, 1);
  });
}

Array linear(const Array& x, const Array& w, const Array& b, Index l, Index n, Index k, Index m) {
  return build(n * m, [&](Index e) {
    return stridedDot(k, x, e / m * k, 1, w, l * k * m + e % m, m) + at(b, l * m + e % m);
  });
}

}  // namespace ulpine::reference
