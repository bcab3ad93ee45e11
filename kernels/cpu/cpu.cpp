#include "kernels/cpu/cpu.h"

#include <hwy/targets.h>
#include <cctype>
#include <cstdio>
#include <cstring>

#include "kernels/cpu/call.h"
#include "kernels/cpu/threads.h"

namespace ulpine::kernels::cpu {
namespace {

/// The target exists, but not on this CPU.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Target {
  std::string selector, name;
  const Kernels* kernels;
};

/// What a `ulpine_device*` of this backend points to.
struct Device {
  Target target;
  Threads threads;
  std::string driver;
};

Device& deviceOf(ulpine_device* device) { return *reinterpret_cast<Device*>(device); }

/// An array, so that reporting a failure cannot itself fail.
char lastError[256];

ulpine_status fail(ulpine_status status, const char* why) {
  std::snprintf(lastError, sizeof lastError, "%s", why);
  return status;
}

/// Keeps exceptions from crossing the C interface.
ulpine_status guarded(auto work) noexcept {
  try {
    work();
    return ULPINE_OK;
  } catch (const Unsupported& error) {
    return fail(ULPINE_UNSUPPORTED, error.what());
  } catch (const BadCall& error) {
    return fail(ULPINE_INVALID, error.what());
  } catch (const Unavailable& error) {
    return fail(ULPINE_UNAVAILABLE, error.what());
  } catch (const std::bad_alloc&) {
    return fail(ULPINE_UNAVAILABLE, "the cpu backend ran out of memory");
  } catch (const std::exception& error) {
    return fail(ULPINE_FAILED, error.what());
  }
}

/// Best first.
std::vector<Target> runnableTargets() {
  const std::int64_t supported = hwy::SupportedTargets() | HWY_SCALAR;
  std::vector<Target> targets;
  for (const auto& [bit, kernels] : kernelsByTarget()) {
    if ((bit & supported) == 0) continue;
    const std::string name = hwy::TargetName(bit);
    std::string selector = name;
    for (char& letter : selector) letter = char(std::tolower(letter));
    targets.push_back({selector, "CPU, " + (bit == HWY_AVX3 ? "AVX-512" : name), &kernels});
  }
  return targets;
}

Target selectTarget(const std::string& selector) {
  const std::string wanted = selector == "avx512" ? "avx3" : selector;
  std::string choices;
  for (const Target& target : runnableTargets()) {
    if (wanted.empty() || wanted == target.selector) return target;
    choices += " " + target.selector;
  }
  if (wanted == "avx3" || wanted == "avx2" || wanted == "sse4" || wanted == "neon") {
    throw Unavailable("this CPU cannot run " + selector + "; it runs:" + choices);
  }
  throw BadCall("there is no cpu:" + selector + "; this CPU runs:" + choices);
}

ulpine_status listDevices(void (*visit)(void*, const ulpine_device_entry*), void* context) {
  return guarded([&] {
    for (const Target& target : runnableTargets()) {
      const ulpine_device_entry entry{sizeof entry, 1, target.selector.c_str(),
                                      target.name.c_str()};
      visit(context, &entry);
    }
  });
}

ulpine_status open(const ulpine_open_options* options, ulpine_device** opened) {
  return guarded([&] {
    std::unique_ptr<Device> device(
        new Device{selectTarget(options->selector), Threads(options->threads)});
    const Size threads = device->threads.count();
    device->driver = "Highway, " + std::to_string(threads) + (threads > 1 ? " threads" : " thread");
    *opened = reinterpret_cast<ulpine_device*>(device.release());
  });
}

void close(ulpine_device* device) { delete &deviceOf(device); }

void describe(ulpine_device* device, ulpine_device_info* info) {
  info->alignment = 1;
  info->name = deviceOf(device).target.name.c_str();
  info->driver = deviceOf(device).driver.c_str();
  info->profile = "ieee";
}

ulpine_status supports(ulpine_device* device, const ulpine_call* call, ulpine_claim* claim) {
  return guarded([&] {
    const Claim promised = findKernel(*deviceOf(device).target.kernels, *call).claim;
    claim->flags = ULPINE_CLAIM_REPEATABLE;
    if (promised.batchInvariant) claim->flags |= ULPINE_CLAIM_BATCH_INVARIANT;
    claim->max_ulp = promised.maxUlp;
  });
}

ulpine_buffer* newBuffer(void* memory, std::uint64_t bytes, std::uint32_t flags, Floats owned) {
  const bool constant = (flags & ULPINE_BUFFER_CONSTANT) != 0;
  return reinterpret_cast<ulpine_buffer*>(
      new Buffer{static_cast<std::byte*>(memory), bytes, constant, std::move(owned)});
}

ulpine_status allocate(ulpine_device*, std::uint64_t bytes, std::uint32_t flags,
                       ulpine_buffer** buffer) {
  return guarded([&] {
    Floats owned;
    float* memory = owned.reserve(bytes / sizeof(float) + 1);
    *buffer = newBuffer(memory, bytes, flags, std::move(owned));
  });
}

ulpine_status wrap(ulpine_device*, void* memory, std::uint64_t bytes, std::uint32_t flags,
                   ulpine_buffer** buffer) {
  return guarded([&] { *buffer = newBuffer(memory, bytes, flags, {}); });
}

void release(ulpine_device*, ulpine_buffer* buffer) { delete reinterpret_cast<Buffer*>(buffer); }

ulpine_status upload(ulpine_device*, const ulpine_region* to, const void* from) {
  return guarded([&] {
    if (to->bytes == 0) return;
    Buffer& buffer = bufferOf(*to);
    buffer.packed.clear();
    std::memmove(buffer.memory + to->offset, from, to->bytes);
  });
}

ulpine_status download(ulpine_device*, const ulpine_region* from, void* to) {
  return guarded([&] {
    if (from->bytes != 0) std::memmove(to, bufferOf(*from).memory + from->offset, from->bytes);
  });
}

ulpine_status run(ulpine_device* device, const ulpine_call* call) {
  return guarded([&] {
    const Kernel& kernel = findKernel(*deviceOf(device).target.kernels, *call);
    const Arguments arguments = bindArguments(kernel, *call);
    deviceOf(device).threads.run([&] { kernel.run(arguments); });
  });
}

constexpr ulpine_backend backend{.struct_size = sizeof(ulpine_backend),
                                 .version = ULPINE_BACKEND_VERSION,
                                 .name = "cpu",
                                 .last_error = []() -> const char* { return lastError; },
                                 .list_devices = listDevices,
                                 .open = open,
                                 .close = close,
                                 .describe = describe,
                                 .supports = supports,
                                 .allocate = allocate,
                                 .wrap = wrap,
                                 .free = release,
                                 .upload = upload,
                                 .download = download,
                                 .run = run,
                                 .finish = [](ulpine_device*) -> ulpine_status {
                                   return ULPINE_OK;
                                 }};

}  // namespace
}  // namespace ulpine::kernels::cpu

const ulpine_backend* ulpine::kernels::cpuBackend() { return &cpu::backend; }
