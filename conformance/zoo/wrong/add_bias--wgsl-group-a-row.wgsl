@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage> bias: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
@group(0) @binding(3) var<uniform> cols: u32;

@compute @workgroup_size(8)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  for (var c = lane; c < cols; c += 8u) {
    y[group.x * cols + c] = x[group.x * cols + c] + bias[c];
  }
}
