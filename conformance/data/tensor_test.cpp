#include "conformance/data/tensor.h"

#include <cmath>

#include "conformance/data/errors.h"
#include "properties.h"

using namespace ulpine;

TEST_CASE("Rounding to f32 agrees with the processor, through subnormals and overflow") {
  rc::prop("at any exponent", [] {
    const auto significand =
        *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(-(1 << 27), 1 << 27));
    const double x =
        std::ldexp(double(significand), *rc::gen::resize(100, rc::gen::inRange(-180, 110)));
    RC_ASSERT(formatOf(Type::f32).round(x) == double(float(x)));
  });
}

TEST_CASE("Narrowing to 16 bits rounds once") {
  // Just above a tie of the 16-bit type, by less than f32 can hold.
  const std::vector values{1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-11, 65519.0, 65520.0, 0x1.8p-24};
  CHECK(Tensor(Type::f16, {5}, values).values() ==
        std::vector<double>{1 + 0x1p-10, 1, 65504, INFINITY, 0x1p-23});
  CHECK(Tensor(Type::bf16, {1}, std::vector{1 + 0x1p-8 + 0x1p-40})[0] == 1 + 0x1p-7);
}

TEST_CASE("Editing a tensor leaves its copies alone") {
  Tensor first(Type::f32, {2});
  const Tensor second = first;
  first.set(1, 3);
  CHECK(first[1] == 3);
  CHECK(second[1] == 0);
}

TEST_CASE("A type is known by its usual names") {
  CHECK(storageTypeNamed("Float32") == Type::f32);
  CHECK(storageTypeNamed("BF16") == Type::bf16);
  CHECK_THROWS_AS(storageTypeNamed("f64"), InputError);
}
