"""`--shard` and `merge`."""

import json

import pytest

# tanh is wrong in many bands, and add loses its tail.
KERNELS = """#include <math.h>
#include <stddef.h>
#define EACH for (size_t i = 0; i < n; i++)
void exp_f32(const float* x, float* y, size_t n) { EACH y[i] = x[i] != x[i] ? 0 : expf(x[i]); }
void tanh_f32(const float* x, float* y, size_t n) { EACH y[i] = 1 - 2 / (expf(2 * x[i]) + 1); }
void add_f32(const float* a, const float* b, float* y, size_t n) { n &= ~3; EACH y[i] = a[i] + b[i]; }
void mul_f32(const float* a, const float* b, float* y, size_t n) { EACH y[i] = a[i] * b[i]; }
void relu2_f32(const float* x, float* y, size_t n) {
  EACH { if (x[i] > 1e30f && x[i] < 1e31f) __builtin_trap(); y[i] = x[i] < 0 ? 0 : x[i] * x[i]; }
}"""  # noqa: E501
FORMS = ["json", "junit", "html"]


@pytest.fixture(autouse=True)
def kernels(tmp_path):
    (tmp_path / "k.c").write_text(KERNELS)


def shards(ulpine, count, *command):
    for i in range(1, count + 1):
        assert ulpine(*command, "--shard", f"{i}/{count}", "--json", f"{i}.json").returncode != 2
    return [f"{i}.json" for i in range(count, 0, -1)]


@pytest.mark.parametrize(
    ("count", "command"),
    [
        (3, ["check", "k.c", "--quick"]),
        (3, ["check", "cpu", "k.c", "--quick", "--op", "mul,top_k"]),
        (3, ["sweep", "k.c", "--stride", 65537]),
        (2, ["sweep", "cpu", "--op", "gelu", "--type", "bf16"]),
        pytest.param(4, ["check", "cpu:scalar", "--quick"], marks=pytest.mark.full),
    ],
)
def test_the_merged_report_is_that_of_one_run(ulpine, tmp_path, count, command):
    def outputs(name):
        return [word for form in FORMS for word in (f"--{form}", f"{name}.{form}")]

    command = [*command, "--failures", ""]
    whole = ulpine(*command, *outputs("whole"))
    merged = ulpine("merge", *shards(ulpine, count, *command), *outputs("merged"))
    assert (merged.returncode, merged.stdout) == (whole.returncode, whole.stdout), merged.stderr
    for form in FORMS:
        assert (tmp_path / f"merged.{form}").read_text() == (tmp_path / f"whole.{form}").read_text()


def test_a_missing_doubled_or_foreign_shard_is_refused(ulpine, tmp_path):
    command = ["check", "k.c", "--quick", "--op", "exp,mul"]
    second, first = shards(ulpine, 2, *command)

    def refusal(*parts):
        done = ulpine("merge", *parts)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    def foreign(*flags):
        ulpine(*command, *flags, "--json", "other.json")
        return refusal(first, "other.json")

    assert "missing shards: 1/2" in refusal(second)
    assert "2/2 is given twice" in refusal(first, second, second)
    assert "without --shard" in foreign()
    assert "number of shards" in foreign("--shard", "2/3")
    assert "seed" in foreign("--shard", "2/2", "--seed", 2)
    assert "--op" in foreign("--shard", "2/2", "--op", "add")
    assert "--profile" in foreign("--shard", "2/2", "--profile", "vulkan")
    (tmp_path / "k.c").write_text(KERNELS + "\n")
    assert "SHA-256 of k.c" in foreign("--shard", "2/2")
    stored = json.loads((tmp_path / second).read_text())
    stored["origin"]["device for k.c"] = "another"
    (tmp_path / second).write_text(json.dumps(stored))
    assert "device for k.c" in refusal(first, second)


def test_what_cannot_be_split_is_refused(ulpine):
    for flags in (["--seed", "fresh"], ["--model", "m"]):
        assert ulpine("check", "k.c", "--shard", "1/2", *flags).returncode == 2
    for shard in ("0/2", "3/2", "2", "1/2/3", "-1/2", "", "1/5000"):
        assert "I/N" in ulpine("check", "k.c", f"--shard={shard}", "--quick").stderr


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (["--quick", "--op", "exp,add", "--type", "f32,f16"], 3),
        pytest.param(["--suite", "gpt2-2"], 0, marks=pytest.mark.full),
    ],
)
def test_the_merged_certificate_is_that_of_one_run(ulpine, tmp_path, flags, status):
    assert ulpine("certify", "cpu", *flags, "--out", "whole").returncode == status
    parts = [f"part{i}" for i in range(1, 6)]
    for i, part in enumerate(parts, 1):
        ulpine("certify", "cpu", *flags, "--shard", f"{i}/5", "--out", part)
    assert "--out" in ulpine("merge", *parts).stderr
    assert ulpine("merge", *parts, "--out", "merged").returncode == status
    assert contents(tmp_path / "merged") == contents(tmp_path / "whole")
    next((tmp_path / "part2/answers").iterdir()).unlink()
    assert "there is no answer" in ulpine("merge", *parts, "--out", "again").stderr
