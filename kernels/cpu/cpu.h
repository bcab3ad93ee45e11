// The built-in CPU backend: one device for each Highway target that this CPU can run.
#pragma once

#include "kernels/backend.h"

namespace ulpine::kernels {

const ulpine_backend* cpuBackend();

}  // namespace ulpine::kernels
