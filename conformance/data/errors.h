// The ways in which a command can stop early. Each maps to one exit code.
#pragma once

#include <stdexcept>

namespace ulpine {

/// Bad usage, input or set-up. The message names the cause.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Something asked for cannot run on this machine. The message says how to get it.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A kernel crashed, hung or reported failure. Its device cannot be used again.
struct KernelFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A kernel failed in an orderly way, as a Python function does by raising. Its device and buffers
/// are as good as before, so its worker is kept. Only a call that waits for an answer may throw it:
/// `finish` or `download`.
struct KernelRaised : KernelFault {
  using KernelFault::KernelFault;
};

struct KernelHang : KernelFault {
  using KernelFault::KernelFault;
};

}  // namespace ulpine
