// Operations on floats. Each is done in binary64 and rounded again, which for + − × in a type of 24
// bits or fewer gives the correctly rounded result.
#include <algorithm>
#include <cmath>

#include "conformance/targets/simulator/functions.h"
#include "conformance/targets/simulator/instruction.h"
#include "conformance/targets/simulator/operation.h"

namespace ulpine::simulator {
namespace {

// Each is a function of the operands' bits a, b and c, or of their values x, y and z in `type`.
#define OF_FLOATS(expression)                                       \
  [](Form form, Bits a, Bits b, Bits c) {                           \
    const Number type = form.operand;                               \
    [[maybe_unused]] const auto x = [&] { return type.decode(a); }; \
    [[maybe_unused]] const auto y = [&] { return type.decode(b); }; \
    [[maybe_unused]] const auto z = [&] { return type.decode(c); }; \
    return expression;                                              \
  }
#define ROUNDED(expression) OF_FLOATS(form.result.encode(expression))

double sumIn(Number type, double x, double y) { return type.truncates ? sumToOdd(x, y) : x + y; }

/// Past 53 bits, what is cut off leaves its mark in the last one, so that it rounds only once.
double magnitudeFor(Number type, Bits bits) {
  constexpr Bits cut = (1 << 11) - 1;
  if (type.width == 64 || bits >> 53 == 0 || (bits & cut) == 0) return double(bits);
  return double((bits & ~cut) | (cut + 1));
}

double signedFor(Number type, std::int64_t value) {
  return value < 0 ? -magnitudeFor(type, -Bits(value)) : magnitudeFor(type, value);
}

/// x − y·whole(x/y), with each step rounded.
double remainderIn(Number type, double x, double y, double (*whole)(double)) {
  return x - type.rounded(y * whole(type.rounded(poor::quotient(type, x, y))));
}

int binadeOf(double x) { return x == 0 || !std::isfinite(x) ? 0 : std::ilogb(x) + 1; }

/// OpQuantizeToF16 gives no subnormal.
constexpr Number flushingHalf{16, Number::Kind::ieee, true};

constexpr auto pastUnsigned = OF_FLOATS(!(x() > -1 && x() < 2 * double(form.result.signBit())));
constexpr auto pastSigned = OF_FLOATS(
    !(std::trunc(x()) >= -double(form.result.signBit()) && x() < double(form.result.signBit())));
constexpr auto lacksPower = OF_FLOATS(x() < 0 || (x() == 0 && y() <= 0));

constexpr auto conversion = "converts a float to an integer that cannot hold it",
               power = "raises a negative number to a power, or 0 to one that is not positive";

}  // namespace

Operations floatOperations() {
  using namespace spv;
  using enum Spread;
  // Of a NaN and a number, FMin and FMax may give either.
  const Operation least{eachLane(ROUNDED(std::fmin(x(), y()))), 2},
      greatest{eachLane(ROUNDED(std::fmax(x(), y()))), 2},
      nearest{eachLane(ROUNDED(std::nearbyint(x()))), 1};
  return {
      {OpFConvert, {eachLane(ROUNDED(x())), 1}},
      {OpQuantizeToF16, {eachLane(ROUNDED(flushingHalf.rounded(x()))), 1}},
      {OpConvertUToF, {eachLane(ROUNDED(magnitudeFor(form.result, a))), 1}},
      {OpConvertSToF, {eachLane(ROUNDED(signedFor(form.result, type.withSign(a)))), 1}},
      {OpConvertFToU, {eachLane(OF_FLOATS(Bits(x())), pastUnsigned), 1, everywhere, conversion}},
      {OpConvertFToS,
       {eachLane(OF_FLOATS(std::int64_t(x())), pastSigned), 1, everywhere, conversion}},

      {OpFNegate, {eachLane(OF_FLOATS(a ^ type.signBit())), 1, inPlace}},
      {OpFAdd, {eachLane(ROUNDED(sumIn(type, x(), y()))), 2}},
      {OpFSub, {eachLane(ROUNDED(sumIn(type, x(), -y()))), 2}},
      {OpFMul, {eachLane(ROUNDED(x() * y())), 2, floatProduct}},
      {OpFDiv, {eachLane(ROUNDED(poor::quotient(type, x(), y()))), 2}},
      {OpFRem, {eachLane(ROUNDED(remainderIn(type, x(), y(), std::trunc))), 2}},
      {OpFMod, {eachLane(ROUNDED(remainderIn(type, x(), y(), std::floor))), 2}},
      {newer::OpFmaKHR,
       {eachLane(ROUNDED(type.width == 64 ? std::fma(x(), y(), z()) : sumToOdd(x() * y(), z()))),
        3}},

      {OpIsNan, {eachLane(OF_FLOATS(std::isnan(x()))), 1}},
      {OpIsInf, {eachLane(OF_FLOATS(std::isinf(x()))), 1}},
      {OpFOrdEqual, {eachLane(OF_FLOATS(x() == y())), 2}},
      {OpFOrdNotEqual, {eachLane(OF_FLOATS(std::islessgreater(x(), y()))), 2}},
      {OpFOrdLessThan, {eachLane(OF_FLOATS(x() < y())), 2}},
      {OpFOrdLessThanEqual, {eachLane(OF_FLOATS(x() <= y())), 2}},
      {OpFOrdGreaterThan, {eachLane(OF_FLOATS(x() > y())), 2}},
      {OpFOrdGreaterThanEqual, {eachLane(OF_FLOATS(x() >= y())), 2}},
      {OpFUnordEqual, {eachLane(OF_FLOATS(!std::islessgreater(x(), y()))), 2}},
      {OpFUnordNotEqual, {eachLane(OF_FLOATS(x() != y())), 2}},
      {OpFUnordLessThan, {eachLane(OF_FLOATS(!(x() >= y()))), 2}},
      {OpFUnordLessThanEqual, {eachLane(OF_FLOATS(!(x() > y()))), 2}},
      {OpFUnordGreaterThan, {eachLane(OF_FLOATS(!(x() <= y()))), 2}},
      {OpFUnordGreaterThanEqual, {eachLane(OF_FLOATS(!(x() < y()))), 2}},

      // Round may take a half either way.
      {GLSLstd450Round, nearest},
      {GLSLstd450RoundEven, nearest},
      {GLSLstd450Trunc, {eachLane(ROUNDED(std::trunc(x()))), 1}},
      {GLSLstd450Floor, {eachLane(ROUNDED(std::floor(x()))), 1}},
      {GLSLstd450Ceil, {eachLane(ROUNDED(std::ceil(x()))), 1}},
      {GLSLstd450Fract, {eachLane(ROUNDED(x() - std::floor(x()))), 1}},
      {GLSLstd450FAbs, {eachLane(OF_FLOATS(a & ~type.signBit())), 1, inPlace}},
      {GLSLstd450FSign, {eachLane(ROUNDED((x() > 0) - (x() < 0))), 1}},
      {GLSLstd450Step, {eachLane(ROUNDED(y() < x() ? 0 : 1)), 2}},
      {GLSLstd450FMin, least},
      {GLSLstd450NMin, least},
      {GLSLstd450FMax, greatest},
      {GLSLstd450NMax, greatest},
      // Its exponent has been widened to 32 bits.
      {GLSLstd450Ldexp, {eachLane(ROUNDED(std::ldexp(x(), int(word.withSign(b))))), 2}},
      // The significand if the result is a float, and otherwise the exponent.
      {GLSLstd450FrexpStruct,
       {eachLane(OF_FLOATS(form.result.isFloat() ? type.encode(std::ldexp(x(), -binadeOf(x())))
                                                 : Bits(binadeOf(x())))),
        1}},

      {GLSLstd450Sqrt, {eachLane(ROUNDED(poor::sqrt(type, x()))), 1}},
      {GLSLstd450InverseSqrt, {eachLane(ROUNDED(poor::inverseSqrt(type, x()))), 1}},
      {GLSLstd450Exp, {eachLane(ROUNDED(poor::exp(type, x()))), 1}},
      {GLSLstd450Exp2, {eachLane(ROUNDED(poor::exp2(type, x()))), 1}},
      {GLSLstd450Log, {eachLane(ROUNDED(poor::log(type, x()))), 1}},
      {GLSLstd450Log2, {eachLane(ROUNDED(poor::log2(type, x()))), 1}},
      {GLSLstd450Pow,
       {eachLane(ROUNDED(poor::pow(type, x(), y())), lacksPower), 2, everywhere, power}},
      {GLSLstd450Sin, {eachLane(ROUNDED(poor::sin(type, x()))), 1}},
      {GLSLstd450Cos, {eachLane(ROUNDED(poor::cos(type, x()))), 1}},
      {GLSLstd450Atan, {eachLane(ROUNDED(poor::atan2(type, x(), 1))), 1}},
      {GLSLstd450Atan2, {eachLane(ROUNDED(poor::atan2(type, x(), y()))), 2}},
      {GLSLstd450Sinh, {eachLane(ROUNDED(poor::sinh(type, x()))), 1}},
      {GLSLstd450Cosh, {eachLane(ROUNDED(poor::cosh(type, x()))), 1}},
      {GLSLstd450Tanh, {eachLane(ROUNDED(poor::tanh(type, x()))), 1}}};
}

#undef ROUNDED
#undef OF_FLOATS

}  // namespace ulpine::simulator
