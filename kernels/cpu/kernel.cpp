#include "kernels/cpu/kernel.h"

namespace ulpine::kernels::cpu {
namespace {

std::map<std::int64_t, Kernels>& registry() {
  static std::map<std::int64_t, Kernels> byTarget;
  return byTarget;
}

}  // namespace

void Kernel::enrol(std::int64_t target) const { registry()[target][signature.op()] = this; }

const std::map<std::int64_t, Kernels>& kernelsByTarget() { return registry(); }

}  // namespace ulpine::kernels::cpu
