#include "tools/bench/gpt2.h"

#include <fmt/core.h>
#include <numeric>

#include "tools/bench/jobs.h"

namespace ulpine::bench {
namespace {

constexpr ModelSizes sizes{.layers = 12,
                           .heads = 12,
                           .width = 768,
                           .hidden = 3072,
                           .vocabulary = 50257,
                           .context = 10 * promptLength,
                           .eps = 1e-5};
constexpr Token decodedToken = 262;

constexpr double multipliedWeights =
    sizes.width * (sizes.layers * (4 * sizes.width + 2 * sizes.hidden) + sizes.vocabulary);

/// The weights under a checkpoint's names, and the model that shares them.
struct Weights {
  NamedTensors named;
  Model model{sizes, [this](const std::string& name, const Shape& shape) {
                const bool gain = shape.size() == 1 && name.ends_with(".weight");
                return named[name] = uniformValues(shape, named.size() + 1, 1.0f / 16, gain);
              }};
};

const Weights& weights() {
  static const Weights made;
  return made;
}

/// `function` is Python, with places for {model}, {prompt} and {token}.
std::vector<Peer> peers(const std::string& type, std::size_t tokens, std::size_t capacity,
                        const char* function) {
  const auto peer = [&](const char* library, const char* maker) {
    const std::string model =
        fmt::format("{}({{name: x.to(torch.{}) for name, x in inputs.items()}}, {}, {}, {})", maker,
                    type, sizes.heads, sizes.layers, capacity);
    return pythonPeer(library, weights().named,
                      fmt::format(fmt::runtime(function), fmt::arg("model", model),
                                  fmt::arg("prompt", fmt::format("[*range({})]", tokens)),
                                  fmt::arg("token", decodedToken)));
  };
  return {peer("pytorch", "LeanGpt2"), peer("transformers", "stock_gpt2")};
}

}  // namespace

const Model& gpt2() { return weights().model; }

std::vector<Token> prompt(std::size_t length) {
  std::vector<Token> tokens(length);
  std::iota(tokens.begin(), tokens.end(), 0);
  return tokens;
}

double forwardOperations(std::size_t tokens) {
  return 2.0 * tokens * (multipliedWeights + (tokens + 1.0) * sizes.layers * sizes.width);
}

double decodingBytes() { return multipliedWeights * sizeof(float); }

Job forwardJob(const std::function<std::shared_ptr<Decoder>()>& fresh, std::size_t tokens) {
  const auto logits = std::make_shared<Tensor>();
  const auto run = [=] {
    *logits = {};
    const std::shared_ptr<Decoder> decoder = fresh();
    decoder->append(prompt(tokens));
    *logits = decoder->logits(0, tokens);
  };
  return {run, [logits] { return *logits; }};
}

Job decodingJob(const std::shared_ptr<Decoder>& decoder) {
  decoder->append(prompt(promptLength));
  const auto logits = std::make_shared<Tensor>();
  const auto run = [=, position = std::make_shared<std::size_t>(promptLength)] {
    decoder->append({&decodedToken, 1});
    *logits = decoder->logits((*position)++, 1);
  };
  return {run, [logits] { return *logits; }};
}

std::vector<Peer> forwardPeers(const std::string& type, std::size_t tokens) {
  return peers(type, tokens, 0, "lambda model={model}: model({prompt})");
}

std::vector<Peer> decodingPeers(const std::string& type) {
  return peers(type, promptLength, sizes.context, "decoding({model}, {prompt}, {token})");
}

}  // namespace ulpine::bench
