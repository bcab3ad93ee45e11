// The input is a module of SPIR-V, which no validator has seen. Whatever is accepted is run twice.
#include "conformance/targets/simulator/simulator.h"

#include <cstring>

#include "conformance/data/errors.h"
#include "fuzzing.h"
#include "kernels/vulkan/shaders.h"

namespace ulpine::fuzz {
namespace {

struct Outcome {
  std::string finding;
  std::vector<std::byte> memory;

  bool operator==(const Outcome&) const = default;
};

Outcome outcomeOf(const simulator::Kernel& kernel) {
  constexpr std::uint32_t bindings = 8, bytesEach = 1024;
  simulator::Buffer buffer(std::size_t(bindings) * bytesEach);
  buffer.upload(0, std::vector<std::byte>(buffer.bytes.size()));
  const std::vector<std::uint32_t> push(32, 3);
  simulator::Dispatch dispatch{
      .push = std::as_bytes(std::span(push)), .groups = {2, 1, 1}, .mostCost = 0x1p20};
  for (std::uint32_t number = 0; number < bindings; ++number)
    dispatch.bindings.push_back({number, &buffer, std::uint64_t(number) * bytesEach, bytesEach});
  const std::optional<simulator::Finding> finding = kernel.run(dispatch).finding;
  return {finding ? finding->text : "", std::move(buffer.bytes)};
}

}  // namespace

Start start() {
  Start start;
  for (const char* shader : {"add", "gelu", "softmax", "argmax"}) {
    const auto words = kernels::vulkan::spirvFor(shader, 32, {true, true});
    start.seeds.emplace_back(reinterpret_cast<const char*>(words.data()), 4 * words.size());
  }
  return start;
}

void test(std::string_view input) {
  std::vector<std::uint32_t> words(input.size() / 4);
  if (!words.empty()) std::memcpy(words.data(), input.data(), 4 * words.size());
  try {
    const simulator::Kernel kernel(words, {});
    const Outcome first = outcomeOf(kernel);
    require(first == outcomeOf(kernel), "a dispatch gives the same every time");
  } catch (const InputError&) {
    return;
  } catch (const Unavailable&) {
    return;
  }
}

}  // namespace ulpine::fuzz
