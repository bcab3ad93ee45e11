#include "conformance/data/tensor.h"

#include <sys/mman.h>
#include <Eigen/Core>
#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <type_traits>
#include <utility>

namespace ulpine {
namespace {

/// Calls `visit` with a value of the C++ type that stores `type`.
auto withElement(Type type, auto visit) {
  switch (type) {
    case Type::f16: return visit(Eigen::half());
    case Type::bf16: return visit(Eigen::bfloat16());
    // NOLINTNEXTLINE(bugprone-branch-clone): the branches differ in their types
    case Type::f64: return visit(double());
    case Type::u32: return visit(std::uint32_t());
    case Type::i32: return visit(std::int32_t());
    case Type::u64: return visit(std::uint64_t());
    case Type::f32: break;
  }
  return visit(float());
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
      bytes_(zeroBytes(size_ * bytesOf(type))) {}

Tensor::Tensor(Type type, Shape shape, std::span<const double> values)
    : Tensor(type, std::move(shape)) {
  if (values.size() != size_) throw std::invalid_argument("the values do not fill the shape");
  withElement(type, [&]<class T>(T) {
    std::ranges::transform(values, edit<T>().begin(), [=](double x) { return narrow<T>(x, type); });
  });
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
    std::ranges::copy(bytes(), own.get());
    bytes_ = std::move(own);
  }
  return {bytes_.get(), bytes().size()};
}

void Tensor::read(std::size_t first, std::ptrdiff_t step, std::span<double> out) const {
  withElement(type_, [&]<class T>(T) {
    const T* from = view<T>().data() + first;
    for (std::ptrdiff_t i = 0; i < std::ssize(out); ++i) out[i] = double(from[i * step]);
  });
}

double Tensor::operator[](std::size_t index) const {
  return withElement(type_, [&]<class T>(T) { return double(view<T>()[index]); });
}

void Tensor::set(std::size_t index, double value) {
  withElement(type_, [&]<class T>(T) { edit<T>()[index] = narrow<T>(value, type_); });
}

std::vector<double> Tensor::values() const {
  return withElement(
      type_, [&]<class T>(T) { return std::vector<double>(view<T>().begin(), view<T>().end()); });
}

Tensor Tensor::as(Type type) const {
  if (type == type_) return *this;
  Tensor other(type, shape_);
  withElement(type_, [&]<class From>(From) {
    withElement(type, [&]<class To>(To) {
      std::ranges::transform(view<From>(), other.edit<To>().begin(),
                             [=](From x) { return narrow<To>(double(x), type); });
    });
  });
  return other;
}

}  // namespace ulpine
