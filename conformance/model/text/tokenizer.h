// GPT-2's byte-level byte-pair encoding.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace ulpine {

using Token = std::uint32_t;

/// A tokenizer as its files spell it.
struct Vocabulary {
  /// Pieces and merges are written with one printable character for each byte: "Ġ" is a space.
  std::unordered_map<std::string, Token> pieces;
  /// The earlier a pair stands, the sooner it is joined.
  std::vector<std::pair<std::string, std::string>> merges;
  /// Plain text that is one token wherever it stands, such as "<|endoftext|>".
  std::unordered_map<std::string, Token> added;
  /// Those of `added` that are sought only in the text between the others. Their files call them
  /// "normalized".
  std::unordered_set<std::string> soughtLast;
  /// Those of `added` that have no one right id, and why.
  std::unordered_map<std::string, std::string> disputed;
  bool addPrefixSpace = false;
};

class Tokenizer {
 public:
  /// Throws InputError if a merge uses or makes a piece that the vocabulary lacks.
  explicit Tokenizer(const Vocabulary& vocabulary);

  /// Throws InputError unless `text` is UTF-8 and free of disputed tokens.
  std::vector<Token> encode(std::string_view text) const;
  /// May begin or end inside a character. Empty for a token that the vocabulary lacks.
  std::string_view bytesOf(Token token) const;

 private:
  struct Merge {
    std::size_t rank;
    Token joined;
  };

  void encodeAdded(std::string_view text, std::size_t pass, std::vector<Token>& out) const;
  void encodeOrdinary(std::string text, std::vector<Token>& out) const;
  void encodeWord(std::string_view word, std::vector<Token>& out) const;

  std::array<std::optional<Token>, 256> tokenOfByte_;
  std::unordered_map<std::uint64_t, Merge> merges_;  // By both tokens.
  std::unordered_map<Token, std::string> bytes_;
  std::array<std::vector<std::pair<std::string, Token>>, 2> added_;  // By pass; longest first.
  std::unordered_map<std::string, std::string> disputed_;
  bool addPrefixSpace_;
};

}  // namespace ulpine
