#include "conformance/targets/adapters/shader/packing.h"

#include <fmt/core.h>
#include <algorithm>
#include <cctype>

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/launch.h"

namespace ulpine::shader {
namespace {

bool isPadding(const Value& value) {
  return value.addressOf.empty() &&
         std::ranges::none_of(value.expression.text(), [](unsigned char c) { return isalpha(c); });
}

std::string describe(const Value& value) {
  if (!value.addressOf.empty()) return Value::addressVariable(value.addressOf);
  return value.typeName() + ' ' + value.expression.text();
}
std::string describe(const Field& field) {
  return fmt::format("{} {} at offset {}", field.typeName(), field.name, field.offset);
}

std::string listOf(const auto& items) {
  constexpr std::size_t most = 32;
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i)
    text += (i == 0 ? "" : ", ") + describe(items[i]);
  return items.empty() ? "none" : items.size() > most ? text + ", ..." : text;
}

}  // namespace

Packing::Packing(const std::vector<Value>& values, const Layout& layout, const std::string& what,
                 const std::string& where) {
  const std::vector<Field> fields = layout.atLeast(values.size());
  const auto refuse = [&](const std::string& why) {
    throw InputError(fmt::format("{}: in {}, {}\n  the shader has:   {}\n  the manifest has: {}",
                                 where, what, why, listOf(fields), listOf(values)));
  };
  const std::string counts =
      fmt::format("the shader takes {} value{} and is given {}", fields.size(),
                  fields.size() == 1 ? "" : "s", values.size());
  if (values.size() < fields.size()) refuse(counts);

  std::map<std::size_t, const Value*> unmet;
  const auto offsets = offsetsOf(values);
  for (std::size_t i = 0; i < values.size(); ++i)
    unmet[values.size() == fields.size() ? fields[i].offset : offsets[i]] = &values[i];
  for (const Field& field : fields) {
    if (!unmet.contains(field.offset))
      refuse(fmt::format("{}, and none falls on {}", counts, describe(field)));
    const Value& value = *byOffset_.insert(unmet.extract(field.offset)).position->second;
    if (!fits(value, field.typeName()))
      refuse(fmt::format("'{}' does not fit {}", describe(value), describe(field)));
    bytes_ = (field.offset + field.bytes + 3) / 4 * 4;
  }
  for (const auto& [offset, value] : unmet) {
    if (isPadding(*value)) continue;
    refuse(fmt::format("{}; nothing takes '{}', at offset {}", counts, describe(*value), offset));
  }
}

Words Packing::evaluate(const Variables& variables) const {
  Words words(bytes_ / 4);
  for (const auto& [offset, value] : byOffset_)
    std::ranges::copy(value->evaluate(variables),
                      reinterpret_cast<std::byte*>(words.data()) + offset);
  return words;
}

}  // namespace ulpine::shader
