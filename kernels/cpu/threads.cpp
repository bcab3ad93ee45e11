#include "kernels/cpu/threads.h"

#include <tbb/blocked_range.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <algorithm>

namespace ulpine::kernels::cpu {

struct Threads::Arena : tbb::task_arena {
  using task_arena::task_arena;
};

Threads::Threads(Size most) {
  const Size cores = tbb::info::default_concurrency();
  arena = std::make_unique<Arena>(int(most == 0 ? cores : std::min(most, cores)));
}

Threads::~Threads() = default;

Size Threads::count() const { return arena->max_concurrency(); }

void Threads::run(const std::function<void()>& work) { arena->execute(work); }

Size threadCount() { return tbb::this_task_arena::max_concurrency(); }

void parallelFor(Size count, Size itemCost, const std::function<void(Size, Size)>& body) {
  constexpr Size smallestSharedCost = 65536;  // Some ten microseconds.
  const Size grain = ceilDivide(smallestSharedCost, itemCost);
  if (count <= grain) return body(0, count);
  using Range = tbb::blocked_range<Size>;
  tbb::parallel_for(Range(0, count, grain),
                    [&](const Range& range) { body(range.begin(), range.end()); });
}

}  // namespace ulpine::kernels::cpu
