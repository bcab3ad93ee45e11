// Threads. No kernel's bits depend on how its work is split between them.
#pragma once

#include <functional>
#include <memory>

#include "kernels/cpu/operands.h"

namespace ulpine::kernels::cpu {

/// A limit on the threads that `parallelFor` uses.
class Threads {
 public:
  /// 0 asks for one on each core, and there are never more than that.
  explicit Threads(Size most);
  ~Threads();

  Size count() const;
  void run(const std::function<void()>& work);

 private:
  struct Arena;
  std::unique_ptr<Arena> arena;
};

/// How many threads the running kernel has.
Size threadCount();

/// Calls `body(first, last)` on ranges that cover [0, count). An item costs about as much as
/// reading `itemCost` elements. Work too small to repay waking a thread stays on the caller's.
void parallelFor(Size count, Size itemCost, const std::function<void(Size, Size)>& body);

}  // namespace ulpine::kernels::cpu
