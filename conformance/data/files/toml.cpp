#include "conformance/data/files/toml.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"
#include "conformance/data/files/text.h"

namespace ulpine {

toml::table parseToml(const std::filesystem::path& path) {
  constexpr std::size_t mostBytes = 1 << 20;
  // toml++ limits the nesting of values, but recurses freely on the parts of a dotted key.
  constexpr std::size_t mostDots = 1000;
  const std::string text = readText(path, mostBytes);
  std::size_t dots = 0;
  for (const char letter : text) {
    dots = letter == '\n' ? 0 : dots + (letter == '.');
    if (dots > mostDots)
      throw InputError(
          fmt::format("{} has a line past the limit of {} dots", path.string(), mostDots));
  }
  return parseToml(text, path.string());
}

toml::table parseToml(std::string_view text, const std::string& file) {
  try {
    return toml::parse(text, file);
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}:{}: {}", file, error.source().begin.line, error.description()));
  }
}

std::string TomlValue::where() const {
  return fmt::format("{}:{}", *node_->source().path, node_->source().begin.line);
}

void TomlValue::refuse(const std::string& why) const { throw InputError(where() + ": " + why); }

void TomlValue::locating(const std::function<void()>& read) const {
  try {
    read();
  } catch (const InputError& error) {
    const std::string why = error.what();
    if (why.starts_with(*node_->source().path + ':')) throw;
    refuse(why);
  }
}

std::string TomlValue::text() const {
  if (const auto* integer = node_->as_integer()) return std::to_string(integer->get());
  if (const auto* real = node_->as_floating_point()) return fmt::format("{:#}", real->get());
  if (!node_->is_string()) refuse(key_ + " should be text in quotes");
  std::string text = node_->as_string()->get();
  text.erase(text.find_last_not_of(" \t") + 1);
  return text.erase(0, text.find_first_not_of(" \t"));
}

std::pair<int, int> TomlValue::startOfText() const {
  const auto& [begin, end, path] = node_->source();
  if (!node_->is_string()) return {begin.line, begin.column};
  const std::string& text = node_->as_string()->get();
  // A line break just after the opening quotes is not part of the text.
  const bool below = std::ptrdiff_t(end.line - begin.line) > std::ranges::count(text, '\n');
  const bool triple = end.line != begin.line || end.column - begin.column >= text.size() + 6;
  const auto blanks = int(std::min(text.find_first_not_of(" \t"), text.size()));
  return below ? std::pair<int, int>(begin.line + 1, 1 + blanks)
               : std::pair<int, int>(begin.line, int(begin.column) + (triple ? 3 : 1) + blanks);
}

double TomlValue::number() const {
  if (!node_->is_number()) refuse(key_ + " should be a number, without quotes");
  return node_->value_or(0.0);
}

bool TomlValue::isWhole(std::int64_t value) const {
  return node_->is_integer() && node_->as_integer()->get() == value;
}

bool TomlValue::flag() const {
  if (!node_->is_boolean()) refuse(key_ + " should be true or false");
  return node_->as_boolean()->get();
}

std::vector<TomlValue> TomlValue::items() const {
  if (!isList()) return {*this};
  std::vector<TomlValue> items;
  for (const toml::node& item : *node_->as_array())
    items.emplace_back(item, "each item of " + key_);
  return items;
}

std::vector<std::string> TomlValue::texts() const {
  std::vector<std::string> texts;
  for (const TomlValue& item : items()) texts.push_back(item.text());
  return texts;
}

std::map<std::string, TomlValue> TomlValue::entries() const {
  if (!isTable()) refuse(key_ + " should be a table, as in { name = \"value\" }");
  std::map<std::string, TomlValue> entries;
  for (const auto& [key, value] : *node_->as_table()) {
    entries.emplace(key.str(), TomlValue(value, std::string(key.str())));
  }
  return entries;
}

std::map<std::string, TomlValue> TomlValue::entries(const std::vector<std::string>& known) const {
  auto all = entries();
  for (const auto& [key, value] : all) {
    if (std::ranges::count(known, key) == 0) value.refuse(unknownName("key", key, known));
  }
  return all;
}

}  // namespace ulpine
