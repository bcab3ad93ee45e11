#include "conformance/oracle/profile.h"

#include <array>

#include "testing.h"

namespace ulpine {
namespace {

std::string looserOf(const char* a, const char* b) {
  const Profile first = Profile().with(a), second = Profile().with(b);
  CHECK(looser(first, second) == looser(second, first));
  return looser(first, second).name();
}

}  // namespace

TEST_CASE("The looser of two bases is the one that admits more") {
  const std::array bases{"pytorch", "ieee", "opencl", "opencl_embedded", "vulkan", "wgsl"};
  for (std::size_t later = 0; later < bases.size(); ++later) {
    for (std::size_t earlier = 0; earlier <= later; ++earlier)
      CHECK(looserOf(bases[earlier], bases[later]) == bases[later]);
  }
}

TEST_CASE("The looser of two profiles has the looser of each setting") {
  CHECK(looserOf("multiplicands=tf32,accumulator=bf16", "multiplicands=f16,probabilities=f16") ==
        "ieee,multiplicands=f16,accumulator=bf16,probabilities=f16");
  CHECK(looserOf("opencl", "rounding=directed") == "opencl,rounding=directed");
  CHECK(looserOf("ieee", "vulkan,rounding=nearest") == "vulkan,rounding=nearest");
  CHECK(looserOf("pytorch,expanded_heads=2", "ieee") == "ieee");
  CHECK(looserOf("pytorch,expanded_heads=2", "pytorch,expanded_heads=2") ==
        "pytorch,expanded_heads=2");
}

TEST_CASE("Only a shading language loses an angle's bits, and only beyond π") {
  for (const char* name : {"ieee", "pytorch", "opencl", "opencl_embedded"})
    CHECK(Profile().with(name).reduction(1e5) == 0);
  for (const char* name : {"vulkan", "vulkan,rounding=nearest", "wgsl"}) {
    CHECK(Profile().with(name).reduction(3.14) == 0);
    CHECK(Profile().with(name).reduction(4) == 12 * u);
  }
}

}  // namespace ulpine
