#include "conformance/model/checkpoint/checkpoint.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/model/checkpoint/weights.h"
#include "conformance/model/text/vocabulary.h"

namespace ulpine {
namespace {

void requireFit(const std::vector<Token>& prompt, const ModelSizes& sizes) {
  if (prompt.size() > sizes.context) {
    throw InputError(fmt::format("the prompt has {} tokens, but the model's context holds {}",
                                 prompt.size(), sizes.context));
  }
  if (const Token largest = std::ranges::max(prompt); largest >= sizes.vocabulary) {
    throw InputError(fmt::format("the tokenizer gives token {}, but the model's vocab_size is {}",
                                 largest, sizes.vocabulary));
  }
}

Checkpoint load(Repository& repository, std::string_view prompt) {
  const Config config = readConfig(repository.require("config.json"));
  Tokenizer tokenizer(readVocabulary(repository));
  std::vector<Token> tokens = tokenizer.encode(prompt);
  requireFit(tokens, config.sizes);
  Model model = readWeights(repository, config);
  repository.keep();
  return {std::move(model), std::move(tokenizer), std::move(tokens), config.endTokens,
          repository.commit()};
}

}  // namespace

Checkpoint loadCheckpoint(const std::string& folderOrName, std::string_view prompt,
                          const std::string& revision) {
  if (prompt.empty()) {
    throw InputError("the prompt is empty: to start from nothing, give '<|endoftext|>'");
  }
  const std::unique_ptr<Repository> repository = Repository::open(folderOrName, revision);
  try {
    return load(*repository, prompt);
  } catch (const MissingFile&) {
    if (!repository->reconnect()) throw;
  }
  return load(*repository, prompt);
}

}  // namespace ulpine
