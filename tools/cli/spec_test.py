"""`ulpine spec` against Lean's recorded answers, and against Lean itself."""

import math
import os
import random
import shutil
import struct
import subprocess

import pytest

ONE, E = "3ff0000000000000", "4005bf0a8b14576a"


def assert_same_answers(calls, got, expected):
    for call, ours, leans in zip(calls, got.splitlines(), expected.splitlines(), strict=True):
        assert ours == leans, call[:2000]


@pytest.fixture
def recorded_calls(root):
    return (root / "golden/spec/calls.txt").read_text()


def test_reproduces_leans_recorded_answers(ulpine, root, recorded_calls):
    result = ulpine("spec", stdin=recorded_calls)
    assert (result.returncode, result.stderr) == (0, "")
    expected = (root / "golden/spec/results.txt").read_text()
    assert_same_answers(recorded_calls.splitlines(), result.stdout, expected)
    assert result.stdout == expected


@pytest.mark.parametrize(
    "text",
    [
        f"exp {ONE}\r\nadd - -\r\n",
        f"\ufeffexp {ONE}\nadd - -",
        f"  exp\t{ONE.upper()} \nadd  - -\n\n\n",
    ],
)
def test_reads_files_as_people_save_them(ulpine, text):
    result = ulpine("spec", stdin=text)
    assert (result.returncode, result.stdout, result.stderr) == (0, f"{E}\n-\n", "")


def test_stops_at_a_blank_line_as_lean_does_and_says_so(ulpine):
    result = ulpine("spec", stdin="exp 0\n\nexp 0\n")
    assert (result.returncode, result.stdout) == (0, f"{ONE}\n")
    assert "line 2 is blank" in result.stderr


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("cosh 0", "unknown function 'cosh'"),
        ("\x1b[2J 0", "unknown function '?[2J'"),
        ("e\0x\0p\0", "it holds a zero byte: is it saved as UTF-16?"),
        ("exp", "exp: wrong number of arguments: 0 given, 1 expected"),
        ("exp 0 0", "exp: wrong number of arguments: 2 given, 1 expected"),
        ("exp 1.5", "exp: argument 1: '1.5' is not a 64-bit hexadecimal word"),
        ("exp 10000000000000000", "exp: argument 1: '10000000000000000' is not"),
        ("add 1 2,", "add: argument 2: '' is not"),
        ("exp 1,2", "exp: argument 1: takes one word, not 2"),
        ("exp -", "exp: argument 1: takes one word, not 0"),
        ("negInfs ffffffffffffffff", "negInfs: these sizes need more than"),
        ("matMul - - 1000 1000 1000", "matMul: these sizes need more than"),
    ],
)
def test_a_bad_call_is_refused_with_its_line_and_cause(ulpine, call, cause):
    result = ulpine("spec", stdin=f"exp 0\n{call}\nexp 0\n")
    assert (result.returncode, result.stdout) == (2, f"{ONE}\n")
    assert f"line 2: {cause}" in result.stderr


def test_an_endless_line_is_refused(capped):
    with open("/dev/zero") as endless:
        result = capped("spec", stdin=endless)
    assert (result.returncode, "line 1: it holds a zero byte" in result.stderr) == (2, True)


@pytest.mark.full
def test_a_line_past_the_limit_is_refused(program):
    line = b"1" * (2**30 + 1)
    result = subprocess.run([program, "spec"], input=line, capture_output=True, check=False)
    assert (result.returncode, b"line 1: it is past the limit" in result.stderr) == (2, True)


# Each function's arguments. `[n]` is an array that should have n elements; a bare expression is an
# integer; `real` is a double, `word` any 64 bits, `tokens` t token ids and `top` a sorted buffer.
NORM, SQUARE = "[layers*d] [layers*d]", "[layers*d*d] [layers*d]"
ATTENTION = " ".join([SQUARE] * 4)
MLP = "[layers*d*f] [layers*f] [layers*d*f] [layers*d]"
BLOCK = f"{NORM} {ATTENTION} {NORM} {MLP}"
SIGNATURES = {
    "exp": "real",
    "tanh": "real",
    "gelu": "real",
    "geluArray": "[f]",
    "dot": "[f] [f]",
    "add": "[f] [f]",
    "matVec": "[t*d] [d] t d",
    "matVec2": "[f*d] [d*f] [d] f d",
    "matMul": "[t*d] [d*f] t d f",
    "matMulT": "[t*d] [f*d] t d f",
    "linear": "[t*d] [layers*d*f] [layers*f] l t d f",
    "layerNorm": "[d] [d] [d] eps",
    "rowMeans": "[t*d] t d",
    "rowInvStd": "[t*d] [t] t d eps",
    "normalizeRows": f"[t*d] [t] [t] {NORM} l t d",
    "layerNormRows": f"[t*d] {NORM} l t d eps",
    "softmax": "[f]",
    "headMax": "[nh*f] nh f",
    "headSumExp": "[nh*f] [nh] nh f",
    "softmaxApply": "[t*f] [t] [t] t f",
    "stepSoftmax": "[nh*f] nh f",
    "maskedScores": "[t*d] [t*d] t nh dh real",
    "rowMax": "[t*nh*t] t nh",
    "rowSumExp": "[t*nh*t] [t*nh] t nh",
    "softmaxRows": "[t*nh*t] t nh",
    "causalMatMul": "[t*nh*t] [t*d] t nh dh",
    "attention": f"[t*d] {ATTENTION} l t nh dh",
    "mlp": f"[t*d] {MLP} l t d f",
    "block": f"[t*d] {BLOCK} l t nh dh f eps",
    "embed": "tokens [vocab*d] [t*d] t d",
    "forward": f"tokens [vocab*d] [t*d] {BLOCK} [d] [d] layers t nh dh f vocab eps",
    "embedBlock": "[vocab*d] [t*d+d] token t d bsize",
    "firstRow": "[bsize] d",
    "lastHidden": "[t*bsize] d stride",
    "stepScores": "[d] [d] [t*bsize] l t nh dh stride real",
    "stepMix": "[nh*t+nh] [d] [t*bsize] l t nh dh stride",
    "writeBlock": "[bsize] [d] [d] [d] l d",
    "appendBlock": "[t*bsize] [bsize]",
    "layerStep": f"[bsize] [t*bsize] {BLOCK} l t nh dh f stride eps",
    "step": f"[t*bsize] [vocab*d] [t*d+d] {BLOCK} token layers nh dh f eps",
    "scores": "[t*bsize] [vocab*d] [d] [d] layers nh dh vocab eps",
    "splitMix": "word",
    "unitFloat": "word",
    "negInfs": "f",
    "insertTop": "top [vocab] token f",
    "topKBuffer": "[vocab] f",
    "sampleFrom": "[vocab] top f eps word",
    "sampleTopK": "[vocab] f eps word",
}
EDGES = [0.0, math.inf, math.nan, 5e-324, 2.0**-1022, 1.7976931348623157e308, 709.8, 745.2, 1e-17]


def bits(x):
    return struct.unpack("<Q", struct.pack("<d", x))[0]


class CallMaker:
    """One call's arguments. Half are orderly; the rest have zero sizes, edge values, arrays of the
    wrong length and indices that wrap."""

    def __init__(self, rng):
        self.rng = rng
        self.disorder = rng.choice([0, 0, 0, 0.02, 0.1, 0.3])
        self.ties = rng.random() < 0.2
        limits = {"t": 4, "nh": 3, "dh": 3, "f": 6, "layers": 2, "vocab": 9}
        n = {name: 0 if self.odd() else rng.randint(1, top) for name, top in limits.items()}
        n["d"] = n["nh"] * n["dh"]
        n["bsize"] = (2 * n["layers"] + 1) * n["d"]
        n["stride"] = self.index(9) if self.odd() else n["bsize"]
        self.sizes = n | {"l": self.index(n["layers"]), "token": self.index(n["vocab"])}

    def odd(self):
        return self.rng.random() < self.disorder

    def index(self, count):
        if self.odd():
            return self.rng.choice([count % 2**64, 2**62, 2**63, 2**63 + 1, 2**64 - 1, 2**64 - 2])
        return self.rng.randrange(max(count, 1))

    def value(self):
        if self.odd():
            return self.rng.choice(EDGES) * self.rng.choice([1, -1])
        return float(self.rng.randint(-2, 2)) if self.ties else self.rng.gauss(0, 1)

    def array(self, length):
        return [
            self.value() for _ in range(self.rng.randint(0, length + 2) if self.odd() else length)
        ]

    def size(self, expression):
        terms = (term.split("*") for term in expression.split("+"))
        return sum(math.prod(self.sizes[name] for name in term) for term in terms)

    def words(self, kind):
        match kind:
            case "real":
                wide = self.value() * self.rng.choice([1e-9, 1, 1, 10, 400])
                return [self.rng.getrandbits(64) if self.odd() else bits(wide)]
            case "eps":
                return [bits(self.value() if self.odd() else self.rng.choice([1e-5, 0.05, 1.0]))]
            case "word":
                return [self.index(2**64)]
            case "tokens":
                return [self.index(self.sizes["vocab"]) for _ in self.array(self.sizes["t"])]
            case "top":
                return map(bits, sorted(self.array(self.sizes["f"]), reverse=True))
            case _ if kind.startswith("["):
                return map(bits, self.array(self.size(kind[1:-1])))
            case _:
                return [self.size(kind)]

    def call(self, name):
        lists = (self.words(kind) for kind in SIGNATURES[name].split())
        return " ".join([name, *(",".join(f"{w:x}" for w in words) or "-" for words in lists)])


@pytest.mark.full
def test_agrees_with_lean_on_seeded_calls(ulpine, shared, recorded_calls):
    if not shutil.which(os.environ.get("LEAN", "lean")):
        pytest.skip("Lean 4 is neither in $LEAN nor on PATH")
    assert {call.split()[0] for call in recorded_calls.splitlines()} == SIGNATURES.keys()
    rng = random.Random(1)
    repeats = {name: 3000 if kinds == "real" else 100 for name, kinds in SIGNATURES.items()}
    calls = [CallMaker(rng).call(name) for name, count in repeats.items() for _ in range(count)]
    text = "\n".join(calls) + "\n"
    lean = subprocess.run(
        [shared / "spec/evaluate"], input=text, capture_output=True, text=True, check=True
    )
    result = ulpine("spec", stdin=text)
    assert (result.returncode, result.stderr) == (0, "")
    assert_same_answers(calls, result.stdout, lean.stdout)
