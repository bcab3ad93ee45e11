#include "kernels/vulkan/plan.h"

#include "kernels/vulkan/runtime/error.h"

namespace ulpine::kernels::vulkan {
namespace {

std::vector<Tensor> rowsOfEach(std::vector<Tensor> tensors, Slab slab) {
  for (Tensor& tensor : tensors) tensor = tensor.rows(slab);
  return tensors;
}

Error pastBinding(Size bytes, Size most) {
  return {ULPINE_UNSUPPORTED, "this shape needs " + std::to_string(bytes) +
                                  " bytes in one binding, and the device allows " +
                                  std::to_string(most)};
}

}  // namespace

Size teamSize(Size length, Size perLane) {
  Size lanes = 1;
  while (lanes < groupSize && lanes * perLane < length) lanes *= 2;
  return lanes;
}

Tensor Tensor::rows(Slab slab) const {
  if (rowElements == 0) return *this;
  Tensor part = skip(slab.first * rowElements);
  part.elements = slab.count * rowElements;
  return part;
}

Tensor Tensor::broadcast() const {
  Tensor whole = *this;
  whole.rowElements = 0;
  return whole;
}

Tensor Tensor::skip(Size count) const {
  Tensor rest = *this;
  rest.first += count;
  rest.elements -= count;
  return rest;
}

void Plan::requireValid(bool condition, const char* rule) {
  if (!condition) throw Error(ULPINE_INVALID, rule);
}

void Plan::requireSupported(bool condition, const char* limit) {
  if (!condition) throw Error(ULPINE_UNSUPPORTED, limit);
}

Tensor Plan::declare(bool isScratch, Shape shape, Size elementBytes) {
  std::vector<Tensor>& declared = isScratch ? scratches_ : operands_;
  Tensor tensor{.isScratch = isScratch,
                .index = declared.size(),
                .elementBytes = elementBytes ? elementBytes : storageBytes_,
                .elements = 1};
  for (const Size extent : shape) {
    requireSupported(
        extent == 0 || tensor.elements <= limits_.bufferBytes / tensor.elementBytes / extent,
        "this shape needs a tensor larger than the device's largest buffer");
    tensor.elements *= extent;
  }
  if (tensor.elements > 0) tensor.rowElements = tensor.elements / *shape.begin();
  return declared.emplace_back(tensor);
}

Tensor Plan::optionalOperand(Shape shape, Size elementBytes) {
  return declare(false, shape, elementBytes);
}

Tensor Plan::operand(Shape shape, Size elementBytes) {
  const Tensor tensor = optionalOperand(shape, elementBytes);
  requireValid(tensor.elements > 0, "sizes must be at least 1");
  return tensor;
}

Tensor Plan::scratch(Shape shape, Size elementBytes) { return declare(true, shape, elementBytes); }

Size Plan::rowsPerBinding(Size rowBytes) const {
  if (rowBytes > limits_.bindingBytes) throw pastBinding(rowBytes, limits_.bindingBytes);
  return rowBytes > 0 ? limits_.bindingBytes / rowBytes : UINT64_MAX;
}

std::vector<Slab> Plan::slabs(Size rows, const std::vector<Tensor>& tensors, Size most) const {
  for (const Tensor& tensor : tensors) {
    most = smaller(most, rowsPerBinding(tensor.rowElements * tensor.elementBytes));
  }
  std::vector<Slab> slabs;
  for (Size first = 0; first < rows; first += slabs.back().count) {
    slabs.push_back({first, smaller(most, rows - first)});
  }
  return slabs;
}

void Plan::dispatch(Dispatch dispatch) {
  requireSupported(dispatch.iterations <= loopBudget,
                   "this shape has a row too long for one workgroup to loop over");
  requireSupported(dispatch.tensors.size() <= limits_.bindings,
                   "the device binds too few storage buffers for this op");
  for (const Tensor& tensor : dispatch.tensors) {
    const Size bytes = tensor.elements * tensor.elementBytes;
    if (bytes > limits_.bindingBytes) throw pastBinding(bytes, limits_.bindingBytes);
  }
  dispatches_.push_back(std::move(dispatch));
}

void Plan::perElement(const std::vector<Tensor>& tensors, const std::vector<Size>& parameters) {
  const Size cols = tensors[0].rowElements;
  for (const Slab slab : slabs(tensors[0].elements / cols, tensors)) {
    dispatch({.items = slab.count * cols,
              .tensors = rowsOfEach(tensors, slab),
              .parameters = parameters});
  }
}

void Plan::perRow(const std::vector<Tensor>& tensors) {
  const Size cols = tensors[0].rowElements;
  const Size lanes = teamSize(cols);
  for (const Slab slab : slabs(tensors[0].elements / cols, tensors)) {
    dispatch({.items = slab.count,
              .lanes = lanes,
              .iterations = 3 * ceilDivide(cols, lanes),
              .tensors = rowsOfEach(tensors, slab),
              .parameters = {cols}});
  }
}

}  // namespace ulpine::kernels::vulkan
