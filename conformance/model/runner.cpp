#include "conformance/model/runner.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "conformance/data/errors.h"

namespace ulpine {
namespace {

Region floats(const Region& region, std::size_t count) {
  return {region.buffer, region.offset, count * sizeof(float)};
}

std::size_t countOf(const Region& region) { return region.bytes / sizeof(float); }

/// The download comes first, so that it joins the work in one submission.
void collect(Device& device, const Region& from, std::byte* to) {
  device.download(from, to);
  device.finish();
}

/// A backend has no call that copies, so this goes through the host.
void copy(Device& device, const Region& from, const Region& to) {
  std::vector<std::byte> bytes(from.bytes);
  device.download(from, bytes.data());
  device.upload(to, bytes.data());
}

}  // namespace

Runner::Runner(Device& device, const Model& model, std::size_t capacity)
    : device_(device), model_(model.as(Type::f32)), capacity_(capacity) {
  const ModelSizes& sizes = model_.sizes;
  const auto matrix = [&](std::size_t columns) {
    return allocate(capacity * columns * sizeof(float));
  };
  for (Region* region : {&stream_, &midstream_, &normed_, &query_, &mixed_, &update_}) {
    *region = matrix(sizes.width);
  }
  expanded_ = matrix(sizes.hidden);
  activated_ = matrix(sizes.hidden);
  for (std::size_t layer = 0; layer < sizes.layers; ++layer) {
    caches_.push_back({matrix(sizes.width), matrix(sizes.width)});
  }
  tokens_ = allocate(capacity * sizeof(Token));
  logits_ = allocate(std::min(capacity, headRows) * sizes.vocabulary * sizeof(float));
  state_ = allocate(sizeof(std::uint64_t));
  drawn_ = allocate(sizeof(Token));
  seed(0);
}

Runner::~Runner() {
  try {
    for (const BufferId buffer : buffers_) device_.release(buffer);
  } catch (const std::exception&) {
    return;  // The device is lost, its buffers with it, and whoever lost it has been told.
  }
}

void Runner::restart(std::function<void(const Launch&)> run) {
  run_ = std::move(run);
  length_ = latest_ = 0;
}

const Tensor* Runner::weightAt(const Region& region) const {
  for (const auto& [tensor, whole] : weights_) {
    if (whole.buffer == region.buffer && whole.bytes == region.bytes) return tensor;
  }
  return nullptr;
}

void Runner::append(std::span<const Token> tokens) {
  const ModelSizes& sizes = model_.sizes;
  const std::size_t count = tokens.size();
  if (count == 0 || length_ + count > std::min(capacity_, sizes.context) ||
      std::ranges::max(tokens) >= sizes.vocabulary) {
    throw std::out_of_range("the tokens do not fit the model");
  }
  latest_ = std::exchange(length_, length_ + count);
  const Region ids{tokens_.buffer, tokens_.offset, tokens.size_bytes()};
  device_.upload(ids, std::as_bytes(tokens).data());
  dispatch(
      {Call{"embed", Type::f32, {count, sizes.vocabulary, sizes.width}},
       {ids, weight(model_.wte), rows(weight(model_.wpe), latest_, count), rows(stream_, 0, count)},
       "the embedding"});
  for (std::size_t layer = 0; layer < sizes.layers; ++layer) runBlock(layer, count);
}

void Runner::runBlock(std::size_t layer, std::size_t count) {
  const Block& block = model_.blocks[layer];
  const auto [keys, values] = caches_[layer];
  const auto at = [=](const char* part) { return fmt::format("layer {}, {}", layer, part); };
  const auto live = [&](const Region& matrix) { return rows(matrix, 0, count); };
  const std::size_t heads = model_.sizes.heads, dim = model_.sizes.width / heads;

  normalize(at("first norm"), live(stream_), block.norm1, live(normed_));
  project(at("query"), live(normed_), block.query, live(query_));
  project(at("key"), live(normed_), block.key, rows(keys, latest_, count));
  project(at("value"), live(normed_), block.value, rows(values, latest_, count));
  dispatch({Call{"attention",
                 Type::f32,
                 {count, latest_, heads, heads, dim},
                 {float(1 / std::sqrt(dim))}},
            {live(query_), rows(keys, 0, length_), rows(values, 0, length_), live(mixed_)},
            at("attention")});
  project(at("attention output"), live(mixed_), block.output, live(update_));
  add(at("first residual"), live(stream_), live(update_), live(midstream_));

  const std::size_t n = count * model_.sizes.hidden;
  normalize(at("second norm"), live(midstream_), block.norm2, live(normed_));
  project(at("MLP input"), live(normed_), block.expand, floats(expanded_, n));
  dispatch(
      {Call{"gelu", Type::f32, {n}}, {floats(expanded_, n), floats(activated_, n)}, at("MLP")});
  project(at("MLP output"), floats(activated_, n), block.contract, live(update_));
  add(at("second residual"), live(midstream_), live(update_), live(stream_));
}

Region Runner::runHead(std::size_t first, std::size_t count) {
  if (first < latest_ || first + count > length_) {
    throw std::out_of_range("logits are kept only for the latest tokens");
  }
  const ModelSizes& sizes = model_.sizes;
  const Region normed = rows(normed_, 0, count), logits = floats(logits_, count * sizes.vocabulary);
  normalize("the final norm", rows(stream_, first - latest_, count), model_.finalNorm, normed);
  dispatch({Call{"matmul_t", Type::f32, {count, sizes.width, sizes.vocabulary}},
            {normed, weight(model_.head()), logits},
            "the head"});
  return logits;
}

Tensor Runner::logits(std::size_t first, std::size_t count) {
  Tensor all(Type::f32, {count, model_.sizes.vocabulary});
  std::byte* to = all.editBytes().data();
  for (std::size_t done = 0; done < count; done += headRows) {
    const Region part = runHead(first + done, std::min(headRows, count - done));
    collect(device_, part, to);
    to += part.bytes;
  }
  return all;
}

void Runner::seed(std::uint64_t state) {
  device_.upload(state_, reinterpret_cast<const std::byte*>(&state));
}

Token Runner::sample(const Sampling& sampling) {
  const std::size_t n = model_.sizes.vocabulary;
  dispatch({Call{"sample_top_k",
                 Type::f32,
                 {n, std::min(sampling.topK, n)},
                 {float(sampling.temperature)}},
            {runHead(length_ - 1, 1), state_, drawn_},
            "the sampler"});
  Token token = 0;
  collect(device_, drawn_, reinterpret_cast<std::byte*>(&token));
  if (token >= n) throw KernelFault(fmt::format("sample_top_k drew token {} of {}", token, n));
  return token;
}

void Runner::normalize(const std::string& place, const Region& x, const Affine& norm,
                       const Region& y) {
  const std::size_t width = model_.sizes.width;
  dispatch({Call{"layer_norm", Type::f32, {countOf(x) / width, width}, {float(model_.sizes.eps)}},
            {x, weight(norm.weight), weight(norm.bias), y},
            place});
}

void Runner::project(const std::string& place, const Region& x, const Affine& map,
                     const Region& y) {
  const std::size_t k = map.weight.shape()[0], n = map.weight.shape()[1];
  dispatch({Call{"linear", Type::f32, {countOf(x) / k, k, n}},
            {x, weight(map.weight), weight(map.bias), y},
            place});
}

void Runner::add(const std::string& place, const Region& a, const Region& b, const Region& y) {
  dispatch({Call{"add", Type::f32, {countOf(y)}}, {a, b, y}, place});
}

// A row of each of OpenAI's GPT-2s is a multiple of 256 bytes. At other widths, an operand that
// starts at a later row may miss the device's alignment, and then a copy stands in for it.
void Runner::dispatch(Launch launch) {
  const std::vector<Region> wanted = launch.operands;
  std::vector<BufferId> standIns;
  for (Region& operand : launch.operands) {
    if (operand.offset % device_.info().alignment == 0) continue;
    const Region standIn = withMargins(operand.bytes);
    standIns.push_back(standIn.buffer);
    copy(device_, std::exchange(operand, standIn), standIn);
  }
  run_ ? run_(launch) : device_.run(launch.call, launch.operands);
  if (launch.operands.back().buffer != wanted.back().buffer) {
    copy(device_, launch.operands.back(), wanted.back());
  }
  for (const BufferId buffer : standIns) device_.release(buffer);
}

Region Runner::withMargins(std::size_t bytes) {
  const std::size_t before = std::max(marginBytes, device_.info().alignment);
  return {device_.allocate(before + bytes + marginBytes, {}), before, bytes};
}

Region Runner::allocate(std::size_t bytes) {
  const Region region = withMargins(bytes);
  buffers_.push_back(region.buffer);
  return region;
}

Region Runner::weight(const Tensor& tensor) {
  if (const auto found = weights_.find(&tensor); found != weights_.end()) return found->second;
  const std::size_t bytes = tensor.bytes().size();
  const Region region{buffers_.emplace_back(device_.allocate(bytes, {.constant = true})), 0, bytes};
  device_.upload(region, tensor.bytes().data());
  return weights_[&tensor] = region;
}

/// Of a matrix as wide as the model.
Region Runner::rows(const Region& matrix, std::size_t first, std::size_t count) const {
  const std::size_t row = model_.sizes.width * sizeof(float);
  return {matrix.buffer, matrix.offset + first * row, count * row};
}

}  // namespace ulpine
