#include "conformance/cases/draft.h"

#include <algorithm>

namespace ulpine {
namespace {

std::vector<float> drawScalars(const Op& op, std::uint64_t seed) {
  Random random(seed);
  std::vector<float> values;
  for (const Scalar& scalar : op.scalars) {
    // A range that spans 0 is of magnitudes down to 2⁻²⁰ of its end, with either sign.
    const bool signs = scalar.low < 0;
    const double any = random.logUniform(signs ? scalar.high * 0x1p-20 : scalar.low, scalar.high);
    const double drawn = signs ? random.sign() * any : any;
    const double edge = random.oneOf({scalar.low, scalar.high});
    values.push_back(float(random.oneOf({scalar.usual, scalar.usual, edge, drawn, drawn, drawn})));
  }
  return values;
}

}  // namespace

Domain::Domain(Type storage, const Profile& profile) {
  for (const Format& format :
       {formatOf(storage), formatOf(profile.multiplicands), formatOf(profile.accumulator)}) {
    smallest = std::max(smallest, format.smallestNormal());
    largest = std::min(largest, format.largest());
  }
  // Rounding to storage must not carry a value out again.
  const double spacing = formatOf(storage).ulp(largest);
  largest = std::floor(largest / spacing) * spacing;
}

Case makeCase(const Op& op, Type type, const Domain& domain, const Recipe& recipe) {
  const Family& family = op.families.at(recipe.family);
  Draft draft(op, type, domain, recipe);
  draft.clamped = family.inputs != Inputs::special;
  family.fill(draft);
  if (op.complete) op.complete(draft);
  Case made = std::move(draft).finish();
  made.family = family.name;
  made.inputs = family.inputs;
  return made;
}

Draft::Draft(const Op& op, Type type, const Domain& domain, const Recipe& recipe)
    : random(recipe.valueSeed),
      domain(domain),
      case_({op.name, type, recipe.sizes, drawScalars(op, recipe.scalarSeed)}) {
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    const bool drafted = op.operands[i].isRead() && op.operands[i].fixedType != Type::u64;
    values_.emplace_back(drafted ? case_.operands[i].size() : 0);
  }
}

void Draft::setScalar(std::string_view name, double value) {
  case_.call.scalars[op().scalarIndex(name)] = float(value);
}

std::span<double> Draft::operator[](std::string_view name) {
  return values_[op().operandIndex(name)];
}

void Draft::setWord(std::string_view name, std::uint64_t word) {
  case_[name].edit<std::uint64_t>()[0] = word;
}

std::vector<std::span<double>> Draft::rows() {
  const std::size_t length = case_.operands.front().shape().back();
  std::vector<std::span<double>> rows;
  for (std::size_t at = 0; at < main().size(); at += length) {
    rows.push_back(main().subspan(at, length));
  }
  return rows;
}

std::vector<std::span<double>> Draft::inputs() {
  std::vector<std::span<double>> inputs;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (!op().operands[i].fixedType && !values_[i].empty()) inputs.emplace_back(values_[i]);
  }
  return inputs;
}

void Draft::fill(const std::function<double()>& next) {
  for (const std::span<double> input : inputs()) std::ranges::generate(input, std::ref(next));
}

inline double Draft::clamp(double value) const {
  const double size = std::abs(value), least = size == 0 ? 0 : domain.smallest;
  if (!clamped || !(size < infinity)) return value;
  return std::copysign(std::min(std::max(size, least), domain.largest), value);
}

double Draft::stored(double value) const { return formatOf(type()).round(clamp(value)); }

double Draft::poison() {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  return random.oneOf({nan, nan, infinity, -infinity, domain.largest});
}

Case Draft::finish() && {
  for (const std::span<double> input : inputs()) {
    for (double& value : input) value = clamp(value);
  }
  for (std::size_t i = 0; i < values_.size(); ++i) {
    Tensor& tensor = case_.operands[i];
    if (!values_[i].empty()) tensor = Tensor(tensor.type(), tensor.shape(), values_[i]);
  }
  return std::move(case_);
}

}  // namespace ulpine
