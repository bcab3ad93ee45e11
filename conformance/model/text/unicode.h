// What a byte-level tokenizer has to know about characters.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ulpine {

/// GPT-2's words, across which nothing is merged: an English contraction, or a run of letters,
/// digits or signs with at most one space before it, or white space. Together they are `text`.
/// Throws InputError unless `text` is UTF-8.
std::vector<std::string_view> splitIntoWords(std::string_view text);

/// Turns tokens' bytes into UTF-8 as they come. What is no character becomes U+FFFD.
class TextStream {
 public:
  /// The text that is now certain: nothing, while the bytes may end inside a character.
  std::string add(std::string_view bytes);
  /// Whatever has been held back.
  std::string finish();

 private:
  std::string pending_;
};

}  // namespace ulpine
