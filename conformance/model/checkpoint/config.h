// A checkpoint's config.json.
#pragma once

#include <filesystem>
#include <vector>

#include "conformance/model/model.h"
#include "conformance/model/text/tokenizer.h"

namespace ulpine {

struct Config {
  ModelSizes sizes;
  bool tiedHead;
  std::vector<Token> endTokens;
};

/// An absent key has the transformers library's default. Throws InputError, naming the key, for
/// another architecture, an option that the specification's GPT-2 lacks, or a misspelling.
Config readConfig(const std::filesystem::path& path);

}  // namespace ulpine
