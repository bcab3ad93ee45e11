// A GPT-2 from a folder or from the Hugging Face hub, with a prompt that fits it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conformance/model/model.h"
#include "conformance/model/text/tokenizer.h"

namespace ulpine {

struct Checkpoint {
  Model model;
  Tokenizer tokenizer;
  std::vector<Token> prompt;     ///< Not empty, and no longer than the context.
  std::vector<Token> endTokens;  ///< Any of these ends a text.
  std::string revision;          ///< The hub's commit; empty for a folder.
};

/// The weights come last, so a wrong architecture or prompt costs no large download.
/// `revision` is a branch, a tag or a commit on the hub, or empty for the main branch.
/// Throws InputError, also for a folder with a revision.
Checkpoint loadCheckpoint(const std::string& folderOrName, std::string_view prompt,
                          const std::string& revision = "");

}  // namespace ulpine
