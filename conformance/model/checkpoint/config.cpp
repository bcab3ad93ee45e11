#include "conformance/model/checkpoint/config.h"

#include <fmt/core.h>

#include "conformance/model/checkpoint/settings_file.h"

namespace ulpine {
namespace {
using nlohmann::json;

constexpr std::uint64_t maxSize = 1 << 24;

/// Every key that is read below.
const std::vector<std::string> keys{"activation_function",
                                    "add_cross_attention",
                                    "architectures",
                                    "attention_chunk_size",
                                    "auto_map",
                                    "configuration_files",
                                    "eos_token_id",
                                    "hidden_size",
                                    "is_causal",
                                    "kv_sharing_modes",
                                    "layer_norm_epsilon",
                                    "layer_types",
                                    "max_position_embeddings",
                                    "model_type",
                                    "n_embd",
                                    "n_head",
                                    "n_inner",
                                    "n_layer",
                                    "n_positions",
                                    "num_attention_heads",
                                    "num_hidden_layers",
                                    "per_layer_config",
                                    "pruned_heads",
                                    "quantization_config",
                                    "scale_attn_by_inverse_layer_idx",
                                    "scale_attn_weights",
                                    "sliding_window",
                                    "tie_word_embeddings",
                                    "transformers_weights",
                                    "vocab_size"};

/// Keys of real configs that resemble those.
const std::vector<std::string> lookalikes{"bos_token_id", "cls_token_id", "eod_token_id",
                                          "eos_token_ids", "vocab_file"};

/// Other architectures' names for what no tensor's shape would give away. transformers ignores
/// them, so one that stands in for GPT-2's own key was meant and would be lost.
void refuseStandIns(const SettingsFile& file) {
  for (const auto& [given, key] : {std::pair("layer_norm_eps", "layer_norm_epsilon"),
                                   {"hidden_act", "activation_function"},
                                   {"num_heads", "n_head"}}) {
    if (file[given].is_null() || !file[key].is_null()) continue;
    file.refuse(given, file[given], fmt::format("but the key is spelt {}", key));
  }
}

/// To Python a null is false, and not the default.
void refuseNulls(const SettingsFile& file) {
  for (const char* key : {"is_causal", "scale_attn_weights", "tie_word_embeddings"}) {
    if (file[""].contains(key) && file[key].is_null())
      file.refuse(key, {}, "but must be true or false if the key is there");
  }
}

void requireGpt2(const SettingsFile& file) {
  if (file["model_type"].is_null()) file.refuse("model_type", {}, "but must be \"gpt2\"");
  file.allowOnly("architectures/0", {"GPT2LMHeadModel", "GPT2Model", "GPT2DoubleHeadsModel"});
  // Names of the tanh form. Plain "gelu" is the erf form.
  file.allowOnly("activation_function",
                 {"gelu_new", "gelu_pytorch_tanh", "gelu_python_tanh", "gelu_accurate"});
  file.allowOnly("scale_attn_weights", {true});
  file.allowOnly("scale_attn_by_inverse_layer_idx", {false});
  file.allowOnly("add_cross_attention", {false});
  file.allowOnly("pruned_heads", {json::object()});
  // No part of GPT2Config, but transformers applies these to every architecture.
  file.allowOnly("is_causal", {true});
  file.allowOnly("per_layer_config", {json::object()});
  file.allowOnly("transformers_weights", {"model.safetensors"});
  for (const char* key :
       {"attention_chunk_size", "auto_map", "configuration_files", "kv_sharing_modes",
        "layer_types", "quantization_config", "sliding_window"}) {
    file.allowOnly(key, {});
  }
}

std::size_t readSize(const SettingsFile& file, const std::string& key, std::size_t otherwise) {
  return file[""].contains(key) ? file.whole(key, file[key], 1, maxSize) : otherwise;
}

/// transformers accepts a second name for some sizes.
std::size_t readSize(const SettingsFile& file, const std::string& key, const std::string& alias,
                     std::size_t otherwise) {
  const std::size_t size = readSize(file, key, readSize(file, alias, otherwise));
  if (readSize(file, alias, size) != size) {
    file.refuse(alias, file[alias], fmt::format("but {} is {}", key, size));
  }
  return size;
}

double readEps(const SettingsFile& file) {
  const json& eps = file["layer_norm_epsilon"];
  if (eps.is_null()) return 1e-5;
  if (!eps.is_number() || double(eps) < 1e-12 || double(eps) > 1e-2) {
    file.refuse("layer_norm_epsilon", eps, "but must be a number from 1e-12 to 0.01");
  }
  return eps;
}

ModelSizes readSizes(const SettingsFile& file) {
  const std::size_t width = readSize(file, "n_embd", "hidden_size", 768);
  const std::size_t heads = readSize(file, "n_head", "num_attention_heads", 12);
  if (width % heads != 0) {
    file.refuse("n_head", heads, fmt::format("which does not divide n_embd, {}", width));
  }
  return {.layers = readSize(file, "n_layer", "num_hidden_layers", 12),
          .heads = heads,
          .width = width,
          .hidden = file["n_inner"].is_null() ? 4 * width : readSize(file, "n_inner", 0),
          .vocabulary = readSize(file, "vocab_size", 50257),
          .context = readSize(file, "n_positions", "max_position_embeddings", 1024),
          .eps = readEps(file)};
}

std::vector<Token> readEndTokens(const SettingsFile& file) {
  if (!file[""].contains("eos_token_id")) return {50256};
  std::vector<Token> tokens;
  for (const json& token : file["eos_token_id"]) {  // A number iterates as a list of one.
    tokens.push_back(file.whole("eos_token_id", token, 0, maxSize));
  }
  return tokens;
}

}  // namespace

Config readConfig(const std::filesystem::path& path) {
  const SettingsFile file(path);
  file.allowOnly("model_type", {"gpt2"});  // First, since other architectures spell keys their way.
  file.refuseMisspellings(keys, lookalikes);
  refuseStandIns(file);
  refuseNulls(file);
  requireGpt2(file);
  return {readSizes(file), file.flag("tie_word_embeddings", true), readEndTokens(file)};
}

}  // namespace ulpine
