#include "conformance/model/text/vocabulary.h"

#include <fmt/core.h>
#include <algorithm>
#include <limits>
#include <sstream>
#include <unordered_set>

#include "conformance/data/errors.h"
#include "conformance/data/files/json.h"
#include "conformance/data/files/text.h"
#include "conformance/model/checkpoint/settings_file.h"
#include "conformance/model/text/added_tokens.h"

namespace ulpine {
namespace {
using nlohmann::json;
using Pair = std::pair<std::string, std::string>;

std::unordered_map<std::string, Token> readPieces(const SettingsFile& file,
                                                  const std::string& key) {
  std::unordered_map<std::string, Token> pieces;
  for (const auto& [piece, id] : file.object(key).items()) {
    pieces[piece] = file.whole(piece, id, 0, std::numeric_limits<Token>::max());
  }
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
  file.allowOnly("post_processor/single/1", {});
}

Vocabulary readWhole(const SettingsFile& file) {
  requireByteLevelBpe(file);
  Vocabulary vocabulary{.pieces = readPieces(file, "model/vocab")};
  for (const json& merge : file.list("model/merges")) {
    vocabulary.merges.push_back(parseMerge(file, merge));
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
  return {.pieces = readPieces(SettingsFile(*pieces), ""),
          .merges = readMerges(repository.require("merges.txt"))};
}

std::optional<SettingsFile> readIfThere(Repository& repository, const std::string& name) {
  const auto path = repository.find(name);
  return path ? std::optional(SettingsFile(*path)) : std::nullopt;
}

void requirePlainOptions(const SettingsFile& file) {
  file.refuseMisspellings({"add_bos_token", "add_eos_token", "add_prefix_space",
                           "added_tokens_decoder", "additional_special_tokens",
                           "extra_special_tokens", "split_special_tokens", "tokenizer_class"},
                          {"add_cls_token", "added_tokens_encoder"});
  for (const char* key :
       {"add_bos_token", "add_eos_token", "fix_mistral_regex", "split_special_tokens"}) {
    file.allowOnly(key, {false});
  }
  // Each of these would bring in another tokenizer, or a part of one.
  file.allowOnly("init_inputs", {json::array()});
  for (const char* key :
       {"auto_map", "fast_tokenizer_files", "gguf_file", "merges", "post_processor", "vocab"}) {
    file.allowOnly(key, {});
  }
}

/// Other classes split or normalise text in ways of their own, whatever tokenizer.json says.
bool namesGenericClass(const SettingsFile& file, bool hasWhole) {
  file.allowOnly("tokenizer_class", {"GPT2Tokenizer", "GPT2TokenizerFast",
                                     "PreTrainedTokenizerFast", "TokenizersBackend"});
  const json& name = file["tokenizer_class"];
  if (name.is_null() || std::string(name).starts_with("GPT2")) return false;
  if (!hasWhole) file.refuse("tokenizer_class", name, "which needs a tokenizer.json");
  return true;
}

TokenizerFiles readFiles(Repository& repository) {
  TokenizerFiles files{.whole = readIfThere(repository, "tokenizer.json"),
                       .options = readIfThere(repository, "tokenizer_config.json")};
  if (files.options) requirePlainOptions(*files.options);
  if (files.options && !(*files.options)["tokenizer_class"].is_null()) {
    files.generic = namesGenericClass(*files.options, files.whole.has_value());
  } else if (const auto config = readIfThere(repository, "config.json")) {
    files.generic = namesGenericClass(*config, files.whole.has_value());
  }
  if (files.hasDecoder()) return files;
  files.added = readIfThere(repository, "added_tokens.json");
  files.special = readIfThere(repository, "special_tokens_map.json");
  if (files.special) {  // transformers takes its keys for options, whatever they are.
    requirePlainOptions(*files.special);
    files.special->allowOnly("add_prefix_space", {});
    files.special->allowOnly("model_specific_special_tokens", {});
  }
  return files;
}

}  // namespace

Vocabulary readVocabulary(Repository& repository) {
  const TokenizerFiles files = readFiles(repository);
  Vocabulary vocabulary = files.whole ? readWhole(*files.whole) : readParts(repository);
  vocabulary.addPrefixSpace = files.generic
                                  ? files.whole->flag("pre_tokenizer/add_prefix_space", false)
                                  : files.options && files.options->flag("add_prefix_space", false);
  addTokens(files, vocabulary);
  if (!files.whole) requireAllMerges(vocabulary);
  return vocabulary;
}

}  // namespace ulpine
