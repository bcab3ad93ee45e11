#include "conformance/model/text/vocabulary.h"

#include <fmt/core.h>
#include <algorithm>
#include <limits>
#include <sstream>
#include <unordered_set>

#include "conformance/errors.h"
#include "conformance/files/json.h"
#include "conformance/files/text.h"
#include "conformance/model/checkpoint/settings_file.h"

namespace ulpine {
namespace {
using nlohmann::json;
using Pair = std::pair<std::string, std::string>;

Token tokenAt(const SettingsFile& file, const std::string& key, const json& value) {
  return file.whole(key, value, 0, std::numeric_limits<Token>::max());
}

std::unordered_map<std::string, Token> readPieces(const SettingsFile& file,
                                                  const std::string& key) {
  std::unordered_map<std::string, Token> pieces;
  for (const auto& [piece, id] : file.object(key).items()) pieces[piece] = tokenAt(file, piece, id);
  return pieces;
}

/// "left right". The bytes' alphabet has no white space, so any of it separates, line ends too.
std::optional<Pair> splitMerge(const std::string& line) {
  constexpr const char* blank = " \t\r";
  std::vector<std::string> words;
  for (std::size_t at = 0; (at = line.find_first_not_of(blank, at)) != line.npos;) {
    words.push_back(line.substr(at, line.find_first_of(blank, at) - at));
    at += words.back().size();
  }
  return words.size() == 2 ? std::optional(Pair(words[0], words[1])) : std::nullopt;
}

std::vector<Pair> readMerges(const std::filesystem::path& path) {
  std::string text = readText(path, maxJsonBytes);
  if (text.find('\n') == text.npos) std::ranges::replace(text, '\r', '\n');
  std::istringstream lines(text);
  std::vector<Pair> merges;
  std::string line;
  for (std::size_t number = 1; std::getline(lines, line); ++number) {
    if (line.starts_with("#version") || line.find_first_not_of(" \t\r") == line.npos) continue;
    const std::optional<Pair> merge = splitMerge(line);
    if (!merge) {
      throw InputError(
          fmt::format("{}, line {}: a merge is two pieces with a space between, in UTF-8",
                      path.string(), number));
    }
    if (merges.size() == maxJsonValues) {
      throw InputError(fmt::format("{} has over {} merges", path.string(), maxJsonValues));
    }
    merges.push_back(*merge);
  }
  return merges;
}

/// Older files write a merge as one string, newer ones as two.
Pair parseMerge(const SettingsFile& file, const json& merge) {
  if (merge.is_array() && merge.size() == 2 && merge[0].is_string() && merge[1].is_string()) {
    return {merge[0], merge[1]};
  }
  const std::optional<Pair> pair = merge.is_string() ? splitMerge(merge) : std::nullopt;
  if (!pair) file.refuse("a merge", merge, "but must be two pieces");
  return *pair;
}

void addToken(const SettingsFile& file, const std::string& key, const json& id, Vocabulary& to) {
  for (const char* option : {"/single_word", "/lstrip", "/rstrip"}) {
    file.allowOnly(key + option, {false});
  }
  const json& content = file[key + "/content"];
  if (!content.is_string()) file.refuse(key + "/content", content, "but must be text");
  to.added[content] = tokenAt(file, key + "/id", id);
}

void requireByteLevelBpe(const SettingsFile& file) {
  file.allowOnly("model/type", {"BPE"});
  file.allowOnly("model/dropout", {0});
  file.allowOnly("model/continuing_subword_prefix", {""});
  file.allowOnly("model/end_of_word_suffix", {""});
  file.allowOnly("model/ignore_merges", {false});
  file.allowOnly("normalizer", {});
  file.object("pre_tokenizer");
  file.allowOnly("pre_tokenizer/type", {"ByteLevel"});
  file.allowOnly("pre_tokenizer/use_regex", {true});
  file.allowOnly("post_processor/type", {"ByteLevel", "TemplateProcessing"});
  file.allowOnly("post_processor/special_tokens", {json::object()});
}

Vocabulary readWhole(const SettingsFile& file) {
  requireByteLevelBpe(file);
  Vocabulary vocabulary{.pieces = readPieces(file, "model/vocab"),
                        .addPrefixSpace = file.flag("pre_tokenizer/add_prefix_space", false)};
  for (const json& merge : file.list("model/merges")) {
    vocabulary.merges.push_back(parseMerge(file, merge));
  }
  for (std::size_t i = 0; i < file["added_tokens"].size(); ++i) {
    const std::string key = fmt::format("added_tokens/{}", i);
    addToken(file, key, file[key + "/id"], vocabulary);
  }
  return vocabulary;
}

/// A list that was cut short still reads as a list. It shows in the vocabulary, as a piece that is
/// two others joined and that no merge makes.
void requireAllMerges(const Vocabulary& vocabulary) {
  constexpr std::size_t longestHalf = 256;
  std::unordered_set<std::string> made;
  for (const auto& [left, right] : vocabulary.merges) made.insert(left + right);
  for (const auto& [piece, token] : vocabulary.pieces) {
    if (made.contains(piece) || vocabulary.added.contains(piece)) continue;
    for (std::size_t cut = 1; cut < std::min(piece.size(), longestHalf); ++cut) {
      if (vocabulary.pieces.contains(piece.substr(0, cut)) &&
          vocabulary.pieces.contains(piece.substr(cut))) {
        throw InputError(fmt::format(
            "merges.txt is truncated or is another model's: no merge makes token {} of vocab.json",
            token));
      }
    }
  }
}

Vocabulary readParts(Repository& repository) {
  const auto pieces = repository.find("vocab.json");
  if (!pieces) throw repository.missing("tokenizer.json, nor vocab.json with merges.txt");
  Vocabulary vocabulary{.pieces = readPieces(SettingsFile(*pieces), ""),
                        .merges = readMerges(repository.require("merges.txt"))};
  if (const auto added = repository.find("added_tokens.json")) {
    vocabulary.added = readPieces(SettingsFile(*added), "");
  }
  requireAllMerges(vocabulary);
  return vocabulary;
}

void applyOptions(const SettingsFile& file, Vocabulary& vocabulary) {
  file.refuseMisspellings({"add_bos_token", "add_eos_token", "add_prefix_space",
                           "added_tokens_decoder", "split_special_tokens"},
                          {"add_cls_token", "added_tokens_encoder"});
  file.allowOnly("add_bos_token", {false});
  file.allowOnly("add_eos_token", {false});
  file.allowOnly("split_special_tokens", {false});
  vocabulary.addPrefixSpace = file.flag("add_prefix_space", vocabulary.addPrefixSpace);
  if (file["added_tokens_decoder"].is_null()) return;
  for (const auto& [id, token] : file.object("added_tokens_decoder").items()) {
    const auto number = parseWhole(id);
    if (!number) file.refuse("a key of added_tokens_decoder", id, "but must be a token");
    addToken(file, "added_tokens_decoder/" + id, *number, vocabulary);
  }
}

}  // namespace

Vocabulary readVocabulary(Repository& repository) {
  const auto whole = repository.find("tokenizer.json");
  Vocabulary vocabulary = whole ? readWhole(SettingsFile(*whole)) : readParts(repository);
  if (const auto options = repository.find("tokenizer_config.json")) {
    applyOptions(SettingsFile(*options), vocabulary);
  }
  const auto endOfText = vocabulary.pieces.find("<|endoftext|>");
  if (endOfText != vocabulary.pieces.end()) vocabulary.added.insert(*endOfText);
  return vocabulary;
}

}  // namespace ulpine
