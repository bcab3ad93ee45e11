// From WGSL to the SPIR-V that wgpu would give a driver, through the process that runs
// translator.py.
#pragma once

#include "conformance/targets/adapters/shader/module.h"
#include "conformance/targets/adapters/wgsl/source.h"

namespace ulpine {
class PythonProcess;
}

namespace ulpine::wgsl {

/// By `Override::key`.
using Constants = std::map<std::string, double>;

/// Either method throws InputError with wgpu's own message, located in the source's files; or
/// Unavailable if wgpu is missing, or lacks a part of WGSL that the source uses.
class Translator {
 public:
  Translator();
  ~Translator();

  /// Whether it compiles.
  void check(const Source& source);
  /// A module's bytes, with the source's own binding numbers, and with workgroup memory that starts
  /// at zero, as WGSL promises and wgpu does not.
  std::string translate(const Source& source, const std::string& entry, const Constants& constants);

 private:
  /// Started when it is first needed, which takes most of a second.
  PythonProcess& python();

  std::unique_ptr<PythonProcess> python_;
};

}  // namespace ulpine::wgsl
