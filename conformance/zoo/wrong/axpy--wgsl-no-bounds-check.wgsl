@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<uniform> s: f32;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  y[id.x] += s * x[id.x];
}
