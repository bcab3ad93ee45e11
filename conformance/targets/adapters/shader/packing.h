// A manifest's list of values, matched to a shader's block.
#pragma once

#include "conformance/targets/adapters/shader/layout.h"

namespace ulpine::shader {

/// With one value for each field, each goes where its field lies. Otherwise they are laid out as a
/// C struct, and those that meet no field must be constants, which are padding.
class Packing {
 public:
  /// `values` outlives it. `what` is "the push constants" or "binding 3". Throws InputError.
  Packing(const std::vector<Value>& values, const Layout& layout, const std::string& what,
          const std::string& where);

  /// A multiple of 4.
  std::size_t bytes() const { return bytes_; }
  Words evaluate(const Variables& variables) const;

 private:
  std::map<std::size_t, const Value*> byOffset_;
  std::size_t bytes_ = 0;
};

}  // namespace ulpine::shader
