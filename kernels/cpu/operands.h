// What a kernel receives.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>

namespace ulpine::kernels::cpu {

using Size = std::size_t;

constexpr Size ceilDivide(Size value, Size divisor) { return (value + divisor - 1) / divisor; }

/// The indices from `first` up to `first + count`.
struct Span {
  Size first, count;

  Size end() const { return first + count; }
  /// Piece `index` of those of `width` that cover `total`.
  static Span piece(Size index, Size width, Size total) {
    return {index * width, std::min(width, total - index * width)};
  }
};

/// The caller's mistake, such as a short operand or a token out of range.
struct BadCall : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Throws `BadCall` unless an index that a tensor holds is from `low` to `high`.
inline void checkRange(const char* what, std::int64_t value, Size low, Size high) {
  if (value >= std::int64_t(low) && value <= std::int64_t(high)) return;
  throw BadCall(std::string(what) + " " + std::to_string(value) + " is not from " +
                std::to_string(low) + " to " + std::to_string(high));
}

/// Uninitialised floats that start on a cache line.
class Floats {
 public:
  /// Makes room for `count` floats. Growing loses the contents.
  float* reserve(Size count) {
    if (count > capacity) grow(count);
    return data();
  }
  float* data() const { return memory.get(); }

 private:
  void grow(Size count);

  struct Release {
    void operator()(float* floats) const { std::free(floats); }
  };
  std::unique_ptr<float[], Release> memory;
  Size capacity = 0;
};

enum class Type { f32, f16, bf16 };

constexpr Size bytesOf(Type type) { return type == Type::f32 ? 4 : 2; }

/// The packed forms of matrices in one constant buffer, by address, type, rows, columns and
/// whether they are transposed.
using PackedMatrices = std::map<std::tuple<const void*, Type, Size, Size, bool>, Floats>;

/// A tensor of the storage type that is only read.
struct Input {
  const void* data;
  Type type;
  PackedMatrices* packed = nullptr;  ///< Null unless the tensor's buffer is constant.

  /// The elements from `first` on.
  Input from(Size first) const {
    return {static_cast<const std::byte*>(data) + first * bytesOf(type), type, packed};
  }
};

/// A tensor of the storage type that is written, and that an accumulating op reads first.
struct Output {
  void* data;
  Type type;

  Output from(Size first) const {
    return {static_cast<std::byte*>(data) + first * bytesOf(type), type};
  }
  Input input() const { return {data, type}; }
};

}  // namespace ulpine::kernels::cpu
