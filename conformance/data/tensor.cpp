#include "conformance/data/tensor.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <type_traits>
#include <utility>

#include "conformance/data/blocks.h"
#include "conformance/data/bytes.h"
#include "conformance/data/errors.h"

namespace ulpine {
namespace {

/// One of OCP's two floats of 8 bits.
template <Type Small>
class Minifloat {
 public:
  Minifloat() = default;
  /// The type holds `value`, or it is an infinity, which is NaN in e4m3.
  explicit Minifloat(float value) {
    const float size = std::abs(value);
    const auto* const last = magnitudes().begin() + finite;
    const auto pattern =
        size <= last[-1] ? std::lower_bound(magnitudes().begin(), last, size) - magnitudes().begin()
        : std::isinf(size) ? finite
                           : 127;
    bits_ = std::uint8_t(pattern + (std::signbit(value) ? 128 : 0));
  }
  explicit operator double() const { return (bits_ < 128 ? 1 : -1) * magnitudes()[bits_ % 128]; }

 private:
  /// How many patterns of each sign are numbers.
  static constexpr int finite = Small == Type::e4m3 ? 127 : 124;

  static const std::array<double, 128>& magnitudes() {
    static const std::array<double, 128> all = [] {
      std::array<double, 128> made{};
      for (int i = 1; i < 128; ++i)
        made[i] = i < finite ? made[i - 1] + formatOf(Small).ulp(made[i - 1]) : NAN;
      if (Small == Type::e5m2) made[finite] = INFINITY;
      return made;
    }();
    return all;
  }

  std::uint8_t bits_ = 0;
};

/// Calls `visit` with a value of the C++ type that stores `type`, which is a plain one.
auto withElement(Type type, auto visit) {
  switch (type) {
    case Type::f16: return visit(Eigen::half());
    case Type::bf16: return visit(Eigen::bfloat16());
    // NOLINTNEXTLINE(bugprone-branch-clone): the branches differ in their types
    case Type::f64: return visit(double());
    case Type::u32: return visit(std::uint32_t());
    case Type::i32: return visit(std::int32_t());
    case Type::u64: return visit(std::uint64_t());
    case Type::i64: return visit(std::int64_t());
    case Type::i8: return visit(std::int8_t());
    case Type::u8:
    case Type::boolean: return visit(std::uint8_t());
    case Type::e4m3: return visit(Minifloat<Type::e4m3>());
    case Type::e5m2: return visit(Minifloat<Type::e5m2>());
    default: return visit(float());
  }
}

template <class T>
T narrow(double value, Type type) {
  // Eigen narrows to 16 bits by way of f32, which would round twice.
  if constexpr (std::is_class_v<T>) return T(float(formatOf(type).round(value)));
  return static_cast<T>(value);
}

/// Pages that are never written cost nothing. Large ones ask for huge pages: otherwise the faults
/// on a model's logits, one for every 4 KiB, are a large part of a forward pass.
std::shared_ptr<std::byte> zeroBytes(std::size_t count) {
  constexpr std::size_t hugePage = 2 << 20;
  void* start = std::calloc(count + 1, 1);
  if (!start) throw std::bad_alloc();
  std::shared_ptr<std::byte> bytes(static_cast<std::byte*>(start), std::free);
  if (std::size_t room = count; std::align(hugePage, hugePage, start, room))
    madvise(start, room - room % hugePage, MADV_HUGEPAGE);
  return bytes;
}

}  // namespace

Tensor::Tensor(Type type, Shape shape)
    : type_(type),
      shape_(std::move(shape)),
      size_(std::accumulate(shape_.begin(), shape_.end(), std::size_t(1), std::multiplies())),
      bytes_(zeroBytes(bytesOf(type, size_))) {
  if (isBlock(type) && (shape_.empty() || shape_.back() % blockLength(type) != 0))
    throw InputError(
        fmt::format("a row of {} is whole blocks of {} elements", nameOf(type), blockLength(type)));
}

Tensor::Tensor(Type type, Shape shape, std::span<const double> values)
    : Tensor(type, std::move(shape)) {
  if (values.size() != size_) throw std::invalid_argument("the values do not fill the shape");
  write(0, values);
}

Tensor Tensor::borrowing(Type type, Shape shape, std::shared_ptr<const std::byte> bytes) {
  Tensor tensor(type, std::move(shape));
  tensor.bytes_ = std::const_pointer_cast<std::byte>(std::move(bytes));
  tensor.borrowed_ = true;
  return tensor;
}

std::span<std::byte> Tensor::editBytes() {
  if (std::exchange(borrowed_, false) || bytes_.use_count() > 1) {
    std::shared_ptr<std::byte> own = zeroBytes(bytes().size());
    copyBytes(bytes(), own.get());
    bytes_ = std::move(own);
  }
  return {bytes_.get(), bytes().size()};
}

void Tensor::read(std::size_t first, std::ptrdiff_t step, std::span<double> out) const {
  if (isBlock(type_)) {
    for (std::ptrdiff_t i = 0; i < std::ssize(out); ++i) out[i] = (*this)[first + i * step];
    return;
  }
  withElement(type_, [&]<class T>(T) {
    const T* from = view<T>().data() + first;
    for (std::ptrdiff_t i = 0; i < std::ssize(out); ++i) out[i] = double(from[i * step]);
  });
}

double Tensor::operator[](std::size_t index) const {
  if (isBlock(type_))
    return blockFormatOf(type_).decode(bytes_.get() + bytesOf(type_, index),
                                       index % blockLength(type_));
  return withElement(type_, [&]<class T>(T) { return double(view<T>()[index]); });
}

void Tensor::set(std::size_t index, double value) {
  if (isBlock(type_))
    return blockFormatOf(type_).set(&editBytes()[bytesOf(type_, index)], index % blockLength(type_),
                                    value);
  withElement(type_, [&]<class T>(T) { edit<T>()[index] = narrow<T>(value, type_); });
}

void Tensor::write(std::size_t first, std::span<const double> values) {
  if (!isBlock(type_)) {
    return withElement(type_, [&]<class T>(T) {
      std::ranges::transform(values, edit<T>().subspan(first).begin(),
                             [type = type_](double x) { return narrow<T>(x, type); });
    });
  }
  const std::size_t length = blockLength(type_);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] == (*this)[first + i]) continue;
    const std::size_t start = (first + i) / length * length;
    if (start < first || start + length > first + values.size()) {
      set(first + i, values[i]);
      continue;
    }
    blockFormatOf(type_).encode(values.subspan(start - first, length),
                                &editBytes()[bytesOf(type_, start)]);
    i = start - first + length - 1;
  }
}

std::vector<double> Tensor::values() const {
  std::vector<double> all(size_);
  read(0, 1, all);
  return all;
}

Tensor Tensor::as(Type type) const {
  if (type == type_) return *this;
  Tensor other(type, shape_);
  std::array<double, 1024> part{};  // Whole blocks of any format.
  for (std::size_t first = 0; first < size_; first += part.size()) {
    const auto values = std::span(part).first(std::min(part.size(), size_ - first));
    read(first, 1, values);
    other.write(first, values);
  }
  return other;
}

Tensor Tensor::reinterpreted(Type type) const {
  const std::size_t row = bytesOf(type_, shape_.empty() ? 1 : shape_.back());
  if (shape_.empty() || row % bytesOf(type) != 0) {
    throw InputError(fmt::format("a row of {} is a multiple of {} bytes, and not {}", nameOf(type),
                                 bytesOf(type), row));
  }
  Tensor same = *this;
  same.type_ = type;
  same.shape_.back() = row / bytesOf(type) * blockLength(type);
  same.size_ = bytes().size() / bytesOf(type) * blockLength(type);
  return same;
}

}  // namespace ulpine
