#include "conformance/model/text/unicode.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "conformance/data/errors.h"

namespace ulpine {
namespace {

/// White space is spelt out because PCRE2's \s also takes U+180E, which Unicode's does not.
const pcre2_code* wordPattern() {
  static const auto pattern = [] {
    const std::string space = R"(\t-\r\x{85}\p{Z})";
    const std::string text = R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\p{L}\p{N})" + space +
                             "]+|[" + space + "]+(?![^" + space + "])|[" + space + "]+";
    int error = 0;
    PCRE2_SIZE offset = 0;
    return std::unique_ptr<pcre2_code, void (*)(pcre2_code*)>(
        pcre2_compile(PCRE2_SPTR(text.data()), text.size(), PCRE2_UTF | PCRE2_ANCHORED, &error,
                      &offset, nullptr),
        pcre2_code_free);
  }();
  return pattern.get();
}

std::string withReplacements(const std::string& bytes) {
  using nlohmann::json;
  return json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace

std::vector<std::string_view> splitIntoWords(std::string_view text) {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at < text.size(); at += words.back().size()) {
    // Every character starts some word, and the first match checks the encoding of the whole.
    if (pcre2_match(wordPattern(), PCRE2_SPTR(text.data()), text.size(), at,
                    at == 0 ? 0 : PCRE2_NO_UTF_CHECK, match.get(), nullptr) < 0) {
      throw InputError("the prompt is not valid UTF-8");
    }
    words.push_back(text.substr(at, pcre2_get_ovector_pointer(match.get())[1] - at));
  }
  return words;
}

std::string TextStream::add(std::string_view bytes) {
  pending_ += bytes;
  return withReplacements(pending_).ends_with("\uFFFD") ? "" : finish();
}

std::string TextStream::finish() { return withReplacements(std::exchange(pending_, "")); }

}  // namespace ulpine
