#include "conformance/judge/probe/products.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "conformance/data/errors.h"

namespace ulpine::probe {
namespace {

/// The small term of a sum. Half of it is still a normal number in f16.
constexpr double small = 0x1p-10;

/// `value` as two factors of about equal size, the second a power of two, so that f16 holds both.
Term termOf(std::size_t position, double value) {
  const double factor = std::ldexp(1, std::ilogb(value) / 2);
  return {position, value / factor, factor};
}

/// Where the terms of large + small − large lie.
using Placement = std::array<std::size_t, 3>;

Sum cancelling(const Placement& at, double large, double little) {
  return {termOf(at[0], large), termOf(at[1], little), termOf(at[2], -large)};
}

/// Whatever the order of a sum, two of any three terms meet before the third joins them, so in some
/// permutation the small term meets the positive one. The triples span vectors, tiles and panels.
std::vector<Placement> placementsIn(std::size_t length) {
  std::vector<Placement> triples{{0, 1, length - 1}, {0, length - 2, length - 1}};
  for (std::size_t step = 1; 2 * step < length; step *= 4) triples.push_back({0, step, 2 * step});
  triples.push_back({0, length / 2, length - 1});
  std::vector<Placement> placements;
  for (Placement triple : triples) {
    do {
      placements.push_back(triple);
    } while (std::ranges::next_permutation(triple).found);
  }
  return placements;
}

/// Two terms in both orders, at each distance at which they may share a lane's running sum.
std::vector<Sum> pairsOf(Term first, Term second, std::size_t length) {
  std::vector<Sum> sums;
  for (std::size_t step = 1; step < length; step *= 2) {
    sums.push_back({{0, first.a, first.b}, {step, second.a, second.b}});
    sums.push_back({{step, first.a, first.b}, {0, second.a, second.b}});
  }
  return sums;
}

struct Accumulator {
  /// Of the narrowest partial sum.
  int bits = 0;
  /// Where one bit more is lost. Unset if none was, and `bits` is the most that can be shown.
  std::optional<Placement> witness;
};

Accumulator accumulatorOf(const Product& product) {
  const std::vector<Placement> placements = placementsIn(product.length);
  // small·(2ᵇ⁻¹ + 1) has b bits. Two f16 factors reach 2³⁰, which is small·2⁴⁰.
  Accumulator found{1};
  for (int tooMany = product.type == Type::f16 ? 42 : 66; tooMany - found.bits > 1;) {
    const int bits = (found.bits + tooMany) / 2;
    std::vector<Sum> sums;
    sums.reserve(placements.size());
    for (const Placement& at : placements)
      sums.push_back(cancelling(at, std::ldexp(small, bits - 1), small));
    const std::vector<double> got = product.evaluate(sums);
    const auto lost = std::ranges::find_if(got, [](double sum) { return sum != small; });
    if (lost == got.end()) {
      found.bits = bits;
    } else {
      tooMany = bits;
      found.witness = placements[lost - got.begin()];
    }
  }
  return found;
}

/// Seen as round(large + little) − large, which even a narrower result holds exactly.
std::string accumulatorRounding(const Product& product, int bits, const Placement& witness) {
  const double scale = std::ldexp(small, bits);
  const auto rounded = [&](const std::vector<Arguments>& all) {
    std::vector<Sum> sums;
    sums.reserve(all.size());
    for (const Arguments& one : all)
      sums.push_back(cancelling(witness, scale * one.a, scale * one.b));
    std::vector<double> got = product.evaluate(sums);
    for (std::size_t i = 0; i < got.size(); ++i) got[i] = all[i].a + got[i] / scale;
    return got;
  };
  return roundingOf(rounded, bits);
}

/// The product with its operands' roles exchanged.
Product transposed(const Product& product) {
  const auto evaluate = [&product](std::vector<Sum> sums) {
    for (Sum& sum : sums) {
      for (Term& term : sum) std::swap(term.a, term.b);
    }
    return product.evaluate(sums);
  };
  return {product.type, product.length, evaluate};
}

Operation oneTerm(const Product& product) {
  return [&product](const std::vector<Arguments>& all) {
    std::vector<Sum> sums;
    sums.reserve(all.size());
    for (const Arguments& one : all) sums.push_back({{0, one.a, one.b}});
    return product.evaluate(sums);
  };
}

/// The bits of a that reach the sum.
int multiplicandBits(const Product& product, int accumulatorBits) {
  const int stored = formatOf(product.type).precision;
  // Dense patterns, since a value split into two narrow parts keeps 1 + 2⁻ʲ for any j.
  constexpr std::array patterns{0x1.555555p0, 0x1.333333p0, 0x1.6db6dbp0, 0x1.d2d2d3p0};
  std::vector<Arguments> factors;
  for (int bits = 2; bits <= std::min(stored, accumulatorBits); ++bits) {
    for (const double pattern : patterns)
      factors.push_back({std::ldexp(int(std::ldexp(pattern, bits - 1)) | 1, 1 - bits), 1});
  }
  const std::vector<double> got = oneTerm(product)(factors);
  const auto changed = std::ranges::mismatch(factors, got, {}, &Arguments::a).in1;
  int bits = 1 + int((changed - factors.begin()) / patterns.size());
  if (changed != factors.end()) return bits;
  // Past a narrow accumulator, one more bit shows only once the leading one has cancelled.
  for (; bits < stored; ++bits) {
    const double last = std::ldexp(32, -bits);
    const auto sums = pairsOf({0, -32, 32}, {0, 32 + last, 32}, product.length);
    if (std::ranges::count(product.evaluate(sums), 32 * last) == 0) break;
  }
  return bits;
}

std::string multiplicandRounding(const Product& product, int bits) {
  const auto rounded = [&](std::vector<Arguments> all) {
    for (Arguments& one : all) one = {one.a + one.b, 1};
    return oneTerm(product)(all);
  };
  return roundingOf(rounded, bits);
}

std::string fusionOf(const Product& product) {
  const Format format = formatOf(product.type);
  const auto [a, b, c] = fusionTest(format);
  const auto got = product.evaluate(pairsOf({0, c, 1}, {0, a, b}, product.length));
  return std::ranges::any_of(got, [&](double sum) { return isFused(sum, format); }) ? "fused"
                                                                                    : "not fused";
}

/// Without this, a kernel that is simply wrong would seem to have an accumulator of one bit.
bool multiplies(const Product& product) {
  std::vector<Sum> sums;
  for (const Placement& at : placementsIn(product.length))
    sums.push_back({{at[0], 2, 2}, {at[1], 1, 2}, {at[2], -1, 1}});
  return std::ranges::count(product.evaluate(sums), 5) == std::ssize(sums);
}

}  // namespace

Cells examineProduct(const Product& product) {
  if (!multiplies(product)) throw KernelFault("gave a wrong answer to 2·2 + 1·2 − 1·1");
  const Format format = formatOf(product.type);
  const auto [bits, witness] = accumulatorOf(product);
  const Product other = transposed(product);
  const int aBits = multiplicandBits(product, bits), bBits = multiplicandBits(other, bits);
  const int fewest = std::min(aBits, bBits);

  Cells cells{{"a_bits", std::int64_t(aBits)}, {"b_bits", std::int64_t(bBits)}};
  if (fewest + 2 <= format.precision && fewest < bits)
    cells.push_back({"narrowing", multiplicandRounding(aBits <= bBits ? product : other, fewest)});
  cells.push_back(
      {"accumulator_bits", witness ? Value(std::int64_t(bits)) : fmt::format("{} or more", bits)});
  // The experiment's own arithmetic is binary64.
  if (witness && bits <= 53)
    cells.push_back({"rounding", accumulatorRounding(product, bits, *witness)});
  // Narrow factors have exact products, and then fusion makes no difference.
  if (product.type == Type::f32 && fewest >= format.precision / 2 + 2 && bits >= format.precision)
    cells.push_back({"fusion", fusionOf(product)});
  for (const Cell& cell : examineFlushing(oneTerm(product), format)) cells.push_back(cell);
  return cells;
}

}  // namespace ulpine::probe
