#include "golden/suites/model_suite.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/data/bytes.h"
#include "conformance/data/errors.h"
#include "conformance/model/audit/baseline.h"
#include "conformance/model/calls.h"
#include "conformance/ops/catalogue.h"

namespace ulpine {
namespace {

/// The model's arrays, on which the oracle runs its calls.
class OracleRun {
 public:
  explicit OracleRun(const Gpt2Calls& calls) {
    for (const auto& [type, elements, weight] : calls.arrays())
      arrays_.push_back(weight ? *weight : Tensor(type, {elements}));
  }

  Tensor& operator[](ArrayPart part) { return arrays_[part.array]; }

  /// Gives the case that the call met.
  Case run(const ModelCall& call) {
    Case made = caseOf(call.call);
    for (std::size_t i = 0; i < made.operands.size(); ++i) {
      if (!made.op->operands[i].isRead()) continue;
      const std::span bytes = made.operands[i].editBytes();
      std::copy_n(&(*this)[call.operands[i]].bytes()[offsetOf(call.operands[i])], bytes.size(),
                  bytes.begin());
    }
    const std::vector<Tensor> after = rightAnswers(made);
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (made.op->operands[i].isWritten())
        copyBytes(after[i].bytes(),
                  &(*this)[call.operands[i]].editBytes()[offsetOf(call.operands[i])]);
    }
    made.family = call.place;
    return made;
  }

 private:
  std::size_t offsetOf(ArrayPart part) const {
    return part.first * bytesOf(arrays_[part.array].type());
  }

  std::vector<Tensor> arrays_;
};

Safetensors wholeModel(const Baseline& baseline, std::size_t promptLength) {
  const auto tokensOf = [&](Stretch stretch) {
    Tensor tensor(Type::u32, {stretch.count});
    std::ranges::copy(baseline.tokens(stretch), tensor.edit<Token>().begin());
    return tensor;
  };
  const std::size_t length = baseline.length(), vocabulary = baseline.model().sizes.vocabulary;
  Tensor logits(Type::f64, {length, vocabulary});
  for (std::size_t at = 0; at < length; ++at)
    std::ranges::copy(baseline.logits(at), &logits.edit<double>()[at * vocabulary]);
  return {{{"tokens", tokensOf({0, length})},
           {"logits", logits},
           {"sampled", tokensOf({promptLength, length - promptLength})}},
          {{"top_k", std::to_string(Sampling().topK)},
           {"temperature", fmt::format("{}", Sampling().temperature)}}};
}

}  // namespace

Suite writeModelSuite(const std::filesystem::path& folder, const Checkpoint& checkpoint,
                      const Contents& contents) {
  for (const auto& [op, type] : contents.kernels) {
    if (type != Type::f32) throw InputError("a model's suite is in f32");
    if (std::ranges::count(Gpt2Calls::ops, op->name) == 0)
      throw InputError(fmt::format("the model does not use {}", op->name));
  }
  SuiteWriter writer(folder,
                     {.name = contents.name,
                      .seed = contents.seed,
                      .profile = contents.profile,
                      .revision = checkpoint.revision},
                     true);
  const Baseline baseline(checkpoint.model, checkpoint.prompt, 4, contents.seed);
  const Safetensors whole = wholeModel(baseline, checkpoint.prompt.size());
  // Room for the logits, and for naming each call that is left out.
  const double reserved = double(whole.tensors.at("logits").bytes().size()) +
                          8.0 * double(baseline.length()) +
                          2048.0 * double(baseline.model().sizes.layers + 2);
  if (reserved > contents.maxBytes)
    throw InputError(fmt::format("the logits alone need --max-bytes {:.0f}", reserved));
  writer.addFile("expected/model.safetensors", whole);

  const std::size_t length = checkpoint.prompt.size();
  const Gpt2Calls model(baseline.model(), length);
  ModelCalls calls = model.append(0, length);
  std::ranges::move(model.head(length - 1, 1), std::back_inserter(calls));
  calls.push_back(model.sample({}));
  OracleRun oracle(model);
  std::ranges::copy(checkpoint.prompt, oracle[model.tokens].edit<Token>().begin());
  oracle[model.state].edit<std::uint64_t>()[0] = contents.seed;

  double room = contents.maxBytes - reserved;
  for (const ModelCall& call : calls) {
    const Case testCase = oracle.run(call);
    if (!contents.kernels.contains({testCase.op.get(), Type::f32})) continue;
    const double bytes = bytesInSuite(*testCase.op, Type::f32, call.call.sizes);
    if (bytes > room) {
      writer.leaveOut(fmt::format("{} at {}", call.call.op, call.place));
      continue;
    }
    room -= bytes;
    writer.add(fmt::format("model-{:04}-{}", &call - calls.data(), call.call.op), testCase);
  }
  return std::move(writer).finish();
}

}  // namespace ulpine
