#include "conformance/data/files/json.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "conformance/data/errors.h"
#include "conformance/data/files/text.h"

namespace ulpine {
namespace {
using nlohmann::json;

/// Walks the text without building it, so a refusal costs little memory. The library's parser
/// callback could do the same in one pass, but takes time quadratic in an object's size.
class Inspector final : public nlohmann::json_sax<json> {
 public:
  Inspector(std::string_view name, std::size_t mostValues) : name_(name), mostValues_(mostValues) {}

  bool null() override { return count(); }
  bool boolean(bool) override { return count(); }
  bool number_integer(number_integer_t) override { return count(); }
  bool number_unsigned(number_unsigned_t) override { return count(); }
  bool number_float(number_float_t, const string_t&) override { return count(); }
  bool string(string_t&) override { return count(); }
  bool binary(binary_t&) override { return count(); }
  bool start_object(std::size_t) override { return enter(); }
  bool start_array(std::size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& key) override {
    if (!keys_.back().insert(key).second) refuse(fmt::format("repeats the key '{:.80}'", key));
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
  bool count() {
    if (++values_ > mostValues_) refuse(fmt::format("has over {} values", mostValues_));
    return true;
  }
  bool enter() {
    if (keys_.size() == maxJsonDepth) refuse(fmt::format("nests over {} deep", maxJsonDepth));
    keys_.emplace_back();
    return count();
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::string_view name_;
  std::size_t mostValues_, values_ = 0;
  std::vector<std::set<std::string>> keys_;  // Of each open object or array.
};

}  // namespace

json parseJson(std::string_view text, std::string_view name, std::size_t mostValues) {
  Inspector inspector(name, mostValues);
  json::sax_parse(text, &inspector);
  return json::parse(text);
}

json readJson(const std::filesystem::path& path, JsonLimits most) {
  return parseJson(readText(path, most.bytes), path.string(), most.values);
}

}  // namespace ulpine
