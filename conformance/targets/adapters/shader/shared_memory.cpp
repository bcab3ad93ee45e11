#include "conformance/targets/adapters/shader/shared_memory.h"

#include <algorithm>
#include <cmath>

namespace ulpine::shader {
namespace {

/// In bytes, as doubles so that nested arrays cannot wrap around.
struct Extent {
  double size = 0, alignment = 1;

  double stride() const { return aligned(size); }
  double aligned(double offset) const { return std::ceil(offset / alignment) * alignment; }
  void append(const Extent& part) {
    size = part.aligned(size) + part.size;
    alignment = std::max(alignment, part.alignment);
  }
};

struct Sizer {
  const Module& module;
  const Overrides& overrides;

  double lengthOf(const Instruction& array) const {
    return double(integerOf(module, array.ids[1], overrides).value_or(1));
  }

  Extent std430(Id id) const {
    const Instruction& type = module.definitionOf(id);
    if (type.op == spv::OpTypeInt || type.op == spv::OpTypeFloat)
      return {type.operands[0] / 8.0, type.operands[0] / 8.0};
    if (type.op == spv::OpTypeBool) return {4, 4};
    if (type.op == spv::OpTypeStruct) {
      Extent whole;
      for (const Id member : type.ids) whole.append(std430(member));
      return {whole.stride(), whole.alignment};
    }
    if (type.op == spv::OpTypeVector) {
      const double lanes = type.operands[1], bytes = std430(type.ids[0]).size;
      return {lanes * bytes, (lanes == 2 ? 2 : 4) * bytes};
    }
    if (type.op != spv::OpTypeMatrix && type.op != spv::OpTypeArray) return {8, 8};  // An address.
    const Extent element = std430(type.ids[0]);
    const double count = type.op == spv::OpTypeArray ? lengthOf(type) : type.operands[1];
    return {count * element.stride(), element.alignment};
  }

  /// Where the last number of an explicitly laid out type ends.
  double end(Id id, double matrixStride = 0, bool rowMajor = false) const {
    const Instruction& type = module.definitionOf(id);
    if (type.op == spv::OpTypeArray) {
      const double stride = module.decoration(id, spv::DecorationArrayStride).value_or(0);
      return (lengthOf(type) - 1) * stride + end(type.ids[0], matrixStride, rowMajor);
    }
    if (type.op == spv::OpTypeMatrix) {
      const Instruction& column = module.definitionOf(type.ids[0]);
      double vectors = type.operands[1], lanes = column.operands[1];
      if (rowMajor) std::swap(vectors, lanes);
      return (vectors - 1) * matrixStride + lanes * std430(column.ids[0]).size;
    }
    if (type.op != spv::OpTypeStruct) return std430(id).size;
    double last = 0;
    for (std::uint32_t i = 0; i < type.ids.size(); ++i) {
      const auto said = [&](spv::Decoration kind) { return module.decoration(id, i, kind); };
      last = std::max(last, said(spv::DecorationOffset).value_or(0) +
                                end(type.ids[i], said(spv::DecorationMatrixStride).value_or(0),
                                    said(spv::DecorationRowMajor).has_value()));
    }
    return last;
  }
};

}  // namespace

double sharedBytes(const Module& module, const std::vector<Id>& variables,
                   const Overrides& overrides) {
  const Sizer sizer{module, overrides};
  Extent plain;
  double largestBlock = 0;
  for (const Id variable : variables) {
    const Id type = module.definitionOf(module.definitionOf(variable).type).ids[0];
    if (module.decoration(type, spv::DecorationBlock)) {
      largestBlock = std::max(largestBlock, sizer.end(type));
    } else {
      plain.append(sizer.std430(type));
    }
  }
  return largestBlock + plain.size;
}

}  // namespace ulpine::shader
