// A Vulkan device's own arithmetic, which the built-in kernels take care not to lean on.
#include <algorithm>
#include <cmath>

#include "conformance/judge/probe/functions.h"
#include "conformance/judge/probe/shaders/shader_device.h"
#include "conformance/judge/probe/ways.h"

namespace ulpine::probe {
namespace {

/// Far past any limit that is known, and milliseconds of work.
constexpr double mostIterations = 1 << 20;

std::vector<double> evaluate(Device& device, const std::string& expression,
                             const std::vector<Arguments>& all) {
  std::vector<float> inputs;
  for (const auto& [a, b, c] : all) inputs.insert(inputs.end(), {float(a), float(b), float(c)});
  const std::size_t padded = (all.size() + groupSize - 1) / groupSize * groupSize;
  inputs.resize(3 * padded);
  std::vector<float> results(padded, std::numeric_limits<float>::quiet_NaN());
  const auto place = [&](const std::vector<float>& values) {
    const std::span bytes = std::as_bytes(std::span(values));
    const Region region{device.allocate(bytes.size(), {}), 0, bytes.size()};
    device.upload(region, bytes.data());
    return region;
  };
  const std::array operands{place(inputs), place(results)};
  device.run({expression, Type::f32, {padded}}, operands);
  device.download(operands[1], reinterpret_cast<std::byte*>(results.data()));
  for (const Region& operand : operands) device.release(operand.buffer);
  return {results.begin(), results.begin() + std::ssize(all)};
}

/// The values of the f16 numbers with these bits.
std::vector<double> halvesOf(const std::vector<double>& bits) {
  Tensor halves(Type::f16, {bits.size()});
  std::ranges::transform(bits, halves.edit<std::uint16_t>().begin(), [](double word) {
    return word >= 0 && word <= 0xffff ? std::uint16_t(word) : std::uint16_t(0xffff);
  });
  return halves.values();
}

Cells examineLoops(const Operation& iterations) {
  const double most = iterations({{mostIterations}}).front();
  if (most == mostIterations) return {{"loop_limit", "none within 2^20 iterations"}};
  if (!(most >= 0 && most < mostIterations)) return {{"loop_limit", "irregular"}};
  const double each = std::ceil(0.75 * most);
  const bool shared = iterations({{each, each}}).front() != 2 * each;
  return {{"loop_limit", std::int64_t(most)},
          {"loop_limit_covers", shared ? "all of an invocation's loops together" : "each loop"}};
}

Cells examineSubgroups(const Operation& lane) {
  const double last = std::ranges::max(lane(std::vector<Arguments>(groupSize)));
  return {{"subgroup_size",
           last >= 0 && last < groupSize ? Value(std::int64_t(last) + 1) : "irregular"}};
}

}  // namespace

void examineShaders(Harness& harness, Findings& findings) {
  const auto shader = [&](const std::string& expression) -> Operation {
    return [&harness, expression](const std::vector<Arguments>& all) {
      return evaluate(harness.device(), expression, all);
    };
  };
  const auto survive = [&](const std::string& testCase, const std::function<void()>& experiment) {
    const std::size_t gaps = findings.notMeasured.size();
    attempt(findings, testCase, experiment);
    if (findings.notMeasured.size() != gaps) harness.restart();
  };
  const auto addRow = [&](Table& table, const std::string& testCase, const auto& experiment) {
    survive(testCase, [&] { table.push_back({testCase, experiment()}); });
  };
  const auto addFacts = [&](const std::string& testCase, const auto& experiment) {
    survive(testCase,
            [&] { std::ranges::copy(experiment(), std::back_inserter(findings.execution)); });
  };

  const Format f32 = formatOf(Type::f32);
  addRow(findings.arithmetic, "a + b", [&] { return examineAddition(shader("a + b"), f32); });
  addRow(findings.arithmetic, "a * b", [&] { return examineMultiplication(shader("a * b"), f32); });
  for (const char* text :
       {"a * b + c", "precise a * b + c", "fma(a, b, c)", "precise fma(a, b, c)"})
    addRow(findings.arithmetic, text, [&] { return examineMultiplyAdd(shader(text), f32); });
  addRow(findings.arithmetic, "packHalf2x16", [&] {
    const Operation bits = shader("packHalf2x16(vec2(a, 0))");
    return examineConversion([&](const auto& all) { return halvesOf(bits(all)); },
                             formatOf(Type::f16));
  });

  for (const Function& function : functions()) {
    addRow(findings.functions, function.expression + ", " + function.range,
           [&] { return examineFunction(shader(function.expression), function); });
  }

  addFacts("subgroup size", [&] { return examineSubgroups(shader("gl_SubgroupInvocationID")); });
  addFacts("loop limit", [&] { return examineLoops(shader("iterations(a, b, c)")); });
  addFacts("what the driver declares", [&] {
    Device& device = harness.device();
    return Cells{
        {"declared_subgroup_size", std::int64_t(device.info().subgroupSize)},
        {"declared_float_controls", device.supports({floatControls}).restrictions},
        {"declared_cooperative_matrices", device.supports({cooperativeMatrices}).restrictions}};
  });
}

}  // namespace ulpine::probe
