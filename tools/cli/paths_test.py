"""Any path works, for every kind of source, and so does the replay command of a failure."""

import json
import os
import re
import subprocess
import sys

import pytest

# They run the Python package, which the sanitized build does not have.
pytestmark = pytest.mark.unsanitized

ODD = """-é "a", 'b': $c"""

# Each is `scale`, too large by FACTOR, which a header in another folder defines where there is one.
C = """#include "factor.h"
void scale_f32(float* x, float* y, long n, float s) { while (n--) y[n] = x[n] * s * FACTOR; }
"""
GLSL = """#version 450
#include "factor.h"
layout(local_size_x = 64) in;
layout(binding = 0) buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform P { uint n; float s; };
void main() { uint i = gl_GlobalInvocationID.x; if (i < n) y[i] = x[i] * s * FACTOR; }
"""
OPENCL = """#include "factor.h"
kernel void scale(global float* x, global float* y, ulong n, float s) {
  if (get_global_id(0) < n) y[get_global_id(0)] = x[get_global_id(0)] * s * FACTOR;
}
"""
WGSL = """struct P { n: u32, s: f32 }
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> p: P;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
  if id.x < p.n { y[id.x] = x[id.x] * p.s * 2; }
}
"""
PYTHON = "from factor import FACTOR\ndef wrong(x, s):\n    return x * s * FACTOR\n"
INCLUDE, GROUPS = f"include = {json.dumps(ODD)}\n", 'groups = ["ceil(n / 64)"]\n'
BINDINGS = 'bindings = { 0 = "x", 1 = "y", 2 = ["u32 n", "f32 s"] }\n'


class Project:
    """A working folder with an odd name. In it another, which has the sources, and in that a third,
    which has a header. The shell's `ulpine` is the one that pip installs."""

    def __init__(self, root, tmp_path):
        self.folder = tmp_path / ODD
        self.sources = self.folder / ODD
        (self.sources / ODD).mkdir(parents=True)
        (self.sources / ODD / "factor.h").write_text("#define FACTOR 2\n")
        home = tmp_path / f"home{ODD}"
        home.mkdir()
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("XDG_")}
        self.env |= {"HOME": str(home), "TMPDIR": str(home), "LANG": "C", "LC_ALL": "C"}
        self.env |= {"PYTHON": sys.executable, "PYTHONPATH": str(root / "build/python")}

    def write(self, extension, text):
        (self.sources / f"{ODD}{extension}").write_text(text, encoding="utf-8")
        return f"{ODD}/{ODD}{extension}"

    def manifest(self, extensions, keys):
        sources = json.dumps([f"{ODD}{extension}" for extension in extensions])
        return self.write(".toml", f'op = "scale"\nsource = {sources}\n{keys}')

    def shell(self, command, *arguments):
        script = f'ulpine() {{ "$PYTHON" -m ulpine "$@"; }}; {command}'
        return subprocess.run(
            ["sh", "-c", script, "sh", *arguments],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def ulpine(self, *arguments):
        return self.shell('ulpine "$@"', *arguments)

    def assert_fails_and_replays(self, target):
        outputs = [f"--failures={ODD}/failures", f"--json={ODD}/report.json"]
        done = self.ulpine("check", "--quick", "--fail-fast", "--op=scale", *outputs, "--", target)
        assert done.returncode == 1, done.stdout + done.stderr
        result = json.loads((self.sources / "report.json").read_bytes())["results"][0]
        assert result["gate"] in ("bound", "exact"), done.stdout
        again = self.shell(re.search(r"replay +(ulpine replay .*)", done.stdout)[1])
        assert again.returncode == 1, again.stdout + again.stderr
        assert result["detail"] in again.stdout


@pytest.fixture
def project(root, tmp_path):
    return Project(root, tmp_path)


@pytest.mark.parametrize(
    ("extension", "source", "keys"),
    [
        (".c", C, INCLUDE),
        (".comp", GLSL, INCLUDE + GROUPS),
        (".cl", OPENCL, INCLUDE + GROUPS + 'local = ["64"]'),
        (".wgsl", WGSL, GROUPS + BINDINGS),
    ],
    ids=["C", "GLSL", "OpenCL", "WGSL"],
)
def test_a_manifest(project, extension, source, keys):
    project.write(extension, source)
    project.assert_fails_and_replays(project.manifest([extension], keys))


def test_a_file_in_the_default_convention(project):
    (project.sources / ODD / "factor.h").rename(project.sources / "factor.h")
    project.assert_fails_and_replays(project.write(".so.cpp", C))


def test_a_library_that_a_source_calls(project):
    wrapper = C.replace('#include "factor.h"', "extern float FACTOR;")
    project.write(".c", wrapper)
    command = ["cc", "-shared", "-xc", "-", "-Wl,-soname,libfactor.so", "-o", "libfactor.so"]
    subprocess.run(command, input=b"float FACTOR = 2;", cwd=project.sources, check=True)
    (project.sources / f"{ODD}.so").symlink_to("libfactor.so")
    project.assert_fails_and_replays(project.manifest([".c", ".so"], ""))


def test_a_python_function(project):
    (project.sources / "factor.py").write_text("FACTOR = 2\n")
    target = project.write(".py", PYTHON) + ":wrong"
    project.assert_fails_and_replays(target)
    flags = ["--quick", "--fail-fast", "--op=scale", "--brief", f"--json={ODD}/new/report.json"]
    assert json.loads(project.ulpine("check", *flags, "--", target).stdout)["verdict"] == "fail"
    assert json.loads((project.sources / "new/report.json").read_bytes())["verdict"] == "fail"


def test_a_draft(project):
    done = project.ulpine("init", f"-I{ODD}/{ODD}", "scale", "--", project.write(".comp", GLSL))
    assert done.returncode == 0, done.stderr
    (project.folder / "draft.toml").write_text(done.stdout, encoding="utf-8")
    project.assert_fails_and_replays("draft.toml")


def test_evidence(project):
    target = project.write(".c", C.replace('#include "factor.h"', "#define FACTOR 1"))
    for shard in "12":
        flags = ["--quick", "--op=scale", "--type=f32", f"--shard={shard}/2"]
        done = project.ulpine("certify", *flags, f"--out={ODD}/{shard}", "--", target)
        assert done.returncode in (0, 3), done.stderr
    merged = project.ulpine("merge", f"--out={ODD}/whole", "--", f"{ODD}/1", f"{ODD}/2")
    verified = project.ulpine("verify", "--", f"{ODD}/whole")
    assert all("1 passed" in done.stdout for done in (merged, verified)), merged.stderr
