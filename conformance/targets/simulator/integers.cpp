// Operations on integers and booleans.
#include <algorithm>

#include "conformance/targets/simulator/operation.h"

namespace ulpine::simulator {
namespace {

// Each is a function of the operands' bits a, b and c, or of x and y, which are a and b with sign.
#define OF_BITS(expression)                                                 \
  []([[maybe_unused]] Form form, Bits a, Bits b, [[maybe_unused]] Bits c) { \
    [[maybe_unused]] const std::int64_t x = form.operand.withSign(a),       \
                                        y = form.operand.withSign(b);       \
    return expression;                                                      \
  }

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

Bits reversed(Bits bits, unsigned width) {
  Bits result = 0;
  for (unsigned i = 0; i < width; ++i) result = result << 1 | (bits >> i & 1);
  return result;
}

// No device makes anything but 0 of 0.
constexpr auto shiftsTooFar = OF_BITS(b >= form.operand.width && a != 0);
constexpr auto dividesByZero = OF_BITS(b == 0);
constexpr auto overflowsQuotient =
    OF_BITS(y == 0 || (y == -1 && x == form.operand.withSign(form.operand.signBit())));
// Vulkan defines no remainder of a negative number, unless maintenance8 is enabled.
constexpr auto lacksRemainder = OF_BITS(x < 0 || y <= 0);

constexpr auto shift = "shifts by the operand's width or more", division = "divides by 0",
               remainder = "takes a remainder by 0, or with a negative operand";

}  // namespace

Operations integerOperations() {
  using namespace spv;
  using enum Spread;
  const Operation copy{eachLane(OF_BITS(a)), 1, moved}, negation{eachLane(OF_BITS(~a)), 1, inPlace},
      both{eachLane(OF_BITS(a & b)), 2, conjunction},
      either{eachLane(OF_BITS(a | b)), 2, disjunction}, equal{eachLane(OF_BITS(a == b)), 2},
      unequal{eachLane(OF_BITS(a != b)), 2};
  return {
      {OpUConvert, copy},
      {OpSConvert, {eachLane(OF_BITS(x)), 1, moved}},
      {OpSelect, {eachLane(OF_BITS(a != 0 ? b : c)), 3, selection}},

      {OpSNegate, {eachLane(OF_BITS(-a)), 1, upwards}},
      {OpIAdd, {eachLane(OF_BITS(a + b)), 2, upwards}},
      {OpISub, {eachLane(OF_BITS(a - b)), 2, upwards}},
      {OpIMul, {eachLane(OF_BITS(a * b)), 2, product}},
      // These two give the high half alone.
      {OpUMulExtended, {eachLane(OF_BITS(UnsignedWide(a) * b >> form.operand.width)), 2}},
      {OpSMulExtended, {eachLane(OF_BITS(Wide(x) * y >> form.operand.width)), 2}},
      {OpUDiv, {eachLane(OF_BITS(a / b), dividesByZero), 2, everywhere, division}},
      {OpUMod, {eachLane(OF_BITS(a % b), dividesByZero), 2, bounded, division}},
      {OpSDiv, {eachLane(OF_BITS(x / y), overflowsQuotient), 2, everywhere, division}},
      {OpSRem, {eachLane(OF_BITS(x % y), lacksRemainder), 2, everywhere, remainder}},
      {OpSMod, {eachLane(OF_BITS(x % y), lacksRemainder), 2, everywhere, remainder}},
      {GLSLstd450SAbs, {eachLane(OF_BITS(x < 0 ? -a : a)), 1}},
      {GLSLstd450SSign, {eachLane(OF_BITS((x > 0) - (x < 0))), 1}},
      {GLSLstd450UMin, {eachLane(OF_BITS(std::min(a, b))), 2, bounded}},
      {GLSLstd450UMax, {eachLane(OF_BITS(std::max(a, b))), 2}},
      {GLSLstd450SMin, {eachLane(OF_BITS(std::min(x, y))), 2}},
      {GLSLstd450SMax, {eachLane(OF_BITS(std::max(x, y))), 2}},

      {OpNot, negation},
      {OpBitwiseAnd, both},
      {OpBitwiseOr, either},
      {OpBitwiseXor, {eachLane(OF_BITS(a ^ b)), 2, inPlace}},
      {OpShiftLeftLogical, {eachLane(OF_BITS(a << b % 64), shiftsTooFar), 2, moved, shift}},
      {OpShiftRightLogical, {eachLane(OF_BITS(a >> b % 64), shiftsTooFar), 2, moved, shift}},
      {OpShiftRightArithmetic, {eachLane(OF_BITS(x >> b % 64), shiftsTooFar), 2, moved, shift}},
      {OpBitReverse, {eachLane(OF_BITS(reversed(a, form.operand.width))), 1, moved}},
      {OpBitCount, {eachLane(OF_BITS(std::popcount(a))), 1}},
      {GLSLstd450FindILsb, {eachLane(OF_BITS(a == 0 ? -1 : std::countr_zero(a))), 1}},
      {GLSLstd450FindUMsb, {eachLane(OF_BITS(Bits(std::bit_width(a)) - 1)), 1}},
      {GLSLstd450FindSMsb, {eachLane(OF_BITS(Bits(std::bit_width(Bits(x < 0 ? ~x : x))) - 1)), 1}},

      {OpLogicalNot, negation},
      {OpLogicalAnd, both},
      {OpLogicalOr, either},
      {OpLogicalEqual, equal},
      {OpLogicalNotEqual, unequal},
      {OpIEqual, equal},
      {OpINotEqual, unequal},
      {OpULessThan, {eachLane(OF_BITS(a < b)), 2}},
      {OpULessThanEqual, {eachLane(OF_BITS(a <= b)), 2}},
      {OpUGreaterThan, {eachLane(OF_BITS(a > b)), 2}},
      {OpUGreaterThanEqual, {eachLane(OF_BITS(a >= b)), 2}},
      {OpSLessThan, {eachLane(OF_BITS(x < y)), 2}},
      {OpSLessThanEqual, {eachLane(OF_BITS(x <= y)), 2}},
      {OpSGreaterThan, {eachLane(OF_BITS(x > y)), 2}},
      {OpSGreaterThanEqual, {eachLane(OF_BITS(x >= y)), 2}}};
}

#undef OF_BITS

}  // namespace ulpine::simulator
