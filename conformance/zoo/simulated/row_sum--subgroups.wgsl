enable subgroups;

@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<storage, read_write> sums: array<array<f32, 32>>;
@group(0) @binding(3) var<uniform> shape: vec2u;

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32,
        @builtin(subgroup_size) size: u32) {
  let row = group.y * 4096 + group.x;
  if row >= shape.x { return; }
  var sum = 0.0;
  for (var c = lane; c < shape.y; c += 128) { sum += x[row * shape.y + c]; }
  sum = subgroupAdd(sum);
  if lane % size == 0 { sums[row][lane / size] = sum; }
  storageBarrier();
  if lane != 0 { return; }
  for (var i = 1u; i < 128 / size; i++) { sum += sums[row][i]; }
  y[row] = sum;
}
