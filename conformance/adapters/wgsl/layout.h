// Where a WGSL type's scalars lie in a buffer, by the specification's rules of alignment and size.
#pragma once

#include "conformance/adapters/wgsl/source.h"

namespace ulpine::wgsl {

struct Field {
  std::size_t offset;
  /// "f32", "u32"
  std::string_view scalar;
  /// From the variable to the field: ".eps"; empty for the variable itself.
  std::string path;
};

struct Layout {
  /// With one element for an array that has no fixed length.
  std::size_t size, alignment;
  /// Only the first few elements of an array.
  std::vector<Field> fields;
  bool unbounded = false;
};

/// Nothing for a matrix, or where a length or an offset is more than a literal or a named one.
std::optional<Layout> layoutOf(const Source& source, Tokens type, int depth = 0);

}  // namespace ulpine::wgsl
