"""Small kernels of the op `scale` in each API, and drivers with faults, for the engines' tests."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

GLSL = """\
#version 450
{declarations}
layout(local_size_x = {lanes}) in;
layout(binding = 0) readonly buffer X {{ float x[]; }};
layout(binding = 1) writeonly buffer Y {{ float y[]; }};
layout(push_constant) uniform Parameters {{ uint n; float s; }};
void main() {{
  uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationIndex;
  float extra = 0;
  {statements}
  if (i < n) y[i] = x[i] * s + extra;
}}
"""
WGSL = """\
{declarations}
struct Parameters {{ n: u32, s: f32 }}
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> p: Parameters;
@compute @workgroup_size({lanes})
fn scale(@builtin(global_invocation_id) id: vec3u{parameters}) {{
  var extra = 0.0;
  {statements}
  if id.x < p.n {{ y[id.x] = x[id.x] * p.s + extra; }}
}}
"""
OPENCL = """\
{declarations}
kernel void scale(global const float* x, global float* y, ulong n, float s{parameters}) {{
  const size_t i = get_global_id(0);
  float extra = 0;
  {statements}
  if (i < n) y[i] = x[i] * s + extra;
}}
"""
SOURCES = {"comp": GLSL, "wgsl": WGSL, "cl": OPENCL}
KEYS = {
    "wgsl": {"bindings": '{ 0 = "x", 1 = "y", 2 = ["u32 n", "f32 s"] }'},
    "cl": {"local": '["32"]'},
}


@pytest.fixture
def scale_source():
    """A kernel that is right as long as its `statements` leave `extra` at 0."""

    def source(kind, declarations="", statements="", parameters="", lanes=32):
        return SOURCES[kind].format(
            declarations=declarations, statements=statements, parameters=parameters, lanes=lanes
        )

    return source


@pytest.fixture
def judge_scale(ulpine, save_replay, tmp_path):
    """Judges a source on one case of 300 elements. Gives the exit code and all that was said."""

    def run(kind, source, *flags, env=None, passes="", **keys):
        (tmp_path / f"k.{kind}").write_bytes(source.encode() if isinstance(source, str) else source)
        usual = {"op": '"scale"', "source": f'"k.{kind}"', "groups": '["ceil(n / 32)"]'}
        lines = (f"{key} = {value}\n" for key, value in (usual | KEYS.get(kind, {}) | keys).items())
        (tmp_path / "k.toml").write_text("".join(lines) + passes)
        x = np.linspace(1, 2, 300, dtype=np.float32)
        case = save_replay("k.toml", "scale", {"n": len(x)}, {"x": x}, scalars={"s": 3})
        env = {"ULPINE_PYTHON": sys.executable} | (env or {})
        done = ulpine("replay", case, "k.toml", *flags, env=env)
        return done.returncode, done.stdout + done.stderr

    return run


def built(name, folder):
    library = folder / f"{name}.so"
    source = Path(__file__).with_name(f"{name}.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    return str(library)


def vulkan_driver(path):
    return {"VK_DRIVER_FILES": str(path), "VK_ICD_FILENAMES": str(path)}


@pytest.fixture(scope="session")
def faulty_vulkan(tmp_path_factory):
    """The environment in which Vulkan has one of the faults of faulty_vulkan.c, or none."""
    folder = tmp_path_factory.mktemp("vulkan")
    driver = {"api_version": "1.3.0", "library_path": built("faulty_vulkan", folder)}
    (folder / "icd.json").write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))

    def environment(fault, entry="main"):
        return vulkan_driver(folder / "icd.json") | {"FAULT": fault, "DOOMED": entry}

    return environment


@pytest.fixture(scope="session")
def faulty_opencl(tmp_path_factory):
    """The same for faulty_opencl.c."""
    layer = built("faulty_opencl", tmp_path_factory.mktemp("opencl"))
    return lambda fault: {"OPENCL_LAYERS": layer, "FAULT": fault}


@pytest.fixture
def newer_lavapipe():
    path = os.environ.get("ULPINE_NEW_LAVAPIPE_ICD") or pytest.skip("no newer lavapipe")
    return vulkan_driver(path)
