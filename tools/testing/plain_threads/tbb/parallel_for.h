// Stands in for oneTBB's header under ThreadSanitizer, which cannot see the forks and joins inside
// an uninstrumented libtbb. Here they are plain threads, and parts always run on different ones.
#pragma once

#include <tbb/blocked_range.h>
#include <tbb/task_arena.h>
#include <future>

namespace tbb {

template <class Range, class Body>
void parallel_for(Range range, const Body& body,
                  int threads = this_task_arena::max_concurrency() + 1) {
  if (threads == 1 || !range.is_divisible()) return body(range);
  const Range rest(range, split());
  auto other = std::async(std::launch::async, [&] { parallel_for(rest, body, threads / 2); });
  parallel_for(range, body, threads - threads / 2);
  other.get();
}

}  // namespace tbb
