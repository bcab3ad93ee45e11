#include "conformance/data/type.h"

#include <fmt/core.h>
#include <strings.h>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "conformance/data/errors.h"

namespace ulpine {
namespace {

struct Traits {
  std::string_view name;
  std::size_t bytes;
  Format format;  // All zero for an integer.
};

constexpr std::array<Traits, 7> traits{{{"f32", 4, {24, -126, 127}},
                                        {"f16", 2, {11, -14, 15}},
                                        {"bf16", 2, {8, -126, 127}},
                                        {"f64", 8, {53, -1022, 1023}},
                                        {"u32", 4, {}},
                                        {"i32", 4, {}},
                                        {"u64", 8, {}}}};

const Traits& traitsOf(Type type) { return traits.at(std::size_t(type)); }

double powerOfTwo(int exponent) {
  if (exponent < -1022) return std::ldexp(1.0, exponent);
  return std::bit_cast<double>(std::uint64_t(exponent + 1023) << 52);
}

}  // namespace

std::string_view nameOf(Type type) { return traitsOf(type).name; }
std::size_t bytesOf(Type type) { return traitsOf(type).bytes; }
bool isFloating(Type type) { return traitsOf(type).format.precision != 0; }
Format formatOf(Type type) { return traitsOf(type).format; }

Type storageTypeNamed(std::string_view name) {
  constexpr std::array<std::pair<const char*, Type>, 10> spellings{{{"f32", Type::f32},
                                                                    {"fp32", Type::f32},
                                                                    {"float32", Type::f32},
                                                                    {"float", Type::f32},
                                                                    {"f16", Type::f16},
                                                                    {"fp16", Type::f16},
                                                                    {"float16", Type::f16},
                                                                    {"half", Type::f16},
                                                                    {"bf16", Type::bf16},
                                                                    {"bfloat16", Type::bf16}}};
  for (const auto& [spelling, type] : spellings) {
    if (strcasecmp(spelling, std::string(name).c_str()) == 0) return type;
  }
  throw InputError(fmt::format("unknown type '{}': the types are f32, f16 and bf16", name));
}

double Format::unitRoundoff() const { return powerOfTwo(-precision); }
double Format::smallestNormal() const { return powerOfTwo(minExponent); }
double Format::largest() const { return (2 - 2 * unitRoundoff()) * powerOfTwo(maxExponent); }

double Format::ulp(double x) const {
  const int exponent = int(std::bit_cast<std::uint64_t>(x) >> 52 & 0x7ff) - 1023;
  return powerOfTwo(std::max(exponent, minExponent) - precision + 1);
}

double Format::round(double x) const {
  if (precision == 53 || !std::isfinite(x)) return x;
  const double spacing = ulp(x);
  // Adding 2^52 pushes the fraction out of a binary64 significand, with ties to even.
  const double rounded = (std::abs(x) / spacing + 0x1p52 - 0x1p52) * spacing;
  return std::copysign(rounded > largest() ? std::numeric_limits<double>::infinity() : rounded, x);
}

}  // namespace ulpine
