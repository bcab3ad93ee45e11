// The Python process that runs helper.py, as one WebGPU device.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "conformance/targets/adapters/launch.h"

namespace ulpine::wgsl {

enum class Access { uniform, read, readWrite };

/// One binding of group 0.
struct Slot {
  std::uint32_t number;
  Access access;
};

/// wgpu's validation turned a request down. The message is wgpu's own.
struct Rejected : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Any call may throw Rejected, Unavailable, or KernelFault if the process or the device is lost.
class Helper {
 public:
  using Module = std::size_t;

  /// `selector` counts the adapters from 0, best first. Throws Unavailable, saying what to install.
  explicit Helper(const std::string& selector);
  ~Helper();

  const std::string& deviceName() const { return name_; }
  const std::string& driver() const { return driver_; }
  /// By WebGPU's name for it, in kebab case.
  std::uint64_t limit(const std::string& name) const { return limits_.at(name); }
  /// By wgpu's name for it.
  bool has(const std::string& feature) const { return features_.contains(feature); }

  Module compile(const std::string& code);
  /// Replaces the module's pipeline.
  void link(Module module, const std::string& entry, const std::vector<Slot>& slots,
            std::size_t immediateBytes, const std::map<std::string, double>& constants);
  /// `contents` has whole words for each slot. Those of writable slots are replaced.
  void run(Module module, const std::vector<Slot>& slots,
           std::span<std::vector<std::byte>> contents, const std::vector<std::byte>& immediate,
           const Axes& groups);

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
  std::string name_, driver_;
  std::map<std::string, std::uint64_t> limits_;
  std::set<std::string> features_;
};

}  // namespace ulpine::wgsl
