#include "conformance/targets/adapters/opencl/api.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <cstdlib>

#include "conformance/data/errors.h"

namespace ulpine::opencl {
namespace {

void* chosenLibrary = nullptr;

void* openLoader() {
  // Otherwise PoCL compiles a kernel again for every workgroup size, and for small and large grids.
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", /*overwrite=*/0);
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!loader) throw Unavailable(fmt::format("cannot load OpenCL ({}); {}", dlerror(), advice));
  return loader;
}

}  // namespace

void useLibrary(void* library) { chosenLibrary = library; }

void* lookUp(const char* name) {
  if (!chosenLibrary) chosenLibrary = openLoader();
  if (void* function = dlsym(chosenLibrary, name)) return function;
  throw Unavailable(fmt::format("this OpenCL loader lacks {}; {}", name, advice));
}

void require(cl_int status, const char* doing) {
  if (status != CL_SUCCESS)
    throw Unavailable(fmt::format("OpenCL failed in {} (error {})", doing, status));
}

void requireOfKernels(cl_int status, const char* doing) {
  if (status == CL_SUCCESS) return;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
      status == CL_DEVICE_NOT_AVAILABLE) {
    throw Unavailable(fmt::format("OpenCL lacks the resources for {} (error {})", doing, status));
  }
  throw KernelFault(fmt::format("made OpenCL fail in {} (error {})", doing, status));
}

}  // namespace ulpine::opencl
