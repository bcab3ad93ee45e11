#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

const Registration op({.name = "softcap",
                       .sizes = 1,
                       .scalars = 1,
                       .claim = {.batchInvariant = true},
                       .plan = planElementwise<2>});

}
}  // namespace ulpine::kernels::vulkan
