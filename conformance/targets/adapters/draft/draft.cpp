#include "conformance/targets/adapters/draft/draft.h"

#include <fmt/format.h>
#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"
#include "conformance/targets/adapters/draft/dispatch.h"
#include "conformance/targets/adapters/engine.h"

namespace ulpine::draft {
namespace {

using Kind = Parameter::Kind;
using Language = Signature::Language;

/// The inside of a TOML string, which is also safe in a comment.
std::string escaped(std::string_view text) {
  std::string out;
  for (const unsigned char letter : text) {
    const bool plain = letter >= ' ' && letter != '"' && letter != '\\' && letter != 0x7f;
    out += plain ? std::string(1, char(letter)) : fmt::format("\\u{:04x}", int(letter));
  }
  return out;
}

std::string inQuotes(std::string_view text) { return '"' + escaped(text) + '"'; }

std::string listOf(const auto& items) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + inQuotes(std::string(item));
  return '[' + text + ']';
}

Signature read(const Request& request) {
  const std::map<std::string, Signature (*)(const Request&)> readers{
      {".comp", readShader}, {".glsl", readShader},  {".spv", readShader},
      {".wgsl", readWgsl},   {".c", readFunction},   {".cpp", readFunction},
      {".cc", readFunction}, {".cxx", readFunction}, {".cl", readFunction}};
  const std::string extension = extensionOf(request.source);
  if (readers.contains(extension)) return readers.at(extension)(request);
  std::vector<std::string> known;
  known.reserve(readers.size());
  for (const auto& [other, reader] : readers) known.push_back(other);
  throw InputError(request.source.string() + ": " +
                   unknownName("kind of source", extension, known));
}

class Writer {
 public:
  explicit Writer(const Request& request)
      : request_(request),
        op_(*request.op),
        signature_(read(request)),
        matching_(match(op_, signature_)) {}

  std::string write() && {
    line("# A draft, whose paths are relative to where it is saved. Read each guess.");
    line(fmt::format("# {} takes {}", op_.name, op_.signature()));
    if (!matching_.missing.empty())
      line(fmt::format("# Nothing was found for: {}", fmt::join(matching_.missing, ", ")));
    line("op = " + inQuotes(op_.name));
    writeType();
    writeSource();
    for (const auto& [output, input] : matching_.inPlace)
      line(fmt::format("in_place = {{ {} = \"{}\" }}", output, input),
           "a guess: one buffer is both");
    const Language language = signature_.language;
    if (language == Language::host || language == Language::opencl)
      writeList("args", signature_.parameters);
    if (!signature_.push.empty()) writeList("push", signature_.push);
    writeDispatch();
    if (language == Language::shader) writeBindings();
    writeConstants();
    return std::move(text_);
  }

 private:
  void line(const std::string& code, const std::string& comment = "") {
    text_ += comment.empty() ? code + '\n' : fmt::format("{:<24}  # {}\n", code, escaped(comment));
  }

  /// Calls `visit` with each buffer that holds the storage type, and its operand.
  void forEachTensor(auto visit) const {
    for (const Parameter& parameter : signature_.parameters) {
      if (parameter.kind != Kind::buffer) continue;
      const auto operand =
          std::ranges::find(op_.operands, matching_.matches.at(&parameter).given, &Operand::name);
      if (operand != op_.operands.end() && !operand->fixedType) visit(parameter, *operand);
    }
  }

  void writeType() {
    if (request_.type) return line("type = " + inQuotes(nameOf(*request_.type)));
    std::string element;
    forEachTensor([&](const Parameter& buffer, const Operand&) { element = buffer.type; });
    if (!element.ends_with("16")) return;
    if (element.ends_with("f16")) return line("type = " + inQuotes(element));
    const std::string names = signature_.entry + request_.source.filename().string();
    line(names.find("bf16") == std::string::npos ? "type = \"f16\"" : "type = \"bf16\"",
         "a guess: 16-bit integers may hold f16 or bf16");
  }

  void writeSource() {
    line("source = " + inQuotes(request_.source.string()));
    if (signature_.entry != "main" || signature_.language != Language::shader)
      line("entry = " + inQuotes(signature_.entry));
    if (!request_.include.empty()) line("include = " + listOf(request_.include));
    for (const auto& [name, definition] : request_.defines)
      line(fmt::format("defines.{} = {}", inQuotes(name), inQuotes(definition)));
  }

  /// A parameter's text, and its comment.
  std::pair<std::string, std::string> describe(const Parameter& parameter) const {
    std::string comment = parameter.names.front();
    if (parameter.kind == Kind::local)
      return {fmt::format("\"local 4 * {}\"", signature_.localSize[0]),
              comment + ", a guess: a float for each work-item"};
    const Match& match = matching_.matches.at(&parameter);
    if (!match.guess.empty()) comment += ", a guess: " + match.guess;
    if (comment == match.given) comment.clear();
    if (parameter.kind == Kind::buffer) return {inQuotes(match.given), comment};
    if (!parameter.type.empty()) return {inQuotes(parameter.type + ' ' + match.given), comment};
    const bool scalar = std::ranges::count(op_.scalars, match.given, &Scalar::name) != 0;
    return {inQuotes((scalar ? "f32 " : "i32 ") + match.given), comment + " (its type is a guess)"};
  }

  void writeList(const std::string& key, const std::vector<Parameter>& parameters) {
    line(key + " = [");
    for (const Parameter& parameter : parameters) {
      const auto [code, comment] = describe(parameter);
      line("  " + code + ',', comment);
    }
    line("]");
  }

  void writeDispatch() {
    std::vector<std::string> limits;
    forEachTensor([&](const Parameter& buffer, const Operand& operand) {
      const auto whole = fmt::format(
          "{} % {} == 0", productOf(std::vector{operand.extentTexts().back()}), buffer.lanes);
      if (buffer.lanes > 1 && std::ranges::count(limits, whole) == 0) limits.push_back(whole);
    });
    if (signature_.language == Language::host) return;
    const Dispatch dispatch = guessDispatch(op_, signature_, matching_);
    line("groups = " + listOf(dispatch.groups), dispatch.fromBoundsCheck
                                                    ? "a guess: from the shader's bounds check"
                                                    : "a guess: from the output's shape");
    if (signature_.language == Language::opencl) {
      std::vector<std::string> sizes;
      sizes.reserve(dispatch.groups.size());
      for (std::size_t i = 0; i < dispatch.groups.size(); ++i)
        sizes.push_back(std::to_string(signature_.localSize[i]));
      line("local = " + listOf(sizes), "a guess");
    }
    limits.insert(limits.end(), dispatch.limits.begin(), dispatch.limits.end());
    if (!limits.empty())
      line("requires = " + listOf(limits), "a guess: keep only what your host code makes sure of");
  }

  /// A spare array of integers, in a shader that takes no values in any other way.
  bool mayHoldTheSizes(const Parameter& binding) const {
    const auto isValue = [](const auto& entry) { return entry.first->kind == Kind::value; };
    return matching_.matches.at(&binding).given == "null" &&
           (binding.type == "u32" || binding.type == "i32") &&
           std::ranges::none_of(matching_.matches, isValue);
  }

  void writeBindings() {
    line("\n[bindings]");
    for (const Parameter& binding : signature_.parameters) {
      if (binding.kind == Kind::block) {
        writeList(binding.key, binding.fields);
      } else if (mayHoldTheSizes(binding)) {
        std::vector<std::string> sizes;
        sizes.reserve(op_.sizes.size());
        for (const Size& size : op_.sizes) sizes.push_back(binding.type + ' ' + size.name);
        line(binding.key + " = " + listOf(sizes), binding.names.front() + ", a guess: the sizes");
      } else {
        const auto [code, comment] = describe(binding);
        line(binding.key + " = " + code, comment);
      }
    }
  }

  void writeConstants() {
    if (!signature_.constants.empty()) line("\n[constants]");
    for (const Parameter& constant : signature_.constants) {
      if (matching_.matches.contains(&constant)) {
        const auto [code, comment] = describe(constant);
        line(constant.key + " = " + code, comment);
      } else {
        line(fmt::format("# {} = \"{} ...\"", constant.key, constant.type),
             "keeps its default: " + constant.names.front());
      }
    }
  }

  const Request& request_;
  const Op& op_;
  Signature signature_;
  Matching matching_;
  std::string text_;
};

}  // namespace

std::string draftManifest(const Request& request) { return Writer(request).write(); }

}  // namespace ulpine::draft
