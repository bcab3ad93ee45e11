#include "conformance/targets/adapters/wgsl/translator.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/compiler.h"
#include "conformance/targets/worker/python_process.h"

namespace ulpine::wgsl {

extern const char* const translatorText;
extern const std::span<const unsigned char> nullDriver;

namespace {

using nlohmann::json;

/// The specification's extensions that wgpu may not know by name.
constexpr std::array specified{"subgroup_size_control",
                               "buffer_view",
                               "fragment_depth",
                               "linear_indexing",
                               "texture_and_sampler_let",
                               "texture_formats_tier1",
                               "uniform_buffer_standard_layout",
                               "unrestricted_pointer_parameters",
                               "chromium_"};

/// Words of wgpu's, and what they show to be missing.
constexpr std::array<std::pair<const char*, const char*>, 10> symptoms{
    {{"which can't be passed into functions", "unrestricted_pointer_parameters"},
     {"identifier: `subgroupElect`", "subgroupElect"},
     {"unknown builtin: `global_invocation_index`", "linear_indexing"},
     {"unknown builtin: `workgroup_index`", "linear_indexing"},
     {"requirements for address space Uniform", "uniform_buffer_standard_layout"},
     {"type is too large", "a variable of more than 1 GiB"},
     {"Workgroup size is out of range", "a workgroup of that size"},
     {"Capabilities", "a capability"},
     {"not supported in the current environment", "an extension"},
     {"not yet supported", "a part of WGSL"}}};

/// What valid WGSL wgpu lacks, if that is why it has refused a source; or empty.
std::string lackBehind(const std::string& message) {
  const std::string headline = message.substr(0, message.find("┌─"));
  for (const char* name : specified) {
    const std::size_t start = headline.find(std::string("`") + name);
    if (start != std::string::npos && headline.find("extension") != std::string::npos)
      return headline.substr(start, headline.find('`', start + 1) + 1 - start);
  }
  for (const auto& [words, lack] : symptoms) {
    if (message.find(words) != std::string::npos) return lack;
  }
  return "";
}

/// wgpu's message without its preamble, and with the user's files for its "wgsl:LINE:COLUMN".
std::string located(std::string text, const Source& source) {
  if (const std::size_t call = text.find("In wgpu"); call != std::string::npos)
    text.erase(0, text.find_first_not_of(" \n", text.find('\n', call)));
  const std::string arrow = "┌─ ";
  for (std::size_t at = 0; (at = text.find(arrow, at)) != std::string::npos;) {
    at += arrow.size();
    const std::size_t line = text.find(':', at) + 1, end = text.find(':', line);
    text.replace(at, end - at, source.where(std::strtoul(&text[line], nullptr, 10)));
  }
  return excerptOf(text);
}

/// Gives the reply, whose "error" is the caller's to look at.
json exchange(PythonProcess& python, const json& request, std::span<const std::byte> payload = {}) {
  try {
    try {
      python.channel().send(request, payload);
      python.channel().flush();
      return python.channel().receive();
    } catch (const ChannelError&) {
      python.throwLastWords();
    }
  } catch (const KernelFault& fault) {
    throw Unavailable(std::string("wgpu could not compile the kernel: it ") + fault.what());
  }
}

json valueOf(const json& reply, const Source& source) {
  if (!reply.contains("error")) return reply.at("value");
  const std::string type = reply.at("error"), message = located(reply.at("message"), source);
  if (type == "NotABufferError")
    throw InputError(message + " is not a buffer in @group(0), so it cannot be bound");
  if (type != "GPUValidationError" || message.find("Internal error") != std::string::npos)
    throw Unavailable(fmt::format("wgpu stopped with {}: {}", type, message));
  if (const std::string lack = lackBehind(message); !lack.empty())
    throw Unavailable(fmt::format("the kernel needs {}, which wgpu lacks:\n{}", lack, message));
  throw InputError("wgpu could not compile the shader:\n" + message);
}

void renumberBindings(shader::Module& module, const std::vector<std::uint32_t>& numbers) {
  std::vector<std::uint32_t*> bindings;
  for (shader::Instruction& one : module.instructions) {
    if (one.op == spv::OpDecorate && one.operands[1] == spv::DecorationBinding)
      bindings.push_back(&one.operands[2]);
  }
  // Older versions of wgpu leave the numbers as they are.
  if (std::ranges::any_of(bindings, [&](auto* number) { return *number >= numbers.size(); }))
    return;
  for (std::uint32_t* number : bindings) *number = numbers[*number];
}

void zeroWorkgroupMemory(shader::Module& module) {
  auto& code = module.instructions;
  for (auto at = code.begin(); at != code.end(); ++at) {
    if (at->op != spv::OpVariable || at->operands != shader::Words{spv::StorageClassWorkgroup})
      continue;
    const shader::Id zero = module.bound++, type = module.definitionOf(at->type).operands[1];
    at->operands.push_back(zero);
    at = code.insert(at, {spv::OpConstantNull, type, zero});
  }
}

}  // namespace

Translator::Translator() = default;
Translator::~Translator() = default;

PythonProcess& Translator::python() {
  if (python_) return *python_;
  try {
    auto started = std::make_unique<PythonProcess>(translatorText);
    const json reply = exchange(*started, {{"do", "open"}, {"size", nullDriver.size()}},
                                std::as_bytes(nullDriver));
    if (reply.contains("error")) throw Unavailable(reply.at("message").get<std::string>());
    return *(python_ = std::move(started));
  } catch (const Unavailable& error) {
    throw Unavailable(fmt::format(
        "WGSL needs Python 3.11 or later with wgpu: run `{0} -m pip install wgpu`, or set "
        "ULPINE_PYTHON to a Python that has it. {0}: {1}",
        pythonCommand(), error.what()));
  }
}

void Translator::check(const Source& source) {
  valueOf(exchange(python(), {{"do", "check"}, {"code", source.text()}}), source);
}

std::string Translator::translate(const Source& source, const std::string& entry,
                                  const Constants& constants) {
  const json request{
      {"do", "translate"}, {"code", source.text()}, {"entry", entry}, {"constants", constants}};
  const json made = valueOf(exchange(python(), request), source);
  shader::Words words(made.at("bytes").get<std::size_t>() / 4);
  python().channel().receivePayload(std::as_writable_bytes(std::span(words)));
  shader::Module module{words.at(1), words.at(3), simulator::split(words).value()};
  renumberBindings(module, made.at("bindings"));
  zeroWorkgroupMemory(module);
  words = module.words();
  return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
}

}  // namespace ulpine::wgsl
