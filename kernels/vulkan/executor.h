#pragma once

#include <map>
#include <string>
#include <tuple>

#include "kernels/backend.h"
#include "kernels/vulkan/launch.h"
#include "kernels/vulkan/runtime/stream.h"

struct ulpine_buffer : ulpine::kernels::vulkan::Buffer {};

namespace ulpine::kernels::vulkan {

/// Throws if the region has no buffer or passes its end.
Range rangeOf(const ulpine_region& region);

/// Turns calls into plans, and plans into dispatches on one device.
class Executor {
 public:
  explicit Executor(const std::string& selector);

  /// Throws if `run` would refuse the call for any reason but its operands.
  Claim supports(const ulpine_call& call) const;
  void run(const ulpine_call& call);

  const Adapter& adapter() const { return device_.adapter(); }
  const char* profile() const { return profileOf(planLimits_); }
  Allocator& allocator() { return allocator_; }
  Stream& stream() { return stream_; }

 private:
  Storage typeOf(const ulpine_call& call) const;
  Plan makePlan(const ulpine_call& call) const;
  const Pipeline& pipelineFor(const Dispatch& dispatch, const ulpine_call& call);
  void record(const Dispatch& dispatch, const ulpine_call& call,
              const std::vector<Buffer>& scratch);

  Device device_;
  PlanLimits planLimits_;
  Size groupsPerAxis_;
  Allocator allocator_;
  Buffer placeholder_;  // Vulkan cannot bind an empty range.
  std::map<std::tuple<std::string, Storage, uint32_t>, Pipeline> pipelines_;
  Stream stream_;
};

}  // namespace ulpine::kernels::vulkan

struct ulpine_device : ulpine::kernels::vulkan::Executor {
  using Executor::Executor;
  const std::string driver = adapter().driver();
};
