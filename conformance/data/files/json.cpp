#include "conformance/data/files/json.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "conformance/data/errors.h"
#include "conformance/data/files/text.h"

namespace ulpine {
namespace {
using nlohmann::json;

/// Builds the value within the limits. The library's parser callback could see to those too, but
/// takes time quadratic in an object's size.
class Builder final : public nlohmann::json_sax<json> {
 public:
  Builder(json& whole, std::string_view name, std::size_t mostValues)
      : name_(name), mostValues_(mostValues), member_(&whole) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t&) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t&) override { return false; }
  bool start_object(std::size_t) override { return enter(json::value_t::object); }
  bool start_array(std::size_t) override { return enter(json::value_t::array); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& key) override {
    const auto [member, isNew] = open_.back()->get_ref<json::object_t&>().try_emplace(key);
    if (!isNew) refuse(fmt::format("repeats the key '{:.80}'", key));
    member_ = &member->second;
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const json::exception& error) override {
    const std::string_view what = error.what();  // "[json.exception.parse_error.101] parse error…"
    refuse(fmt::format("is not valid JSON: {:.200}", what.substr(what.find(' ') + 1)));
  }

 private:
  [[noreturn]] void refuse(std::string_view reason) const {
    throw InputError(fmt::format("{} {}", name_, reason));
  }
  json& place(const auto& value) {
    if (++values_ > mostValues_) refuse(fmt::format("has over {} values", mostValues_));
    if (open_.empty() || !open_.back()->is_array()) return *member_ = json(value);
    auto& items = open_.back()->get_ref<json::array_t&>();
    if (items.empty()) items.reserve(4);  // Most lists are a case's record, or a shape.
    return items.emplace_back(value);
  }
  bool add(const auto& value) {
    place(value);
    return true;
  }
  bool enter(json::value_t kind) {
    if (open_.size() == maxJsonDepth) refuse(fmt::format("nests over {} deep", maxJsonDepth));
    open_.push_back(&place(kind));
    return true;
  }
  bool leave() {
    open_.pop_back();
    return true;
  }

  std::string_view name_;
  std::size_t mostValues_, values_ = 0;
  /// The objects and lists that are not yet closed, and where the latest key's value goes.
  std::vector<json*> open_;
  json* member_;
};

}  // namespace

json parseJson(std::string_view text, std::string_view name, std::size_t mostValues) {
  json whole;
  Builder builder(whole, name, mostValues);
  json::sax_parse(text, &builder);
  return whole;
}

json readJson(const std::filesystem::path& path, JsonLimits most) {
  return parseJson(readText(path, most.bytes), path.string(), most.values);
}

}  // namespace ulpine
