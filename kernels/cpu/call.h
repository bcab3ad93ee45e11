// Turns what arrives through backend.h into a kernel's arguments, trusting none of it.
#pragma once

#include <memory>

#include "kernels/backend.h"
#include "kernels/cpu/kernel.h"

namespace ulpine::kernels::cpu {

/// There is no kernel for the op or type.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What a `ulpine_buffer*` of this backend points to.
struct Buffer {
  std::byte* memory;
  std::uint64_t bytes;
  bool constant;
  Floats owned;  ///< Empty where the memory is the caller's.
  PackedMatrices packed;
};

/// The region's buffer. Throws `BadCall` unless the region lies inside it.
Buffer& bufferOf(const ulpine_region& region);

/// Throws `Unsupported`, or `BadCall` if the call has sizes that the op does not take.
const Kernel& findKernel(const Kernels& kernels, const ulpine_call& call);

/// Throws `BadCall` unless the kernel would stay inside the operands.
Arguments bindArguments(const Kernel& kernel, const ulpine_call& call);

}  // namespace ulpine::kernels::cpu
