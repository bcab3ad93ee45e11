// What a sweep of a one-argument op found. Every figure is a count or an extreme, with ties going
// to the lowest input bits, so parts add up to the same whole in any order.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "conformance/judge/result.h"

namespace ulpine {

/// A type's bit patterns are cut into equal bands, each within one binade in f32.
constexpr unsigned bandBitsOf(Type type) { return type == Type::f32 ? 20 : 7; }
constexpr std::uint32_t bandCountOf(Type type) { return type == Type::f32 ? 4096 : 512; }

double valueOfBits(Type type, std::uint32_t bits);
/// "x = 1.5 (0x1.8p+0, bits 0x3fc00000)"
std::string describeInput(Type type, std::uint32_t bits);

/// One input, and its error in ULPs of the true result.
struct Sample {
  std::uint32_t bits = 0;
  double got = 0;
  /// By the binary64 oracle, which ranks samples. Infinite for a NaN.
  double ulps = 0;
  /// By MPFR, once the sample is the worst of a run.
  double exactValue = 0, exactUlps = 0;
};

/// The finite inputs with one kind of result.
struct Errors {
  std::uint64_t inputs = 0;
  std::optional<Sample> worst;

  void offer(const Sample& sample);
};

/// The inputs whose results IEEE 754's conventions decide, or that lie at the ends of the range.
enum class Special {
  plusZero,
  minusZero,
  plusInfinity,
  minusInfinity,
  nan,
  subnormal,
  largest,
  overflow
};
inline constexpr std::array specialNames{"+0",
                                         "-0",
                                         "+inf",
                                         "-inf",
                                         "NaN",
                                         "subnormals",
                                         "the largest magnitudes",
                                         "results that overflow"};

struct SpecialInputs {
  std::uint64_t inputs = 0;
  /// The first input with an unexpected result, or else just the first.
  std::uint32_t bits = 0;
  bool unexpected = false;
  /// "got 1", or "got 0, expected NaN".
  std::string what;

  void offer(std::uint32_t input, bool wrong, const std::string& text);
};

/// One band, for the plot.
struct CurvePoint {
  std::uint32_t band = 0;
  /// The largest error among its normal results, if it has any.
  std::optional<double> ulps;
  double ofBound = 0;
  bool failed = false;
};

struct WrongInput {
  std::uint32_t bits = 0;
  /// Its error as a share of the limit that it breaks.
  double excess = 0;
  /// How the gates took it, for its replay file.
  Inputs inputs = Inputs::any;
};

struct Sweep {
  Errors normal, belowNormal;
  /// How many of the normal results are correctly rounded.
  std::uint64_t rounded = 0;
  std::array<SpecialInputs, specialNames.size()> special;
  /// In order of band.
  std::vector<CurvePoint> curve;
  /// The one that the result's failure is about.
  std::optional<WrongInput> wrong;
  /// Whether some band has more wrong inputs than were counted.
  bool uncounted = false;
  /// The band in which the kernel crashed or hung. Nothing else is then kept.
  std::optional<std::uint32_t> stoppedAt;
};

/// Adds the findings of other bands of the same kernel to `whole`. Both have a sweep.
void absorbSweep(Result& whole, const Result& part);

}  // namespace ulpine
