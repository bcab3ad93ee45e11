"""The judge, measured on kernels that are known to be right or wrong."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from zoo.zoo import ROOT, ZOO, exam, judge, kernels, labels


def name(kernel):
    return kernel.name


@pytest.mark.parametrize("flags", [["--quick"], pytest.param([], marks=pytest.mark.full)], ids=str)
@pytest.mark.parametrize("kernel", kernels("right"), ids=name)
def test_a_right_kernel_passes(kernel, flags):
    verdict = judge(kernel, *flags)
    assert verdict.exit_code == 0, verdict.output


def test_every_wrong_kernel_fails_and_most_causes_are_named(record_property):
    wrong = kernels("wrong")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = dict(zip(wrong, pool.map(judge, wrong), strict=True))
    assert {k.name: v.output for k, v in verdicts.items() if v.exit_code != 1} == {}
    named = {k: v.cause_kind for k, v in verdicts.items() if v.cause_kind}
    mistaken = {k.name: kind for k, kind in named.items() if kind not in labels(k)}
    record_property("causes", f"{len(named)} named of {len(wrong)}; mistaken: {mistaken}")
    assert len(named) - len(mistaken) >= 0.70 * len(wrong)
    assert len(mistaken) <= 0.05 * len(wrong), mistaken


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        ("layer_norm--bf16-mean.c", "the mean is kept in too few bits"),
        ("log_softmax--log-of-softmax.c", "only where the probability underflows"),
    ],
)
def test_a_cause_is_told_from_the_commoner_one_with_the_same_cure(kernel, words):
    assert words in judge(ZOO / "wrong" / kernel).output


@pytest.mark.full
@pytest.mark.parametrize("kernel", exam(), ids=name)
def test_the_verdict_does_not_depend_on_the_seed(kernel):
    codes = [judge(kernel, "--fail-fast", "--seed", str(seed)).exit_code for seed in range(2, 12)]
    assert codes == [kernel.parent.name == "wrong"] * 10


@pytest.mark.full
def test_only_harmless_mutants_survive():
    done = subprocess.run(
        [sys.executable, ROOT / "tools/zoo/mutants.py"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
