#include "conformance/data/heap.h"

#include <malloc.h>
#include <cstdlib>
#include <mutex>

namespace ulpine {

void keepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 1 << 30);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 64 << 20);  // Or a thread's arena would drop each heap that falls empty.
}

// Once glibc has unmapped a block, it keeps twice as much in each arena: see mallopt(3).
void keepSomeFreedMemory() {
  static std::once_flag once;
  std::call_once(once, [] {
    void* volatile block = std::malloc(16 << 20);
    std::free(block);
  });
}

}  // namespace ulpine
