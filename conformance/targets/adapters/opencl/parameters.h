// A kernel's parameters against a manifest's `args`, so that a mapping mistake never shows as a
// wrong number.
#pragma once

#include <vector>

#include "conformance/targets/adapters/manifest/manifest.h"
#include "conformance/targets/adapters/opencl/api.h"

namespace ulpine::opencl {

struct Parameter {
  std::string name;
  /// As the driver spells it: "uint", "float4*", or a typedef's name.
  std::string type;
  cl_kernel_arg_address_qualifier space;
  bool readOnly;

  bool byValue() const { return space == CL_KERNEL_ARG_ADDRESS_PRIVATE; }
  /// "`global float* x`"
  std::string describe() const;
};

/// One for each of `pass.args`. Throws InputError where the two do not fit.
std::vector<Parameter> checkedParameters(cl_kernel handle, const KernelSpec& kernel,
                                         const Pass& pass);

}  // namespace ulpine::opencl
