// The added and special tokens of a tokenizer, numbered as the transformers library numbers them.
#pragma once

#include <optional>

#include "conformance/model/checkpoint/settings_file.h"
#include "conformance/model/text/tokenizer.h"

namespace ulpine {

/// The files that can name such tokens.
struct TokenizerFiles {
  std::optional<SettingsFile> whole;    ///< tokenizer.json
  std::optional<SettingsFile> options;  ///< tokenizer_config.json
  std::optional<SettingsFile> added;    ///< added_tokens.json
  std::optional<SettingsFile> special;  ///< special_tokens_map.json
  /// The class is the one that takes tokenizer.json as it is. GPT-2's own takes its pieces and
  /// merges, and makes the rest from the options.
  bool generic = false;

  /// If so, `added` and `special` do not count.
  bool hasDecoder() const { return options && !(*options)["added_tokens_decoder"].is_null(); }
};

/// Fills `added`, `soughtLast` and `disputed`. Throws InputError, naming the file and the key, for
/// a token that strips white space or must be a whole word.
void addTokens(const TokenizerFiles& files, Vocabulary& vocabulary);

}  // namespace ulpine
