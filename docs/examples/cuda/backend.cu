// kernels/backend.h over the CUDA runtime. Tensors and their canaries lie in device memory, so a
// stray write there is seen. For other kernels, change `launchers` and nothing else.
#include "kernels/backend.h"

#include <cuda_runtime.h>
#include <map>
#include <string>

void launchSoftmax(const float* x, float* y, size_t rows, size_t cols);

struct ulpine_device {
  cudaDeviceProp properties;
};

namespace {

/// A buffer's handle is its device address.
template <class T = char>
T* addressOf(const ulpine_region& region) {
  return reinterpret_cast<T*>(reinterpret_cast<char*>(region.buffer) + region.offset);
}

/// By OP_TYPE. Operands, sizes and scalars are in the order that `ulpine explain OP` prints.
const std::map<std::string, void (*)(const ulpine_call&)> launchers{
    {"softmax_f32", [](const ulpine_call& call) {
       launchSoftmax(addressOf<float>(call.operands[0]), addressOf<float>(call.operands[1]),
                     call.sizes[0], call.sizes[1]);
     }}};

std::string keyOf(const ulpine_call* call) { return std::string(call->op) + '_' + call->type; }

std::string lastError;

ulpine_status failWith(ulpine_status status, const std::string& reason) {
  lastError = reason;
  return status;
}

ulpine_status checked(cudaError_t error, ulpine_status otherwise = ULPINE_FAILED) {
  if (error == cudaSuccess) return ULPINE_OK;
  // A build for another architecture is no fault of the kernel.
  const bool unfit =
      error == cudaErrorNoKernelImageForDevice || error == cudaErrorUnsupportedPtxVersion;
  return failWith(unfit ? ULPINE_UNAVAILABLE : otherwise,
                  std::string("CUDA: ") + cudaGetErrorString(error));
}

/// Without a GPU or a driver the verdict is "not run", not a fault.
ulpine_status findDevice(ulpine_device& device) {
  return checked(cudaGetDeviceProperties(&device.properties, 0), ULPINE_UNAVAILABLE);
}

ulpine_status listDevices(void (*visit)(void*, const ulpine_device_entry*), void* context) {
  ulpine_device device;
  if (const ulpine_status status = findDevice(device)) return status;
  const ulpine_device_entry entry{sizeof entry, 1, "", device.properties.name};
  visit(context, &entry);
  return ULPINE_OK;
}

ulpine_status openDevice(const ulpine_open_options* options, ulpine_device** opened) {
  static ulpine_device device;
  if (*options->selector) return failWith(ULPINE_INVALID, "choose with CUDA_VISIBLE_DEVICES");
  *opened = &device;
  return findDevice(device);
}

void describe(ulpine_device* device, ulpine_device_info* info) {
  *info = {sizeof *info, 1, device->properties.name, "CUDA", "ieee"};
}

ulpine_status supports(ulpine_device*, const ulpine_call* call, ulpine_claim*) {
  if (launchers.count(keyOf(call)) != 0) return ULPINE_OK;
  return failWith(ULPINE_UNSUPPORTED, "it has no kernel " + keyOf(call));
}

ulpine_status allocate(ulpine_device*, uint64_t bytes, uint32_t, ulpine_buffer** buffer) {
  return checked(cudaMalloc(buffer, bytes), ULPINE_UNAVAILABLE);
}

ulpine_status upload(ulpine_device*, const ulpine_region* to, const void* from) {
  return checked(cudaMemcpy(addressOf(*to), from, to->bytes, cudaMemcpyHostToDevice));
}

ulpine_status download(ulpine_device*, const ulpine_region* from, void* to) {
  return checked(cudaMemcpy(to, addressOf(*from), from->bytes, cudaMemcpyDeviceToHost));
}

ulpine_status run(ulpine_device*, const ulpine_call* call) {
  launchers.at(keyOf(call))(*call);
  return checked(cudaGetLastError());
}

}  // namespace

const ulpine_backend* ulpine_backend_entry() {
  static const ulpine_backend backend{
      .struct_size = sizeof(ulpine_backend),
      .version = ULPINE_BACKEND_VERSION,
      .name = "cuda",
      .last_error = [] { return lastError.c_str(); },
      .list_devices = listDevices,
      .open = openDevice,
      .close = [](ulpine_device*) {},
      .describe = describe,
      .supports = supports,
      .allocate = allocate,
      .free = [](ulpine_device*, ulpine_buffer* buffer) { cudaFree(buffer); },
      .upload = upload,
      .download = download,
      .run = run,
      .finish = [](ulpine_device*) { return checked(cudaDeviceSynchronize()); }};
  return &backend;
}
