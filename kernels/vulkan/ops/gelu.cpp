#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

const Registration op({.name = "gelu",
                       .sizes = 1,
                       .claim = {.batchInvariant = true, .maxUlp = 8},
                       .plan = planElementwise<2>});

}
}  // namespace ulpine::kernels::vulkan
