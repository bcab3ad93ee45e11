// A kernel's manifest, checked against its shaders, so that a mistake in it is a set-up error.
#pragma once

#include "conformance/targets/adapters/shader/interface.h"
#include "conformance/targets/adapters/shader/packing.h"

namespace ulpine::shader {

/// A binding that the shader uses.
struct Slot {
  std::uint32_t number;
  const Argument* argument;
  bool uniform;
  bool measured;                   ///< Whether the shader asks for its length.
  std::optional<Packing> packing;  ///< For a list of values.
};

struct Mapping {
  /// With every binding in set 0.
  Module module;
  Interface interface;
  std::vector<Slot> slots;
  std::optional<Packing> push;
  /// By constant_id.
  std::map<std::uint32_t, const Value*> constants;
};

/// Compiles and checks every pass, since what one leaves out another may take. Throws InputError,
/// or Unavailable if the tools are too old for a pass.
std::vector<Mapping> mapPasses(const KernelSpec& kernel);

}  // namespace ulpine::shader
