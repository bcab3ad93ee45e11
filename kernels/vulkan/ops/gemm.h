#pragma once

#include "kernels/vulkan/plan.h"

namespace ulpine::kernels::vulkan {

/// y[m,n] = a[m,k]·b + bias, where b is [k,n] or, if `transposed`, [n,k].
struct Product {
  Tensor a, b, bias, y;
  bool transposed = false;
};

/// Plans the product for the call's sizes m, k and n.
void planProduct(Plan& plan, const Product& product);

}  // namespace ulpine::kernels::vulkan
