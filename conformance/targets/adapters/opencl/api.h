// OpenCL 1.2, loaded when it is first needed, so that ulpine runs on a machine without it.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace ulpine::opencl {

/// How to get a device, for the end of a message.
inline constexpr const char* advice =
    "on Debian, install ocl-icd-libopencl1 and your device's driver, or pocl-opencl-icd for the "
    "CPU";

/// A function of the installable client driver loader. Throws Unavailable.
void* lookUp(const char* name);

/// Has `lookUp` use this implementation of OpenCL, from dlopen, in the place of the loader.
void useLibrary(void* library);

/// The loader's function `name`, with the type that the header gives it.
#define ULPINE_CL(name) reinterpret_cast<decltype(&::name)>(::ulpine::opencl::lookUp(#name))

/// Throws Unavailable unless the status is a success.
void require(cl_int status, const char* doing);

/// For a call that waits for kernels, and so reports what they did: throws KernelFault, unless the
/// status blames a lack of memory.
void requireOfKernels(cl_int status, const char* doing);

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// Calls one of the functions that give an object and take the address of a status last.
template <class Handle>
Owned<Handle> create(const char* doing, cl_int (*release)(Handle), auto make, auto... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<Handle> made(make(arguments..., &status), release);
  require(status, doing);
  return made;
}

/// Calls one of the clGet…Info functions.
template <class T>
T query(auto get, auto... keys) {
  T value{};
  if constexpr (std::is_same_v<T, std::vector<std::size_t>>) {
    std::size_t bytes = 0;
    require(get(keys..., 0, nullptr, &bytes), "answering a query");
    value.resize(bytes / sizeof(std::size_t));
    require(get(keys..., bytes, value.data(), nullptr), "answering a query");
    return value;
  } else if constexpr (std::is_same_v<T, std::string>) {
    std::size_t bytes = 0;
    require(get(keys..., 0, nullptr, &bytes), "answering a query");
    value.resize(bytes);
    require(get(keys..., bytes, value.data(), nullptr), "answering a query");
    return value.substr(0, value.find('\0'));
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
    require(get(keys..., sizeof value, static_cast<void*>(&value), nullptr), "answering a query");
    return value;
  }
}

}  // namespace ulpine::opencl
