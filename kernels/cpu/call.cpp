#include "kernels/cpu/call.h"

namespace ulpine::kernels::cpu {
namespace {

Type parseType(const std::string& name) {
  if (name == "f32") return Type::f32;
  if (name == "f16") return Type::f16;
  if (name == "bf16") return Type::bf16;
  throw Unsupported("the cpu backend has no type " + name);
}

void checkCount(const std::string& what, Size given, Size expected) {
  if (given == expected) return;
  throw BadCall("expected " + std::to_string(expected) + " " + what + ", got " +
                std::to_string(given));
}

Signature::Sizes checkedSizes(const Signature& signature, const ulpine_call& call) {
  checkCount("sizes", call.size_count, signature.sizeCount());
  const Signature::Sizes sizes(call.sizes, call.size_count);
  signature.check(sizes);
  return sizes;
}

Arguments::Tensor bindTensor(const Kernel& kernel, Size index, const ulpine_region& region,
                             const Arguments& arguments) {
  const std::string& name = kernel.signature.operandName(index);
  const Access access = kernel.accesses[index];
  const Size elementBytes = access.elementBytes ? access.elementBytes : bytesOf(arguments.type);
  const Size bytes = kernel.signature.elementCount(index, arguments.sizes) * elementBytes;
  if (region.bytes < bytes) checkCount("bytes of " + name, region.bytes, bytes);
  if (bytes == 0) return {nullptr, nullptr};

  Buffer& buffer = bufferOf(region);
  std::byte* data = buffer.memory + region.offset;
  if (reinterpret_cast<std::uintptr_t>(data) % elementBytes != 0) {
    throw BadCall(name + " is not aligned to its elements");
  }
  if (access.writes && buffer.constant) throw BadCall(name + " is written, but is constant");
  return {data, buffer.constant ? &buffer.packed : nullptr};
}

}  // namespace

Buffer& bufferOf(const ulpine_region& region) {
  if (region.buffer == nullptr) throw BadCall("a region has no buffer");
  Buffer& buffer = *reinterpret_cast<Buffer*>(region.buffer);
  if (region.offset > buffer.bytes || region.bytes > buffer.bytes - region.offset) {
    throw BadCall("a region runs past the end of its buffer");
  }
  return buffer;
}

const Kernel& findKernel(const Kernels& kernels, const ulpine_call& call) {
  const auto found = kernels.find(call.op);
  if (found == kernels.end()) {
    throw Unsupported(std::string("the cpu backend has no kernel for ") + call.op);
  }
  parseType(call.type);
  if (call.size_count != 0) checkedSizes(found->second->signature, call);
  return *found->second;
}

Arguments bindArguments(const Kernel& kernel, const ulpine_call& call) {
  checkCount("scalars", call.scalar_count, kernel.scalarCount());
  checkCount("operands", call.operand_count, kernel.signature.operandCount());
  Arguments arguments{.type = parseType(call.type),
                      .sizes = checkedSizes(kernel.signature, call),
                      .scalars = {call.scalars, call.scalar_count}};
  for (Size i = 0; i < call.operand_count; ++i) {
    arguments.tensors.push_back(bindTensor(kernel, i, call.operands[i], arguments));
  }
  return arguments;
}

}  // namespace ulpine::kernels::cpu
