#include "conformance/bounds/profile.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <vector>

#include "conformance/errors.h"
#include "conformance/files/names.h"
#include "conformance/files/text.h"

namespace ulpine {
namespace {

const std::vector<std::string> baseNames{"ieee", "vulkan", "pytorch"};
const std::vector<std::string> precisionNames{"f32", "tf32", "f16", "bf16"};
const std::vector<std::string> roundingNames{"nearest", "directed"};
const std::vector<std::string> keys{"multiplicands", "accumulator", "probabilities", "rounding",
                                    "expanded_heads"};

std::size_t countOf(const std::string& text) {
  if (const auto count = parseWhole(text)) return *count;
  throw InputError(fmt::format("expanded_heads takes a whole number, not '{}'", text));
}

void set(Profile& profile, const std::string& key, const std::string& value) {
  const auto precision = [&] { return Precision(indexOfName("format", value, precisionNames)); };
  switch (indexOfName("profile setting", key, keys)) {
    case 0: profile.multiplicands = precision(); break;
    case 1: profile.accumulator = precision(); break;
    case 2: profile.probabilities = precision(); break;
    case 3: profile.directed = indexOfName("rounding", value, roundingNames) == 1; break;
    default: profile.expandedHeads = countOf(value);
  }
}

Profile plain(Profile::Base base) { return {base, base == Profile::Base::vulkan}; }

}  // namespace

Format formatOf(Precision precision) {
  if (precision == Precision::tf32) return {11, -126, 127};
  if (precision == Precision::f16) return formatOf(Type::f16);
  return formatOf(precision == Precision::bf16 ? Type::bf16 : Type::f32);
}

Profile Profile::with(std::string_view changes) const {
  std::string text;
  for (const unsigned char letter : changes) {
    if (!std::isspace(letter)) text += char(std::tolower(letter));
  }
  Profile profile = *this;
  std::istringstream items(text);
  for (std::string item; std::getline(items, item, ',');) {
    const std::size_t equals = item.find('=');
    if (equals != std::string::npos) {
      set(profile, item.substr(0, equals), item.substr(equals + 1));
    } else if (!item.empty()) {
      profile = plain(Base(indexOfName("profile", item, baseNames)));
    }
  }
  if (profile.expandedHeads != 0 && profile.base != Base::pytorch) {
    throw InputError("expanded_heads belongs to the pytorch profile");
  }
  return profile;
}

std::string Profile::name() const {
  std::string text = baseNames[std::size_t(base)];
  const std::array formats{multiplicands, accumulator, probabilities};
  for (std::size_t i = 0; i < formats.size(); ++i) {
    if (formats[i] == Precision::f32) continue;
    text += fmt::format(",{}={}", keys[i], precisionNames[std::size_t(formats[i])]);
  }
  if (directed != plain(base).directed) text += ",rounding=" + roundingNames[directed];
  if (expandedHeads != 0) text += fmt::format(",expanded_heads={}", expandedHeads);
  return text;
}

double Profile::accumulation() const {
  return formatOf(accumulator).unitRoundoff() * (directed ? 2 : 1);
}

double Profile::multiplicand() const {
  return multiplicands == Precision::f32 ? 0 : 2 * formatOf(multiplicands).unitRoundoff();
}

double Profile::probability() const {
  if (probabilities == Precision::f32) return multiplicand();
  return std::max(multiplicand(), formatOf(probabilities).unitRoundoff() * (directed ? 2 : 1));
}

// Vulkan: x/y within 2.5 ULP, inversesqrt within 2, and sqrt as 1/inversesqrt.
double Profile::division() const {
  return (base == Base::vulkan ? 5 * u : rounding()) + rounding();
}
double Profile::root() const { return base == Base::vulkan ? 9 * u : 4 * u; }

double Profile::builtinExp(double x) const {
  return 2 * u * (base == Base::vulkan ? 3 + 2 * std::abs(x) : 4);
}

// Rounding log₂e and its product with x moves the exponent by two roundings of |x|.
double Profile::exp(double x) const { return builtinExp(x) + 2 * rounding() * std::abs(x); }

// Vulkan: 3 ULP, or 2⁻²¹ absolute for arguments in [0.5, 2].
double Profile::log(double result) const {
  if (base != Base::vulkan) return 8 * u * std::abs(result);
  return std::max(6 * u * std::abs(result), 0x1p-21);
}

// Vulkan inherits it from (eˣ − e⁻ˣ)/(eˣ + e⁻ˣ). Opposite errors δ in the two exponentials move x
// by δ, and so the result by δ(1 − t²); the sum, the difference and the quotient round.
double Profile::tanh(double x, double result) const {
  if (base != Base::vulkan) return 8 * u * std::abs(result);
  const double slope = 1 - result * result;
  return (slope > 0 ? builtinExp(x) * slope : 0) + (2 * rounding() + division()) * std::abs(result);
}

// Vulkan has no erf, so a shader brings its own and is held to the same figure.
double Profile::erf(double result) const { return 8 * u * std::abs(result); }

double Profile::sinCos(double result) const {
  return base == Base::vulkan ? 0x1p-11 : 8 * u * std::abs(result);
}

// Errors spread evenly within a bound have a root mean square of about half of it. Most libraries
// do far better, but one that uses all that the profile allows is still honest.
double Profile::typicalExp(double x) const { return builtinExp(x) / 2; }

// A directed rounding loses half of its worst case at every step. Rounding to nearest drifts only
// as terms sink below the sum's last place: squares, whose density is singular at 0, lose about
// c^1.5/20 of their sum, with c = n·accumulation.
double Profile::drift(double n) const {
  const double worst = n * accumulation();
  return (directed ? worst / 2 : 0) + worst * std::sqrt(worst) / 8;
}

}  // namespace ulpine
