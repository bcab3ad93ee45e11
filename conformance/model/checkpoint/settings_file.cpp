#include "conformance/model/checkpoint/settings_file.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/data/files/json.h"
#include "conformance/data/files/names.h"

namespace ulpine {
using nlohmann::json;

SettingsFile::SettingsFile(const std::filesystem::path& path) : name_(path), root_(readJson(path)) {
  if (!root_.is_object()) throw InputError(name_ + " is not a JSON object");
}

const json& SettingsFile::operator[](const std::string& key) const {
  static const json absent;
  const json::json_pointer pointer(key.empty() ? "" : "/" + key);
  return root_.contains(pointer) ? root_[pointer] : absent;
}

const json& SettingsFile::object(const std::string& key) const {
  if (!(*this)[key].is_object()) refuse(key, (*this)[key], "but must be an object");
  return (*this)[key];
}

const json& SettingsFile::list(const std::string& key) const {
  if (!(*this)[key].is_array()) refuse(key, (*this)[key], "but must be a list");
  return (*this)[key];
}

bool SettingsFile::flag(const std::string& key, bool otherwise) const {
  const json& value = (*this)[key];
  if (value.is_null()) return otherwise;
  if (!value.is_boolean()) refuse(key, value, "but must be true or false");
  return value;
}

std::uint64_t SettingsFile::whole(const std::string& key, const json& value, std::uint64_t least,
                                  std::uint64_t most) const {
  if (!value.is_number_unsigned() || std::uint64_t(value) < least || std::uint64_t(value) > most) {
    refuse(key, value, fmt::format("but must be a whole number from {} to {}", least, most));
  }
  return value;
}

void SettingsFile::allowOnly(const std::string& key, const std::vector<json>& honoured) const {
  const json& value = (*this)[key];
  if (value.is_null() || std::find(honoured.begin(), honoured.end(), value) != honoured.end())
    return;
  std::string choices;
  for (const json& choice : honoured) choices += (choices.empty() ? "" : " or ") + choice.dump();
  refuse(key, value,
         "but ulpine runs GPT-2, where it is " + (choices.empty() ? "not set" : choices));
}

void SettingsFile::refuseMisspellings(const std::vector<std::string>& keys,
                                      const std::vector<std::string>& lookalikes) const {
  for (const auto& [given, value] : root_.items()) {
    const auto key = misspeltAs(given, keys);
    if (!key || value == (*this)[*key] || std::ranges::count(lookalikes, given) != 0) continue;
    refuse(given, value, "but the key is spelt " + *key);
  }
}

void SettingsFile::refuse(const std::string& key, const json& value,
                          const std::string& complaint) const {
  const std::string shown = value.is_null() ? "not set" : value.dump(-1, ' ', true);
  throw InputError(fmt::format("{}: {} is {:.80}, {}", name_, key, shown, complaint));
}

}  // namespace ulpine
