"""The runner with a mock backend: answers, faults, kills and resuming."""

import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize("n", [0, 5, 50_001])
def test_answers_hold_the_written_operands(board, n):
    board.write("copies", "accumulates", n=n)
    assert board.run("chip") == 0, board.said
    assert np.array_equal(board.y(0), np.arange(n))
    assert np.array_equal(board.y(1), 1 + 2 * np.arange(n))
    source = {"backend": "mock", "device": "chip", "driver": "1.0", "profile": "ieee"}
    assert board.metadata(0).items() >= source.items()


def test_one_cc_line_builds_it_as_c99(board, root, tmp_path):
    board.program = tmp_path / "runner"
    sources = [*root.glob("golden/runner/*.c"), root / "golden/runner/testing/mock_backend.c"]
    flags = ["-std=c99", "-pedantic-errors", f"-I{root}"]
    subprocess.run(["cc", *flags, *sources, "-o", board.program], check=True)
    board.write("copies")
    assert board.run() == 0, board.said


def test_unwritten_outputs_and_stray_reads_come_back_as_nan(board):
    board.write("stops_short", "reads_past")
    assert board.run() == 0, board.said
    assert np.array_equal(board.y(0), [0, 1, 2, 3, np.nan], equal_nan=True)
    assert np.array_equal(board.y(1), [np.nan, 1, 2, 3, 4], equal_nan=True)


@pytest.mark.unsanitized
def test_memory_is_one_cases_buffers_and_a_constant(board):
    operand = 16 << 20
    board.write("copies", "copies", n=operand // 4)
    assert board.run(limits={resource.RLIMIT_AS: 2 * operand + (8 << 20)}) == 0, board.said
    shutil.rmtree(board.out)
    assert board.run(limits={resource.RLIMIT_AS: 2 * operand}) == 3, board.said
    assert board.metadata(1)["skipped"] == "out of memory"


@pytest.mark.parametrize(
    ("op", "fault", "attempts"),
    [
        ("copies_past", "wrote outside y, at element 20000 of 20000", 1),
        ("adds_past", "wrote outside y, at element 20000 of 20000", 1),
        ("writes_before", "wrote outside y, at element -2 of", 1),
        ("changes_input", "changed its input x, at element 19999 of", 1),
        ("crashes", "crashed: Segmentation fault", 1),
        ("exits", "exited with status 2", 1),
        ("loses_device", 'the "device" is lost\né?', 1),
        ("kills_itself", "died in this case 3 times", 3),
    ],
)
def test_a_fault_is_the_answer_of_its_case_alone(board, op, fault, attempts):
    board.write("copies", op, "copies", op, n=20_000)
    for _ in range(2):
        assert board.run() == 1, board.said
        assert "2 answered, 2 faulted, 0 skipped" in board.said
        assert board.calls() == 2 * (["copies"] + attempts * [op])
    assert fault in board.metadata(1)["fault"]
    assert np.array_equal(board.y(2), np.arange(20_000))


def test_the_judge_fails_a_fault(board, ulpine, tmp_path):
    assert ulpine("golden", "write", "suite", "--quick", "--op", "add").returncode == 0
    board.inputs = tmp_path / "suite/inputs"
    assert board.run() == 1  # The mock writes to its second operand, which `add` only reads.
    judged = ulpine("golden", "judge", "suite", board.out)
    assert judged.returncode == 1 and "changed its input" in judged.stdout


def test_a_hang_is_a_fault(board):
    board.write("hangs", "unsupported")
    assert board.run("--timeout", "1") == 1, board.said
    assert "hung" in board.metadata(0)["fault"]
    assert board.answered() == [0, 1]


def test_a_case_that_always_resets_the_board_becomes_a_fault(board):
    board.write("resets_board", "copies")
    assert [board.run() for _ in range(4)] == 3 * [-signal.SIGKILL] + [1]
    assert "died in this case" in board.metadata(0)["fault"]
    assert board.calls() == 3 * ["resets_board"] + ["copies"]


def test_deleting_an_answer_runs_its_case_again(board):
    board.write("copies", "crashes")
    board.run()
    (board.out / "case-1.safetensors").unlink()
    assert board.run() == 1
    assert board.calls() == ["copies", "crashes", "crashes"]


def test_skipped_is_not_passed(board):
    board.write("unsupported", "copies")
    assert [board.run(), board.run()] == [3, 3]
    assert board.metadata(0)["skipped"] == "no such kernel"


def test_a_device_that_does_not_open_faults_no_case(board):
    board.write("copies")
    assert board.run("absent") == 3 and "unplugged" in board.said
    assert board.run("unknown") == 2 and "no such device" in board.said
    assert board.run(env={"MOCK_CRASH_IN_OPEN": "1"}) == 2 and "outside any case" in board.said
    assert board.answered() == []


@pytest.mark.parametrize(("sent", "times"), [(signal.SIGKILL, 2), (signal.SIGTERM, 4)])
def test_an_outside_kill_is_not_blamed_on_the_kernel(board, sent, times):
    board.write("copies", "waits", "waits")
    for _ in range(times):
        before = board.calls().count("waits")
        process = board.start(env={"MOCK_WAIT": "1"})
        wait_until(lambda before=before: board.calls().count("waits") > before)
        process.send_signal(sent)
        process.communicate(timeout=60)  # The pipe closes once the worker has gone too.
        assert process.returncode == (3 if sent == signal.SIGTERM else -sent)
        assert board.answered() == [0]
    assert board.run() == 0, board.said
    assert board.calls() == ["copies"] + (times + 2) * ["waits"]


def test_kills_at_any_moment_leave_only_whole_answers(board):
    count, n = 60, 40_000
    board.write(*count * ["copies"], n=n)
    for kill in range(8):
        before = len(board.answered())
        process = board.start()
        wait_until(lambda before=before: len(board.answered()) >= min(before + 1, count))
        time.sleep(kill * 2e-4)
        process.kill()
        process.communicate(timeout=60)
        assert all(np.array_equal(board.y(i), np.arange(n)) for i in board.answered())
    assert board.run() == 0, board.said
    assert board.answered() == list(range(count))
    assert len(board.calls()) <= count + 8


def test_a_second_runner_waits_for_the_first(board):
    board.write("waits")
    first = board.start(env={"MOCK_WAIT": "1"})
    wait_until(board.calls)
    second = board.start()
    try:
        assert "waiting for another runner" in second.stdout.readline()
        assert board.calls() == ["waits"]
    finally:
        first.terminate()
        first.communicate(timeout=60)
    second.communicate(timeout=60)
    assert second.returncode == 0


@pytest.mark.parametrize("room", [0, 100, 1000])
def test_a_full_disk_leaves_no_part_of_an_answer_and_blames_no_kernel(board, room):
    board.write("copies", "copies")
    board.write_case(1, "copies", 1000)
    for _ in range(4):
        assert board.run(limits={resource.RLIMIT_FSIZE: room}) == 2
        assert "cannot write" in board.said
        assert board.answered() == ([0] if room == 1000 else [])
        assert not (board.out / "runner.draft").exists()
    assert board.run() == 0, board.said
    assert np.array_equal(board.y(1), np.arange(1000))


@pytest.mark.parametrize("other", ["suite", "device", "build"])
def test_it_does_not_resume_into_the_answers_of_another(board, other, tmp_path):
    board.write("copies", "copies")
    assert board.run() == 0
    (board.out / "case-1.safetensors").unlink()
    if other == "suite":
        board.write_case(0, "copies", 6)
    if other == "build":
        board.program = shutil.copy(board.program, tmp_path / "rebuilt")
        with open(board.program, "ab") as file:
            file.write(b"\0")
    selector = "second" if other == "device" else ""
    assert board.run(selector) == 2
    assert f"answers of another {other}" in board.said
    assert board.answered() == [0]
    (board.out / "case-0.safetensors").unlink()
    assert board.run(selector) == 0, board.said


def test_it_leaves_alone_a_folder_that_something_else_filled(board):
    board.write("copies")
    board.out = board.inputs
    assert board.run() == 2 and "did not write" in board.said
    assert sorted(p.name for p in board.inputs.iterdir()) == ["case-0.safetensors", "index.txt"]


def test_it_does_not_resume_after_a_library_has_changed(board, shell, root, tmp_path):
    runner = root / "golden/runner"

    def build_library(flag):
        command = (
            f"cc -shared -fPIC {flag} -I'{root}' '{runner}/testing/mock_backend.c' -o libmock.so"
        )
        assert shell(command).returncode == 0

    build_library("-O0")
    assert (
        shell(f"cc -I'{root}' '{runner}'/*.c -L. -lmock -Wl,-rpath,$PWD -o runner").returncode == 0
    )
    board.program = tmp_path / "runner"
    board.write("copies")
    assert (board.run(), board.run(), board.calls()) == (0, 0, ["copies"])
    build_library("-O1")
    assert (board.run(), "another build" in board.said) == (2, True)


@pytest.mark.parametrize("op", ["reads_file", "maps_file"])
def test_it_resumes_a_backend_that_reads_files_only_when_told_to(board, op):
    board.write("copies", op, "copies")
    assert board.run() == 0
    (board.out / "case-2.safetensors").unlink()
    assert (board.run(), "--resume" in board.said, board.answered()) == (2, True, [0, 1])
    assert (board.run("--resume"), board.calls()) == (0, ["copies", op, "copies", "copies"])
