#include "kernels/cpu/operands.h"

#include <sys/mman.h>
#include <new>

namespace ulpine::kernels::cpu {

// Weights are streamed from memory, and on small pages each 4 KiB of them costs a walk through the
// page tables.
void Floats::grow(Size count) {
  constexpr Size cacheLine = 64, hugePage = 2 << 20;
  Size bytes = 0;
  void* floats = nullptr;
  if (__builtin_mul_overflow(count, sizeof(float), &bytes) ||
      posix_memalign(&floats, bytes < hugePage ? cacheLine : hugePage, bytes) != 0) {
    throw std::bad_alloc();
  }
  if (bytes >= hugePage) madvise(floats, bytes, MADV_HUGEPAGE);
  memory.reset(static_cast<float*>(floats));
  capacity = count;
}

}  // namespace ulpine::kernels::cpu
