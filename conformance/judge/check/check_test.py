"""Faults planted in small C kernels, each of which one gate has to catch."""

import json

import pytest

HEAD = "#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n"


def add(statement, before=""):
    return f"""void add_f32(const float* a, const float* b, float* y, size_t n) {{
      {before}; for (size_t i = 0; i < n; i++) {{ {statement}; }} }}"""


def matmul(term, skip="0"):
    return f"""void matmul_f32(const float* a, const float* b, float* y,
                          size_t m, size_t k, size_t n) {{
      for (size_t i = 0; i < m * n; i++) {{
        float sum = 0;
        for (size_t p = 0; p < k; p++) {{
          float t = a[i / n * k + p] * b[p * n + i % n];
          if (!({skip})) sum += {term};
        }}
        y[i] = sum;
      }} }}"""


# Errors in long, dense sums only: inside H, but far above σ.
NOISY = (
    "(dense = (!p || dense) && t != rintf(t)) && k > 4000 && p > 999"
    " ? t * (p % 2 ? 1.00001f : 0.99999f) : t"
)
RIGHT = add("y[i] = a[i] + b[i]")


@pytest.fixture
def check(ulpine, tmp_path):
    def run(source, *flags):
        (tmp_path / "k.c").write_text(HEAD + source)
        done = ulpine("check", "k.c", "--json", "report.json", *flags)
        return done, json.loads((tmp_path / "report.json").read_text())["results"][0]

    return run


@pytest.mark.parametrize(
    ("source", "gate", "cause"),
    [
        (
            add("y[i] = (a[i] + b[i]) * (a[i] * b[i] == rintf(a[i] * b[i]) ? 1 : 1.0000002f)"),
            "bound",
            None,
        ),
        (add("y[i] = 0"), "exact", None),
        ("int dense;" + matmul(NOISY), "precision", None),
        (matmul("t", skip="k == 50257 && p == 12345 && t == rintf(t)"), "exact", None),
        (add("y[i] = a[i] + b[i]", before="if (n == 257) y[-1] = 0"), "behaviour", "stray-write"),
        (add("y[i] = a[i] + b[i]", before="*(volatile float*)(b + n)"), "behaviour", "stray-read"),
        (add("y[i] = ((float*)a)[i] += b[i]"), "behaviour", "changes-input"),
        (add("y[i] = a[i] + b[i]", before="if (n == 33) exit(0)"), "behaviour", None),
        (add("if (i < 65536) y[i] = a[i] + b[i]"), "exact", "size-limit"),
        (add("if (i < n / 4 * 4) y[i] = a[i] + b[i]"), "exact", "unwritten-output"),
    ],
)
def test_each_gate_catches_its_fault(check, source, gate, cause):
    done, result = check(source)
    assert (done.returncode, result["gate"]) == (1, gate), done.stdout
    assert cause in (None, result["cause_kind"]), done.stdout


def test_a_hang_fails_its_op_and_the_run_goes_on(check, tmp_path):
    source = add("y[i] = a[i] + b[i]", before="while (*(volatile size_t*)&n == 5) {}")
    done, result = check(source + matmul("t"), "--timeout", "8")
    assert done.returncode == 1
    assert "no answer" in result["detail"]
    assert json.loads((tmp_path / "report.json").read_text())["results"][1]["verdict"] == "pass"


@pytest.mark.parametrize(
    "before",
    [
        "static int calls; if (++calls > 10) y[0] = 7, a++, b++, y++, n--",
        "static const float* end; if (end == a + n) return; end = a + n",
    ],
)
def test_a_fault_that_needs_history_replays(check, ulpine, before):
    done, result = check(add("y[i] = a[i] + b[i]", before=before))
    assert (done.returncode, result["cause_kind"]) == (1, "stale-state"), done.stdout
    assert ulpine("replay", result["replay"]).returncode == 1


def test_a_replay_fails_until_the_kernel_is_fixed(check, ulpine, tmp_path):
    _, result = check(add("y[i] = i == 256 ? a[i] : a[i] + b[i]"))
    assert result["case"].startswith("n=257, zeros except b[256]")
    again = ulpine("replay", result["replay"])
    assert (again.returncode, "y[256]" in again.stdout) == (1, True)
    assert ulpine("replay", result["replay"], "cpu").returncode == 0
    (tmp_path / "k.c").write_text(HEAD + RIGHT)
    assert ulpine("replay", result["replay"]).returncode == 0


# Each is right to within the bound, by one rounding or another.
AXPY = """void axpy_f32(const float* x, const float* s, float* y, size_t n) {
  static unsigned calls;
  ++calls;
  for (size_t i = 0; i < n; i++) y[i] = (%s) ? fmaf(*s, x[i], y[i]) : *s * x[i] + y[i];
}"""


@pytest.mark.parametrize(
    ("claim", "fused"), [("repeatable", "calls % 2"), ("batch_invariant", "n > 1")]
)
def test_other_bits_fail_only_a_kernel_that_claims_the_same(ulpine, tmp_path, claim, fused):
    def run(value):
        (tmp_path / "k.toml").write_text(f'op = "axpy"\nsource = "k.c"\n{claim} = {value}')
        done = ulpine("check", "k.toml", "--json", "report.json")
        return done.returncode, json.loads((tmp_path / "report.json").read_text())["results"][0]

    (tmp_path / "k.c").write_text(HEAD + AXPY % fused)
    code, result = run("false")
    assert (code, result[claim]) == (0, False)
    code, result = run("true")
    assert (code, result["gate"], result["cause"]) == (1, "claim", None)
    assert ulpine("replay", result["replay"]).returncode == 1
    assert ulpine("replay", result["replay"], "cpu").returncode == 0


@pytest.mark.parametrize("fault", ["abort()", "y[1] = 0"])
def test_a_fault_in_a_row_run_alone_counts(check, fault):
    before = f"""static size_t sizes[2];
      if (n == 1 && sizes[0] > 50 && sizes[0] == sizes[1] && a[0] == last && last != 0) {fault};
      sizes[1] = sizes[0], sizes[0] = n, last = a[n - 1]"""
    done, result = check("static float last;" + add("y[i] = a[i] + b[i]", before=before))
    assert (done.returncode, result["gate"]) == (1, "behaviour")


def test_special_values_are_notes_unless_strict(check):
    source = add("y[i] = isnan(a[i]) ? 0 : a[i] + b[i]")
    done, result = check(source)
    assert (done.returncode, result["notes"]) == (0, ["with NaN, got 0, expected NaN"])
    assert check(source, "--strict")[0].returncode == 1


def test_under_strict_flushing_is_caught_and_not_mistaken_for_another_formula(check):
    source = add("y[i] = a[i] + b[i]; if (fabsf(y[i]) < 0x1p-126f) y[i] *= 0")
    assert check(source, "--quick")[0].returncode == 0
    done, result = check(source, "--quick", "--strict")
    assert (done.returncode, result["cause_kind"]) == (1, "special-values")
    assert "subnormals" in result["cause"]


def test_a_declared_profile_widens_the_bound(check, root):
    source = (root / "conformance/zoo/wrong/matmul_t--tf32-inputs.c").read_text()
    _, result = check(source, "--quick")
    assert result["weakest_profile"] == "ieee,multiplicands=tf32"
    done, result = check(source, "--profile", result["weakest_profile"])
    assert (done.returncode, result["profile"]) == (0, "ieee,multiplicands=tf32")


def test_what_a_kernel_prints_stays_out_of_the_report(check):
    done, _ = check(add("y[i] = a[i] + b[i]", before='puts("chatter"), fflush(stdout)'), "--quick")
    assert (done.returncode, "chatter" in done.stdout, "chatter" in done.stderr) == (0, False, True)


def test_the_worker_is_not_told_the_seed(check):
    spy = """FILE* f = fopen("/proc/self/cmdline", "r");
      for (int c; (c = getc(f)) != EOF;) putc(c ? c : 32, stderr);
      fclose(f)"""
    done, _ = check(add("y[i] = a[i] + b[i]", before=spy), "--quick", "--seed", "987654321")
    assert "worker" in done.stderr
    assert "987654321" not in done.stderr


def test_files_of_format_1_still_open(ulpine, root, check):
    samples = root / "golden/formats"
    assert ulpine("replay", samples / "replay-1.safetensors", "cpu").returncode == 0
    stored = json.loads((samples / "report-1.json").read_text())["results"][0]
    _, result = check((root / "conformance/zoo/wrong/rms_norm--eps-remembered.c").read_text())
    assert stored.keys() <= result.keys()
