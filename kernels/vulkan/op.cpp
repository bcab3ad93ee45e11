#include "kernels/vulkan/op.h"

#include <cstring>

#include "kernels/vulkan/runtime/error.h"

namespace ulpine::kernels::vulkan {
namespace {

std::vector<Op>& registry() {
  static std::vector<Op> ops;
  return ops;
}

}  // namespace

Registration::Registration(const Op& op) { registry().push_back(op); }

const Op& findOp(const char* name) {
  for (const Op& op : registry()) {
    if (std::strcmp(op.name, name) == 0) return op;
  }
  throw Error(ULPINE_UNSUPPORTED, std::string("there is no shader for the op '") + name + "'");
}

}  // namespace ulpine::kernels::vulkan
