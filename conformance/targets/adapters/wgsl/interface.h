// A shader's declarations against its manifest, so that a mapping mistake never shows as a wrong
// number.
#pragma once

#include "conformance/targets/adapters/manifest/manifest.h"
#include "conformance/targets/adapters/wgsl/helper.h"
#include "conformance/targets/adapters/wgsl/source.h"

namespace ulpine::wgsl {

struct Binding {
  Slot slot;
  const Argument* argument;
  /// The shortest buffer that WebGPU binds there.
  std::size_t leastBytes;
};

/// Points into the source and the pass.
struct Interface {
  const Declaration* entry;
  std::vector<Binding> bindings;
  /// Of the `var<immediate>`, which takes the manifest's `push`; 0 without one.
  std::size_t immediateBytes;
  /// By WebGPU's key: an override's @id if it has one, and otherwise its name.
  std::map<std::string, const Value*> constants;
};

/// Throws InputError.
Interface matchInterface(const Source& source, const KernelSpec& kernel, const Pass& pass);

}  // namespace ulpine::wgsl
