#include "conformance/model/calls.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "conformance/ops/catalogue.h"

namespace ulpine {
namespace {

Call callOf(const char* name, const std::map<std::string_view, std::size_t>& sizes,
            std::vector<float> scalars = {}) {
  Call call{name, Type::f32, {}, std::move(scalars)};
  for (const Size& size : opNamed(name).sizes) call.sizes.push_back(sizes.at(size.name));
  return call;
}

}  // namespace

Gpt2Calls::Gpt2Calls(const Model& model, std::size_t capacity) : model_(model.as(Type::f32)) {
  const auto matrix = [&](std::size_t columns) { return newArray(Type::f32, capacity * columns); };
  for (ArrayPart* part : {&stream_, &midstream_, &normed_, &query_, &mixed_, &update_})
    *part = matrix(sizes().width);
  for (ArrayPart* part : {&expanded_, &activated_}) *part = matrix(sizes().hidden);
  while (caches_.size() < sizes().layers)
    caches_.push_back({matrix(sizes().width), matrix(sizes().width)});
  tokens = newArray(Type::u32, capacity);
  logits = newArray(Type::f32, std::min(capacity, headRows) * sizes().vocabulary);
  state = newArray(Type::u64, 1);
  drawn = newArray(Type::u32, 1);

  std::vector<const Tensor*> weights{&model_.wte, &model_.wpe, &model_.finalNorm.weight,
                                     &model_.finalNorm.bias};
  if (model_.untiedHead) weights.push_back(&model_.head());
  for (const Block& b : model_.blocks) {
    for (const Affine* map :
         {&b.norm1, &b.query, &b.key, &b.value, &b.output, &b.norm2, &b.expand, &b.contract})
      weights.insert(weights.end(), {&map->weight, &map->bias});
  }
  for (const Tensor* weight : weights)
    weights_[weight] = newArray(Type::f32, weight->size(), weight);
}

ArrayPart Gpt2Calls::newArray(Type type, std::size_t elements, const Tensor* weight) {
  arrays_.push_back({type, elements, weight});
  return {arrays_.size() - 1};
}

ModelCalls Gpt2Calls::append(std::size_t past, std::size_t count) const {
  const ArrayPart positions{weights_.at(&model_.wpe).array, past * sizes().width};
  ModelCalls calls{
      {callOf("embed", {{"t", count}, {"vocab", sizes().vocabulary}, {"cols", sizes().width}}),
       {tokens, weights_.at(&model_.wte), positions, stream_},
       "the embedding"}};
  for (std::size_t layer = 0; layer < sizes().layers; ++layer) addBlock(calls, layer, past, count);
  return calls;
}

void Gpt2Calls::addBlock(ModelCalls& calls, std::size_t layer, std::size_t past,
                         std::size_t count) const {
  const Block& block = model_.blocks[layer];
  const auto [keys, values] = caches_[layer];
  const auto at = [=](const char* part) { return fmt::format("layer {}, {}", layer, part); };
  const std::size_t width = sizes().width, heads = sizes().heads, dim = width / heads;
  const Call add = callOf("add", {{"n", count * width}});
  const Call attention =
      callOf("attention",
             {{"t", count}, {"past", past}, {"heads", heads}, {"kv_heads", heads}, {"dim", dim}},
             {float(1 / std::sqrt(dim))});
  calls.insert(
      calls.end(),
      {normalize(at("first norm"), count, stream_, block.norm1),
       project(at("query"), count, normed_, block.query, query_),
       project(at("key"), count, normed_, block.key, {keys.array, past * width}),
       project(at("value"), count, normed_, block.value, {values.array, past * width}),
       {attention, {query_, keys, values, mixed_}, at("attention")},
       project(at("attention output"), count, mixed_, block.output, update_),
       {add, {stream_, update_, midstream_}, at("first residual")},
       normalize(at("second norm"), count, midstream_, block.norm2),
       project(at("MLP input"), count, normed_, block.expand, expanded_),
       {callOf("gelu", {{"n", count * sizes().hidden}}), {expanded_, activated_}, at("MLP")},
       project(at("MLP output"), count, activated_, block.contract, update_),
       {add, {midstream_, update_, stream_}, at("second residual")}});
}

ModelCalls Gpt2Calls::head(std::size_t first, std::size_t count) const {
  return {
      normalize("the final norm", count, {stream_.array, first * sizes().width}, model_.finalNorm),
      {callOf("matmul_t", {{"m", count}, {"k", sizes().width}, {"n", sizes().vocabulary}}),
       {normed_, weights_.at(&model_.head()), logits},
       "the head"}};
}

ModelCall Gpt2Calls::sample(const Sampling& sampling) const {
  const std::size_t n = sizes().vocabulary;
  return {callOf("sample_top_k", {{"n", n}, {"k", std::min(sampling.topK, n)}},
                 {float(sampling.temperature)}),
          {logits, state, drawn},
          "the sampler"};
}

ModelCall Gpt2Calls::normalize(std::string place, std::size_t rows, ArrayPart x,
                               const Affine& norm) const {
  return {callOf("layer_norm", {{"rows", rows}, {"cols", sizes().width}}, {float(sizes().eps)}),
          {x, weights_.at(&norm.weight), weights_.at(&norm.bias), normed_},
          std::move(place)};
}

ModelCall Gpt2Calls::project(std::string place, std::size_t rows, ArrayPart x, const Affine& map,
                             ArrayPart y) const {
  return {
      callOf("linear", {{"m", rows}, {"k", map.weight.shape()[0]}, {"n", map.weight.shape()[1]}}),
      {x, weights_.at(&map.weight), weights_.at(&map.bias), y},
      std::move(place)};
}

std::vector<Tensor> rightAnswers(const Case& inputs) {
  const Expectation expectation = inputs.expect(Profile());
  std::vector<Tensor> after = inputs.operands;
  auto expected = expectation.begin();
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!inputs.op->operands[i].isWritten()) continue;
    for (std::size_t at = 0; at < expected->elements.size(); ++at)
      after[i].set(at, expected->elements[at].value);
    if (!expected->allowed.empty()) {  // Little-endian, so a u32 is a u64's first bytes.
      std::ranges::copy(std::as_bytes(std::span(expected->allowed)).first(after[i].bytes().size()),
                        after[i].editBytes().begin());
    }
    ++expected;
  }
  return after;
}

}  // namespace ulpine
