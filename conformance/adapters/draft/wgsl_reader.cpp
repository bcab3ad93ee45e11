// The signature of a WGSL compute shader, from its text.
#include "conformance/adapters/draft/signature.h"
#include "conformance/adapters/draft/tokens.h"
#include "conformance/errors.h"
#include "conformance/files/names.h"

namespace ulpine::draft {
namespace {

std::string typeOf(Tokens words) {
  if (mentions(words, {"f32", "vec2f", "vec4f"})) return "f32";
  if (mentions(words, {"f16", "vec2h", "vec4h"})) return "f16";
  if (mentions(words, {"i32", "vec2i", "vec4i"})) return "i32";
  return mentions(words, {"u32", "vec2u", "vec3u", "vec4u"}) ? "u32" : "";
}

std::size_t lanesOf(Tokens words) {
  for (const std::string& word : words) {
    if (word.starts_with("vec") && word.size() > 3 && word[3] >= '2' && word[3] <= '4')
      return word[3] - '0';
  }
  return 1;
}

/// `member` is "name : type".
void addFields(Tokens member, Parameter& block) {
  const Tokens type = after(member, {":"});
  if (type.empty() || type.size() + 2 > member.size()) return;
  const std::string& name = member[member.size() - type.size() - 2];
  const std::size_t lanes = lanesOf(type);
  for (std::size_t i = 0; i < lanes; ++i)
    block.fields.push_back(
        {.names = {lanes == 1 ? name : name + '.' + "xyzw"[i]}, .type = typeOf(type)});
}

/// `declaration` runs from the binding's number to the semicolon.
std::optional<Parameter> bindingOf(Tokens declaration, Tokens file) {
  const Tokens named = after(declaration, {">"}), type = after(declaration, {":"});
  if (named.empty() || type.empty()) return std::nullopt;
  const Tokens members = enclosed(after(file, {"struct", type[0]}));
  const Tokens contents = members.empty() ? type : members;
  Parameter parameter{Parameter::Kind::buffer,
                      {named[0]},
                      typeOf(contents),
                      std::to_string(leadingNumber(declaration, 0))};
  parameter.lanes = lanesOf(contents);
  if (mentions(declaration, {"read_write"})) return parameter;
  parameter.access = Parameter::Access::reads;
  if (mentions(contents, {"array"})) return parameter;
  parameter.kind = Parameter::Kind::block;
  for (const Tokens member : split(members.empty() ? named : members, ","))
    addFields(member, parameter);
  return parameter;
}

/// Whether the function reads this component of a built-in argument.
bool reads(Tokens function, std::string_view builtIn, std::size_t axis) {
  const Tokens argument = after(enclosed(function), {builtIn, ")"});
  return !argument.empty() &&
         !after(function, {argument[0], ".", std::string(1, "xyz"[axis])}).empty();
}

/// A literal, or the first value of a `const` or an `override`.
std::uint64_t valueOf(Tokens expression, Tokens file) {
  Tokens constant = after(file, {"const", expression[0]});
  if (constant.empty()) constant = after(file, {"override", expression[0]});
  return leadingNumber(expression, leadingNumber(after(constant, {"="}), 1));
}

void readEntry(const Request& request, Tokens file, Signature& signature) {
  std::vector<std::string> names;
  for (Tokens rest = file; !(rest = after(rest, {"@", "workgroup_size"})).empty();) {
    const Tokens function = after(rest, {"fn"});
    if (function.empty()) break;
    names.push_back(function[0]);
    if (!request.entry.empty() && function[0] != request.entry) continue;
    signature.entry = function[0];
    const auto sizes = split(enclosed(rest), ",");
    for (std::size_t i = 0; i < 3; ++i) {
      if (i < sizes.size()) signature.localSize[i] = valueOf(sizes[i], file);
      signature.axes[i].byInvocation = reads(function.subspan(1), "global_invocation_id", i);
      signature.axes[i].byGroup = reads(function.subspan(1), "workgroup_id", i);
    }
    return;
  }
  if (names.empty()) throw InputError(request.source.string() + " has no compute entry point");
  throw InputError(request.source.string() + ": " +
                   unknownName("entry point", request.entry, names));
}

}  // namespace

Signature readWgsl(const Request& request) {
  const auto file = tokensOf(request.source);
  Signature signature{Signature::Language::wgsl};
  readEntry(request, file, signature);
  signature.hasLoops = mentions(file, {"for", "while", "loop"});
  signature.countsGroups = mentions(file, {"num_workgroups"});
  for (Tokens rest = file; !(rest = after(rest, {"@", "binding", "("})).empty();) {
    if (const auto binding = bindingOf({rest.begin(), std::ranges::find(rest, ";")}, file))
      signature.parameters.push_back(*binding);
  }
  return signature;
}

}  // namespace ulpine::draft
