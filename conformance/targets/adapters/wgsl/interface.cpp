#include "conformance/targets/adapters/wgsl/interface.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"
#include "conformance/targets/adapters/wgsl/layout.h"

namespace ulpine::wgsl {
namespace {

const Declaration& entryOf(const Source& source, const Pass& pass) {
  try {
    return source.entry(pass.entry);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: `entry`: {}", pass.where("entry"), error.what()));
  }
}

Access accessOf(const Declaration& variable) {
  if (variable.space.front() == "uniform") return Access::uniform;
  return std::ranges::count(variable.space, "read_write") != 0 ? Access::readWrite : Access::read;
}

class Matcher {
 public:
  Matcher(const Source& source, const KernelSpec& kernel, const Pass& pass)
      : source_(source),
        kernel_(kernel),
        pass_(pass),
        entry_(entryOf(source, pass)),
        used_(source.usedBy(entry_)) {}

  std::vector<Binding> bindings() const {
    const auto declared = declaredBindings();
    std::vector<Binding> bound;
    std::set<std::string> writable;
    for (const auto& [number, argument] : pass_.bindings) {
      if (!declared.contains(number)) {
        throw InputError(fmt::format("{}: {} declares no @binding({}) in @group(0)", argument.where,
                                     pass_.sources.front().string(), number));
      }
      bound.push_back(bind(number, *declared.at(number), argument));
      if (bound.back().slot.access == Access::readWrite) writable.insert(argument.name);
    }
    requireWritableOutputs(kernel_, writable, pass_.where("bindings"));
    refuseAliases(bound);
    return bound;
  }

  std::size_t immediateBytes() const {
    for (const Declaration& variable : source_.declarations()) {
      if (variable.space.empty() || variable.space.front() != "immediate") continue;
      if (used_.contains(variable.name))
        return checkValues(variable, pass_.push, pass_.where("push"));
    }
    if (!pass_.has("push")) return 0;
    throw InputError(pass_.where("push") +
                     ": the shader uses no var<immediate>; give a uniform's values in `bindings`, "
                     "as in 2 = [\"u32 n\"]");
  }

  std::map<std::string, const Value*> constants() const {
    std::map<std::string, const Value*> byKey;
    std::vector<std::string> known;
    const Declaration* unset = nullptr;
    for (const Declaration& constant : source_.declarations()) {
      if (constant.keyword != "override") continue;
      const std::string name(constant.name);
      const std::string key =
          constant.attributes.contains("id") ? std::to_string(number(constant, "id")) : name;
      known.insert(known.end(), {name, key});
      const auto given = pass_.constants.find(pass_.constants.contains(name) ? name : key);
      if (given != pass_.constants.end()) {
        checkConstant(constant, given->second);
        byKey[key] = &given->second;
      } else if (constant.value.empty() && used_.contains(name)) {
        unset = &constant;
      }
    }
    known.erase(std::unique(known.begin(), known.end()), known.end());
    for (const auto& [name, value] : pass_.constants) {
      if (std::ranges::count(known, name) == 0)
        throw InputError(value.expression.where() + ": " + unknownName("override", name, known));
    }
    if (unset) refuse(pass_.where("constants"), *unset, "has no default, and `constants` lacks it");
    return byKey;
  }

  const Declaration& entry() const { return entry_; }

 private:
  [[noreturn]] void refuse(const std::string& where, const Declaration& declared,
                           const std::string& why) const {
    throw InputError(
        fmt::format("{}: `{}` ({}) {}", where, declared.name, source_.where(declared.name), why));
  }

  std::size_t number(const Declaration& declared, std::string_view attribute) const {
    if (const auto value = source_.integer(declared.attributes.at(attribute))) return *value;
    refuse(pass_.where("source"), declared,
           fmt::format("needs a literal or a named literal as its @{}", attribute));
  }

  /// Entry points may give one number to different variables; the one in use wins.
  std::map<std::size_t, const Declaration*> declaredBindings() const {
    std::map<std::size_t, const Declaration*> declared;
    const std::string& where = pass_.where("bindings");
    for (const Declaration& variable : source_.declarations()) {
      if (!variable.attributes.contains("binding")) continue;
      const std::size_t binding = number(variable, "binding");
      const bool bindable = number(variable, "group") == 0 && !variable.space.empty();
      if (bindable) declared.emplace(binding, &variable);
      if (!used_.contains(variable.name)) continue;
      if (!bindable) refuse(where, variable, "is not a buffer in @group(0), so it cannot be bound");
      if (!pass_.bindings.contains(binding))
        refuse(where, variable, fmt::format("is @binding({}), which `bindings` lacks", binding));
      declared[binding] = &variable;
    }
    return declared;
  }

  Binding bind(std::uint32_t number, const Declaration& variable, const Argument& argument) const {
    const Slot slot{number, accessOf(variable)};
    if (argument.kind == Argument::Kind::packed)
      return {slot, &argument, checkValues(variable, argument.values, argument.where)};
    if (argument.kind == Argument::Kind::local)
      refuse(argument.where, variable, "cannot take local memory, which only OpenCL has");
    const auto layout = layoutOf(source_, variable.type);
    if (argument.kind == Argument::Kind::buffer) checkBuffer(variable, layout, argument);
    return {slot, &argument, layout ? layout->size : 4};
  }

  void checkBuffer(const Declaration& variable, const std::optional<Layout>& layout,
                   const Argument& argument) const {
    if (kernel_.scratch.contains(argument.name)) return;
    const Operand& operand = kernel_.op->operands[kernel_.op->operandIndex(argument.name)];
    if (accessOf(variable) == Access::uniform &&
        operand.extentTexts() != std::vector<std::string>{"1"}) {
      refuse(argument.where, variable,
             fmt::format("is a uniform, which takes a list of values; the tensor '{}' needs "
                         "var<storage>",
                         operand.name));
    }
    if (!layout) return;
    for (const Field& field : layout->fields) {
      const std::string why = elementMismatch(kernel_, operand.name, field.scalar);
      if (!why.empty()) refuse(argument.where, variable, why);
    }
  }

  /// Values lie as in a C struct, so WGSL's padding has to be listed. Gives the variable's size.
  std::size_t checkValues(const Declaration& variable, const std::vector<Value>& values,
                          const std::string& where) const {
    const auto offsets = offsetsOf(values);
    const auto layout = layoutOf(source_, variable.type);
    if (!layout) return std::max<std::size_t>(offsets.back(), 4);
    if (!layout->unbounded && offsets.back() > std::max<std::size_t>(layout->size, 16)) {
      refuse(where, variable,
             fmt::format("has {} bytes, but {} are given", layout->size, offsets.back()));
    }
    for (const Field& field : layout->fields) {
      if (layout->unbounded && field.offset >= std::max(offsets.back(), layout->size)) break;
      const std::size_t i = std::ranges::upper_bound(offsets, field.offset) - offsets.begin() - 1;
      if (i < values.size() && offsets[i] == field.offset && fits(values[i], field.scalar))
        continue;
      refuse(
          where, variable,
          fmt::format("has {} {}{} at byte {}, where the manifest gives {}", field.scalar,
                      variable.name, field.path, field.offset,
                      i < values.size() ? values[i].typeName() + ' ' + values[i].expression.text()
                                        : "nothing"));
    }
    return layout->size;
  }

  /// WebGPU converts a constant to the override's type, which only a fraction does not survive.
  void checkConstant(const Declaration& constant, const Value& value) const {
    const auto layout = layoutOf(source_, constant.type);
    if (layout && value.kind == Value::Kind::floating && layout->fields[0].scalar[0] != 'f') {
      refuse(value.expression.where(), constant,
             fmt::format("is {}, not {}", layout->fields[0].scalar, value.typeName()));
    }
  }

  void refuseAliases(const std::vector<Binding>& bound) const {
    const auto memoryOf = [&](const Binding& binding) {
      const auto input = kernel_.inPlace.find(binding.argument->name);
      return input == kernel_.inPlace.end() ? binding.argument->name : input->second;
    };
    for (const Binding& binding : bound) {
      if (binding.slot.access != Access::readWrite || binding.argument->name.empty()) continue;
      if (std::ranges::count(bound, memoryOf(binding), memoryOf) == 1) continue;
      throw InputError(
          fmt::format("{}: WebGPU lets a writable buffer, here '{}', be bound only once",
                      binding.argument->where, binding.argument->name));
    }
  }

  const Source& source_;
  const KernelSpec& kernel_;
  const Pass& pass_;
  const Declaration& entry_;
  std::set<std::string_view> used_;
};

}  // namespace

Interface matchInterface(const Source& source, const KernelSpec& kernel, const Pass& pass) {
  const Matcher matcher(source, kernel, pass);
  return {&matcher.entry(), matcher.bindings(), matcher.immediateBytes(), matcher.constants()};
}

}  // namespace ulpine::wgsl
