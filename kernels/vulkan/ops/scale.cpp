#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

const Registration op({.name = "scale",
                       .sizes = 1,
                       .scalars = 1,
                       .claim = {.batchInvariant = true, .maxUlp = 0.5},
                       .plan = planElementwise<2>});

}
}  // namespace ulpine::kernels::vulkan
