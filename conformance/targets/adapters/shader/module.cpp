#include "conformance/targets/adapters/shader/module.h"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>
#include <set>
#include <spirv-tools/libspirv.hpp>

#include "conformance/data/errors.h"
#include "conformance/targets/adapters/compiler.h"
#include "conformance/targets/adapters/engine.h"
#include "conformance/targets/adapters/shader/glsl.h"
#include "conformance/targets/adapters/shader/validation.h"

namespace ulpine::shader {
namespace {

Words wordsOf(const std::string& bytes, const std::string& shownAs) {
  Words words(bytes.size() / 4);
  std::copy_n(bytes.data(), 4 * words.size(), reinterpret_cast<char*>(words.data()));
  if (!words.empty() && __builtin_bswap32(words.front()) == spv::MagicNumber) {
    for (std::uint32_t& word : words) word = __builtin_bswap32(word);
  }
  if (words.empty() || words.front() != spv::MagicNumber)
    throw InputError(shownAs + " is not SPIR-V: it does not start with the magic number");
  if (bytes.size() % 4 != 0 || words.size() < simulator::headerWords)
    throw InputError(fmt::format("{} is truncated SPIR-V, of {} bytes", shownAs, bytes.size()));
  return words;
}

/// Less the source's text and language, which may be one that SPIRV-Tools has not heard of.
Words withoutSource(const Words& words) {
  auto instructions = simulator::split(words);
  if (!instructions) return words;
  std::erase_if(*instructions, [](const Instruction& one) {
    return one.op == spv::OpSource || one.op == spv::OpSourceContinued;
  });
  return Module{words[1], words[3], *instructions}.words();
}

/// The ids of each instruction up to the first that SPIRV-Tools cannot read.
std::vector<std::vector<Id>> idsByGrammar(const Words& words) {
  std::vector<std::vector<Id>> all;
  const auto append = [](void* to, const spv_parsed_instruction_t* parsed) {
    std::vector<Id>& ids = static_cast<decltype(all)*>(to)->emplace_back();
    for (const spv_parsed_operand_t& operand : std::span(parsed->operands, parsed->num_operands)) {
      if (operand.type == SPV_OPERAND_TYPE_ID) ids.push_back(parsed->words[operand.offset]);
    }
    return SPV_SUCCESS;
  };
  spvBinaryParse(spvtools::Context(environment).CContext(), &all, words.data(), words.size(),
                 nullptr, append, nullptr);
  return all;
}

/// Sets the ids of an instruction that may be newer than SPIRV-Tools. False if it is none such.
bool readNewer(Instruction& one) {
  const std::size_t skipped = one.op == spv::OpSpecConstantOp;
  const auto count = simulator::newer::leadingIds(skipped ? spv::Op(one.operands[0]) : one.op);
  if (count) {
    const auto rest = std::span(one.operands).subspan(skipped);
    one.ids.assign(rest.begin(), rest.begin() + std::ptrdiff_t(std::min(*count, rest.size())));
  }
  // Nothing asks for the ids of a declaration.
  return count || one.op == spv::OpCapability || one.op == spv::OpExecutionMode ||
         one.op == spv::OpExecutionModeId || one.op == spv::OpDecorate ||
         one.op == spv::OpMemberDecorate;
}

Module parse(const Words& given, const std::string& shownAs) {
  const Words words = withoutSource(given);
  validate(words, shownAs);
  Module module{words[1], words[3], simulator::split(words).value()};
  Module older{std::min(module.version, spv::Version), module.bound};
  std::vector<Instruction*> originals;
  for (Instruction& one : module.instructions) {
    if (readNewer(one)) continue;
    originals.push_back(&one);
    older.instructions.push_back(one);
    if (one.op == spv::OpTypeFloat) older.instructions.back().operands.resize(1);  // Its encoding.
  }
  std::vector<std::vector<Id>> ids = idsByGrammar(older.words());
  if (ids.size() != originals.size()) {
    throw Unavailable(
        fmt::format("{} uses {}, which ulpine cannot read", shownAs, newerPartsOf(module)));
  }
  for (std::size_t i = 0; i < ids.size(); ++i) originals[i]->ids = std::move(ids[i]);
  return module;
}

/// The first instruction of this kind whose operands start with `key`, or null.
const Instruction* find(const Module& module, spv::Op op, const Words& key) {
  for (const Instruction& instruction : module.instructions) {
    if (instruction.op == spv::OpFunction) break;
    if (instruction.op == op && std::equal(key.begin(), key.end(), instruction.operands.begin()))
      return &instruction;
  }
  return nullptr;
}

std::optional<std::uint32_t> valueAfter(const Module& module, spv::Op op, const Words& key) {
  const Instruction* found = find(module, op, key);
  if (!found) return std::nullopt;
  return found->operands.size() > key.size() ? found->operands[key.size()] : 0;
}

void walk(const Module& module, Id function, std::set<Id>& seen,
          std::vector<const Instruction*>& reached) {
  if (!seen.insert(function).second) return;
  for (const Instruction* at = &module.definitionOf(function); at->op != spv::OpFunctionEnd; ++at) {
    reached.push_back(at);
    if (at->op == spv::OpFunctionCall) walk(module, at->ids.front(), seen, reached);
  }
}

}  // namespace

Words Module::words() const {
  Words words{spv::MagicNumber, version, 0, bound, 0};
  for (const Instruction& instruction : instructions) {
    const std::size_t start = words.size();
    words.push_back(instruction.op);
    if (instruction.type != 0) words.push_back(instruction.type);
    if (instruction.result != 0) words.push_back(instruction.result);
    words.insert(words.end(), instruction.operands.begin(), instruction.operands.end());
    words[start] |= (words.size() - start) << spv::WordCountShift;
  }
  return words;
}

std::optional<std::uint32_t> Module::decoration(Id target, spv::Decoration kind) const {
  return valueAfter(*this, spv::OpDecorate, {target, kind});
}

std::optional<std::uint32_t> Module::decoration(Id structure, std::uint32_t member,
                                                spv::Decoration kind) const {
  return valueAfter(*this, spv::OpMemberDecorate, {structure, member, kind});
}

std::string Module::nameOf(Id target) const {
  const Instruction* found = find(*this, spv::OpName, {target});
  return found ? found->text(1) : "";
}

std::string Module::nameOf(Id structure, std::uint32_t member) const {
  const Instruction* found = find(*this, spv::OpMemberName, {structure, member});
  return found ? found->text(2) : "";
}

const Instruction& Module::definitionOf(Id id) const {
  return instructions.at(std::ranges::find(instructions, id, &Instruction::result) -
                         instructions.begin());
}

std::vector<const Instruction*> Module::reachableFrom(Id function) const {
  std::set<Id> seen;
  std::vector<const Instruction*> reached;
  walk(*this, function, seen, reached);
  return reached;
}

Module parseModule(const std::string& bytes, const std::string& shownAs) {
  return parse(wordsOf(bytes, shownAs), shownAs);
}

Module assemble(const std::string& text) {
  Words words;
  if (!spvtools::SpirvTools(SPV_ENV_VULKAN_1_2).Assemble(text, &words))
    throw std::logic_error("a built-in shader does not assemble");
  return parse(words, "a built-in shader");
}

bool isCompiled(const Pass& pass) { return extensionOf(pass.sources.front()) == ".spv"; }

Module moduleOf(const Pass& pass, const Compiler& compiler) {
  if (pass.sources.size() != 1)
    throw InputError(pass.where("source") + ": a shader has one source; #include the others");
  const std::filesystem::path& source = pass.sources.front();
  return isCompiled(pass) ? parseModule(readSource(source), source) : compileGlsl(pass, compiler);
}

}  // namespace ulpine::shader
