@group(0) @binding(0) var<storage> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
@group(0) @binding(1 + 1) var<uniform> shape: vec2u;
var<workgroup> top: atomic<u32>;

const sign = 1u << 31;

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = group.y * 4096 + group.x;
  if row >= shape.x { return; }
  for (var c = lane; c < shape.y; c += 128) {
    let bits = x[row * shape.y + c];
    atomicMax(&top, select(~bits, bits | sign, bits < sign));
  }
  workgroupBarrier();
  let order = atomicLoad(&top);
  if lane == 0 { y[row] = select(order ^ sign, ~order, order < sign); }
}
