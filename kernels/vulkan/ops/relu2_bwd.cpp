#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

const Registration op({.name = "relu2_bwd",
                       .sizes = 1,
                       .claim = {.batchInvariant = true},
                       .plan = planElementwise<3>});

}
}  // namespace ulpine::kernels::vulkan
