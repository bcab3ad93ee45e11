// From a pass's OpenCL C to the kernel that it names.
#pragma once

#include "conformance/targets/adapters/manifest/manifest.h"
#include "conformance/targets/adapters/opencl/session.h"

namespace ulpine::opencl {

/// The kernel can be asked about its parameters. Throws InputError with the compiler's messages,
/// or Unavailable if the fault is the device's.
Owned<cl_kernel> buildKernel(const Session& session, const KernelSpec& kernel, const Pass& pass);

}  // namespace ulpine::opencl
