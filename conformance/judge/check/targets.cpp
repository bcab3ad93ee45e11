#include "conformance/judge/check/targets.h"

#include <algorithm>

#include "conformance/data/errors.h"

namespace ulpine {
namespace {

/// Stands in for a device that opened once and will not open again. It refuses every call, so the
/// rest of the run is skipped and what was found so far is still reported.
class LostDevice final : public Device {
 public:
  LostDevice(DeviceInfo info, const std::string& reason)
      : info_(std::move(info)), reason_("the device did not open again: " + reason) {}

  const DeviceInfo& info() const override { return info_; }
  Support supports(const Call&) override { return {.reason = reason_}; }
  BufferId allocate(std::uint64_t, BufferOptions) override { throw Unavailable(reason_); }
  void release(BufferId) override {}
  void upload(const Region&, const std::byte*) override { throw Unavailable(reason_); }
  void download(const Region&, std::byte*) override { throw Unavailable(reason_); }
  void run(const Call&, std::span<const Region>) override { throw Unavailable(reason_); }
  void finish() override {}

 private:
  DeviceInfo info_;
  std::string reason_;
};

std::vector<Target> expand(const Target& target, const WorkerOptions& options) {
  if (!target.selector.empty() || target.backend.ends_with(".py")) return {target};
  std::vector<Target> devices;
  for (const DeviceEntry& entry : listInWorker(target.backend, options)) {
    if (entry.judgedByDefault) devices.push_back({target.backend, entry.selector});
  }
  return devices.size() > 1 ? devices : std::vector{target};
}

}  // namespace

std::unique_ptr<DeviceUnderTest> openTarget(const Target& target, const WorkerOptions& options) {
  WorkerOptions own = options;
  if (!own.stash) own.stash = std::make_shared<MemoryFile>();
  const auto open = [=, known = std::optional<DeviceInfo>()]() mutable -> std::unique_ptr<Device> {
    try {
      std::unique_ptr<Device> device = openInWorker(target, own);
      known = device->info();
      return device;
    } catch (const Unavailable& reason) {
      if (!known) throw;
      return std::make_unique<LostDevice>(*known, reason.what());
    }
  };
  auto dut = std::make_unique<DeviceUnderTest>(DeviceUnderTest{target.label(), Harness(open)});
  try {
    dut->harness.device();
  } catch (const KernelFault& fault) {
    throw InputError(dut->label + " did not start: " + fault.what());
  }
  return dut;
}

std::vector<std::unique_ptr<DeviceUnderTest>> openTargets(const std::vector<std::string>& targets,
                                                          const WorkerOptions& options,
                                                          std::vector<Omission>& omissions) {
  std::vector<std::unique_ptr<DeviceUnderTest>> duts;
  for (const std::string& text : targets.empty() ? builtInBackends : targets) {
    WorkerOptions own = options;
    own.stash = std::make_shared<MemoryFile>();
    try {
      for (const Target& target : expand(Target::parse(text), own)) {
        if (std::ranges::count(duts, target.label(), &DeviceUnderTest::label) != 0) continue;
        duts.push_back(openTarget(target, own));
      }
    } catch (const Unavailable& reason) {
      omissions.push_back({text, reason.what(), !targets.empty()});
    } catch (const KernelFault& fault) {
      throw InputError(text + " did not start: " + fault.what());
    }
  }
  return duts;
}

}  // namespace ulpine
