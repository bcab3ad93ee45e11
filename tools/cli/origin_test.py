"""Certificates and shards record all that went into a kernel."""

import json

import pytest

MUL = "void mul_f32(float* a, float* b, float* y, size_t n) { while (n--) y[n] = a[n] * b[n]; }"
GLSL = """#version 450
#extension GL_GOOGLE_include_directive : require
#include "outer.h"
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform P { uint n; };
void main() { uint i = gl_GlobalInvocationID.x; if (i < n) y[i] = a[i] + b[i]; }
"""
OPENCL = """#include "outer.h"
kernel void k(global const float* a, global const float* b, global float* y, ulong n) {
  size_t i = get_global_id(0);
  if (i < n) y[i] = a[i] + b[i];
}
"""
MANIFEST = 'op = "add"\nrequires = ["n <= 64"]\ngroups = [1]\n'


@pytest.fixture
def merged(ulpine, tmp_path):
    """Merges two shards of `target`, with `between` called between them."""

    def run(target, between=lambda: None, env=None, front=ulpine):
        for index in (1, 2):
            flags = ["--quick", f"--shard={index}/2", f"--json={index}.json"]
            done = front("check", target, *flags, env=env if index == 2 else None)
            assert done.returncode in (0, 3), done.stdout + done.stderr
            between()
        return ulpine("merge", "1.json", "2.json")

    return run


@pytest.fixture
def inner(tmp_path):
    """Changes a header that outer.h includes."""
    (tmp_path / "é dir").mkdir()
    (tmp_path / "outer.h").write_text('#include "é dir/inner.h"\n')
    header = tmp_path / "é dir/inner.h"
    header.write_text("#define UNUSED 1\n")
    return lambda: header.write_text(header.read_text() + "\n")


@pytest.mark.parametrize("source", ["add.c", "add.cpp", "k.comp", "k.cl"])
def test_shards_agree_in_what_a_source_includes(merged, add_kernel, inner, tmp_path, source):
    target = "m.toml"
    if source.startswith("add"):
        target = add_kernel(source, head='#include "outer.h"')
    else:
        (tmp_path / source).write_text(GLSL if source == "k.comp" else OPENCL)
        local = "local = [64]" if source == "k.cl" else ""
        (tmp_path / target).write_text(f'{MANIFEST}source = "{source}"\n{local}')
    assert merged(target).returncode == 0
    done = merged(target, inner)
    assert (done.returncode, "inner.h" in done.stderr) == (2, True), done.stderr


@pytest.mark.unsanitized
def test_and_in_what_a_python_file_imports(merged, python_ulpine, tmp_path):
    (tmp_path / "k.py").write_text("import numpy, helper\nadd = lambda a, b: a + b\n")
    helper = tmp_path / "helper.py"
    helper.write_text("")
    assert merged("k.py", front=python_ulpine).returncode == 0
    origin = json.loads((tmp_path / "1.json").read_text())["origin"]
    assert [key for key in origin if "SHA" in key] == ["SHA-256 of helper.py", "SHA-256 of k.py"]
    done = merged("k.py", lambda: helper.write_text("x = 1"), front=python_ulpine)
    assert (done.returncode, "helper.py" in done.stderr) == (2, True)


def test_and_in_the_libraries_that_it_loads(merged, shell, add_kernel):
    def build(value):
        assert shell(f"echo 'int v = {value};' | cc -shared -xc - -o libv.so").returncode == 0

    build(1)
    add_kernel(head="extern int v;", then="if (!v) abort();")
    assert shell("cc -shared -fPIC add.c -L. -lv -Wl,-rpath,$PWD -o k.so").returncode == 0
    assert merged("k.so").returncode == 0
    done = merged("k.so", lambda: build(2))
    assert (done.returncode, "libv.so" in done.stderr) == (2, True)


def test_and_in_the_compiler(merged, add_kernel):
    done = merged(add_kernel(head=MUL), env={"CC": "cc -ffinite-math-only"})
    assert (done.returncode, "macros of cc" in done.stderr) == (2, True)


@pytest.mark.parametrize("command", [["check", "--op=exp"], ["sweep", "--op=exp", "--type=f16"]])
def test_a_relabelled_shard_is_no_other_shard(ulpine, tmp_path, command):
    ulpine(*command, "cpu:scalar", "--quick", "--shard=1/2", "--json=1.json")
    copy = json.loads((tmp_path / "1.json").read_text()) | {"shard": "2/2"}
    (tmp_path / "2.json").write_text(json.dumps(copy))
    done = ulpine("merge", "1.json", "2.json")
    assert (done.returncode, "is there twice" in done.stderr) == (2, True)


def test_a_certificate_hashes_headers_but_not_the_systems(ulpine, add_kernel, inner, tmp_path):
    add_kernel(head='#include "outer.h"')
    assert ulpine("certify", "add.c", "--op=add", "--quick", "--out=c").returncode == 3
    names = json.loads((tmp_path / "c/certificate.json").read_text())["binaries"]
    assert {name for name in names if name.endswith(".h")} == {"outer.h", "é dir/inner.h"}
