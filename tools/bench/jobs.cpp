#include "tools/bench/jobs.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>

namespace ulpine::bench {
namespace {

class Operands {
 public:
  explicit Operands(Device& device) : device_(device) {}
  Operands(const Operands&) = delete;
  ~Operands() {
    for (const Region& region : regions) device_.release(region.buffer);
  }

  void add(const Operand& operand) {
    const std::span bytes = operand.values.bytes();
    regions.push_back(
        {device_.allocate(bytes.size(), {.constant = operand.constant}), 0, bytes.size()});
    device_.upload(regions.back(), bytes.data());
  }

  std::vector<Region> regions;

 private:
  Device& device_;
};

}  // namespace

Tensor uniformValues(const Shape& shape, unsigned seed, float spread, float centre) {
  std::minstd_rand random(seed);
  Tensor tensor(Type::f32, shape);
  for (float& value : tensor.edit<float>()) {
    value = centre + spread * (float(random()) * 0x1p-30f - 1);
  }
  return tensor;
}

Tensor exactValues(const Shape& shape, unsigned seed, Type type) {
  std::minstd_rand random(seed);
  Tensor tensor(Type::f32, shape);
  for (float& value : tensor.edit<float>()) value = float(random() % 65) / 32 - 1;
  return tensor.as(type);
}

Job deviceJob(Device& device, const Call& call, const std::vector<Operand>& inputs,
              const Shape& output, unsigned repeats) {
  const auto operands = std::make_shared<Operands>(device);
  for (const Operand& input : inputs) operands->add(input);
  Tensor unwritten(Type::f32, output);
  std::ranges::fill(unwritten.edit<float>(), NAN);
  operands->add({unwritten});

  const auto run = [=, &device] {
    for (unsigned i = 0; i < repeats; ++i) device.run(call, operands->regions);
    device.finish();
  };
  const auto download = [=, &device] {
    Tensor y(Type::f32, output);
    device.download(operands->regions.back(), y.editBytes().data());
    return y;
  };
  return {run, download};
}

}  // namespace ulpine::bench
