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

struct KernelHang : KernelFault {
  using KernelFault::KernelFault;
};

}  // namespace ulpine
