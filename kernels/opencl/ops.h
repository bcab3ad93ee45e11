// The ops that have a kernel, with what the host must know of each.
#pragma once

#include <ulpine/backend.h>
#include <cstdint>

namespace ulpine::kernels::opencl {

struct Op {
  const char* name;  ///< Its kernel is NAME_f32.
  std::uint64_t (*workItems)(const std::uint64_t* sizes);
  std::uint32_t claims;
  double maxUlp = 0;
};

/// Null if there is no kernel for the call's op and type.
const Op* findOp(const ulpine_call& call);

}  // namespace ulpine::kernels::opencl
