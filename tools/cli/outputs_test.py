"""No output destroys something else, and no earlier one is taken for this run's."""

import json
import signal
import subprocess
import time

import pytest

REPORTS = ["--json=r.json", "--junit=r.xml", "--html=r.html"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wait_for(path):
    deadline = time.monotonic() + 120
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    "trouble",
    [["broken.c"], ["absent.c"], ["add.c", "--op=ad"], ["add.c", "--novel"], ["--threads=x"]],
    ids=" ".join,
)
def test_a_run_that_cannot_start_leaves_no_earlier_report(ulpine, add_kernel, tmp_path, trouble):
    assert ulpine("check", add_kernel(), "--quick", *REPORTS).returncode == 0
    add_kernel("broken.c", then="syntax error")
    assert ulpine("check", *trouble, *REPORTS).returncode == 2
    assert not [*tmp_path.glob("r.*")]


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "trouble",
    [["k.py:f,novel=1"], ["absent.c", "--brief"], ["add.c", "--scheduler=x", "--shards=0"]],
)
def test_nor_does_one_that_python_refuses(ulpine, python_ulpine, add_kernel, tmp_path, trouble):
    assert ulpine("check", add_kernel(), "--quick", *REPORTS).returncode == 0
    assert python_ulpine("check", *trouble, *REPORTS).returncode == 2
    assert not [*tmp_path.glob("r.*")]


def test_nor_does_one_that_is_killed(ulpine, program, add_kernel, tmp_path):
    assert ulpine("check", add_kernel(), "--quick", *REPORTS).returncode == 0
    add_kernel(then='fclose(fopen("started", "w")); pause();')
    with subprocess.Popen([program, "check", "add.c", *REPORTS], cwd=tmp_path) as run:
        wait_for(tmp_path / "started")
        run.send_signal(signal.SIGKILL)
    assert not [*tmp_path.glob("r.*")]


def test_a_refused_output_does_not_spare_the_others(ulpine, add_kernel, tmp_path):
    assert ulpine("check", add_kernel(), "--quick", *REPORTS).returncode == 0
    assert ulpine("check", "add.c", "--junit=add.c", "--json=r.json").returncode == 2
    assert not (tmp_path / "r.json").exists()


def test_each_kind_replaces_its_own(ulpine, add_kernel, tmp_path):
    (tmp_path / "r.json").touch()
    for _ in range(2):
        assert ulpine("check", add_kernel(), "--quick", *REPORTS).returncode == 0
        assert ulpine("diff", "r.json", "r.json", "--markdown=r.md").returncode == 0
        assert ulpine("probe", "add.c", "--json=probe.json").returncode != 2
        report = json.loads((tmp_path / "r.json").read_text())
        (tmp_path / "r.json").write_text(json.dumps(report, indent=2, sort_keys=True))


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("check add.c --json util.h", "no JSON report"),
        ("check add.c --html k.cu", "no HTML report"),
        ("check add.c --json config.json", "no JSON report"),
        ("check add.c --json link", "no JSON report"),
        ("check add.c --junit 1.json", "no JUnit report"),
        ("check add.c --json x --html ./x", "is taken by"),
        ("check add.c --json x --failures x", "is taken by"),
        ("check add.c --json x --junit x/y", "is taken by"),
        ("check --json add.c:0", "is a target"),
        ("probe add.c --json 1.json", "no probe"),
        ("diff 1.json 1.json --markdown 1.json", "which this command reads"),
        ("diff 1.json 1.json --markdown util.h", "no comparison"),
        ("merge 1.json --json 1.json", "which this command reads"),
        ("merge --json 1.json 2.json", "of a whole run"),
        ("merge 1.json --json 1.json --novel", "--novel"),
        ("certify add.c --out c --json c/r.json", "is taken by"),
        ("check add.c --json sealed/suite/r.json", "is sealed"),
        ("check add.c --failures sealed/more", "is sealed"),
        ("golden write sealed/more", "is sealed"),
        ("generate --model m --prompt x --logits k.cu", "no file of logits"),
        ("bench --json config.json", "no benchmark"),
    ],
)
def test_an_output_replaces_nothing_else(ulpine, add_kernel, root, tmp_path, command, why):
    add_kernel()
    samples = root / "golden/formats"
    (tmp_path / "sealed/suite").mkdir(parents=True)
    files = {"util.h": "#define N 1\n", "k.cu": "// mine\n", "config.json": '{"format": 1}'}
    files["1.json"] = (samples / "report-1-shard.json").read_text()
    files["sealed/certificate.json"] = (samples / "certificate-1/certificate.json").read_text()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "link").symlink_to("util.h")
    before = contents(tmp_path)
    done = ulpine(*command.split())
    assert (done.returncode, why in done.stderr) == (2, True), done.stderr
    assert contents(tmp_path) == before


def test_nor_what_the_command_prints_to(shell, add_kernel):
    done = shell(f"ulpine check {add_kernel()} --json r.json > r.json")
    assert (done.returncode, "to which this command prints" in done.stderr) == (2, True)


@pytest.mark.unsanitized
@pytest.mark.parametrize("flags", [[], ["--brief"]])
def test_a_symbolic_link_is_written_through(python_ulpine, add_kernel, tmp_path, flags):
    (tmp_path / "latest.json").symlink_to("runs/1.json")
    for wrong in (False, True):
        add_kernel(then="y[0] = 7;" * wrong)
        done = python_ulpine("check", "add.c", "--quick", "--json=latest.json", *flags)
        assert done.returncode == wrong, done.stderr
        assert (tmp_path / "latest.json").is_symlink()
        report = json.loads((tmp_path / "runs/1.json").read_text())
        assert report["verdict"] == ("fail" if wrong else "pass")


def test_a_folder_is_one_runs_alone(ulpine, program, add_kernel, tmp_path):
    assert ulpine("golden", "write", "s", "--op=add", "--quick").returncode == 0
    add_kernel("slow.c", then='fclose(fopen("started", "w")); pause();')
    with subprocess.Popen(
        [program, "golden", "run", "s", "slow.c", "--out=a"], cwd=tmp_path
    ) as run:
        wait_for(tmp_path / "started")
        second = ulpine("golden", "run", "s", add_kernel(), "--out=a")
        run.kill()
    assert (second.returncode, "by another run" in second.stderr) == (2, True)


def test_a_folder_that_got_nothing_is_not_left(ulpine, tmp_path):
    assert ulpine("certify", "absent.c", "--out=c").returncode == 2
    assert not (tmp_path / "c").exists()
