// Where a WGSL type's scalars lie in a buffer, by the specification's rules of alignment and size.
#pragma once

#include <functional>

#include "conformance/targets/adapters/wgsl/source.h"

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

/// The value of a length, an @align or a @size, if it can be told.
using Evaluate = std::function<std::optional<std::size_t>(Tokens expression)>;

/// Nothing where `evaluate` gives nothing. It is asked in an order that depends only on the type.
std::optional<Layout> layoutOf(const Source& source, Tokens type, const Evaluate& evaluate);

/// The same, knowing only literals and named ones.
std::optional<Layout> layoutOf(const Source& source, Tokens type);

}  // namespace ulpine::wgsl
