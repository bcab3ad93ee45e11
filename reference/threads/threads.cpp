#include "reference/threads/threads.h"

#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <algorithm>

namespace ulpine::reference {
namespace {

constexpr auto parallelism = tbb::global_control::max_allowed_parallelism;

}  // namespace

void parallelFor(std::size_t count, std::size_t grain,
                 const std::function<void(std::size_t, std::size_t)>& body) {
  if (count == 0) return;
  if (count <= grain) return body(0, count);
  using Range = tbb::blocked_range<std::size_t>;
  // Isolation keeps a waiting thread from starting an outer loop's item in the middle of its own.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(Range(0, count, std::max<std::size_t>(grain, 1)),
                      [&](const Range& range) { body(range.begin(), range.end()); });
  });
}

void parallelFor(std::size_t count, const std::function<void(std::size_t)>& body) {
  parallelFor(count, 1, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) body(i);
  });
}

std::size_t threadCount() {
  return std::min<std::size_t>(tbb::this_task_arena::max_concurrency(),
                               tbb::global_control::active_value(parallelism));
}

ThreadLimit::ThreadLimit(std::size_t threads) {
  if (threads > 0) control_ = std::make_shared<tbb::global_control>(parallelism, threads);
}

void withThreads(std::size_t threads, const std::function<void()>& work) {
  const ThreadLimit limit(threads);
  tbb::task_arena(int(tbb::global_control::active_value(parallelism))).execute(work);
}

}  // namespace ulpine::reference
