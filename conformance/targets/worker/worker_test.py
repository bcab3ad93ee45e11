"""What becomes of a worker, and of all that it starts, when a kernel or a run goes badly."""

import fcntl
import json
import os
import re
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGKILL]
EAT = "for (int i = 0; i < 300; i++) memset(sink = malloc(1 << 20), 1, 1 << 20); pause()"


@pytest.fixture
def kernel(tmp_path):
    """Writes a right `add` that does `before` first."""

    def write(before, sign="+"):
        headers = ["signal.h", "stdio.h", "stdlib.h", "string.h", "sys/mman.h", "unistd.h"]
        (tmp_path / "k.c").write_text(
            "".join(f"#include <{header}>\n" for header in headers)
            + f"""void* volatile sink;
            void add_f32(const float* a, const float* b, float* y, size_t n) {{
              {before}; for (size_t i = 0; i < n; i++) y[i] = a[i] {sign} b[i]; }}"""
        )
        return "k.c"

    return write


@pytest.fixture
def start(program, tmp_path):
    """Starts `check` as a shell starts a job, with a temporary folder of its own."""
    (tmp_path / "tmp").mkdir()
    judges = []

    def run(*arguments):
        judge = subprocess.Popen(
            [program, "check", "--quick", *arguments],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A background job inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        judges.append(judge)
        return judge

    yield run
    for judge in judges:
        for process in members(judge):
            os.kill(process, signal.SIGKILL)
        judge.communicate()


def members(judge):
    """The live processes of the judge's session, by id, with their names."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            head, _, tail = stat.read_text().rpartition(")")
        except OSError:
            continue
        state, _parent, _group, session = tail.split()[:4]
        if int(session) == judge.pid and state != "Z":
            found[int(stat.parent.name)] = head.partition("(")[2]
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def stop(judge, sent):
    """Ctrl-C reaches the terminal's whole group, and `kill` one process."""
    (os.killpg if sent == signal.SIGINT else os.kill)(judge.pid, sent)
    assert judge.wait() == -sent
    eventually(lambda: not members(judge))


def result_of(judge, tmp_path):
    judge.wait()
    return json.loads((tmp_path / "report.json").read_text())["results"][0]


@pytest.mark.parametrize("sent", SIGNALS)
def test_a_stopped_judge_leaves_no_hung_kernel_and_no_file(start, kernel, tmp_path, sent):
    source = kernel('signal(SIGTERM, SIG_IGN); fork(); fputs("hung\\n", stderr); for (;;) pause()')
    judge = start(source, "--timeout", "600", "--json", "report.json")
    for _ in range(2):
        assert "hung\n" in judge.stderr
    assert len(members(judge)) == 3
    stop(judge, sent)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["k.c", "tmp"]


@pytest.mark.parametrize("sent", SIGNALS)
def test_a_stopped_judge_leaves_no_compiler_and_none_of_its_files(start, tmp_path, sent):
    os.mkfifo(tmp_path / "never.h")
    (tmp_path / "k.c").write_text('#include "never.h"\n')
    # A flag about OpenMP spares the source a first reading, which would need no temporary file.
    (tmp_path / "k.toml").write_text('op = "add"\nsource = "k.c"\nflags = ["-fno-openmp"]')
    judge = start("k.toml")
    with (tmp_path / "never.h").open("w"):  # Opens once the compiler is reading it.
        assert any((tmp_path / "tmp").iterdir())
        stop(judge, sent)
    assert not any((tmp_path / "tmp").iterdir())


def test_what_a_kernel_starts_ends_with_its_worker(start, kernel):
    judge = start(kernel("static int once; if (!once++ && !fork()) for (;;) pause()"))
    assert judge.wait() == 0
    eventually(lambda: not members(judge))


@pytest.mark.parametrize(
    "before",
    [
        EAT,
        f"if (!fork()) {{ {EAT}; }} pause()",
        "memset(mmap(0, 3 << 26, PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0), 1, 3 << 26); pause()",
    ],
    ids=["itself", "in a child", "shared"],
)
def test_a_kernel_that_eats_memory_is_stopped(start, kernel, tmp_path, before):
    judge = start(kernel(before), "--memory", "0.1", "--timeout", "60", "--json", "report.json")
    result = result_of(judge, tmp_path)
    assert (judge.returncode, result["gate"], result["cases"]) == (1, "behaviour", 2)
    assert "took more than 0.1 GB of memory" in result["detail"]
    eventually(lambda: not members(judge))


def test_memory_that_is_never_touched_does_not_count(start, kernel):
    before = "static int once; if (!once++) sink = malloc(1 << 30), usleep(300000)"
    assert start(kernel(before), "--memory", "0.1").wait() == 0


@pytest.mark.parametrize(
    ("before", "detail"),
    [
        ('if (write(3, "a log line\\n", 11)) {}', "corrupted its worker's messages"),
    ],
)
def test_the_way_that_a_worker_ends_is_named(start, kernel, tmp_path, before, detail):
    judge = start(kernel(before), "--fail-fast", "--json", "report.json")
    assert detail in result_of(judge, tmp_path)["detail"]


def test_a_kernel_cannot_write_over_what_the_next_worker_loads(start, kernel, tmp_path):
    source = kernel('if (n == 1 && write(4, "a log line\\n", 11)) abort()')
    result = result_of(start(source, "--json", "report.json"), tmp_path)
    assert "crashed (Aborted)" in result["detail"]


OPEN, RELEASE, FINISH = struct.pack("=BQI", 1, 0, 1), struct.pack("=BI", 4, 7), b"\7\1" + bytes(8)


@pytest.mark.parametrize(
    "requests",
    [FINISH, OPEN + RELEASE, OPEN + OPEN, b"\xff"],
    ids=["no device", "no such buffer", "a second device", "no such verb"],
)
def test_a_worker_refuses_requests_that_make_no_sense(program, requests):
    ours, theirs = socket.socketpair()
    with ours, theirs, open(os.memfd_create("window", os.MFD_ALLOW_SEALING)) as window:
        ours.sendall(requests)
        ours.shutdown(socket.SHUT_WR)
        command = ["sh", "-c", 'exec "$0" worker cpu 3<&0 5>&1', program]
        subprocess.run(command, stdin=theirs, stdout=window, check=True)
        theirs.close()
        assert ours.makefile("rb").read().endswith(b"corrupted its worker's messages")


def test_a_kernel_cannot_cut_the_shared_memory_from_under_the_judge(start, kernel):
    assert start(kernel("if (ftruncate(5, 0)) {}")).wait() == 0


def test_a_replay_file_is_numbered_after_that_of_a_run_which_is_saving(start, kernel, tmp_path):
    folder = tmp_path / "ulpine-failures"
    folder.mkdir()
    descriptor = os.open(folder, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    judge = start(kernel("", "-"), "--fail-fast")
    waiting = re.compile(rf"-> FLOCK .* {judge.pid} ")
    eventually(lambda: judge.poll() is not None or waiting.search(Path("/proc/locks").read_text()))
    (folder / "add-1.safetensors").write_text("the other run's")
    os.close(descriptor)
    assert "ulpine-failures/add-2.safetensors" in judge.communicate()[0]
    assert (folder / "add-1.safetensors").read_text() == "the other run's"


def test_runs_at_once_each_keep_their_own_failure(start, kernel, ulpine):
    source = kernel("", "-")
    judges = [start(source, "--fail-fast", "--seed", str(seed)) for seed in range(3)]
    replays = {judge.communicate()[0].partition("ulpine replay ")[2].split()[0] for judge in judges}
    assert [ulpine("replay", replay).returncode for replay in replays] == [1, 1, 1]


@pytest.mark.full
def test_a_change_at_the_far_end_of_a_long_input_is_seen(ulpine, kernel):
    source = kernel("if (n > 1 << 24) ((float*)b)[n - 1] = 12345")
    done = ulpine("check", source, "--thorough", "--fail-fast")
    assert (done.returncode, "b[16777216]" in done.stdout) == (1, True), done.stdout
