// The two types that backend.h leaves to a backend, in terms of OpenCL.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <ulpine/backend.h>
#include <CL/opencl.hpp>
#include <map>
#include <string>
#include <vector>

#include "ops.h"

namespace ulpine::kernels::opencl {

/// Thrown, and given to ulpine as a status and `last_error`.
struct Refusal {
  ulpine_status status;
  std::string reason;
};

/// The devices that can run the kernels, GPUs first. Refuses if there is none.
std::vector<cl::Device> usableDevices();

}  // namespace ulpine::kernels::opencl

struct ulpine_buffer {
  cl::Buffer memory;
};

struct ulpine_device {
  /// Compiles the kernels.
  explicit ulpine_device(const cl::Device& chosen);

  void enqueue(const ulpine::kernels::opencl::Op& op, const ulpine_call& call);

  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;  ///< In order, which is the order that backend.h asks for.
  cl::Program program;
  std::map<std::string, cl::Kernel> kernels;  ///< By op, made at first use.
  std::string name, driver;
  std::uint32_t alignment;  ///< In bytes, of a sub-buffer's origin.
};
