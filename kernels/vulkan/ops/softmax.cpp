#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

const Registration op(
    {.name = "softmax", .sizes = 2, .claim = {.batchInvariant = true}, .plan = planRowwise<2>});

}
}  // namespace ulpine::kernels::vulkan
