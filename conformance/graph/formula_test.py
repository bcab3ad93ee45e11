"""What a formula's author is told of a slip, and where."""

import pytest

SIGNATURE = "x[rows,cols], gain[cols], y[rows,cols]; rows, cols; eps"


@pytest.fixture
def define(tmp_path):
    def write(formula, signature=SIGNATURE, more=""):
        text = f'op = "mine"\nsignature = "{signature}"\nformula = """\n{formula}\n"""\n{more}\n'
        (tmp_path / "op.toml").write_text(text)
        return "op.toml"

    return write


@pytest.mark.parametrize(
    ("formula", "place", "words"),
    [
        ("y[i,j] = x[i,j] * * gain[j]", "4:19", "expected a number"),
        ("y[i,j] = (x[i,j] * gain[j]", "4:27", "expected ')'"),
        ("y[i,j] = x[i,j] * gian[j]", "4:19", "nearest is 'gain'"),
        ("h[i,j] = x[i,j] * gain[j]\ny[i,j] = h[i,j] + esp", "5:19", "nearest is 'eps'"),
        ("y[i,j] = sqr(x[i,j]) * gain[j]", "4:10", "nearest is 'sqrt'"),
        ("y[i,j] = summ(x[i,k] for k) * gain[j]", "4:10", "nearest is 'sum'"),
        ("y[i,j] = sum(x[i,j]) * gain[j]", "4:10", "needs an index"),
        ("y[i,j] = x[i] * gain[j]", "4:10", "takes 2 indices, not 1"),
        ("y[i,j] = x[i,j+1] * gain[j]", "4:14", "goes from 0 to"),
        ("y[i,j] = x[j,i] * gain[j]", "4:1", "goes from 0 to"),
        ("y[i,j] = x[i,j/2] * gain[j]", "4:14", "use floor()"),
        ("yy[i,j] = x[i,j] * gain[j]", "4:1", "nearest is 'y'"),
        ("y[i,j] = y[i,j] + x[i,j] * gain[j]", "4:10", "read before it is assigned"),
        ("y[i,0] = x[i,0] * gain[0]", "4:1", "never assigned"),
        ("y[i,j] = x[i,j]", "2:28", "neither assigns nor reads 'gain'"),
    ],
)
def test_a_slip_is_placed(ulpine, define, formula, place, words):
    done = ulpine("explain", define(formula))
    assert done.returncode == 2
    assert f"op.toml:{place}" in done.stderr
    assert words in done.stderr


def test_an_output_that_is_never_assigned_is_named(ulpine, define):
    done = ulpine("explain", define("y[i] = x[i]", "x[n], y[n], total[1] +=; n"))
    assert (done.returncode, "never assigns 'total'" in done.stderr) == (2, True)


def test_an_index_from_a_tensor_must_stay_inside_by_its_range(ulpine, define):
    gather = ("y[i] = x[at[i]]", "x[m], at[n] i32, y[n]; m, n")
    assert ulpine("explain", define(*gather)).returncode == 0
    done = ulpine("explain", define(*gather, 'ranges = { at = "0..m" }'))
    assert (done.returncode, "op.toml:4:10" in done.stderr) == (2, True)


def chain(statements, step):
    lines = [f"h{n + 1}[i] = {step.format(f'h{n}[i]')}" for n in range(statements)]
    return "\n".join(["h0[i] = x[i]", *lines, f"y[i] = h{statements}[i]"])


@pytest.mark.parametrize(
    "formula",
    [
        "y[i] = " + "(" * 5000 + "x[i]" + ")" * 5000,
        "y[i] = " + "-" * 5000 + "x[i]",
        "y[i] = " + " + ".join(["x[i]"] * 5000),
        "y[i] = " + "gelu(" * 40 + "x[i]" + ")" * 40,
        "y[i] = x[i]" + " " * 2**20,
        chain(9000, "sin({})"),
        chain(400, "sin(" * 16 + "{}" + ")" * 16),
    ],
    ids=["brackets", "signs", "terms", "definitions", "bytes", "statements", "depth"],
)
def test_a_formula_past_a_limit_is_refused_quickly(capped, define, formula):
    done = capped("explain", define(formula, "x[n], y[n]; n"))
    assert done.returncode == 2
    assert any(words in done.stderr for words in ("limit", "deep", "too large"))


@pytest.mark.parametrize("step", ["sin({0})", "({0} + sin({0})) / 2", "{0} - mean(x[k] for k)"])
def test_a_long_formula_within_the_limits_takes_little(capped, define, step):
    assert capped("explain", define(chain(400, step), "x[n], y[n]; n")).returncode == 0
