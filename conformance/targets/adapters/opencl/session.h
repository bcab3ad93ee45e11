// One OpenCL device, its queue and its memory.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "conformance/targets/adapters/opencl/api.h"
#include "conformance/targets/devices/fenced_memory.h"

namespace ulpine::opencl {

class Session {
 public:
  /// `selector` counts the devices of all platforms from 0, GPUs first; "" is the first. For a
  /// simulator that is Oclgrind, and the tensors stay on the host between calls.
  explicit Session(const std::string& selector);

  cl_device_id device() const { return device_; }
  cl_context context() const { return context_.get(); }
  cl_command_queue queue() const { return queue_.get(); }
  template <class T>
  T property(cl_device_info key) const {
    return query<T>(ULPINE_CL(clGetDeviceInfo), device_, key);
  }
  /// The names of the device's extensions, and of the optional features of its OpenCL C.
  std::set<std::string> features() const;
  /// Whether kernels work in this process's memory, which can then be fenced.
  bool onHost() const;

  BufferId allocate(std::uint64_t bytes, Fence fence);
  void release(BufferId buffer) { buffers_.erase(buffer); }
  void upload(const Region& to, const std::byte* from);
  void download(const Region& from, std::byte* to) const;

  /// What a kernel is given for a region. Oclgrind checks no bounds of a sub-buffer, so it gets a
  /// copy in a buffer of its own, in whole words.
  Owned<cl_mem> view(const Region& region) const;
  /// Once the kernel has run.
  void takeBack(const Region& region, cl_mem view) const;

 private:
  struct Buffer {
    std::unique_ptr<FencedMemory> memory;
    Owned<cl_mem> handle;
  };

  std::byte* bytesOf(const Region& region) const {
    return buffers_.at(region.buffer).memory->data() + region.offset;
  }

  bool simulated_;
  cl_device_id device_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  std::map<BufferId, Buffer> buffers_;
  BufferId nextId_ = 0;
};

}  // namespace ulpine::opencl
