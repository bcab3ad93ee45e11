// Offers the built-in CPU backend as a vendor would offer theirs.
#include "kernels/cpu/cpu.h"

const ulpine_backend* ulpine_backend_entry() { return ulpine::kernels::cpuBackend(); }
