"""Trouble with a standard stream is never a pass, and never the kernel's fault."""

import json

import pytest

# Standard output, as a pipe whose reader has already gone.
CLOSED_PIPE = "exec 9> >(:); wait $!;"
PYTHON_KERNEL = "def add(a, b):\n    print(len(a), flush=True)\n    return a + b\n"


@pytest.mark.parametrize("to", [">/dev/full", ">&-", ">&9"])
@pytest.mark.parametrize("command", ["init add add.c", "list", "--version", "check add.c --quick"])
def test_what_could_not_be_printed_is_an_error(shell, add_kernel, command, to):
    add_kernel()
    done = shell(f"{CLOSED_PIPE} ulpine {command} {to}")
    assert (done.returncode, "cannot write" in done.stderr) == (2, True), done.stderr


def test_the_report_and_the_verdict_outlive_a_closed_pipe(shell, add_kernel, tmp_path):
    add_kernel(then="y[0] = 7;")
    assert shell(f"{CLOSED_PIPE} ulpine check add.c --quick --json r.json >&9").returncode == 1
    assert json.loads((tmp_path / "r.json").read_text())["verdict"] == "fail"


@pytest.mark.parametrize("to", ["2>/dev/full", "2>&-", "2>&9", "<&- 2>&-"])
def test_a_kernel_may_print_whatever_became_of_standard_error(shell, add_kernel, to):
    add_kernel(then='if (printf("%zu\\n", n) < 0 || fflush(stdout) != 0) abort();')
    assert shell(f"{CLOSED_PIPE} ulpine check add.c --quick {to}").returncode == 0


@pytest.mark.unsanitized
def test_so_may_a_python_function(shell, python, tmp_path):
    (tmp_path / "k.py").write_text(PYTHON_KERNEL)
    script = (
        "import os, sys; os.dup2(os.open('/dev/full', os.O_WRONLY), 2); os.execv(sys.executable, "
    )
    assert (
        python(
            "-c", script + "[sys.executable, *'-m ulpine check k.py --quick'.split()])"
        ).returncode
        == 0
    )


def test_a_slow_reader_does_not_make_a_kernel_hang(shell, add_kernel):
    add_kernel(then='static int calls; if (!calls++) printf("%300000s\\n", "");')
    done = shell("ulpine check add.c --quick --timeout 1 2>&1 | (sleep 3; tail -n 1)")
    assert (done.returncode, done.stdout[:4]) == (0, "PASS")


def test_a_kernel_that_prints_for_ever_still_hangs(shell, add_kernel):
    add_kernel(then='for (;;) puts("again");')
    done = shell("ulpine check add.c --quick --timeout 0.3 2>/dev/null")
    assert (done.returncode, "gave no answer" in done.stdout) == (1, True)


def test_a_crash_keeps_its_last_words(ulpine, add_kernel):
    done = ulpine("check", add_kernel(then='puts("last words"); *(volatile int*)0 = 0;'), "--quick")
    assert (done.returncode, "last words" in done.stderr) == (1, True)


def test_a_limit_on_files_is_named(shell, add_kernel):
    done = shell(f"ulimit -f 2000; ulpine check {add_kernel()} --quick")
    assert (done.returncode, "ulimit -f" in done.stdout) == (3, True)
