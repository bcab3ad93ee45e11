#include "reference/exact/products.h"

#include "reference/exact/logits.h"

namespace ulpine::reference::exact {

Values addBias(const Values& x, const Values& bias, Index cols) {
  return [=](Index e) { return x(e) + bias(e % cols); };
}

Values columnSums(const Values& x, Index rows, Index cols) {
  return [=](Index c) { return total(rows, slice(x, c, cols)); };
}

Values matmul(const Values& a, const Values& b, Index k, Index n) {
  return [=](Index e) {
    return total(k, [&](Index i) { return a(e / n * k + i) * b(i * n + e % n); });
  };
}

Values matmulT(const Values& a, const Values& b, Index k, Index n) {
  return [=](Index e) {
    return total(k, [&](Index i) { return a(e / n * k + i) * b(e % n * k + i); });
  };
}

Values scores(const Values& q, const Values& k, AttentionShape shape, const Real& scale) {
  return [=](Index e) {
    const Index row = e / shape.keys(), key = shape.start(row, e % shape.keys());
    return scale * total(shape.dim, [&](Index c) { return q(row * shape.dim + c) * k(key + c); });
  };
}

Values causalSoftmax(const Values& s, AttentionShape shape) {
  return byRows(shape.keys(), [=](Index row) {
    const Index visible = shape.visible(row);
    const Values p = softmax(slice(s, row * shape.keys()), visible);
    return [=](Index j) { return j < visible ? p(j) : 0; };
  });
}

Values causalMatmul(const Values& p, const Values& v, AttentionShape shape) {
  return [=](Index e) {
    const Index row = e / shape.dim;
    return total(shape.visible(row), [&](Index j) {
      return p(row * shape.keys() + j) * v(shape.start(row, j) + e % shape.dim);
    });
  };
}

Values attention(const Values& q, const Values& k, const Values& v, AttentionShape shape,
                 const Real& scale) {
  return causalMatmul(causalSoftmax(scores(q, k, shape, scale), shape), v, shape);
}

}  // namespace ulpine::reference::exact
