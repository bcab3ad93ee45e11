// Element types, and the facts about floating formats that bounds are made of.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace ulpine {

enum class Type { f32, f16, bf16, f64, u32, i32, u64 };

/// The types that kernels are judged in.
inline constexpr std::array storageTypes{Type::f32, Type::f16, Type::bf16};

std::string_view nameOf(Type type);
std::size_t bytesOf(Type type);
bool isFloating(Type type);

/// f32, f16 or bf16, in any case and under the usual longer names. Throws InputError otherwise.
Type storageTypeNamed(std::string_view name);

/// A binary floating-point format with subnormals.
struct Format {
  int precision;    ///< Significant bits, the hidden one included.
  int minExponent;  ///< 2 to this power is the smallest normal number.
  int maxExponent;  ///< 2 to this power is the largest power of two.

  /// The largest relative error of rounding a normal number to nearest.
  double unitRoundoff() const;
  double smallestNormal() const;
  double largest() const;
  /// The spacing of the format's numbers at the magnitude of `x`.
  double ulp(double x) const;
  /// `x` rounded once, to nearest with ties to even; overflow gives an infinity.
  double round(double x) const;
};

/// `type` is floating.
Format formatOf(Type type);

}  // namespace ulpine
