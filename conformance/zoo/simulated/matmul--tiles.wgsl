struct Shape { m: u32, k: u32, n: u32 }

@group(0) @binding(0) var<storage> a: array<f32>;
@group(0) @binding(1) var<storage> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
@group(0) @binding(3) var<uniform> shape: Shape;
var<workgroup> left: array<array<f32, 8>, 8>;
var<workgroup> right: array<array<f32, 8>, 8>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) own: vec3u) {
  var sum = 0.0;
  for (var base = 0u; base < shape.k; base += 8) {
    left[own.y][own.x] = select(0, a[id.y * shape.k + base + own.x], base + own.x < shape.k);
    right[own.y][own.x] = select(0, b[(base + own.y) * shape.n + id.x], base + own.y < shape.k);
    workgroupBarrier();
    for (var j = 0u; j < 8; j++) { sum += left[own.y][j] * right[j][own.x]; }
    workgroupBarrier();
  }
  if id.y < shape.m && id.x < shape.n { y[id.y * shape.n + id.x] = sum; }
}
