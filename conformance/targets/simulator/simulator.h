// A GPU that does the least that Vulkan promises, and watches what a compute shader does with it.
// It knows SPIR-V, bytes and constants, and nothing of ops or manifests.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <span>

#include "conformance/targets/devices/observations.h"
#include "conformance/targets/simulator/buffer.h"

namespace ulpine::simulator {

inline constexpr std::uint32_t mostInvocations = 1024, mostSharedBytes = 65536;

/// What becomes of an access outside a binding.
enum class Robustness {
  none,       ///< It is a finding.
  contained,  ///< robustBufferAccess: a read gives any value, and a write may land on any element.
  zeroed      ///< robustBufferAccess2: a read gives 0, and a write is dropped.
};

struct Settings {
  std::string entry = "main";
  /// The bits of specialization constants, by constant_id.
  std::map<std::uint32_t, std::uint64_t> constants;
  /// A power of two, up to 128.
  unsigned subgroupSize = 32;
  Robustness robustness = Robustness::none;
  /// Whether the module is naga's, and so has WGSL's meaning: shifts and remainders are always
  /// defined, and an index that naga clamps is as far outside its array as the source made it.
  bool fromWgsl = false;
  /// Rounds division and the built-in functions to nearest, and keeps subnormals.
  bool ieee = false;
  /// How a line of one of the module's files is shown. By default, "file:line".
  std::function<std::string(const std::string& file, std::uint32_t line)> showLine;
};

/// A stretch of a buffer. Several may overlap.
struct Binding {
  /// In any descriptor set. Unset for one that the shader reaches by its address alone.
  std::optional<std::uint32_t> number;
  Buffer* buffer = nullptr;
  std::uint64_t offset = 0, bytes = 0;
  /// For findings on accesses by address, which go through no variable.
  std::string name;
};

inline constexpr int addressShift = 40;

/// The buffer address of a dispatch's binding, by its place in the list.
constexpr std::uint64_t addressOf(std::size_t binding) {
  return std::uint64_t(binding + 1) << addressShift;
}

/// In which order workgroups run. Only atomics can make it matter, with no race.
enum class Order {
  forwards,   ///< And in each, a subgroup runs as far ahead of the next as barriers let it.
  backwards,  ///< The same, from the last to the first.
  inStep      ///< Forwards, and all of a workgroup's invocations take each step together.
};

struct Dispatch {
  std::vector<Binding> bindings;
  std::span<const std::byte> push;
  std::array<std::uint32_t, 3> groups{1, 1, 1};
  Order order = Order::forwards;
  /// The cost at which the simulator gives up: some seconds. From a quarter of it on, a loop that
  /// has run longer than its data can explain is a hang.
  double mostCost = 0x1p32;
};

struct Code;

/// An entry point, specialised and ready to run.
class Kernel {
 public:
  /// Throws InputError if the module is malformed, though it is no validator; and Unavailable, by
  /// name, for what the simulator lacks.
  Kernel(std::span<const std::uint32_t> spirv, const Settings& settings);

  /// Why Vulkan would make no pipeline of it at this subgroup size; or empty.
  const std::string& subgroupMisfit() const;

  /// Throws Unavailable past `mostCost`, and InputError if a binding in use is missing.
  Observations run(const Dispatch& dispatch) const;

 private:
  std::shared_ptr<const Code> code_;
};

}  // namespace ulpine::simulator
