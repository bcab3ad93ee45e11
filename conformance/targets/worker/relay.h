// Carries what a worker prints to the judge's standard error. If that is closed, full or slow to be
// read, the trouble is then the judge's, and never makes a kernel fail or seem to hang.
#pragma once

#include <array>

namespace ulpine {

class Relay {
 public:
  /// Throws Unavailable.
  Relay();
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  int readEnd() const { return ends_[0]; }
  int writeEnd() const { return ends_[1]; }

  /// Passes on what is in the pipe now.
  void forward() const;

 private:
  std::array<int, 2> ends_{};
};

}  // namespace ulpine
