// A stretch of a worker's life in which none of the kernel's code runs.
#pragma once

#include <string>

namespace ulpine {

/// In a worker: while one lives, a crash or a hang is Unavailable to the judge, and no KernelFault.
/// They do not nest.
class Excuse {
 public:
  /// `culprit` starts the reason, and "crashed (Aborted)" or the like ends it.
  explicit Excuse(const std::string& culprit);
  Excuse(const Excuse&) = delete;
  Excuse& operator=(const Excuse&) = delete;
  ~Excuse();

  /// Set once this process is a worker. Until then there is nobody to tell.
  static inline bool heard = false;
};

}  // namespace ulpine
