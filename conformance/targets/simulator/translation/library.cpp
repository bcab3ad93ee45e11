// GLSL.std.450. A function whose precision Vulkan inherits from a formula is that formula.
#include <fmt/core.h>
#include <numbers>

#include "conformance/targets/simulator/translation/translator.h"

namespace ulpine::simulator {
namespace {

std::string nameOfLacking(GLSLstd450 function) {
  switch (function) {
    case GLSLstd450Determinant: return "determinant()";
    case GLSLstd450MatrixInverse: return "inverse()";
    case GLSLstd450FaceForward: return "faceforward()";
    case GLSLstd450Refract: return "refract()";
    default: return fmt::format("function {} of GLSL.std.450", int(function));
  }
}

}  // namespace

std::optional<Scalar> Translator::inherited(GLSLstd450 function, Scalar x, Scalar y, Scalar z) {
  using namespace spv;
  const auto number = [&](double value) { return real(x.number, value); };
  const auto plus = [&](Scalar a, Scalar b) { return apply(OpFAdd, a, b); };
  const auto minus = [&](Scalar a, Scalar b) { return apply(OpFSub, a, b); };
  const auto times = [&](Scalar a, Scalar b) { return apply(OpFMul, a, b); };
  const auto clamped = [&](GLSLstd450 most, GLSLstd450 least) {
    return apply(least, apply(most, x, y), z);
  };
  const auto cosine = [&] { return apply(GLSLstd450Sqrt, minus(number(1), times(x, x))); };
  switch (function) {
    case GLSLstd450FClamp:
    case GLSLstd450NClamp: return clamped(GLSLstd450FMax, GLSLstd450FMin);
    case GLSLstd450UClamp: return clamped(GLSLstd450UMax, GLSLstd450UMin);
    case GLSLstd450SClamp: return clamped(GLSLstd450SMax, GLSLstd450SMin);
    case GLSLstd450Ldexp: return apply(function, x, resized(y, word, true));
    case GLSLstd450Fma: return plus(times(x, y), z);
    case GLSLstd450FMix: {
      const Scalar first = times(x, minus(number(1), z));
      return plus(first, times(y, z));
    }
    case GLSLstd450SmoothStep: {
      const Scalar along = minus(z, x), share = apply(OpFDiv, along, minus(y, x));
      const Scalar t = *inherited(GLSLstd450FClamp, share, number(0), number(1));
      const Scalar square = times(t, t);
      return times(square, minus(number(3), times(number(2), t)));
    }
    case GLSLstd450Radians: return times(x, number(std::numbers::pi / 180));
    case GLSLstd450Degrees: return times(x, number(180 / std::numbers::pi));
    case GLSLstd450Tan: {
      const Scalar sine = apply(GLSLstd450Sin, x);
      return apply(OpFDiv, sine, apply(GLSLstd450Cos, x));
    }
    case GLSLstd450Asin: return apply(GLSLstd450Atan2, x, cosine());
    case GLSLstd450Acos: return apply(GLSLstd450Atan2, cosine(), x);
    case GLSLstd450Asinh:
    case GLSLstd450Acosh: {
      const Scalar square = plus(times(x, x), number(function == GLSLstd450Asinh ? 1 : -1));
      return apply(GLSLstd450Log, plus(x, apply(GLSLstd450Sqrt, square)));
    }
    case GLSLstd450Atanh: {
      const Scalar above = plus(number(1), x), ratio = apply(OpFDiv, above, minus(number(1), x));
      return times(apply(GLSLstd450Log, ratio), number(0.5));
    }
    default: return std::nullopt;
  }
}

std::optional<Value> Translator::geometric(GLSLstd450 function, const Instruction& instruction) {
  using namespace spv;
  Value x = operand(instruction, 2);
  const auto scaled = [&](Value vector, Scalar factor) {
    for (Scalar& scalar : vector) scalar = apply(OpFMul, scalar, factor);
    return vector;
  };
  const auto difference = [&](Value left, const Value& right) {
    for (std::size_t i = 0; i < left.size(); ++i) left[i] = apply(OpFSub, left[i], right.at(i));
    return left;
  };
  switch (function) {
    case GLSLstd450Distance: x = difference(x, operand(instruction, 3)); [[fallthrough]];
    case GLSLstd450Length: return Value{apply(GLSLstd450Sqrt, dot(x, x))};
    case GLSLstd450Normalize: return scaled(x, apply(GLSLstd450InverseSqrt, dot(x, x)));
    case GLSLstd450Reflect: {
      const Value normal = operand(instruction, 3);
      const Scalar along = dot(normal, x);
      return difference(x, scaled(normal, apply(OpFAdd, along, along)));
    }
    case GLSLstd450Cross: {
      const Value y = operand(instruction, 3);
      Value left, right;
      for (std::size_t i = 1; i <= 3; ++i) {
        left.push_back(apply(OpFMul, x.at(i % 3), y.at((i + 1) % 3)));
        right.push_back(apply(OpFMul, y.at(i % 3), x.at((i + 1) % 3)));
      }
      return difference(left, right);
    }
    default: return std::nullopt;
  }
}

std::optional<Value> Translator::packed(GLSLstd450 function, const Instruction& instruction) {
  using namespace spv;
  if (function < GLSLstd450PackSnorm4x8 || function > GLSLstd450UnpackDouble2x32)
    return std::nullopt;
  const auto isAnyOf = [&](auto... names) { return ((function == names) || ...); };
  Value value = operand(instruction, 2);
  if (isAnyOf(GLSLstd450PackDouble2x32, GLSLstd450UnpackDouble2x32))
    return recast(value, typeOf(instruction.type).number);

  const bool packs = function < GLSLstd450PackDouble2x32,
             halves = isAnyOf(GLSLstd450PackHalf2x16, GLSLstd450UnpackHalf2x16),
             withSign = isAnyOf(GLSLstd450PackSnorm4x8, GLSLstd450PackSnorm2x16,
                                GLSLstd450UnpackSnorm4x8, GLSLstd450UnpackSnorm2x16),
             bytes = isAnyOf(GLSLstd450PackSnorm4x8, GLSLstd450PackUnorm4x8,
                             GLSLstd450UnpackSnorm4x8, GLSLstd450UnpackUnorm4x8);
  const Number single = floatOf(32), piece = halves ? floatOf(16) : bytes ? Number{8} : Number{16};
  const Scalar one = real(single, 1), least = real(single, withSign ? -1 : 0),
               scale = real(single, double(piece.mask() >> withSign));
  if (!packs) value = recast(value, piece);
  for (Scalar& x : value) {
    if (halves) {
      x = compute(OpFConvert, packs ? piece : single, x);
    } else if (packs) {
      x = apply(GLSLstd450Round, apply(OpFMul, *inherited(GLSLstd450FClamp, x, least, one), scale));
      x = compute(withSign ? OpConvertFToS : OpConvertFToU, piece, x);
    } else {
      x = compute(withSign ? OpConvertSToF : OpConvertUToF, single, x);
      x.number.errs = false;  // Devices have this in hardware, and get 1 for the largest code.
      x = apply(GLSLstd450FMax, apply(OpFDiv, x, scale), least);
    }
  }
  return packs ? recast(value, word) : value;
}

Value Translator::translateLibrary(const Instruction& instruction) {
  if (instruction.operands.at(1) >= GLSLstd450Count) malformed("GLSL.std.450 has no such function");
  const auto function = GLSLstd450(instruction.operands[1]);
  if (auto value = geometric(function, instruction)) return *value;
  if (auto value = packed(function, instruction)) return *value;

  const bool modf = function == GLSLstd450Modf || function == GLSLstd450ModfStruct;
  if (modf || function == GLSLstd450Frexp || function == GLSLstd450FrexpStruct) {
    Value first = operand(instruction, 2), second;
    for (Scalar& x : first) {
      second.push_back(modf ? apply(GLSLstd450Trunc, x) : compute(GLSLstd450FrexpStruct, word, x));
      x = modf ? apply(spv::OpFSub, x, second.back()) : apply(GLSLstd450FrexpStruct, x);
    }
    if (instruction.operands.size() == 3) {
      first.insert(first.end(), second.begin(), second.end());
    } else {
      const Pointer pointer = pointerOf(instruction.operands[3]);
      store(pointer, accessTo(pointer, instruction, 4), second);
    }
    return first;
  }
  return componentwise(instruction, 2, [&](Scalar x, Scalar y, Scalar z) {
    if (const auto result = inherited(function, x, y, z)) return *result;
    if (!findOperation(function)) lacks(nameOfLacking(function));
    return compute(function, typeOf(instruction.type).number, x, y, z);
  });
}

}  // namespace ulpine::simulator
