#include "conformance/targets/adapters/wgsl/layout.h"

#include <algorithm>

namespace ulpine::wgsl {
namespace {

/// More than a manifest would list.
constexpr std::size_t mostFields = 256;

std::size_t roundUp(std::size_t value, std::size_t step) {
  return (value + step - 1) / step * step;
}

std::optional<Layout> scalarLayout(std::string_view name) {
  static const std::map<std::string_view, std::size_t> sizes{{"f16", 2}, {"f32", 4}, {"u32", 4},
                                                             {"i32", 4}, {"f64", 8}, {"u64", 8},
                                                             {"i64", 8}, {"bool", 4}};
  const auto found = sizes.find(name);
  if (found == sizes.end()) return std::nullopt;
  return Layout{found->second, found->second, {{0, found->first}}};
}

void append(Layout& whole, const Layout& part, std::size_t offset, const std::string& path) {
  for (const Field& field : part.fields) {
    if (whole.fields.size() < mostFields)
      whole.fields.push_back({offset + field.offset, field.scalar, path + field.path});
  }
}

Layout repeated(const Layout& element, std::size_t count, std::size_t listed) {
  const std::size_t stride = roundUp(element.size, element.alignment);
  Layout layout{count * stride, element.alignment};
  for (std::size_t i = 0; i < std::min(listed, mostFields); ++i)
    append(layout, element, i * stride, '[' + std::to_string(i) + ']');
  return layout;
}

Layout vectorOf(const Layout& scalar, std::size_t lanes) {
  Layout layout = repeated(scalar, lanes, lanes);
  layout.alignment *= lanes == 2 ? 2 : 4;
  return layout;
}

struct Walker {
  const Source& source;
  const Evaluate& evaluate;

  std::optional<Layout> ofType(Tokens type, int depth) const {
    if (type.empty() || ++depth > mostDepth) return std::nullopt;
    const std::string_view name = type.front();
    if (const Declaration* named = source.find(name))
      return named->keyword == "struct" ? ofStruct(*named, depth) : ofType(named->value, depth);
    const auto arguments = argumentsOf(type);
    if (name == "array" && !arguments.empty()) return ofArray(arguments, depth);
    if (name == "atomic" && !arguments.empty()) return ofType(arguments[0], depth);

    // vec3<f32> and mat2x3<f32>, or their short names vec3f and mat2x3f.
    const bool matrix = name.starts_with("mat");
    const std::size_t stem = matrix ? 6 : 4;
    const auto counts = [&](std::size_t at) { return name[at] >= '2' && name[at] <= '4'; };
    if (!(matrix || name.starts_with("vec")) || name.size() < stem || !counts(3) ||
        !counts(stem - 1))
      return scalarLayout(name);
    const std::string suffix(name.substr(stem));
    const auto scalar = !arguments.empty() ? ofType(arguments[0], depth)
                                           : scalarLayout(suffix == "h" ? "f16" : suffix + "32");
    if (!scalar) return std::nullopt;
    const Layout column = vectorOf(*scalar, name[stem - 1] - '0');
    return matrix ? repeated(column, name[3] - '0', name[3] - '0') : column;
  }

  std::optional<Layout> ofArray(const std::vector<Tokens>& arguments, int depth) const {
    const bool unbounded = arguments.size() == 1;
    const auto element = ofType(arguments[0], depth);
    const auto count = unbounded ? 1 : evaluate(arguments[1]);
    if (!element || !count) return std::nullopt;
    Layout layout = repeated(*element, *count, unbounded ? mostFields : *count);
    layout.unbounded = unbounded;
    return layout;
  }

  std::optional<Layout> ofStruct(const Declaration& structure, int depth) const {
    Layout layout{0, 1};
    for (const Declaration& member : membersOf(structure)) {
      const auto inner = ofType(member.type, depth);
      if (!inner) return std::nullopt;
      const auto attribute = [&](std::string_view name, std::size_t natural) {
        return member.attributes.contains(name) ? evaluate(member.attributes.at(name)) : natural;
      };
      const auto alignment = attribute("align", inner->alignment),
                 size = attribute("size", inner->size);
      if (!alignment || *alignment == 0 || !size) return std::nullopt;
      const std::size_t offset = roundUp(layout.size, *alignment);
      append(layout, *inner, offset, '.' + std::string(member.name));
      layout.size = offset + *size;
      layout.alignment = std::max(layout.alignment, *alignment);
      layout.unbounded = inner->unbounded;
    }
    layout.size = roundUp(layout.size, layout.alignment);
    return layout;
  }
};

}  // namespace

std::optional<Layout> layoutOf(const Source& source, Tokens type, const Evaluate& evaluate) {
  return Walker{source, evaluate}.ofType(type, 0);
}

std::optional<Layout> layoutOf(const Source& source, Tokens type) {
  return layoutOf(source, type, [&](Tokens expression) { return source.integer(expression); });
}

}  // namespace ulpine::wgsl
