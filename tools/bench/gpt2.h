// A model of GPT-2 124M's sizes and random weights, for the races that run a whole one.
#pragma once

#include "conformance/model/decoder.h"
#include "conformance/model/model.h"
#include "tools/bench/track.h"

namespace ulpine::bench {

inline constexpr std::size_t promptLength = 128;

/// Every side decodes equally many tokens, and so sees the same contexts.
inline constexpr Turn decodingTurn{.calls = 8};

/// Made on first use. Its context is ten times `promptLength`.
const Model& gpt2();

/// 0, 1, 2 and so on.
std::vector<Token> prompt(std::size_t length);

/// The work of one pass over `tokens`, with all their logits.
double forwardOperations(std::size_t tokens);
/// What one step of decoding has to read: the f32 weights that it multiplies by.
double decodingBytes();

/// Each call starts a text on the decoder that `fresh` gives, and outputs every token's logits.
Job forwardJob(const std::function<std::shared_ptr<Decoder>()>& fresh, std::size_t tokens);
/// After a prompt, each call appends one token and outputs its logits.
Job decodingJob(const std::shared_ptr<Decoder>& decoder);

/// The same two in PyTorch, by hand and through transformers. `type` is "float32" or "float64".
std::vector<Peer> forwardPeers(const std::string& type, std::size_t tokens = promptLength);
std::vector<Peer> decodingPeers(const std::string& type);

}  // namespace ulpine::bench
