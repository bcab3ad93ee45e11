// Reading one of ulpine's own JSON files so that every complaint names the value's place.
#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace ulpine {

/// A value and its place, such as results[2].cases. Each accessor throws InputError if the value is
/// absent or of another kind, and none converts.
class Field {
 public:
  /// The whole of a file, which must outlive its fields.
  explicit Field(const nlohmann::json& file) : file_(&file), value_(&file) {}

  const nlohmann::json& value() const { return *value_; }

  std::string text() const;
  bool flag() const;
  double number() const;
  std::uint64_t whole(std::uint64_t most = UINT64_MAX) const;
  /// Where the text is in `names`.
  std::size_t oneOf(const std::vector<std::string>& names) const;

  std::vector<Field> items() const;
  /// Of a list that has exactly so many.
  std::vector<Field> items(std::size_t count) const;
  std::vector<std::string> texts() const;

  Field operator[](const std::string& key) const;
  /// Nothing if the key is absent or null.
  std::optional<Field> find(const std::string& key) const;
  std::map<std::string, std::string> textsByKey() const;
  /// Refuses any other key, and names the nearest of these.
  void allowOnly(const std::vector<std::string>& keys) const;
  /// Refuses a file unless its key "format" is from 1 to `newest`. It comes before all else, since
  /// a newer format may have any keys.
  void requireFormat(int newest) const;

  /// "PLACE is VALUE, but must be `wanted`"
  [[noreturn]] void refuse(const std::string& wanted) const;

 private:
  Field(const nlohmann::json* file, const nlohmann::json& value) : file_(file), value_(&value) {}

  const nlohmann::json& object() const;
  /// It is looked for only when there is a complaint.
  std::string place() const;

  const nlohmann::json *file_, *value_;
};

}  // namespace ulpine
