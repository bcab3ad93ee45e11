#include "conformance/model/checkpoint/weights.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <set>

#include "conformance/data/bytes.h"
#include "conformance/data/errors.h"
#include "conformance/data/files/safetensors.h"
#include "conformance/model/checkpoint/settings_file.h"

namespace ulpine {
namespace {
namespace fs = std::filesystem;

std::vector<fs::path> findShards(Repository& repository, const SettingsFile& index) {
  std::set<std::string> names;
  for (const auto& [tensor, shard] : index.object("weight_map").items()) {
    if (!shard.is_string() || fs::path(std::string(shard)).has_parent_path()) {
      index.refuse(tensor, shard, "but must name a file beside the index");
    }
    names.insert(std::string(shard));
  }
  std::vector<fs::path> paths;
  paths.reserve(names.size());
  for (const std::string& name : names) paths.push_back(repository.require(name));
  return paths;
}

std::vector<fs::path> findWeightFiles(Repository& repository) {
  if (const auto single = repository.find("model.safetensors")) return {*single};
  if (const auto index = repository.find("model.safetensors.index.json")) {
    return findShards(repository, SettingsFile(*index));
  }
  for (const char* pickle : {"pytorch_model.bin", "pytorch_model.bin.index.json"}) {
    if (!repository.has(pickle)) continue;
    throw repository.missing(fmt::format(
        "model.safetensors ({} holds weights as a pickle, which can run code and is never loaded; "
        "transformers' save_pretrained writes safetensors)",
        pickle));
  }
  throw repository.missing("model.safetensors");
}

std::string describe(const Shape& shape) {
  std::string text;
  for (const std::size_t extent : shape)
    text += fmt::format("{}{}", text.empty() ? "" : ", ", extent);
  return "[" + text + "]";
}

/// Causal masks that older versions of transformers saved, and a head that the logits do not use.
bool isUnused(const std::string& name) {
  return name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias") ||
         name.starts_with("multiple_choice_head.");
}

template <class T>
bool allFinite(const Tensor& tensor) {
  return std::ranges::all_of(tensor.view<T>(), [](T x) { return std::isfinite(x); });
}

/// The tensors that the model has yet to take, by their names without "transformer.".
class Store {
 public:
  void add(const fs::path& path) {
    Safetensors file = readSafetensors(path);
    for (const auto& [name, dtype] : file.skipped) {
      if (!isUnused(name)) refuseType(name, dtype);
    }
    for (auto& [fullName, tensor] : file.tensors) {
      const std::string name = fullName.substr(fullName.starts_with(prefix) ? prefix.size() : 0);
      if (isUnused(name)) continue;
      if (!isFloating(tensor.type()) || bytesOf(tensor.type()) == 1)
        refuseType(name, dtypeOf(tensor.type()));
      if (tensor.type() == Type::f64) type_ = Type::f64;
      if (!tensors_.emplace(name, std::move(tensor)).second) refuse(name, "is there twice");
    }
  }

  /// A file of tied weights may hold either name, or both.
  void tieHead() {
    auto head = tensors_.extract("lm_head.weight");
    if (!head) return;
    const auto [wte, inserted] = tensors_.try_emplace("wte.weight", head.mapped());
    if (wte->second.shape() == head.mapped().shape() &&
        sameBytes(wte->second.as(type_).bytes(), head.mapped().as(type_).bytes())) {
      return;
    }
    refuse("lm_head.weight", "differs from wte.weight, but tie_word_embeddings is not false");
  }

  Tensor take(const std::string& name, const Shape& shape) {
    const auto node = tensors_.extract(name);
    if (!node) refuse(name, "is missing");
    if (node.mapped().shape() != shape) {
      refuse(name, fmt::format("is {}, but config.json makes it {}",
                               describe(node.mapped().shape()), describe(shape)));
    }
    Tensor tensor = node.mapped().as(type_);
    if (!(type_ == Type::f64 ? allFinite<double>(tensor) : allFinite<float>(tensor))) {
      refuse(name, "holds a NaN or an infinity");
    }
    return tensor;
  }

  void requireEmpty() const {
    if (tensors_.empty()) return;
    refuse(tensors_.begin()->first, "is no part of the GPT-2 that config.json describes");
  }

 private:
  static constexpr std::string_view prefix = "transformer.";

  [[noreturn]] static void refuse(std::string_view name, std::string_view complaint) {
    throw InputError(fmt::format("the checkpoint's tensor {:.80} {}", name, complaint));
  }
  [[noreturn]] static void refuseType(std::string_view name, std::string_view type) {
    refuse(name, fmt::format("is {}, but weights must be f16, bf16, f32 or f64", type));
  }

  std::map<std::string, Tensor> tensors_;
  Type type_ = Type::f32;
};

}  // namespace

Model readWeights(Repository& repository, const Config& config) {
  Store store;
  for (const fs::path& path : findWeightFiles(repository)) store.add(path);
  if (config.tiedHead) store.tieHead();
  Model model(config.sizes, std::bind_front(&Store::take, &store));
  if (!config.tiedHead) model.untiedHead = store.take("lm_head.weight", model.wte.shape());
  store.requireEmpty();
  return model;
}

}  // namespace ulpine
