#include "conformance/data/files/field.h"

#include <fmt/format.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"

namespace ulpine {
namespace {

using nlohmann::json;

std::string memberOf(const std::string& place, const std::string& key) {
  return fmt::format("{}{}{:.200}", place, place.empty() ? "" : ".", key);
}

/// The place of `wanted`, if it is inside `value`, which is at `place`.
std::optional<std::string> search(const json& value, const json* wanted, const std::string& place) {
  if (&value == wanted) return place;
  if (!value.is_structured()) return std::nullopt;
  for (const auto& [key, inner] : value.items()) {
    if (!inner.is_structured() && &inner != wanted) continue;
    const std::string further =
        value.is_array() ? fmt::format("{}[{}]", place, key) : memberOf(place, key);
    if (auto found = search(inner, wanted, further)) return found;
  }
  return std::nullopt;
}

}  // namespace

std::string Field::text() const {
  if (!value_->is_string()) refuse("text");
  return value_->get<std::string>();
}

bool Field::flag() const {
  if (!value_->is_boolean()) refuse("true or false");
  return value_->get<bool>();
}

double Field::number() const {
  if (!value_->is_number()) refuse("a number");
  return value_->get<double>();
}

std::uint64_t Field::whole(std::uint64_t most) const {
  if (!value_->is_number_unsigned()) refuse("a whole number");
  if (value_->get<std::uint64_t>() > most) refuse(fmt::format("at most {}", most));
  return value_->get<std::uint64_t>();
}

std::size_t Field::oneOf(const std::vector<std::string>& names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end()) refuse(fmt::format("one of: {}", fmt::join(names, ", ")));
  return found - names.begin();
}

std::vector<Field> Field::items() const {
  if (!value_->is_array()) refuse("a list");
  std::vector<Field> items;
  items.reserve(value_->size());
  for (const json& item : *value_) items.push_back({file_, item});
  return items;
}

std::vector<Field> Field::items(std::size_t count) const {
  if (value_->size() != count) refuse(fmt::format("a list of {}", count));
  return items();
}

std::vector<std::string> Field::texts() const {
  std::vector<std::string> texts;
  for (const Field& item : items()) texts.push_back(item.text());
  return texts;
}

Field Field::operator[](const std::string& key) const {
  if (!object().contains(key)) throw InputError(memberOf(place(), key) + " is missing");
  return {file_, object().at(key)};
}

std::optional<Field> Field::find(const std::string& key) const {
  if (!object().contains(key) || object().at(key).is_null()) return std::nullopt;
  return (*this)[key];
}

std::map<std::string, std::string> Field::textsByKey() const {
  std::map<std::string, std::string> texts;
  for (const auto& item : object().items()) texts[item.key()] = (*this)[item.key()].text();
  return texts;
}

void Field::allowOnly(const std::vector<std::string>& keys) const {
  for (const auto& item : object().items()) {
    if (std::ranges::count(keys, item.key()) != 0) continue;
    throw InputError((value_ == file_ ? "" : place() + ": ") +
                     unknownName("key", item.key(), keys));
  }
}

void Field::requireFormat(int newest) const {
  const std::optional<Field> format = value_->is_object() ? find("format") : std::nullopt;
  if (!format || format->whole() < 1) throw InputError("it has no format number");
  if (format->whole() > std::uint64_t(newest)) {
    throw InputError(
        fmt::format("it is of format {}, newer than the format {} that this ulpine reads",
                    format->whole(), newest));
  }
}

void Field::refuse(const std::string& wanted) const {
  throw InputError(fmt::format("{} is {:.80}, but must be {}", value_ == file_ ? "it" : place(),
                               value_->dump(-1, ' ', true), wanted));
}

const json& Field::object() const {
  if (!value_->is_object()) refuse("an object");
  return *value_;
}

std::string Field::place() const { return search(*file_, value_, "").value_or(""); }

}  // namespace ulpine
