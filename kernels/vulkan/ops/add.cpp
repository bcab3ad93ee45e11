#include "kernels/vulkan/op.h"

namespace ulpine::kernels::vulkan {
namespace {

const Registration op({.name = "add",
                       .sizes = 1,
                       .claim = {.batchInvariant = true, .maxUlp = 0.5},
                       .plan = planElementwise<3>});

}
}  // namespace ulpine::kernels::vulkan
