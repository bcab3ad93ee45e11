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

/// The devices that a target stands for, and whether each is to meet the target's simulator too.
std::pair<std::vector<Target>, bool> expand(const Target& target, const WorkerOptions& options) {
  if (!target.selector.empty() || target.backend.ends_with(".py")) return {{target}, false};
  std::vector<Target> devices;
  bool simulated = false;
  for (const DeviceEntry& entry : listInWorker(target.backend, options)) {
    if (entry.judgedByDefault) devices.push_back({target.backend, entry.selector});
    simulated =
        simulated || (!entry.judgedByDefault && entry.selector == SimulatorChoice().selector());
  }
  return {devices.size() > 1 ? devices : std::vector{target}, simulated};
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
  dut->openSibling = [=](const std::string& selector) {
    return openTarget({target.backend, selector}, own);
  };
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
    const auto open = [&](const auto& action) {
      try {
        action();
        return true;
      } catch (const Unavailable& reason) {
        omissions.push_back({text, reason.what(), !targets.empty()});
        return false;
      } catch (const KernelFault& fault) {
        throw InputError(text + " did not start: " + fault.what());
      }
    };
    const auto add = [&](const Target& target, bool withSimulator) {
      if (std::ranges::count(duts, target.label(), &DeviceUnderTest::label) != 0) return;
      duts.emplace_back(openTarget(target, own))->withSimulator = withSimulator;
    };
    const Target named = Target::parse(text),
                 simulator{named.backend, SimulatorChoice().selector()};
    bool simulated = false;
    const bool opened = open([&] {
      std::vector<Target> devices;
      std::tie(devices, simulated) = expand(named, own);
      for (const Target& device : devices)
        add(device, simulated && std::ranges::count(targets, simulator.label()) == 0);
    });
    // Without a driver the run is incomplete, but the simulator may still have something to say.
    if (!opened && simulated) open([&] { add(simulator, false); });
  }
  return duts;
}

}  // namespace ulpine
