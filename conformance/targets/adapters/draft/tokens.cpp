#include "conformance/targets/adapters/draft/tokens.h"

#include <cctype>
#include <charconv>

#include "conformance/targets/adapters/compiler.h"

namespace ulpine::draft {
namespace {

bool inWord(unsigned char letter) { return std::isalnum(letter) || letter == '_'; }

/// The length of `text` up to the first `end` that no backslash precedes, or up to its line's end.
std::size_t through(std::string_view text, char end) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != end && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

std::size_t ignoredLength(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size()) + 2;
  if (text.starts_with("//") || text[0] == '#') return through(text, '\n');
  if (text[0] == '"' || text[0] == '\'') return through(text, text[0]);
  return !std::isgraph(static_cast<unsigned char>(text[0]));
}

}  // namespace

std::vector<std::string> tokensOf(const std::filesystem::path& source) {
  std::string contents = readSource(source);
  if (contents.find('\n') == std::string::npos) std::ranges::replace(contents, '\r', '\n');
  std::erase(contents, '\r');
  std::vector<std::string> tokens;
  for (std::string_view text = contents; !text.empty();) {
    std::size_t length = ignoredLength(text);
    if (length == 0) {
      length = std::max<std::size_t>(std::ranges::find_if_not(text, inWord) - text.begin(), 1);
      tokens.emplace_back(text.substr(0, length));
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

bool isWord(const std::string& token) { return inWord(token[0]) && !std::isdigit(token[0]); }

Tokens after(Tokens tokens, std::initializer_list<std::string_view> sequence) {
  const auto found = std::search(tokens.begin(), tokens.end(), sequence.begin(), sequence.end());
  return found == tokens.end() ? Tokens() : Tokens(found + std::ssize(sequence), tokens.end());
}

Tokens enclosed(Tokens tokens) {
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    depth +=
        mentions(tokens.subspan(at, 1), {"(", "{"}) - mentions(tokens.subspan(at, 1), {")", "}"});
    if (depth <= 0) return at == 0 ? Tokens() : tokens.subspan(1, at - 1);
  }
  return {};
}

std::vector<Tokens> split(Tokens tokens, std::string_view separator) {
  std::vector<Tokens> parts;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= tokens.size(); ++at) {
    if (at == tokens.size() || (depth == 0 && tokens[at] == separator)) {
      if (at > start) parts.push_back(tokens.subspan(start, at - start));
      start = at + 1;
    } else {
      const Tokens token = tokens.subspan(at, 1);
      depth += mentions(token, {"(", "[", "<"}) - mentions(token, {")", "]", ">"});
    }
  }
  return parts;
}

std::uint64_t leadingNumber(Tokens tokens, std::uint64_t otherwise) {
  if (!tokens.empty())
    std::from_chars(tokens[0].data(), tokens[0].data() + tokens[0].size(), otherwise);
  return otherwise;
}

}  // namespace ulpine::draft
