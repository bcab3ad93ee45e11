// The process's worker threads. No result of the reference depends on how many there are.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace ulpine::reference {

/// Calls `body(begin, end)` on ranges that together cover [0, count) once, and waits for them. A
/// range longer than `grain` may be split, so a count up to `grain` stays on the calling thread.
/// Calls may nest. An exception from `body` is thrown again here.
void parallelFor(std::size_t count, std::size_t grain,
                 const std::function<void(std::size_t begin, std::size_t end)>& body);

/// Calls `body(i)` for every i below `count`, for items that are each worth a thread.
void parallelFor(std::size_t count, const std::function<void(std::size_t)>& body);

/// How many threads `parallelFor` may use now.
std::size_t threadCount();

/// While one exists, the process's oneTBB work uses at most `threads` threads. 0 sets no limit.
class ThreadLimit {
 public:
  explicit ThreadLimit(std::size_t threads);

 private:
  std::shared_ptr<void> control_;
};

/// Runs `work` with its `parallelFor`s on exactly `threads` threads, even on fewer cores, unless a
/// `ThreadLimit` allows fewer.
void withThreads(std::size_t threads, const std::function<void()>& work);

}  // namespace ulpine::reference
