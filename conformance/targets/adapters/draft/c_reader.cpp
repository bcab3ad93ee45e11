// The signature of a function in C, C++ or OpenCL C, from its text. Macros are not expanded.
#include <fmt/core.h>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"
#include "conformance/targets/adapters/draft/signature.h"
#include "conformance/targets/adapters/draft/tokens.h"
#include "conformance/targets/adapters/engine.h"

namespace ulpine::draft {
namespace {

struct Function {
  std::string name;
  Tokens head, arguments, body;
};

/// The function whose name is the first token, if this is its definition.
std::optional<Function> definitionAt(Tokens tokens) {
  if (tokens.size() < 2 || !isWord(tokens[0]) || tokens[1] != "(") return std::nullopt;
  const Tokens arguments = enclosed(tokens.subspan(1));
  Tokens rest = tokens.subspan(std::min(arguments.size() + 3, tokens.size()));
  if (!rest.empty() && rest[0] == "noexcept") rest = rest.subspan(1);
  if (rest.empty() || rest[0] != "{") return std::nullopt;
  const Tokens body = rest.first(std::min(enclosed(rest).size() + 2, rest.size()));
  return Function{tokens[0], {}, arguments, body};
}

std::vector<Function> exportedFunctions(Tokens tokens, bool opencl) {
  std::vector<Function> functions;
  std::vector<std::string> scopes{""};
  for (auto start = tokens.begin(), at = start; at != tokens.end(); ++at) {
    const Tokens head(start, at);
    if (auto function = definitionAt({at, tokens.end()})) {
      function->head = head;
      function->name = (mentions(head, {"extern"}) ? "" : scopes.back()) + function->name;
      if (opencl ? mentions(head, {"kernel", "__kernel"})
                 : !mentions(head, {"static", "template"}) && !function->name.starts_with("::"))
        functions.push_back(*function);
      at += &function->body.back() - &*at;
      start = at + 1;
    } else if (*at == "{") {
      std::string scope = scopes.back();
      for (const std::string& token : after(head, {"namespace"})) scope += token;
      if (mentions(head, {"namespace"})) scope += "::";
      if (!head.empty() && head.back() == "namespace") scope = "::";  // Anonymous, so not exported.
      scopes.push_back(head.size() == 1 && head[0] == "extern" ? "" : scope);
      start = at + 1;
    } else if (*at == "}" || *at == ";") {
      if (*at == "}" && scopes.size() > 1) scopes.pop_back();
      start = at + 1;
    }
  }
  return functions;
}

/// The one asked for; or else the one whose name and number of pointers best suit the op.
Function choose(const std::vector<Function>& functions, const Request& request) {
  if (functions.empty())
    throw InputError(request.source.string() + " defines no exported function");
  std::vector<std::string> names;
  for (const Function& function : functions) {
    if (function.name == request.entry) return function;
    names.push_back(function.name);
  }
  if (!request.entry.empty())
    throw InputError(request.source.string() + ": " +
                     unknownName("function", request.entry, names));
  const Op& op = *request.op;
  const auto conventional = fmt::format("{}_{}", op.name, nameOf(request.type.value_or(Type::f32)));
  return std::ranges::min(functions, {}, [&](const Function& function) {
    const auto pointers = std::ranges::count(function.arguments, "*");
    return std::tuple(function.name != conventional,
                      function.name.find(op.name) == std::string::npos,
                      std::abs(pointers - std::ssize(op.operands)), function.name.size());
  });
}

std::string typeOf(Tokens words) {
  if (mentions(words, {"float", "float2", "float4", "float8", "float16"})) return "f32";
  if (mentions(words, {"double"})) return "f64";
  if (mentions(words, {"half", "_Float16", "__fp16"})) return "f16";
  if (mentions(words, {"__bf16"})) return "bf16";
  if (mentions(words, {"size_t"})) return "size_t";
  if (mentions(words, {"ptrdiff_t", "ssize_t"})) return "i64";
  for (const std::string bits : {"8", "16", "32", "64"}) {
    if (mentions(words, {"int" + bits + "_t"})) return 'i' + bits;
    if (mentions(words, {"uint" + bits + "_t"})) return 'u' + bits;
  }
  const std::string sign =
      mentions(words, {"unsigned", "uint", "ulong", "ushort", "uchar", "bool", "_Bool"}) ? "u"
                                                                                         : "i";
  if (mentions(words, {"long", "ulong"})) return sign + "64";
  if (mentions(words, {"short", "ushort"})) return sign + "16";
  if (mentions(words, {"char", "uchar", "bool", "_Bool"})) return sign + "8";
  return mentions(words, {"int", "uint", "unsigned"}) ? sign + "32" : "";
}

/// What the file's `typedef` or `using` says that `name` stands for.
Tokens meaningOf(const std::string& name, Tokens file) {
  const Tokens alias = after(file, {"using", name, "="});
  if (!alias.empty()) return {alias.begin(), std::ranges::find(alias, ";")};
  for (Tokens rest = after(file, {"typedef"}); !rest.empty(); rest = after(rest, {"typedef"})) {
    const Tokens statement(rest.begin(), std::ranges::find(rest, ";"));
    if (!statement.empty() && statement.back() == name) return statement;
  }
  return {};
}

Parameter parameterOf(Tokens declaration, Tokens file) {
  const Tokens words(declaration.begin(),
                     std::ranges::find_first_of(declaration, std::array{"[", "="}));
  if (words.empty()) return {.names = {"unnamed"}};
  Parameter parameter{.names = {isWord(words.back()) ? words.back() : "unnamed"},
                      .type = typeOf(words)};
  for (const std::string& word : words) {
    if (parameter.type.empty()) parameter.type = typeOf(meaningOf(word, file));
  }
  if (!mentions(declaration, {"*", "["})) return parameter;
  const Tokens pointee(words.begin(), std::ranges::find(words, "*"));
  parameter.kind =
      mentions(pointee, {"local", "__local"}) ? Parameter::Kind::local : Parameter::Kind::buffer;
  if (mentions(pointee, {"const", "constant", "__constant"}))
    parameter.access = Parameter::Access::reads;
  if (mentions(pointee, {"float4"})) parameter.lanes = 4;
  return parameter;
}

void readWorkItems(const Function& kernel, Signature& signature) {
  for (std::size_t i = 0; i < 3; ++i) {
    signature.axes[i].byInvocation =
        !after(kernel.body, {"get_global_id", "(", std::to_string(i)}).empty();
    signature.axes[i].byGroup =
        !after(kernel.body, {"get_group_id", "(", std::to_string(i)}).empty();
  }
  signature.hasLoops = mentions(kernel.body, {"for", "while"});
  if (mentions(kernel.body, {"get_local_id"})) signature.localSize[0] = 64;
  const auto required = split(enclosed(after(kernel.head, {"reqd_work_group_size"})), ",");
  for (std::size_t i = 0; i < std::min<std::size_t>(required.size(), 3); ++i)
    signature.localSize[i] = leadingNumber(required[i], signature.localSize[i]);
}

}  // namespace

Signature readFunction(const Request& request) {
  const bool opencl = extensionOf(request.source) == ".cl";
  const auto file = tokensOf(request.source);
  const Function function = choose(exportedFunctions(file, opencl), request);
  Signature signature{opencl ? Signature::Language::opencl : Signature::Language::host,
                      function.name};
  for (const Tokens declaration : split(function.arguments, ","))
    signature.parameters.push_back(parameterOf(declaration, file));
  if (opencl) readWorkItems(function, signature);
  return signature;
}

}  // namespace ulpine::draft
