// The table of backend.h.
#include "device.h"

namespace ulpine::kernels::opencl {
namespace {

std::string lastError;

ulpine_status refuse(ulpine_status status, std::string reason) {
  lastError = std::move(reason);
  return status;
}

/// No exception may cross a C interface. A lack of memory is not the kernel's fault.
ulpine_status guarded(auto work) {
  try {
    work();
    return ULPINE_OK;
  } catch (const Refusal& refusal) {
    return refuse(refusal.status, refusal.reason);
  } catch (const cl::Error& error) {
    const cl_int code = error.err();
    const std::string what = error.what() + (" gave OpenCL error " + std::to_string(code));
    const bool full = code == CL_OUT_OF_HOST_MEMORY || code == CL_INVALID_BUFFER_SIZE ||
                      code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return full ? refuse(ULPINE_UNAVAILABLE, "too little memory: " + what)
                : refuse(ULPINE_FAILED, what);
  } catch (const std::bad_alloc&) {
    return refuse(ULPINE_UNAVAILABLE, "out of memory");
  } catch (const std::exception& error) {
    return refuse(ULPINE_FAILED, error.what());
  }
}

const Op& opOf(const ulpine_call& call) {
  if (const Op* op = findOp(call)) return *op;
  throw Refusal{ULPINE_UNSUPPORTED, "the OpenCL kernels are GPT-2's ops, in f32"};
}

ulpine_status listDevices(void (*visit)(void*, const ulpine_device_entry*), void* context) {
  return guarded([&] {
    const auto devices = usableDevices();
    for (std::size_t i = 0; i < devices.size(); ++i) {
      const std::string selector = std::to_string(i), name = devices[i].getInfo<CL_DEVICE_NAME>();
      const ulpine_device_entry entry{sizeof entry, i == 0, selector.c_str(), name.c_str()};
      visit(context, &entry);
    }
  });
}

cl::Device deviceNamed(const std::string& selector) {
  const auto devices = usableDevices();
  std::string known;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (selector.empty() || selector == std::to_string(i)) return devices[i];
    known += "\n  " + std::to_string(i) + ": " + devices[i].getInfo<CL_DEVICE_NAME>();
  }
  throw Refusal{ULPINE_INVALID, "there is no OpenCL device '" + selector + "', only:" + known};
}

ulpine_status open(const ulpine_open_options* options, ulpine_device** device) {
  return guarded([&] { *device = new ulpine_device(deviceNamed(options->selector)); });
}

void describe(ulpine_device* device, ulpine_device_info* info) {
  info->alignment = device->alignment;
  info->name = device->name.c_str();
  info->driver = device->driver.c_str();
  info->profile = "ieee";
}

ulpine_status supports(ulpine_device* /*device*/, const ulpine_call* call, ulpine_claim* claim) {
  return guarded([&] {
    const Op& op = opOf(*call);
    claim->flags = op.claims;
    claim->max_ulp = op.maxUlp;
  });
}

ulpine_status allocate(ulpine_device* device, std::uint64_t bytes, std::uint32_t /*flags*/,
                       ulpine_buffer** buffer) {
  return guarded([&] { *buffer = new ulpine_buffer{{device->context, CL_MEM_READ_WRITE, bytes}}; });
}

// OpenCL 1.2 may refuse a copy of no bytes.
ulpine_status upload(ulpine_device* device, const ulpine_region* to, const void* from) {
  if (to->bytes == 0) return ULPINE_OK;
  return guarded([&] {
    device->queue.enqueueWriteBuffer(to->buffer->memory, CL_TRUE, to->offset, to->bytes, from);
  });
}

ulpine_status download(ulpine_device* device, const ulpine_region* from, void* to) {
  if (from->bytes == 0) return ULPINE_OK;
  return guarded([&] {
    device->queue.enqueueReadBuffer(from->buffer->memory, CL_TRUE, from->offset, from->bytes, to);
  });
}

ulpine_status run(ulpine_device* device, const ulpine_call* call) {
  return guarded([&] { device->enqueue(opOf(*call), *call); });
}

ulpine_status finish(ulpine_device* device) {
  return guarded([&] { device->queue.finish(); });
}

void close(ulpine_device* device) {
  finish(device);
  delete device;
}

constexpr ulpine_backend backend{
    .struct_size = sizeof(ulpine_backend),
    .version = ULPINE_BACKEND_VERSION,
    .name = "opencl",
    .last_error = [] { return lastError.c_str(); },
    .list_devices = listDevices,
    .open = open,
    .close = close,
    .describe = describe,
    .supports = supports,
    .allocate = allocate,
    .wrap = nullptr,  // A driver may work on its own copy of the host's memory.
    // OpenCL keeps the memory until the work enqueued on it is done.
    .free = [](ulpine_device* /*device*/, ulpine_buffer* buffer) { delete buffer; },
    .upload = upload,
    .download = download,
    .run = run,
    .finish = finish,
};

}  // namespace
}  // namespace ulpine::kernels::opencl

const ulpine_backend* ulpine_backend_entry() { return &ulpine::kernels::opencl::backend; }
