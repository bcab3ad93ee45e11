// A JSON file of a checkpoint, read so that every complaint names the file and the key.
#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace ulpine {

/// Keys are paths with slashes: "model/type". Every failure throws InputError.
class SettingsFile {
 public:
  explicit SettingsFile(const std::filesystem::path& path);

  const std::string& name() const { return name_; }

  /// Null if absent. The empty key gives the whole file.
  const nlohmann::json& operator[](const std::string& key) const;
  const nlohmann::json& object(const std::string& key) const;
  const nlohmann::json& list(const std::string& key) const;
  bool flag(const std::string& key, bool otherwise) const;
  /// `value`, which stands at `key`, as a whole number from `least` to `most`.
  std::uint64_t whole(const std::string& key, const nlohmann::json& value, std::uint64_t least,
                      std::uint64_t most) const;

  /// Refuses the file if `key` is set to anything but one of `honoured`.
  void allowOnly(const std::string& key, const std::vector<nlohmann::json>& honoured) const;
  /// Programs leave all kinds of keys in these files, so an unknown one cannot be an error. One
  /// that is a slip of the hand away from one of `keys` is, unless the two agree or it is one of
  /// `lookalikes`, which are keys in their own right.
  void refuseMisspellings(const std::vector<std::string>& keys,
                          const std::vector<std::string>& lookalikes = {}) const;

  /// "PATH: KEY is VALUE, `complaint`".
  [[noreturn]] void refuse(const std::string& key, const nlohmann::json& value,
                           const std::string& complaint) const;

 private:
  std::string name_;
  nlohmann::json root_;
};

}  // namespace ulpine
