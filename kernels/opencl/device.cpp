#include "device.h"

#include <algorithm>

namespace ulpine::kernels::opencl {
namespace {

const char* const programSource =
#include "program.inc"
    ;

// The embedded profile may round towards zero, has a looser table of errors, and may lack ulong.
bool isUsable(const cl::Device& device) {
  return device.getInfo<CL_DEVICE_AVAILABLE>() && device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() &&
         device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() &&
         device.getInfo<CL_DEVICE_PROFILE>() == "FULL_PROFILE" &&
         device.getInfo<CL_DEVICE_OPENCL_C_VERSION>() >= "OpenCL C 1.2";
}

std::vector<cl::Platform> installedPlatforms() {
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error& error) {
    if (error.err() != CL_PLATFORM_NOT_FOUND_KHR) throw;
  }
  return platforms;
}

// The same at every shape, because some drivers compile a kernel again for each size.
std::size_t groupSize(const cl::Kernel& kernel, const cl::Device& device) {
  return std::min({std::size_t{64}, kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device),
                   device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>()[0]});
}

cl::Buffer subBuffer(const ulpine_region& region) {
  const cl_buffer_region extent{region.offset, region.bytes};
  return region.buffer->memory.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &extent);
}

}  // namespace

std::vector<cl::Device> usableDevices() {
  std::vector<cl::Device> usable;
  std::ptrdiff_t gpus = 0;
  for (const cl::Platform& platform : installedPlatforms()) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const cl::Device& device : devices) {
      if (!isUsable(device)) continue;
      const bool isGpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
      usable.insert(isGpu ? usable.begin() + gpus++ : usable.end(), device);
    }
  }
  if (usable.empty()) {
    throw Refusal{ULPINE_UNAVAILABLE,
                  "there is no OpenCL 1.2 device of the full profile; install your GPU's OpenCL "
                  "driver or, for the CPU, PoCL (Debian: pocl-opencl-icd)"};
  }
  return usable;
}

}  // namespace ulpine::kernels::opencl

using namespace ulpine::kernels::opencl;

ulpine_device::ulpine_device(const cl::Device& chosen)
    : device(chosen),
      context(device),
      queue(context, device),
      program(context, programSource),
      name(device.getInfo<CL_DEVICE_NAME>()),
      driver(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>() + " " +
             device.getInfo<CL_DRIVER_VERSION>()),
      alignment(device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8) {
  try {
    program.build("-cl-std=CL1.2");
  } catch (const cl::BuildError&) {
    throw Refusal{ULPINE_FAILED, "the kernels did not compile:\n" +
                                     program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device)};
  }
}

void ulpine_device::enqueue(const Op& op, const ulpine_call& call) {
  const std::string entry = std::string(op.name) + "_f32";
  cl::Kernel& kernel = kernels.try_emplace(op.name, program, entry.c_str()).first->second;

  // Setting an argument does not keep it alive, though enqueuing does.
  std::vector<cl::Buffer> tensors;
  cl_uint index = 0;
  for (std::uint32_t i = 0; i < call.operand_count; ++i) {
    kernel.setArg(index++, tensors.emplace_back(subBuffer(call.operands[i])));
  }
  for (std::uint32_t i = 0; i < call.size_count; ++i) kernel.setArg(index++, call.sizes[i]);
  for (std::uint32_t i = 0; i < call.scalar_count; ++i) kernel.setArg(index++, call.scalars[i]);

  const std::size_t group = groupSize(kernel, device);
  const std::size_t groups = (op.workItems(call.sizes) + group - 1) / group;
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, groups * group, group);
}
