#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "conformance/data/type.h"

namespace ulpine {

/// An op at one shape. Sizes and scalars are in the order of its signature.
struct Call {
  std::string op;
  Type type = Type::f32;
  std::vector<std::uint64_t> sizes;
  std::vector<float> scalars;
};

}  // namespace ulpine
