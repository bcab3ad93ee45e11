// Every shader's first include: its side of a `Dispatch` (plan.h).
#extension GL_EXT_spirv_intrinsics : require
#include "storage.glsl"

// RoundingModeRTE and SignedZeroInfNanPreserve for f32; shaders.cpp removes what a device lacks.
spirv_execution_mode(capabilities = [4467], 4462, 32);
spirv_execution_mode(capabilities = [4466], 4461, 32);

const uint GROUP_SIZE = 128;
layout(local_size_x = GROUP_SIZE) in;

layout(constant_id = 1) const uint VARIANT = 0;

#define INFINITY uintBitsToFloat(INFINITY_BITS)

// A tensor begins `starts[slot]` elements into its binding.
#define PARAMETERS(declarations) \
  layout(push_constant) uniform Parameters { uint starts[8]; uint items; uint lanes; declarations };
#define NO_PARAMETERS PARAMETERS(uint unused;)

#define TENSOR(slot, access, Element, name) \
  layout(binding = slot) access buffer name##Block { Element name[]; }; \
  const uint name##Slot = slot;
#define INPUT(slot, name) TENSOR(slot, readonly, Stored, name)
#define OUTPUT(slot, name) TENSOR(slot, restrict, Stored, name)

#define AT(name, i) name[starts[name##Slot] + (i)]
#define LOAD_BITS(name, i) widen(uint(AT(name, i)))
#define STORE_BITS(name, i, bits) AT(name, i) = Stored(narrow(bits))
#define LOAD(name, i) uintBitsToFloat(LOAD_BITS(name, i))
#define STORE(name, i, value) STORE_BITS(name, i, floatBitsToUint(value))
#define ACCUMULATE(name, i, value) STORE(name, i, LOAD(name, i) + (value))

// Elements base + offsets.x, ..., base + offsets.w.
#define LOAD4(name, base, offsets) \
  vec4(LOAD(name, (base) + offsets.x), LOAD(name, (base) + offsets.y), \
       LOAD(name, (base) + offsets.z), LOAD(name, (base) + offsets.w))

// Four indices from `first`, repeating the last of `count` rather than passing it.
uvec4 fourFrom(uint first, uint count) { return min(first + uvec4(0, 1, 2, 3), count - 1); }

// The host folds the workgroups onto two axes, and may launch a few too many.
uint groupIndex() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }
uint invocationIndex() { return groupIndex() * GROUP_SIZE + gl_LocalInvocationIndex; }
