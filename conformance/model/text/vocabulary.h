// A tokenizer's files, as the transformers library saves them.
#pragma once

#include "conformance/model/hub/repository.h"
#include "conformance/model/text/tokenizer.h"

namespace ulpine {

/// From tokenizer.json, or else vocab.json and merges.txt, as AutoTokenizer reads them. Throws
/// InputError, naming the option, for a tokenizer that is not GPT-2's kind.
Vocabulary readVocabulary(Repository& repository);

}  // namespace ulpine
