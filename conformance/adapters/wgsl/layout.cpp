#include "conformance/adapters/wgsl/layout.h"

#include <algorithm>

namespace ulpine::wgsl {
namespace {

/// More than a manifest would list.
constexpr std::size_t mostFields = 256;

std::size_t roundUp(std::size_t value, std::size_t step) {
  return (value + step - 1) / step * step;
}

std::optional<Layout> scalarLayout(std::string_view name) {
  static const std::map<std::string_view, std::size_t> sizes{
      {"f16", 2}, {"f32", 4}, {"u32", 4}, {"i32", 4}, {"f64", 8}, {"u64", 8}, {"i64", 8}};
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

/// vec3<f32>, or its short name vec3f.
std::optional<Layout> vectorLayout(const Source& source, std::string_view name,
                                   const std::vector<Tokens>& arguments, int depth) {
  const std::string suffix(name.substr(4));
  const auto element = !arguments.empty() ? layoutOf(source, arguments[0], depth)
                       : suffix == "h"    ? scalarLayout("f16")
                                          : scalarLayout(suffix + "32");
  if (!element) return std::nullopt;
  const std::size_t lanes = name[3] - '0';
  Layout layout = repeated(*element, lanes, lanes);
  layout.alignment *= lanes == 2 ? 2 : 4;
  return layout;
}

std::optional<Layout> arrayLayout(const Source& source, const std::vector<Tokens>& arguments,
                                  int depth) {
  const bool unbounded = arguments.size() == 1;
  const auto element = layoutOf(source, arguments[0], depth);
  const auto count = unbounded ? 1 : source.integer(arguments[1]);
  if (!element || !count) return std::nullopt;
  Layout layout = repeated(*element, *count, unbounded ? mostFields : *count);
  layout.unbounded = unbounded;
  return layout;
}

std::optional<Layout> structLayout(const Source& source, const Declaration& structure, int depth) {
  Layout layout{0, 1};
  for (const Declaration& member : membersOf(structure)) {
    const auto inner = layoutOf(source, member.type, depth);
    if (!inner) return std::nullopt;
    const auto attribute = [&](std::string_view name, std::size_t natural) {
      return member.attributes.contains(name) ? source.integer(member.attributes.at(name))
                                              : natural;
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

}  // namespace

std::optional<Layout> layoutOf(const Source& source, Tokens type, int depth) {
  if (type.empty() || ++depth > mostDepth) return std::nullopt;
  const std::string_view name = type.front();
  if (const Declaration* named = source.find(name)) {
    return named->keyword == "struct" ? structLayout(source, *named, depth)
                                      : layoutOf(source, named->value, depth);
  }
  const auto arguments =
      type.size() > 3 ? splitAtCommas(type.subspan(2, type.size() - 3)) : std::vector<Tokens>();
  if (name == "array" && !arguments.empty()) return arrayLayout(source, arguments, depth);
  if (name == "atomic" && !arguments.empty()) return layoutOf(source, arguments[0], depth);
  const bool vector =
      name.starts_with("vec2") || name.starts_with("vec3") || name.starts_with("vec4");
  return vector ? vectorLayout(source, name, arguments, depth) : scalarLayout(name);
}

}  // namespace ulpine::wgsl
