// A child process that cannot outlive its owner.
#pragma once

#include <sys/types.h>
#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ulpine {

class Process {
 public:
  /// Runs `arguments[0]`, searched for on PATH, with no shell and no standard input. Each pair
  /// (ours, theirs) hands over a descriptor. Throws Unavailable if the program cannot be started.
  Process(const std::vector<std::string>& arguments,
          const std::vector<std::pair<int, int>>& descriptors);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { stop({}); }

  pid_t id() const { return id_; }

  /// Waits for at most `grace`, then kills it, and its group if it leads one. Gives `waitpid`'s
  /// status.
  int stop(std::chrono::milliseconds grace);

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
};

/// For a process that ended in a kernel: throws KernelFault, such as "crashed (Aborted)", or
/// Unavailable if the signal is one that comes from outside. The message ends with `more`.
[[noreturn]] void throwEnd(int status, const std::string& more);

}  // namespace ulpine
