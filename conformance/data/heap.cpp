#include "conformance/data/heap.h"

#include <malloc.h>

namespace ulpine {

void keepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 1 << 30);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 64 << 20);  // Or a thread's arena would drop each heap that falls empty.
}

}  // namespace ulpine
