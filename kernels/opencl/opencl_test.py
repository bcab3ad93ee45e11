"""The OpenCL plug-in, built as a vendor would build it, and as the target `opencl`."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
GPT2_OPS = {
    *("exp", "tanh", "gelu", "add", "linear", "matmul", "matmul_t", "softmax", "layer_norm"),
    *("masked_scores", "causal_softmax", "causal_matmul", "attention", "embed"),
    *("argmax", "top_k", "sample_top_k"),
}

# Built-in functions that err by as much as OpenCL's table allows, to either side.
WORST_BUILT_INS = """
float worst(double exact, double ulps) {
  const float nearest = (float)exact;
  if (!isnormal(nearest)) return nearest;
  const double error = ldexp(ulps, ilogb(exact) - 23);
  const bool up = popcount(as_uint(nearest)) & 1;
  return up ? convert_float_rtn(exact + error) : convert_float_rtp(exact - error);
}
float worstExp(float x) { return x == 0 ? 1 : worst(exp((double)x), 3); }
#undef exp
#undef rsqrt
#define exp worstExp
#define rsqrt(x) worst(1 / sqrt((double)(x)), 2)
#define over(a, b) worst((double)(a) / (b), 2.5)
"""


def cmake(*arguments):
    subprocess.run(["cmake", *map(str, arguments)], check=True)


@pytest.fixture
def source(tmp_path):
    """A copy of the project, from which nothing else of ulpine can be reached."""
    return shutil.copytree(HERE, tmp_path / "source")


@pytest.fixture
def build(program, source, tmp_path):
    """Builds the copy against the installed header, and gives the library."""

    def run():
        prefix, folder = tmp_path / "prefix", tmp_path / "build"
        cmake("--install", program.parent, "--component", "backend", "--prefix", prefix)
        assert [p for p in prefix.rglob("*") if p.is_file()] == [
            prefix / "include/ulpine/backend.h"
        ]
        cmake("-S", source, "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
        cmake("--build", folder)
        return folder / "libulpine_opencl.so"

    return run


@pytest.fixture
def passes(ulpine, tmp_path):
    """Asserts that the whole GPT-2 table and the seeded model pass."""

    def check(target, *flags, env=None):
        done = ulpine("check", target, *flags, "--json", "report.json", env=env)
        assert done.returncode == 0, done.stdout + done.stderr
        results = json.loads((tmp_path / "report.json").read_text())["results"]
        verdicts = {(result["op"], result["type"], result["verdict"]) for result in results}
        assert verdicts == {(op, "f32", "pass") for op in GPT2_OPS | {"logits", "sampling"}}

    return check


def test_built_against_the_installed_header_alone_it_passes(build, passes):
    passes(build(), "--quick")


def test_a_device_is_chosen_by_number(ulpine):
    assert ulpine("check", "opencl:0", "--op", "add", "--quick").returncode == 0
    done = ulpine("check", "opencl:99")
    assert done.returncode == 2
    assert "no OpenCL device '99', only:\n  0: " in done.stderr


@pytest.mark.parametrize("flags", [("--op", "rope"), ("--op", "add", "--type", "f16")])
def test_what_it_lacks_is_not_passed(ulpine, flags):
    assert ulpine("check", "opencl", *flags).returncode == 3


def test_without_a_platform_it_says_what_to_install(ulpine, tmp_path):
    done = ulpine("check", "opencl", env={"OCL_ICD_VENDORS": str(tmp_path)})
    assert done.returncode == 3
    assert "pocl-opencl-icd" in done.stdout + done.stderr


@pytest.mark.full
def test_it_passes_at_normal_effort(passes):
    passes("opencl")


@pytest.mark.full
def test_it_passes_on_the_worst_device_that_opencl_allows(source, build, passes):
    common = source / "common.cl"
    text = common.read_text()
    for plain, worst in [
        ("= a / b", "= over(a, b)"),
        ("fma(-quotient, b, a) / b", "over(fma(-quotient, b, a), b)"),
    ]:
        assert text.count(plain) == 1
        text = text.replace(plain, worst)
    common.write_text(WORST_BUILT_INS + text)
    device = {"POCL_MAX_WORK_GROUP_SIZE": "3", "POCL_EXTRA_BUILD_FLAGS": "-cl-denorms-are-zero"}
    passes(build(), "--quick", env=device)


@pytest.mark.full
def test_its_greedy_text_is_the_references(ulpine):
    def text(backend):
        done = ulpine(
            *("generate", "--model", "distilbert/distilgpt2", "--backend", backend),
            *("--prompt", "The capital of France is", "--top-k", 1, "--tokens", 12),
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    expected = text("reference")
    assert len(expected.split()) > 5
    assert text("opencl") == expected


@pytest.mark.full
def test_its_certificate_verifies(ulpine, program, tmp_path):
    done = ulpine("certify", "opencl", "--suite", "gpt2-2", "--out", "certificate")
    assert done.returncode == 0, done.stdout + done.stderr
    done = ulpine("verify", "certificate")
    assert done.returncode == 0, done.stdout + done.stderr
    certificate = json.loads((tmp_path / "certificate/certificate.json").read_text())
    library = program.with_name("libulpine_opencl.so")
    assert certificate["status"] == "certified"
    assert certificate["binaries"][library.name] == hashlib.sha256(library.read_bytes()).hexdigest()
