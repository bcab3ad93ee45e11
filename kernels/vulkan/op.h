#pragma once

#include "kernels/vulkan/plan.h"

namespace ulpine::kernels::vulkan {

/// What a shader promises beyond the `ieee` profile. All are repeatable: none uses an atomic.
struct Claim {
  bool batchInvariant = false;
  double maxUlp = 0;  // As in `ulpine_claim`; 0 promises nothing.
};

struct Op {
  const char* name;
  uint32_t sizes;
  uint32_t scalars = 0;
  Claim claim;
  bool isProduct = false;
  void (*plan)(Plan& plan);
};

/// One of these at namespace scope adds an op to the backend.
struct Registration {
  explicit Registration(const Op& op);
};

/// Throws if there is no such op.
const Op& findOp(const char* name);

}  // namespace ulpine::kernels::vulkan
