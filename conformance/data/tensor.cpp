#include "conformance/data/tensor.h"

#include <sys/mman.h>
#include <Eigen/Core>
#include <algorithm>
#include <functional>
#include <numeric>
#include <type_traits>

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

/// Large ones ask for huge pages. Otherwise the faults on a model's logits, one for every 4 KiB,
/// are a large part of a forward pass.
std::shared_ptr<std::vector<std::byte>> zeroBytes(std::size_t count) {
  constexpr std::size_t hugePage = 2 << 20;
  auto bytes = std::make_shared<std::vector<std::byte>>();
  bytes->reserve(count);
  void* start = bytes->data();
  if (std::size_t room = count; std::align(hugePage, hugePage, start, room)) {
    madvise(start, room - room % hugePage, MADV_HUGEPAGE);
  }
  bytes->resize(count);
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

std::span<std::byte> Tensor::editBytes() {
  if (bytes_.use_count() > 1) bytes_ = std::make_shared<std::vector<std::byte>>(*bytes_);
  return *bytes_;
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
  return type == type_ ? *this : Tensor(type, shape_, values());
}

}  // namespace ulpine
