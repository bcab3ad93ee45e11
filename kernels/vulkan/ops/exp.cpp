#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

const Registration op({.name = "exp",
                       .sizes = 1,
                       .claim = {.batchInvariant = true, .maxUlp = 2},
                       .plan = planElementwise<2>});

}
}  // namespace ulpine::kernels::vulkan
