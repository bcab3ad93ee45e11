// An engine runs one kind of source: host code, Vulkan shaders, WGSL or OpenCL C. It supplies
// memory and programs; everything that a manifest means beyond that is in manifest_device.cpp.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "conformance/targets/adapters/manifest/manifest.h"
#include "conformance/targets/devices/backend_device.h"
#include "conformance/targets/devices/simulated.h"

namespace ulpine {

/// One call, in a manifest's terms.
struct Invocation {
  Variables variables;
  /// Every operand and scratch buffer, by name. When a program is only asked for its refusal, a
  /// region has its length and nothing else.
  std::map<std::string, Region> buffers;
};

/// One pass, compiled and checked against its manifest.
class Program {
 public:
  virtual ~Program() = default;
  /// Why the device cannot be given this call through no fault of the kernel, such as a tensor past
  /// its largest binding; empty if it can. Such a case is skipped.
  virtual std::string refusal(const Invocation& /*invocation*/) { return ""; }
  /// Why the kernel is for another kind of device, as one that needs a feature is; or empty. Such a
  /// case is out of scope. Without an invocation, it asks about every call.
  virtual std::string exclusion(const Invocation* /*invocation*/) { return ""; }
  /// Sees all that earlier passes wrote. Throws KernelFault if the call is the kernel's own
  /// mistake, and Unavailable if the device could not do what a right kernel may ask.
  virtual void run(const Invocation& invocation) = 0;
};

/// The members that share a name with `Device`'s mean the same.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual DeviceInfo info() const = 0;
  virtual unsigned subgroupSize() const { return 1; }

  virtual BufferId allocate(std::uint64_t bytes, BufferOptions options) = 0;
  virtual void release(BufferId buffer) = 0;
  virtual void upload(const Region& to, const std::byte* from) = 0;
  virtual void download(const Region& from, std::byte* to) = 0;
  virtual void finish() = 0;
  /// Tells a simulator that what a region holds is undefined.
  virtual void forget(const Region& /*region*/) {}
  virtual simulator::Observations observe() { return {}; }

  /// Throws InputError, with a file and a line, for a compile error or a mapping that does not fit
  /// the source. Both arguments outlive the program, which ends before the engine.
  virtual std::unique_ptr<Program> load(const KernelSpec& kernel, const Pass& pass) = 0;
};

/// Defining one of these at namespace scope adds a kind of source.
struct EngineKind {
  using Open = std::unique_ptr<Engine> (*)(const std::string& selector);
  /// What goes into a pass besides its sources: the files that they include, and the like.
  using Trace = std::vector<Ingredient> (*)(const Pass& pass);

  /// `keys` are those of a pass that it takes besides source and entry; the rest are refused.
  /// `open` throws Unavailable, saying what to install.
  EngineKind(std::vector<std::string> extensions, std::vector<std::string> keys, Open open,
             Trace trace = nullptr);

  /// Whether `open` takes a `SimulatorChoice`, as it does for all that runs in workgroups.
  bool hasSimulator() const;
  static bool exists(const std::filesystem::path& source);
  /// Throws InputError.
  static const EngineKind& of(const std::filesystem::path& source, const std::string& where);

  std::vector<std::string> extensions, keys;
  Open open;
  Trace trace;
};

/// Each file under its own name.
std::vector<Ingredient> ingredientsOf(const std::set<std::filesystem::path>& files);

/// ".c"; ".so" for a versioned library too.
std::string extensionOf(const std::filesystem::path& source);

/// The manifest's kernels as one device.
std::unique_ptr<Device> openManifest(Manifest manifest, const std::string& selector);

}  // namespace ulpine
