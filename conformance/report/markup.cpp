#include "conformance/report/markup.h"

#include <cstring>
#include <nlohmann/json.hpp>

namespace ulpine {
namespace {

/// Valid UTF-8, with each character of `special` as a numeric reference.
std::string escape(std::string_view text, const char* special) {
  using nlohmann::json;
  auto valid = json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace))
                   .get<std::string>();
  for (const std::string_view forbidden : {"\uFFFE", "\uFFFF"}) {
    for (std::size_t at = 0; (at = valid.find(forbidden, at)) != std::string::npos;)
      valid.replace(at, forbidden.size(), "\uFFFD");
  }
  std::string out;
  for (const char letter : valid) {
    const bool control = static_cast<unsigned char>(letter) < ' ' && letter != '\n';
    out += control                        ? "\uFFFD"
           : std::strchr(special, letter) ? "&#" + std::to_string(letter) + ';'
                                          : std::string{letter};
  }
  return out;
}

}  // namespace

std::string escapeXml(std::string_view text) { return escape(text, "<>&\"'"); }
std::string escapeMarkdown(std::string_view text) { return escape(text, "<>&|\\`*_[]!#~$@\n"); }

}  // namespace ulpine
