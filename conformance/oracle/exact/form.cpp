#include "conformance/oracle/exact/form.h"

#include <map>
#include <stdexcept>

namespace ulpine {
namespace {

auto& forms() {
  static std::map<std::string, std::function<ExactOutputs(const Case&, const Profile&)>> byOp;
  return byOp;
}

}  // namespace

ExactForm::ExactForm(const char* op,
                     std::function<ExactOutputs(const Case&, const Profile&)> outputs) {
  forms().emplace(op, std::move(outputs));
}

ExactForm::ExactForm(const char* op, const std::function<exact::Values(const Case&)>& values)
    : ExactForm(op, [values](const Case& subject, const Profile&) {
        return ExactOutputs{{values(subject)}};
      }) {}

ExactOutputs exactOutputs(const Case& subject, const Profile& profile) {
  const auto form = forms().find(subject.op->name);
  if (form == forms().end()) throw std::logic_error(subject.op->name + " has no MPFR form");
  return form->second(subject, profile);
}

exact::Values valuesOf(const Case& subject, std::string_view operand) {
  return [&tensor = subject[operand]](std::size_t i) { return tensor[i]; };
}

}  // namespace ulpine
