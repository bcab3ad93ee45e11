struct Shape { rows: u32, cols: u32, eps: f32 }

@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage> gain: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
@group(0) @binding(3) var<uniform> shape: Shape;

override LANES: u32;
var<workgroup> sums: array<f32, LANES>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = group.y * 1024u + group.x;
  if row >= shape.rows { return; }
  let first = row * shape.cols;
  var squares = 0.0;
  for (var c = lane; c < shape.cols; c += LANES) { squares += x[first + c] * x[first + c]; }
  sums[lane] = squares;
  for (var reach = LANES / 2u; reach > 0u; reach /= 2u) {
    workgroupBarrier();
    if lane < reach { sums[lane] += sums[lane + reach]; }
  }
  workgroupBarrier();
  let factor = inverseSqrt(sums[0] / f32(shape.cols) + shape.eps);
  for (var c = lane; c < shape.cols; c += LANES) { y[first + c] = x[first + c] * factor * gain[c]; }
}
