// Attention's two products for one query of one head.
#pragma once

#include "kernels/cpu/simd/reductions.h"
#include "kernels/cpu/simd/storage.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// The vectors of one head in a [positions, heads, dim] tensor.
class HeadReader {
 public:
  HeadReader(const Input& x, Size heads, Size dim) : dim(dim), reader(x), heads(heads) {}

  /// Valid until the next call.
  const float* read(Size position, Size head) {
    return reader.read((position * heads + head) * dim, dim);
  }

  Size dim;

 private:
  Reader reader;
  Size heads;
};

/// scores[j] = scale·(query · key j) for j < count.
inline void scoreKeys(const float* query, HeadReader keys, Size head, Size count, float scale,
                      float* scores) {
  for (Size j = 0; j < count; ++j) scores[j] = scale * dot(query, keys.read(j, head), keys.dim);
}

/// y = Σ weights[j]·value j over j < count.
inline void mixValues(const float* weights, HeadReader values, Size head, Size count, float* y) {
  std::fill_n(y, values.dim, 0.0f);
  for (Size j = 0; j < count; ++j) addMultiple(values.read(j, head), weights[j], y, values.dim);
}

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
