#include "conformance/model/text/tokenizer.h"

#include <fmt/core.h>
#include <algorithm>
#include <queue>
#include <tuple>

#include "conformance/data/errors.h"
#include "conformance/model/text/unicode.h"

namespace ulpine {
namespace {

/// Latin-1's visible characters stand for their own bytes, and U+0100 onwards for the other 68.
std::array<std::string, 256> spellingsOfBytes() {
  std::array<std::string, 256> spellings;
  unsigned spare = 0x100;
  for (unsigned byte = 0; byte < 256; ++byte) {
    const bool visible = (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
    const unsigned code = visible ? byte : spare++;
    spellings[byte] = code < 0x80 ? std::string{char(code)}
                                  : std::string{char(0xc0 | code >> 6), char(0x80 | (code & 0x3f))};
  }
  return spellings;
}

/// A piece that is not written in the bytes' alphabet stands for itself.
std::string bytesOfPiece(const std::string& piece,
                         const std::unordered_map<std::string, char>& byteOf) {
  std::string bytes;
  for (std::size_t at = 0; at < piece.size();) {
    const auto found = byteOf.find(piece.substr(at, piece[at] & 0x80 ? 2 : 1));
    if (found == byteOf.end()) return piece;
    bytes += found->second;
    at += found->first.size();
  }
  return bytes;
}

std::uint64_t pairOf(Token left, Token right) { return std::uint64_t(left) << 32 | right; }

}  // namespace

Tokenizer::Tokenizer(const Vocabulary& vocabulary)
    : disputed_(vocabulary.disputed), addPrefixSpace_(vocabulary.addPrefixSpace) {
  const auto& pieces = vocabulary.pieces;
  std::unordered_map<std::string, char> byteOf;
  for (std::size_t byte = 0; const std::string& spelling : spellingsOfBytes()) {
    if (pieces.contains(spelling)) tokenOfByte_[byte] = pieces.at(spelling);
    byteOf[spelling] = char(byte++);
  }
  for (const auto& [piece, token] : pieces) bytes_[token] = bytesOfPiece(piece, byteOf);

  for (std::size_t rank = 0; rank < vocabulary.merges.size(); ++rank) {
    const auto tokenOf = [&](const std::string& piece) {
      if (const auto found = pieces.find(piece); found != pieces.end()) return found->second;
      throw InputError(fmt::format(
          "the tokenizer's merge {} needs '{}', which its vocabulary lacks", rank + 1, piece));
    };
    const auto& [left, right] = vocabulary.merges[rank];
    const Token first = tokenOf(left), second = tokenOf(right);
    merges_[pairOf(first, second)] = {rank, tokenOf(left + right)};
  }

  for (const auto& [text, token] : vocabulary.added) {
    if (text.empty()) continue;
    added_[vocabulary.soughtLast.contains(text)].emplace_back(text, token);
    bytes_.emplace(token, text);  // One that is a piece too keeps the bytes that the model means.
  }
  for (auto& pass : added_) {
    std::ranges::sort(pass, std::greater(), [](const auto& added) { return added.first.size(); });
  }
}

std::vector<Token> Tokenizer::encode(std::string_view text) const {
  std::vector<Token> tokens;
  encodeAdded(text, 0, tokens);
  return tokens;
}

std::string_view Tokenizer::bytesOf(Token token) const {
  return bytes_.contains(token) ? bytes_.at(token) : std::string_view();
}

void Tokenizer::encodeAdded(std::string_view text, std::size_t pass,
                            std::vector<Token>& out) const {
  if (pass == added_.size()) return encodeOrdinary(std::string(text), out);
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto added = std::ranges::find_if(added_[pass], [&](const auto& candidate) {
      return text.substr(at).starts_with(candidate.first);
    });
    if (added == added_[pass].end()) {
      ++at;
      continue;
    }
    if (disputed_.contains(added->first)) throw InputError(disputed_.at(added->first));
    encodeAdded(text.substr(start, at - start), pass + 1, out);
    out.push_back(added->second);
    start = at += added->first.size();
  }
  encodeAdded(text.substr(start), pass + 1, out);
}

void Tokenizer::encodeOrdinary(std::string text, std::vector<Token>& out) const {
  if (text.empty()) return;
  if (addPrefixSpace_ && !text.starts_with(' ')) text.insert(text.begin(), ' ');
  for (const std::string_view word : splitIntoWords(text)) encodeWord(word, out);
}

/// Joins the lowest-ranked neighbours, leftmost first, until no pair has a merge. The symbols are
/// a linked list and the pairs a heap, so a word of n bytes takes n log n.
void Tokenizer::encodeWord(std::string_view word, std::vector<Token>& out) const {
  struct Symbol {
    Token token;
    std::size_t previous, next;  // Past the end where there is none, and once joined to the left.
  };
  const std::size_t end = word.size();
  std::vector<Symbol> symbols;
  for (std::size_t at = 0; at < end; ++at) {
    const auto byte = static_cast<unsigned char>(word[at]);
    const std::optional<Token> token = tokenOfByte_[byte];
    if (!token) throw InputError(fmt::format("the tokenizer has no token for byte {:#04x}", byte));
    symbols.push_back({*token, at - 1, at + 1});
  }

  const auto mergeAt = [&](std::size_t at) -> const Merge* {
    if (at >= end || symbols[at].next >= end) return nullptr;
    const auto found = merges_.find(pairOf(symbols[at].token, symbols[symbols[at].next].token));
    return found == merges_.end() ? nullptr : &found->second;
  };
  using Candidate = std::pair<std::size_t, std::size_t>;  // Rank, position.
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto offer = [&](std::size_t at) {
    if (const Merge* merge = mergeAt(at)) candidates.emplace(merge->rank, at);
  };
  for (std::size_t at = 0; at < end; ++at) offer(at);

  while (!candidates.empty()) {
    const auto [rank, at] = candidates.top();
    candidates.pop();
    const Merge* merge = mergeAt(at);
    if (!merge || merge->rank != rank) continue;  // An earlier merge took one of the two.
    Symbol& left = symbols[at];
    left.token = merge->joined;
    left.next = std::exchange(symbols[left.next].next, end);
    if (left.next < end) symbols[left.next].previous = at;
    offer(left.previous);
    offer(at);
  }
  for (std::size_t at = 0; at < end; at = symbols[at].next) out.push_back(symbols[at].token);
}

}  // namespace ulpine
