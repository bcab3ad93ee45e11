#include "conformance/targets/adapters/opencl/session.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <sstream>
#include <vector>

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/launch.h"
#include "conformance/targets/devices/simulated.h"

namespace ulpine::opencl {
namespace {

/// Having none is an error to OpenCL, and an empty list here.
template <class Id>
std::vector<Id> listed(auto list, auto... keys) {
  cl_uint count = 0;
  if (list(keys..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  require(list(keys..., count, ids.data(), nullptr), "listing devices");
  return ids;
}

cl_device_type typeOf(cl_device_id device) {
  return query<cl_device_type>(ULPINE_CL(clGetDeviceInfo), device, CL_DEVICE_TYPE);
}

cl_device_id choose(const std::string& selector) {
  std::vector<cl_device_id> devices;
  for (const bool gpus : {true, false}) {
    for (cl_platform_id platform : listed<cl_platform_id>(ULPINE_CL(clGetPlatformIDs))) {
      for (cl_device_id device :
           listed<cl_device_id>(ULPINE_CL(clGetDeviceIDs), platform, CL_DEVICE_TYPE_ALL)) {
        if (((typeOf(device) & CL_DEVICE_TYPE_GPU) != 0) == gpus) devices.push_back(device);
      }
    }
  }
  if (devices.empty()) throw Unavailable(fmt::format("OpenCL has no device; {}", advice));
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (cl_device_id device : devices)
    names.push_back(query<std::string>(ULPINE_CL(clGetDeviceInfo), device, CL_DEVICE_NAME));
  return devices[selectDevice("OpenCL", names, selector)];
}

std::uint64_t wholeWords(std::uint64_t bytes) { return (bytes + 3) / 4 * 4; }

void copy(auto enqueue, cl_command_queue queue, cl_mem buffer, const Region& region, auto* host) {
  if (region.bytes == 0) return;
  requireOfKernels(
      enqueue(queue, buffer, CL_TRUE, region.offset, region.bytes, host, 0, nullptr, nullptr),
      "copying a tensor");
}

}  // namespace

Session::Session(const std::string& selector)
    : simulated_(SimulatorChoice::parse(selector).has_value()),
      device_(choose(simulated_ ? "" : selector)),
      context_(create("opening the device", ULPINE_CL(clReleaseContext), ULPINE_CL(clCreateContext),
                      nullptr, 1, &device_, nullptr, nullptr)),
      queue_(create("making a queue", ULPINE_CL(clReleaseCommandQueue),
                    ULPINE_CL(clCreateCommandQueue), context(), device_, 0)) {}

std::set<std::string> Session::features() const {
  std::set<std::string> names;
  std::istringstream extensions(property<std::string>(CL_DEVICE_EXTENSIONS));
  for (std::string name; extensions >> name;) names.insert(name);
  // CL_DEVICE_OPENCL_C_FEATURES and cl_name_version, of OpenCL 3.0. An older device lists none.
  constexpr cl_device_info languageFeatures = 0x106F;
  struct Feature {
    cl_uint version;
    std::array<char, 64> name;
  };
  const auto get = ULPINE_CL(clGetDeviceInfo);
  std::size_t bytes = 0;
  if (get(device_, languageFeatures, 0, nullptr, &bytes) != CL_SUCCESS) return names;
  std::vector<Feature> features(bytes / sizeof(Feature));
  require(get(device_, languageFeatures, bytes, features.data(), nullptr), "answering a query");
  for (const Feature& feature : features) names.emplace(feature.name.data());
  return names;
}

bool Session::onHost() const { return (typeOf(device_) & CL_DEVICE_TYPE_CPU) != 0; }

BufferId Session::allocate(std::uint64_t bytes, Fence fence) {
  if (simulated_) {
    buffers_.emplace(nextId_,
                     Buffer{std::make_unique<FencedMemory>(wholeWords(bytes), Fence::before),
                            Owned<cl_mem>(nullptr, nullptr)});
    return nextId_++;
  }
  auto memory =
      onHost() && fence != Fence::none ? std::make_unique<FencedMemory>(bytes, fence) : nullptr;
  auto handle = create("making a buffer", ULPINE_CL(clReleaseMemObject), ULPINE_CL(clCreateBuffer),
                       context(), CL_MEM_READ_WRITE | (memory ? CL_MEM_USE_HOST_PTR : 0), bytes,
                       memory ? memory->data() : nullptr);
  buffers_.emplace(nextId_, Buffer{std::move(memory), std::move(handle)});
  return nextId_++;
}

void Session::upload(const Region& to, const std::byte* from) {
  if (simulated_) {
    std::copy_n(from, to.bytes, bytesOf(to));
  } else {
    copy(ULPINE_CL(clEnqueueWriteBuffer), queue(), buffers_.at(to.buffer).handle.get(), to, from);
  }
}

void Session::download(const Region& from, std::byte* to) const {
  if (simulated_) {
    std::copy_n(bytesOf(from), from.bytes, to);
  } else {
    copy(ULPINE_CL(clEnqueueReadBuffer), queue(), buffers_.at(from.buffer).handle.get(), from, to);
  }
}

Owned<cl_mem> Session::view(const Region& region) const {
  if (simulated_) {
    return create("making a buffer", ULPINE_CL(clReleaseMemObject), ULPINE_CL(clCreateBuffer),
                  context(), CL_MEM_COPY_HOST_PTR, wholeWords(region.bytes), bytesOf(region));
  }
  const cl_buffer_region part{region.offset, region.bytes};
  return create("making a sub-buffer", ULPINE_CL(clReleaseMemObject), ULPINE_CL(clCreateSubBuffer),
                buffers_.at(region.buffer).handle.get(), CL_MEM_READ_WRITE,
                CL_BUFFER_CREATE_TYPE_REGION, &part);
}

void Session::takeBack(const Region& region, cl_mem view) const {
  if (simulated_)
    copy(ULPINE_CL(clEnqueueReadBuffer), queue(), view, {.bytes = wholeWords(region.bytes)},
         bytesOf(region));
}

}  // namespace ulpine::opencl
