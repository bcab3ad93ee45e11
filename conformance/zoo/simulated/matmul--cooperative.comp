#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { float16_t a[]; };
layout(binding = 1) readonly buffer B { float16_t b[]; };
layout(binding = 2) writeonly buffer Y { float16_t y[]; };
layout(push_constant) uniform Parameters { uint m, k, n; };
const uint stride = 24;
shared float16_t left[16 * stride], right[16 * stride];
shared float sums[16 * 16];

void main() {
  uint top = 16 * gl_WorkGroupID.y, first = 16 * gl_WorkGroupID.x;
  coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> p;
  coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> q;
  coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum =
      coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0);
  for (uint base = 0; base < k; base += 16) {
    for (uint at = gl_LocalInvocationIndex; at < 256; at += 64) {
      uint i = at / 16, j = at % 16;
      left[i * stride + j] = top + i < m && base + j < k ? a[(top + i) * k + base + j] : 0.hf;
      right[i * stride + j] = base + i < k && first + j < n ? b[(base + i) * n + first + j] : 0.hf;
    }
    barrier();
    if (gl_SubgroupID == 0) {
      coopMatLoad(p, left, 0, stride, gl_CooperativeMatrixLayoutRowMajor);
      coopMatLoad(q, right, 0, stride, gl_CooperativeMatrixLayoutRowMajor);
      sum = coopMatMulAdd(p, q, sum);
    }
    barrier();
  }
  if (gl_SubgroupID == 0) coopMatStore(sum, sums, 0, 16, gl_CooperativeMatrixLayoutColumnMajor);
  barrier();
  for (uint at = gl_LocalInvocationIndex; at < 256; at += 64) {
    uint i = top + at % 16, j = first + at / 16;
    if (i < m && j < n) y[i * n + j] = float16_t(sums[at]);
  }
}
