"""The proofs check, their check can fail, and what they model is what the program computes."""

import math
import random
import re
import shutil
import struct
import subprocess
import sys

import pytest

from . import prove


@pytest.fixture
def edited(tmp_path):
    """Makes one change in a copy of the proofs, and gives that file."""

    def edit(name, old, new):
        path = shutil.copytree(prove.FOLDER, tmp_path / "proofs") / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))
        return path

    return edit


def command(*arguments):
    script = prove.FOLDER / "prove.py"
    return subprocess.run(
        [sys.executable, script, *arguments], capture_output=True, text=True, check=False
    )


def test_every_proof_checks():
    done = command()
    assert (done.returncode, done.stdout.count("proved ")) == (0, 19), done.stderr


def test_the_claims_are_those_of_the_manual(root):
    claims = {k: float.fromhex(v) for k, v in prove.read_values(prove.FOLDER).items()}
    assert claims["ERROR_ABOVE_1"] * 2**52 == claims["ERROR_BELOW_1"] * 2**53 <= 2
    manual = (root / "docs/proofs.md").read_text()
    assert f"{claims['ERROR_ABOVE_1'] * 2**52} ULP" in manual
    assert f"{claims['TANH_ERROR'] * 2**53}·2⁻⁵³" in manual
    assert f"{claims['GELU_ERROR'] * 2**53}·2⁻⁵³" in manual


@pytest.mark.parametrize(
    "k", [k if k in (2, 13) else pytest.param(k, marks=pytest.mark.full) for k in range(14)]
)
def test_a_changed_coefficient_fails(edited, k):
    """By its last bit, or if that is more, by what moves a result by an eighth of an ULP."""
    old = prove.read_values(prove.FOLDER)[f"C{k}"]
    value = float.fromhex(old)
    new = value + max(math.ulp(value), 2**-56 / 0.3466**k)
    done = command(edited("constants.txt", f"C{k} = {old}", f"C{k} = {new.hex()}").parent)
    assert (done.returncode, "FAILED: the series is near exp" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("name", "old", "new", "script", "complaint"),
    [
        ("constants.txt", "LN2_LOW = 0x1.a39ef357", "LN2_LOW = 0x1.a39ef35f", "reduction", "BND"),
        ("constants.txt", "CUBIC = 0x1.6e4e26d48", "CUBIC = 0x1.6e4e26d49", "gelu_argument", "REL"),
        ("claims.txt", "TANH_ERROR = 0x1.9p-52", "TANH_ERROR = 0x1p-52", "tanh", "BND"),
        ("claims.txt", "SUBNORMAL_ERROR = 0x1.28", "SUBNORMAL_ERROR = 0x1.2", "scaling", "BND"),
        # Each of the rest leaves Gappa's own exit status at 0.
        ("gelu_result.gappa", "|t| <= 1", "|t| <= 1 /\\ t >= 2", "gelu_result", "the example"),
        ("gelu_result.gappa", "|t| <= 1", "|t| <= 1 /\\ T - M >= 1", "gelu_result", "the example"),
        ("gelu_result.gappa", " + (M - T))", ")", "gelu_result", "not trivially equal"),
        ("gelu_result.gappa", " { x <> 0, sum <> 0 }", "", "gelu_result", "Warning"),
        ("gelu_result.gappa", "|(g - G) / x| <= GELU_ERROR", "g in ?", "gelu_result", "all stated"),
        ("gelu_result.gappa", "<= GELU_ERROR", "<= 0 \\/ t <= 1", "gelu_result", "all hold"),
        ("gelu_result.gappa", "@rnd", "#@-Wno-hint-difference\n@rnd", "gelu_result", "options"),
        ("tanh.gappa", "# example: e_ = 0;", "#", "tanh", "without an example"),
    ],
)
def test_a_false_or_empty_theorem_is_refused(edited, name, old, new, script, complaint):
    path = edited(name, old, new).with_name(f"{script}.gappa")
    with pytest.raises(prove.Unproved, match=complaint):
        for theorem in prove.theorems_in(path):
            prove.prove(theorem)


def test_a_fact_that_sollya_cannot_read_is_refused(edited):
    with pytest.raises(prove.Unproved):
        prove.prove_facts(edited("facts.sollya", "factorsFit);", "factorsFit;"))


def model(name):
    """A script's rounded definitions, as a function from its inputs to all of its values."""
    text = prove.without_comments(prove.read_script(prove.FOLDER / f"{name}.gappa"))
    text = re.sub(r"0x[\da-f.]+p[+-]\d+", lambda word: repr(float.fromhex(word[0])), text)
    text = text.replace("= int<dn>", "rnd= floor")
    steps = re.findall(r"^(\w+) rnd= (.*?);", text, re.M | re.S)
    code = compile("\n".join(f"{left} = ({right})" for left, right in steps), name, "exec")

    def evaluate(**values):
        exec(code, {"floor": math.floor}, values)
        return values

    return evaluate


def test_the_scripts_model_the_program_bit_for_bit(ulpine):
    reduction, polynomial, scaling = map(model, ["reduction", "polynomial", "scaling"])
    quotient, argument, result = map(model, ["tanh", "gelu_argument", "gelu_result"])

    def exp(x):
        reduced = reduction(x=x)
        m = reduced["m"]
        first, second = (2.0 ** (half + 473 - 1023) for half in (m // 2, m - m // 2))
        return scaling(p=polynomial(r=reduced["r"])["p"], first=first, second=second)["y"]

    def tanh(z):
        return quotient(e=exp(2 * z))["t"]

    def gelu(x):
        return result(x=x, t=tanh(argument(x=x)["u"]))["g"]

    def word(x):
        return f"{struct.unpack('Q', struct.pack('d', x))[0]:x}"

    draw = random.Random(1)
    ranges = [(exp, -745.2, 709.8), (exp, -745.2, -708), (exp, -1, 1), (tanh, -9, 9), (gelu, -9, 9)]
    calls = [(f, draw.uniform(low, high)) for f, low, high in ranges for _ in range(2000)]
    done = ulpine("spec", stdin="".join(f"{f.__name__} {word(x)}\n" for f, x in calls))
    assert done.stdout.split() == [word(f(x)) for f, x in calls]
