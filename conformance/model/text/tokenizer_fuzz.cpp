// The input is a text, then each of `fileNames`, with `separator` between them. A file that is
// empty is absent. A text alone goes to a small tokenizer that has every byte.
#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>

#include "conformance/model/text/unicode.h"
#include "conformance/model/text/vocabulary.h"
#include "fuzzing.h"

namespace ulpine {

// The hub, with which this is defined, is not linked.
std::filesystem::path Repository::require(const std::string& file) {
  if (const auto path = find(file)) return *path;
  throw missing(file);
}

namespace fuzz {
namespace {

constexpr char separator = '\x1e';
constexpr std::array fileNames{"tokenizer.json",
                               "vocab.json",
                               "merges.txt",
                               "added_tokens.json",
                               "tokenizer_config.json",
                               "special_tokens_map.json"};

class Files final : public Repository {
 public:
  explicit Files(std::string_view rest) {
    for (const char* name : fileNames) {
      const std::string_view contents = rest.substr(0, rest.find(separator));
      if (!contents.empty()) contents_[name] = contents;
      rest.remove_prefix(std::min(rest.size(), contents.size() + 1));
    }
  }
  bool has(const std::string& file) override { return contents_.contains(file); }
  std::optional<std::filesystem::path> find(const std::string& file) override {
    if (!has(file)) return std::nullopt;
    save(scratch() / file, contents_[file]);
    return scratch() / file;
  }
  MissingFile missing(const std::string& what) const override { return MissingFile(what); }

 private:
  std::map<std::string, std::string_view> contents_;
};

std::string spellingOf(unsigned char byte) {
  const unsigned code = byte <= 0x20                   ? 0x100 + byte
                        : byte >= 0x7f && byte <= 0xa0 ? 0x121 + byte - 0x7f
                        : byte == 0xad                 ? 0x143
                                                       : byte;
  if (code < 0x80) return {char(code)};
  return {char(0xc0 + code / 64), char(0x80 + code % 64)};
}

Vocabulary withEveryByte() {
  Vocabulary vocabulary{.added = {{"<|endoftext|>", 1000}, {"<|end", 1001}}};
  for (Token byte = 0; byte < 256; ++byte) vocabulary.pieces[spellingOf(byte)] = byte;
  vocabulary.merges = {{"Ġ", "t"}, {"h", "e"}, {"Ġt", "he"}, {"a", "a"},   {"aa", "a"}, {"Ġ", "Ġ"},
                       {"'", "s"}, {"Ã", "©"}, {"a", "aa"},  {"aa", "aa"}, {"e", "Ġ"},  {"e", "a"}};
  for (const auto& [left, right] : vocabulary.merges) {
    vocabulary.pieces.emplace(left + right, vocabulary.pieces.size());
  }
  return vocabulary;
}

/// The definition: join the first of the best pairs, and start again.
std::vector<Token> encodePlainly(const Vocabulary& vocabulary, std::string_view text) {
  std::map<std::pair<std::string, std::string>, std::size_t> ranks;
  for (std::size_t rank = 0; const auto& merge : vocabulary.merges) ranks[merge] = rank++;
  std::vector<Token> tokens;
  for (const std::string_view word : splitIntoWords(text)) {
    std::vector<std::string> pieces;
    for (const char byte : word) pieces.push_back(spellingOf(byte));
    while (true) {
      std::pair<std::size_t, std::size_t> best{SIZE_MAX, 0};
      for (std::size_t at = 1; at < pieces.size(); ++at) {
        const auto found = ranks.find({pieces[at - 1], pieces[at]});
        if (found != ranks.end()) best = std::min(best, {found->second, at});
      }
      if (best.second == 0) break;
      pieces[best.second - 1] += pieces[best.second];
      pieces.erase(pieces.begin() + best.second);
    }
    for (const std::string& piece : pieces) tokens.push_back(vocabulary.pieces.at(piece));
  }
  return tokens;
}

bool eachTokenHasOneMeaning(const Vocabulary& vocabulary) {
  std::set<Token> seen;
  const auto isNew = [&](const auto& entry) { return seen.insert(entry.second).second; };
  return std::ranges::all_of(vocabulary.pieces, isNew) &&
         std::ranges::all_of(vocabulary.added, [&](const auto& entry) {
           return isNew(entry) || (entry.first == "<|endoftext|>" &&
                                   std::ranges::count(vocabulary.pieces, entry) == 1);
         });
}

void checkEncoding(const Vocabulary& vocabulary, const Tokenizer& tokenizer,
                   std::string_view text) {
  const std::vector<Token> tokens = tokenizer.encode(text);
  if (vocabulary.addPrefixSpace || !eachTokenHasOneMeaning(vocabulary)) return;
  TextStream stream;
  std::string decoded;
  for (const Token token : tokens) decoded += stream.add(tokenizer.bytesOf(token));
  require(decoded + stream.finish() == text, "tokens decode to their text");
  const auto occurs = [&](const auto& added) { return text.find(added.first) != text.npos; };
  if (text.size() > 100 || std::ranges::any_of(vocabulary.added, occurs)) return;
  require(tokens == encodePlainly(vocabulary, text), "merges follow their definition");
}

void checkStreaming(std::string_view bytes) {
  TextStream whole, stepwise;
  std::string expected = whole.add(bytes), text;
  expected += whole.finish();
  for (const char byte : bytes) text += stepwise.add({&byte, 1});
  require(text + stepwise.finish() == expected, "text does not depend on where tokens end");
}

}  // namespace

Start start() {
  const std::string pieces = R"({"a":0,"b":1,"Ġ":2,"aa":3,"Ġa":4,"aab":5,"<|endoftext|>":6})";
  const std::string options =
      R"({"add_prefix_space":false,"added_tokens_decoder":{"7":{"content":"ba","lstrip":false}}})";
  const auto whole = [&](const char* merges) {
    return R"({"added_tokens":[{"id":6,"content":"<|endoftext|>"}],"normalizer":null,)"
           R"("pre_tokenizer":{"type":"ByteLevel","add_prefix_space":false},)"
           R"("post_processor":{"type":"ByteLevel"},"model":{"type":"BPE","vocab":)" +
           pieces + R"(,"merges":)" + merges + "}}";
  };
  const auto joined = [](std::initializer_list<std::string> files) {
    std::string input = "aaab ab aa";
    for (const std::string& file : files) input += separator + file;
    return input;
  };
  const std::string merges = "#version: 0.2\na a\nĠ a\r\naa b\n";
  return {
      .seeds = {"he's  aaaaa the café<|endoftext|>\n 42 \u3000\u4e16\U0001F600 ",
                joined({whole(R"(["a a","Ġ a","aa b"])")}),
                joined({whole(R"([["a","a"],["aa","b"]])"), "", "", "", options}),
                joined({"", pieces, merges}), joined({"", pieces, merges, R"({"bb":7})", options}),
                joined({"", pieces, merges, R"({"bb":7})", R"({"pad_token":"ab"})",
                        R"({"a_token":{"content":"ba"},"extra_special_tokens":["aab"]})"})},
      .words = {"true", "null", "[]", "{}", "'ll", "\u0085", "\u180e", "\uFFFD", "\\u0000",
                R"("ab":9,)", "a b\n", R"("dropout":0,)", R"("add_bos_token":false,)",
                R"("special_tokens":{},)", R"("tokenizer_class":"TokenizersBackend",)", "~", "/"}};
}

void test(std::string_view input) {
  static const Vocabulary small = withEveryByte();
  static const Tokenizer ofSmall(small);
  const std::string_view text = input.substr(0, input.find(separator));
  try {
    if (text.size() == input.size()) {
      checkStreaming(text.substr(0, 32));
      return checkEncoding(small, ofSmall, text);
    }
    Files files(input.substr(text.size() + 1));
    const Vocabulary vocabulary = readVocabulary(files);
    checkEncoding(vocabulary, Tokenizer(vocabulary), text);
  } catch (const InputError& error) {
    require(*error.what() != '\0', "a refusal has a reason");
    TextStream stream;
    const bool isUtf8 = stream.add(text) == text;
    require(text.size() != input.size() || !isUtf8, "the small tokenizer takes any UTF-8");
  }
}

}  // namespace fuzz
}  // namespace ulpine
