#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

const Registration op({.name = "l2_norm_rsqrt",
                       .sizes = 2,
                       .scalars = 1,
                       .claim = {.batchInvariant = true},
                       .plan = planRowwise<2>});

}
}  // namespace ulpine::kernels::vulkan
