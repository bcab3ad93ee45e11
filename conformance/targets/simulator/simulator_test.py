"""The simulator as a user meets it: what it finds, how that is reported, and what it leaves out."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

SHADER = """\
#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform P { uint n; float s; };
shared float tile[64];
void main() {
  uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x;
  tile[63 - lane] = i < n ? x[i] : 0;
  barrier();
  if (i < n) y[i] = tile[63 - lane] * s;
}
"""
# Invocation 0 reads what invocation 63 wrote, and adds nothing of it.
RACE = {"barrier();": "", "* s;": "* s + (isnan(tile[lane]) ? 1 : -0.0);"}
NO_DRIVER = {"VK_DRIVER_FILES": "absent.json", "VK_ICD_FILENAMES": "absent.json"}


@pytest.fixture
def check(ulpine, tmp_path):
    def run(edits, *flags, selector="", keys="", source="k.comp", env=None):
        text = SHADER
        for old, new in edits.items():
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "k.comp").write_text(text)
        (tmp_path / "k.toml").write_text(
            f'op = "scale"\nsource = "{source}"\ngroups = ["ceil(n / 64)"]\n{keys}\n'
        )
        done = ulpine("check", f"k.toml{selector}", "--quick", "--json", "r.json", *flags, env=env)
        report = tmp_path / "r.json"
        return done, json.loads(report.read_text())["results"] if report.exists() else []

    return run


def test_a_pass_says_what_it_covers(check):
    done, (driver, simulated) = check({})
    assert (done.returncode, "simulated" in driver) == (0, False)
    assert simulated["simulated"]["subgroup_sizes"] == [4, 8, 16, 32, 64, 128]
    assert "races" in simulated["simulated"]["checks"]
    assert "subgroups of 4, 8, 16, 32, 64, 128" in done.stdout


def test_a_race_is_found_by_default_and_is_in_every_report(check, ulpine, tmp_path):
    done, (_, simulated) = check(RACE, "--junit", "r.xml", "--html", "r.html")
    finding = simulated["finding"]
    assert (done.returncode, finding["kind"]) == (1, "race")
    assert re.fullmatch(r"tile\[\d+\]", finding["variable"])
    assert [(event["action"], event["source"]) for event in finding["events"]] == [
        ("writes", "k.comp:10"),
        ("reads", "k.comp:12"),
    ]
    assert simulated["case"].startswith("n=1 ")
    junit = "".join(ElementTree.parse(tmp_path / "r.xml").getroot().itertext())
    for text in (done.stdout, junit, (tmp_path / "r.html").read_text()):
        assert simulated["detail"] in text
    assert simulated["detail"] in ulpine("replay", simulated["replay"]).stdout
    check({})
    assert ulpine("replay", simulated["replay"], "k.toml").returncode == 0


def test_a_finding_survives_a_merge(check, ulpine, tmp_path):
    results = []
    for i in (1, 2):
        results += check(RACE, "--shard", f"{i}/2")[1]
        (tmp_path / "r.json").rename(tmp_path / f"{i}.json")
    assert ulpine("merge", "1.json", "2.json", "--json", "all.json").returncode == 1
    merged = json.loads((tmp_path / "all.json").read_text())["results"]
    assert (
        [r["finding"] for r in merged if "finding" in r]
        == [r["finding"] for r in results if "finding" in r]
        != []
    )


def test_it_needs_no_driver(check):
    assert check({}, selector=":sim", env=NO_DRIVER)[0].returncode == 0
    assert check({}, env=NO_DRIVER)[0].returncode == 3
    assert check(RACE, env=NO_DRIVER)[0].returncode == 1


def test_requires_narrows_the_subgroup_sizes(check):
    only_32 = {"* s;": "* s * (gl_SubgroupSize / 32.0);"}
    done, results = check(only_32, keys='requires = "subgroup_size == 32"')
    assert (done.returncode, results[-1]["simulated"]["subgroup_sizes"]) == (0, [32]), done.stdout
    done, (result,) = check(only_32, selector=":sim")
    assert (done.returncode, result["cause_kind"]) == (1, "subgroups")
    assert check(only_32, selector=":sim32")[0].returncode == 0


def test_robust_access_admits_a_stray_read_whose_value_is_not_used(check):
    unguarded = {"i < n ? x[i] : 0": "x[i]"}
    done, (result,) = check(unguarded, selector=":sim")
    assert (done.returncode, result["finding"]["kind"]) == (1, "stray-read")
    assert check(unguarded, selector=":sim", keys="robust_access = true")[0].returncode == 0


def test_an_endless_loop_is_a_hang(check):
    endless = {"  barrier();": "  while (n != 0) tile[63 - lane] += 0;\n  barrier();"}
    done, (result,) = check(endless, selector=":sim32")
    assert (done.returncode, result["finding"]["kind"]) == (1, "hang")
    assert "k.comp:11" in result["detail"]


def test_a_module_that_is_cut_short_is_refused(check, tmp_path):
    command = ["glslc", "--target-env=vulkan1.2", "-fshader-stage=compute", "-", "-o", "-"]
    spirv = subprocess.check_output(command, input=SHADER.encode())
    (tmp_path / "k.spv").write_bytes(spirv)
    assert check({}, selector=":sim", source="k.spv")[0].returncode == 0
    (tmp_path / "k.spv").write_bytes(spirv[:-40])
    done, _ = check({}, selector=":sim", source="k.spv")
    assert (done.returncode, "k.spv" in done.stderr) == (2, True)


def test_an_instruction_that_it_lacks_is_incomplete_by_name(check):
    edits = {"* s;": "* s + determinant(mat2(x[i], 0, 0, 0));"}
    done, results = check(edits)
    assert done.returncode == 3, done.stdout
    assert "determinant()" in results[-1]["reason"]


def test_it_gives_a_drivers_bits_where_the_arithmetic_is_specified(check, ulpine, tmp_path):
    check({})
    write = ("golden", "write", "suite", "--op", "scale", "--type", "f32", "--max-bytes", "200KB")
    assert ulpine(*write).returncode == 0
    hashes = []
    for i, target in enumerate(["k.toml:0", "k.toml:sim32"]):
        assert ulpine("golden", "run", "suite", target, "--out", f"out{i}").returncode == 0
        assert ulpine("golden", "judge", "suite", f"out{i}", "--json", "j.json").returncode == 0
        (result,) = json.loads((tmp_path / "j.json").read_text())["results"]
        hashes.append([case[3] for case in result["each_case"]])
    assert hashes[0] == hashes[1] != []


def test_opencl_is_incomplete_without_oclgrind(ulpine, root, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "ld").symlink_to("/usr/bin/ld")  # For PoCL.
    kernel = root / "conformance/zoo/simulated/matmul--local-tiles.toml"
    done = ulpine("check", kernel, "--quick", env={"PATH": str(tmp_path / "bin")})
    assert (done.returncode, "install oclgrind" in done.stdout) == (3, True), done.stdout
