#include "conformance/targets/adapters/manifest/manifest.h"

#include <fmt/core.h>
#include <algorithm>
#include <bit>
#include <set>

#include "conformance/cases/validation.h"
#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"
#include "conformance/data/files/text.h"
#include "conformance/data/files/toml.h"
#include "conformance/ops/catalogue.h"
#include "conformance/targets/definitions/op_files.h"
#include "conformance/targets/worker/memory_file.h"

namespace ulpine {
namespace {

namespace fs = std::filesystem;
using Keys = std::map<std::string, TomlValue>;
using Names = std::vector<std::string>;

Names operator+(Names left, const Names& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

const Names passKeys{"source",   "entry", "include",   "defines", "flags", "link",         "args",
                     "bindings", "push",  "constants", "groups",  "local", "robust_access"};
const Names kernelKeys = passKeys + definitionKeys +
                         Names{"type",     "pass",    "scratch",    "requires",        "alignment",
                               "in_place", "max_ulp", "repeatable", "batch_invariant", "profile"};

/// An inner table's keys, and the outer table's where it is silent.
Keys inheriting(Keys inner, Keys outer) {
  inner.merge(outer);
  return inner;
}

/// An outer table only lends its keys to the inner ones, so a key that each of those sets again is
/// lost. If it says which kernel is meant, a whole kernel or pass would be.
void findLostKeys(const Keys& outer, const std::string& kind, Names& warnings) {
  const std::vector<TomlValue> inner = outer.at(kind).items();
  for (const auto& [key, node] : outer) {
    const auto sets = [&key = key](const TomlValue& table) {
      return table.entries().contains(key);
    };
    if (inner.empty() || !std::ranges::all_of(inner, sets)) continue;
    const std::string lost =
        fmt::format("this `{}` has no effect, since each [[{}]] has its own", key, kind);
    if (key == "op" || key == "formula" || key == "source" || key == "entry")
      node.refuse(fmt::format("{}; to have it judged too, put [[{}]] above it", lost, kind));
    warnings.push_back(node.where() + ": " + lost);
  }
}

/// The entries of a table whose keys are the user's own. Under a heading such as [defines], it also
/// takes in any key of the manifest that was typed further down.
Keys freeEntries(const TomlValue& table, const std::string& heading) {
  Keys entries = table.entries();
  for (const auto& [key, node] : entries) {
    if (!table.isOpenTable() || std::ranges::count(kernelKeys, key) == 0) continue;
    node.refuse(
        fmt::format("`{0}` stands below [{1}], which makes it one of the {1}: move it up, "
                    "or if that is meant, write {1} = {{ {0} = … }}",
                    key, heading));
  }
  return entries;
}

class KernelReader {
 public:
  KernelReader(const TomlValue& table, Keys keys, fs::path folder)
      : table_(table), keys_(std::move(keys)), folder_(std::move(folder)) {}

  KernelSpec read(const std::vector<const Op*>& earlier) && {
    if (!keys_.contains("op")) table_.refuse("`op` is missing, as in op = \"softmax\"");
    with(keys_, "op", [&](const TomlValue&) { spec_.op = &opOfKernel(keys_, earlier, stashed); });
    with(keys_, "type", [&](const TomlValue& node) { spec_.type = storageTypeNamed(node.text()); });
    variables_ = variableNames(*spec_.op);
    for (const Operand& operand : spec_.op->operands) buffers_.push_back(operand.name);
    with(keys_, "scratch", [&](const TomlValue& node) { readScratch(node); });
    with(keys_, "in_place", [&](const TomlValue& node) { readInPlace(node); });
    readPromises();
    if (!spec_.op->identity.isPlain()) validate(*spec_.op, restriction());
    with(keys_, "pass", [&](const TomlValue& node) {
      for (const TomlValue& pass : node.items())
        readPass(pass, inheriting(pass.entries(passKeys), keys_));
    });
    if (spec_.passes.empty()) readPass(table_, keys_);
    return std::move(spec_);
  }

 private:
  static void with(const Keys& keys, const std::string& key,
                   const std::function<void(const TomlValue&)>& read) {
    const auto found = keys.find(key);
    if (found != keys.end()) found->second.locating([&] { read(found->second); });
  }

  Expression expression(const TomlValue& node) const {
    return {node.text(), node.where(), variables_};
  }
  Value value(const TomlValue& node) const {
    const std::string text = node.text(), lead = Value::addressVariable("");
    if (!text.starts_with(lead)) return Value::parse(text, node.where(), variables_);
    Value address = Value::parse("u64 0", node.where(), variables_);
    address.addressOf = text.substr(lead.size());
    if (std::ranges::count(buffers_, address.addressOf) == 0)
      node.refuse(unknownName("operand", address.addressOf, buffers_));
    return address;
  }

  template <class T>
  std::vector<T> each(const TomlValue& list,
                      T (KernelReader::*read)(const TomlValue&) const) const {
    std::vector<T> out;
    for (const TomlValue& item : list.items()) out.push_back((this->*read)(item));
    return out;
  }

  fs::path existingPath(const TomlValue& node) const {
    std::string text = node.text();
    std::ranges::replace(text, '\\', '/');
    // The leading folder also keeps a name such as -x.c from reading as a compiler's option.
    fs::path path = (folder_.empty() ? "." : folder_) / text;
    if (std::error_code ignored; !fs::exists(path, ignored))
      node.refuse(path.string() + " does not exist");
    return path;
  }

  Argument argument(const TomlValue& node) const {
    using enum Argument::Kind;
    if (node.isList()) return {packed, "", each(node, &KernelReader::value), node.where()};
    const std::string text = node.text();
    if (std::ranges::count(buffers_, text) != 0) return {buffer, text, {}, node.where()};
    if (text == "null") return {null, "", {}, node.where()};
    if (text.starts_with("local ")) {
      return {local,
              "",
              {Value::parse("u32" + text.substr(5), node.where(), variables_)},
              node.where()};
    }
    if (text.find(' ') == std::string::npos && std::ranges::count(variables_, text) == 0) {
      node.refuse(unknownName("operand", text, buffers_));
    }
    return {Argument::Kind::value, "", {this->value(node)}, node.where()};
  }

  Restriction restriction() const {
    if (spec_.requirements.empty()) return {};
    return [this](const Sizes& sizes) {
      const Variables variables =
          variablesOf(*spec_.op, {spec_.op->name, spec_.type, sizes, spec_.op->usualScalars()}, 32);
      return std::ranges::all_of(spec_.requirements, [&](const Expression& one) {
        return std::abs(one.evaluate(variables)) > 0;
      });
    };
  }

  void readScratch(const TomlValue& table) {
    for (const auto& [name, bytes] : freeEntries(table, "scratch")) {
      if (std::ranges::count(buffers_, name) != 0)
        bytes.refuse("'" + name + "' is an operand already");
      spec_.scratch.emplace(name, expression(bytes));
      buffers_.push_back(name);
    }
  }

  void readInPlace(const TomlValue& table) {
    const Op& op = *spec_.op;
    for (const auto& [name, source] : table.entries()) {
      const Operand &to = op.operands[op.operandIndex(name)],
                    &from = op.operands[op.operandIndex(source.text())];
      if (to.isRead() || from.isWritten() || to.extentTexts() != from.extentTexts() ||
          to.fixedType != from.fixedType) {
        source.refuse("in_place maps an output to an input of the same shape, as in { y = \"x\" }");
      }
      spec_.inPlace[name] = from.name;
    }
  }

  void readPromises() {
    with(keys_, "requires", [&](const TomlValue& node) {
      spec_.requirements = each(node, &KernelReader::expression);
    });
    with(keys_, "alignment", [&](const TomlValue& node) {
      const double bytes = node.number();
      if (!(bytes >= 1 && bytes <= 4096) || bytes != double(std::bit_floor(std::size_t(bytes)))) {
        node.refuse("alignment is a power of two from 1 to 4096");
      }
      spec_.alignment = std::size_t(bytes);
    });
    with(keys_, "max_ulp", [&](const TomlValue& node) {
      spec_.claim.maxUlp = node.number();
      if (!(spec_.claim.maxUlp > 0 && std::isfinite(spec_.claim.maxUlp)))
        node.refuse("max_ulp is a number above 0");
    });
    with(keys_, "repeatable", [&](const TomlValue& node) { spec_.claim.repeatable = node.flag(); });
    with(keys_, "batch_invariant", [&](const TomlValue& node) {
      spec_.claim.batchInvariant = node.flag();
      if (node.flag() && !spec_.op->rows())
        node.refuse("batch_invariant cannot be tested, since no row of " + spec_.op->name +
                    " can run alone");
    });
    with(keys_, "profile", [&](const TomlValue& node) {
      if (!node.isTable()) spec_.profile = node.text();
      for (const auto& [key, setting] : node.isTable() ? node.entries() : Keys()) {
        // The base goes first, since it starts afresh.
        spec_.profile = key == "base" ? setting.text() + ',' + spec_.profile
                                      : spec_.profile + ',' + key + '=' + setting.text();
      }
      Profile().with(spec_.profile);
    });
  }

  void readBindings(const TomlValue& table, Pass& pass) const {
    pass.bindings.clear();
    for (const auto& [key, node] : table.entries()) {
      const auto number = parseWhole(key, UINT32_MAX);
      if (!number) node.refuse("a binding's key is its number, not '" + key + "'");
      Argument bound = argument(node);
      if (bound.kind == Argument::Kind::value) bound.kind = Argument::Kind::packed;
      if (!pass.bindings.emplace(*number, bound).second)
        node.refuse(fmt::format("binding {} is given twice", *number));
    }
  }

  std::vector<Expression> axes(const TomlValue& node) const {
    auto out = each(node, &KernelReader::expression);
    if (out.empty() || out.size() > 3) node.refuse("give one to three axes");
    return out;
  }

  void readPass(const TomlValue& table, const Keys& keys) {
    Pass pass = conventionalPass(*spec_.op, table.where());
    for (const std::string& key : passKeys)
      with(keys, key, [&](const TomlValue& node) { pass.lines[key] = node.where(); });
    with(keys, "source",
         [&](const TomlValue& node) { pass.sources = each(node, &KernelReader::existingPath); });
    with(keys, "include",
         [&](const TomlValue& node) { pass.include = each(node, &KernelReader::existingPath); });
    with(keys, "entry", [&](const TomlValue& node) { pass.entry = node.text(); });
    with(keys, "flags", [&](const TomlValue& node) { pass.flags = node.texts(); });
    with(keys, "link", [&](const TomlValue& node) { pass.link = node.texts(); });
    with(keys, "args",
         [&](const TomlValue& node) { pass.args = each(node, &KernelReader::argument); });
    with(keys, "push",
         [&](const TomlValue& node) { pass.push = each(node, &KernelReader::value); });
    with(keys, "bindings", [&](const TomlValue& node) { readBindings(node, pass); });
    with(keys, "groups", [&](const TomlValue& node) { pass.groups = axes(node); });
    with(keys, "local", [&](const TomlValue& node) { pass.local = axes(node); });
    with(keys, "robust_access", [&](const TomlValue& node) {
      pass.robustAccess = node.isWhole(2) ? 2 : int(node.flag());
    });
    with(keys, "defines", [&](const TomlValue& node) {
      for (const auto& [name, definition] : freeEntries(node, "defines"))
        pass.defines[name] = definition.text();
    });
    with(keys, "constants", [&](const TomlValue& node) {
      for (const auto& [id, constant] : freeEntries(node, "constants"))
        pass.constants.emplace(id, value(constant));
    });
    if (pass.sources.empty()) table.refuse("`source` is missing, as in source = \"kernel.c\"");
    spec_.passes.push_back(std::move(pass));
  }

  TomlValue table_;
  Keys keys_;
  fs::path folder_;
  KernelSpec spec_;
  Names variables_, buffers_;
};

/// Keys above [[kernel]] tables that would make a kernel by themselves, but for those tables.
void warnOfTopKernel(const Keys& top, Manifest& manifest) {
  if (!top.contains("op") || !top.contains("source")) return;
  const std::string op = functionIn(top.at("op").text()).value_or(top.at("op").text()),
                    type = top.contains("type") ? top.at("type").text() : "f32";
  for (const KernelSpec& kernel : manifest.kernels) {
    if (kernel.op->name == op && kernel.type == storageTypeNamed(type)) return;
  }
  const std::string lost = fmt::format(
      "{} in {} is not judged, since the keys above the first [[kernel]] are only defaults: put "
      "[[kernel]] above them too",
      op, type);
  // Defaults for a single kernel save nothing, so these were a kernel of their own.
  if (manifest.kernels.size() == 1) top.at("op").refuse(lost);
  manifest.warnings.push_back(top.at("op").where() + ": " + lost);
}

}  // namespace

Manifest readManifest(const fs::path& path) {
  const toml::table document = parseToml(path);
  const TomlValue top(document, "the manifest");
  const Keys shared = top.entries(kernelKeys + Names{"kernel"});
  Manifest manifest{path};
  std::set<std::pair<std::string, Type>> seen;
  std::vector<const Op*> ops;
  const bool several = shared.contains("kernel");
  if (several) findLostKeys(shared, "kernel", manifest.warnings);
  for (const TomlValue& table : several ? shared.at("kernel").items() : std::vector{top}) {
    const Keys keys = several ? inheriting(table.entries(kernelKeys), shared) : shared;
    if (keys.contains("pass")) {
      Keys own = several ? table.entries() : shared;
      own.insert(*keys.find("pass"));
      findLostKeys(own, "pass", manifest.warnings);
    }
    const KernelSpec& kernel =
        manifest.kernels.emplace_back(KernelReader(table, keys, path.parent_path()).read(ops));
    ops.push_back(kernel.op);
    const auto differs = [&](const KernelSpec& other) {
      return other.op->name == kernel.op->name && other.op != kernel.op;
    };
    if (std::ranges::any_of(manifest.kernels, differs))
      table.refuse(
          fmt::format("an earlier kernel has another formula or other ranges for {}; give this op "
                      "another name, or a manifest of its own",
                      kernel.op->name));
    if (!seen.emplace(kernel.op->name, kernel.type).second) {
      table.refuse(fmt::format("a second kernel for {} in {}; give it a manifest of its own",
                               kernel.op->name, nameOf(kernel.type)));
    }
  }
  if (manifest.kernels.empty()) top.refuse("there is no kernel");
  if (several) warnOfTopKernel(shared, manifest);
  return manifest;
}

std::vector<std::string> variableNames(const Op& op) {
  Names names;
  for (const Size& size : op.sizes) names.push_back(size.name);
  for (const Scalar& scalar : op.scalars) names.push_back(scalar.name);
  return names + Names{"subgroup_size"};
}

Variables variablesOf(const Op& op, const Call& call, unsigned subgroupSize) {
  Variables variables{{"subgroup_size", subgroupSize}};
  for (std::size_t i = 0; i < call.sizes.size(); ++i)
    variables[op.sizes[i].name] = double(call.sizes[i]);
  for (std::size_t i = 0; i < call.scalars.size(); ++i)
    variables[op.scalars[i].name] = call.scalars[i];
  return variables;
}

std::string conventionalEntry(const KernelSpec& kernel) {
  return fmt::format("{}_{}", stemOf(kernel.op->name), nameOf(kernel.type));
}

Pass conventionalPass(const Op& op, const std::string& where) {
  const Names variables = variableNames(op);
  Pass pass;
  pass.lines[""] = where;
  for (const Operand& operand : op.operands) {
    pass.args.push_back({Argument::Kind::buffer, operand.name, {}, where});
    pass.bindings.emplace(pass.bindings.size(), pass.args.back());
  }
  const auto add = [&](const std::string& hostType, const std::string& shaderType,
                       const std::string& name) {
    pass.args.push_back(
        {Argument::Kind::value, "", {Value::parse(hostType + name, where, variables)}, where});
    pass.push.push_back(Value::parse(shaderType + name, where, variables));
  };
  for (const Size& size : op.sizes) add("size_t ", "u32 ", size.name);
  for (const Scalar& scalar : op.scalars) add("f32 ", "f32 ", scalar.name);
  return pass;
}

}  // namespace ulpine
