#pragma once

#include "conformance/data/errors.h"

namespace ulpine {

/// A kernel failed in an orderly way, as a Python function does by raising. Its device and buffers
/// are as good as before, so its worker is kept. Only a call that waits for an answer may
/// throw it: `finish` or `download`.
struct KernelRaised : KernelFault {
  using KernelFault::KernelFault;
};

}  // namespace ulpine
