"""In every API, exit code 1 is for a wrong kernel: not for a driver's fault, nor a manifest's."""

import json

import pytest

KINDS = ["comp", "wgsl", "cl"]


@pytest.fixture
def with_fault(judge_scale, scale_source, faulty_vulkan, faulty_opencl):
    def run(kind, fault, *flags):
        entry = "scale" if kind == "wgsl" else "main"
        env = faulty_opencl(fault) if kind == "cl" else faulty_vulkan(fault, entry)
        return judge_scale(kind, scale_source(kind), *flags, env=env)

    return run


@pytest.mark.parametrize("fault", ["error", "crash", "lazy"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_driver_that_cannot_compile_leaves_the_run_incomplete(with_fault, kind, fault):
    code, printed = with_fault(kind, fault)
    assert code == 3, printed
    assert "could not compile" in printed


def test_so_does_one_that_never_finishes_compiling(with_fault):
    code, printed = with_fault("comp", "hang", "--timeout", 1)
    assert code == 3, printed
    assert "the driver could not compile the kernel: it gave no answer" in printed


@pytest.mark.parametrize("kind", KINDS)
def test_a_failure_once_the_kernel_runs_is_the_kernels(with_fault, kind):
    code, printed = with_fault(kind, "running")
    assert code == 1, printed


def test_a_launch_that_the_device_has_no_room_for_is_incomplete(with_fault):
    code, printed = with_fault("cl", "busy")
    assert code == 3, printed
    assert "starting the kernel" in printed


@pytest.mark.parametrize("kind", KINDS)
def test_a_call_without_workgroups_is_a_set_up_error(judge_scale, scale_source, kind):
    code, printed = judge_scale(kind, scale_source(kind), groups='["1", "floor(n / 512)"]')
    assert code == 2, printed
    assert "k.toml:3: `groups` dispatches no workgroups at n = 300" in printed


@pytest.mark.parametrize(("idle", "expected"), [("floor(n / 512)", 0), ("0", 2)])
@pytest.mark.parametrize("kind", KINDS)
def test_one_pass_may_be_idle_but_not_always(judge_scale, scale_source, kind, idle, expected):
    passes = f'[[pass]]\ngroups = ["{idle}"]\n[[pass]]\n'
    code, printed = judge_scale(kind, scale_source(kind), passes=passes)
    assert code == expected, printed
    assert ("no workgroups at any size" in printed) == (expected == 2)


@pytest.mark.parametrize(
    ("kind", "keys"), [("comp", {}), ("wgsl", {}), ("cl", {"local": '["8192"]'})]
)
def test_a_workgroup_past_the_devices_is_incomplete(judge_scale, scale_source, kind, keys):
    code, printed = judge_scale(kind, scale_source(kind, lanes=8192), **keys)
    assert code == 3, printed
    assert "needs a workgroup of 8192 × 1 × 1" in printed


def test_what_one_kernel_lacks_does_not_stop_another(ulpine, scale_source, tmp_path):
    (tmp_path / "k.cl").write_text(scale_source("cl"))
    (tmp_path / "half.cl").write_text(scale_source("cl", statements="intel_sub_group_shuffle(i);"))
    (tmp_path / "k.toml").write_text(
        'op = "scale"\ngroups = ["ceil(n / 32)"]\nlocal = ["32"]\n'
        '[[kernel]]\ntype = "f16"\nsource = "half.cl"\n[[kernel]]\nsource = "k.cl"\n'
    )
    done = ulpine("check", "k.toml", "--quick", "--json", "report.json")
    assert done.returncode == 3, done.stdout + done.stderr
    results = json.loads((tmp_path / "report.json").read_text())["results"]
    assert {result["type"]: result["verdict"] for result in results} == {
        "f32": "pass",
        "f16": "skipped",
    }
