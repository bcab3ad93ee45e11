#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

const Registration op({.name = "l2_norm_bwd",
                       .sizes = 2,
                       .scalars = 1,
                       .claim = {.batchInvariant = true},
                       .plan = planRowwise<3>});

}
}  // namespace ulpine::kernels::vulkan
