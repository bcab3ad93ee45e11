#include "conformance/model/generate.h"

#include <algorithm>

#include "conformance/data/files/safetensors.h"
#include "conformance/model/reference_decoder.h"
#include "conformance/model/runner.h"
#include "conformance/model/text/unicode.h"

namespace ulpine {
namespace {

void saveLogits(Decoder& decoder, const std::vector<Token>& prompt,
                const std::filesystem::path& path) {
  Tensor tokens(Type::u32, {prompt.size()});
  std::ranges::copy(prompt, tokens.edit<Token>().begin());
  writeSafetensors(path, {{{"tokens", tokens}, {"logits", decoder.logits(0, prompt.size())}}});
}

}  // namespace

Ending generate(const Checkpoint& checkpoint, Device* device, const GenerateOptions& options,
                const std::function<void(const std::string&)>& print) {
  const auto& [model, tokenizer, prompt, endTokens, revision] = checkpoint;
  // The last token drawn is never appended, so it needs no position.
  const std::size_t count = std::min(options.tokens, model.sizes.context - prompt.size() + 1);
  const std::unique_ptr<Decoder> decoder =
      device ? std::make_unique<Runner>(*device, model, prompt.size() + count)
             : oracleDecoder(model);
  decoder->seed(options.seed);
  decoder->append(prompt);
  if (!options.logitsFile.empty()) saveLogits(*decoder, prompt, options.logitsFile);

  Ending ending = count < options.tokens ? Ending::contextFull : Ending::asked;
  TextStream text;
  for (std::size_t drawn = 1; drawn <= count; ++drawn) {
    const Token token = decoder->sample(options.sampling);
    if (std::ranges::count(endTokens, token) > 0) {
      ending = Ending::endToken;
      break;
    }
    print(text.add(tokenizer.bytesOf(token)));
    if (drawn < count) decoder->append({&token, 1});
  }
  print(text.finish());
  return ending;
}

}  // namespace ulpine
