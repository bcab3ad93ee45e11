// The keys of a JSON object in one of ulpine's own files, checked before any is read.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace ulpine {

struct Key {
  enum class Kind { text, whole, number, flag, list, object };

  std::string name;
  Kind kind;
};

/// Throws InputError, with the nearest name, if `object` has a key that is not one of these.
void refuseUnknownKeys(const nlohmann::json& object, const std::vector<std::string>& known);

/// Throws InputError, naming the key, unless `object` has exactly these keys, each of its kind.
void requireKeys(const nlohmann::json& object, const std::vector<Key>& keys);

}  // namespace ulpine
