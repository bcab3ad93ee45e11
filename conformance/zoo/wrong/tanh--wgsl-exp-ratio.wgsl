@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
var<immediate> n: u32;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if id.x >= n { return; }
  let grown = exp(2.0 * x[id.x]);
  y[id.x] = (grown - 1.0) / (grown + 1.0);
}
