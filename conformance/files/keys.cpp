#include "conformance/files/keys.h"

#include <fmt/core.h>
#include <array>
#include <nlohmann/json.hpp>

#include "conformance/errors.h"
#include "conformance/files/names.h"

namespace ulpine {
namespace {

using nlohmann::json;

struct Test {
  bool (json::*holds)() const noexcept;
  const char* wanted;
};

/// In the order of `Key::Kind`.
constexpr auto tests = std::to_array<Test>({{&json::is_string, "text"},
                                            {&json::is_number_unsigned, "a whole number"},
                                            {&json::is_number, "a number"},
                                            {&json::is_boolean, "true or false"},
                                            {&json::is_array, "a list"},
                                            {&json::is_object, "an object"}});

std::string shown(const json& value) { return value.dump(-1, ' ', true).substr(0, 80); }

}  // namespace

void refuseUnknownKeys(const json& object, const std::vector<std::string>& known) {
  if (!object.is_object()) throw InputError(shown(object) + " should be an object");
  for (const auto& item : object.items()) indexOfName("key", item.key(), known);
}

void requireKeys(const json& object, const std::vector<Key>& keys) {
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const Key& key : keys) names.push_back(key.name);
  refuseUnknownKeys(object, names);
  for (const auto& [name, kind] : keys) {
    if (!object.contains(name)) throw InputError(fmt::format("the key '{}' is missing", name));
    const auto& [holds, wanted] = tests.at(std::size_t(kind));
    if ((object[name].*holds)()) continue;
    throw InputError(fmt::format("{} is {}, but must be {}", name, shown(object[name]), wanted));
  }
}

}  // namespace ulpine
