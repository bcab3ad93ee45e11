// What the machine allows, on its best instruction set and with as many threads as the races have.
#pragma once

#include <memory>

#include "tools/bench/bench.h"

namespace ulpine::bench {

class Limits {
 public:
  /// Takes one short turn, and gives its best rate.
  double measure(Limit limit);

 private:
  double measureMemory();

  std::shared_ptr<float> memory_;
};

}  // namespace ulpine::bench
