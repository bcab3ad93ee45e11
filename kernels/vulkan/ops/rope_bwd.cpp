#include "kernels/vulkan/op.h"
#include "kernels/vulkan/ops/rope.h"

namespace ulpine::kernels::vulkan {
namespace {

const Registration op(
    {.name = "rope_bwd", .sizes = 5, .claim = {.batchInvariant = true}, .plan = planRope});

}
}  // namespace ulpine::kernels::vulkan
