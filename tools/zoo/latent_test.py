"""The simulators, measured on faults that a friendly driver may hide and on close calls."""

import pytest
from zoo import zoo
from zoo.latent import close_calls, listed_faults, lost_barriers


def judge(*arguments):
    verdict = zoo.judge(*arguments)
    if verdict.exit_code == 3 and "install newer tools" in verdict.output:
        pytest.skip("it needs conda-forge's shaderc")
    return verdict


def name(kernel_or_fault):
    return kernel_or_fault.name


@pytest.mark.parametrize("flags", [["--quick"], pytest.param([], marks=pytest.mark.full)], ids=str)
@pytest.mark.parametrize("kernel", close_calls(), ids=name)
def test_a_close_call_passes(kernel, flags):
    verdict = judge(kernel, *flags)
    assert verdict.exit_code == 0, verdict.output


@pytest.mark.parametrize("fault", list(listed_faults()), ids=name)
def test_a_latent_fault_is_named(fault, tmp_path):
    verdict = judge(f"{fault.write(tmp_path)}:sim")
    kind = verdict.finding_kind or verdict.cause_kind
    assert (verdict.exit_code, kind) == (1, fault.kind), verdict.output


@pytest.mark.full
@pytest.mark.parametrize("fault", list(lost_barriers()), ids=name)
def test_a_lost_barrier_is_found(fault, tmp_path):
    verdict = judge(f"{fault.write(tmp_path)}:sim")
    kind = verdict.finding_kind or verdict.cause_kind
    assert (verdict.exit_code, kind) in [(1, "race"), (1, "undefined-value")], verdict.output
