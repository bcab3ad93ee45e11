"""`--scheduler`, on a real Dask scheduler with workers on loopback."""

import json
import os
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from distributed import Client, LocalCluster

SOURCE = """#include <math.h>
#include <stddef.h>
#include "each.h"
void exp_f32(const float* x, float* y, size_t n) { HOLD; EACH y[i] = expf(x[i]); }
void tanh_f32(const float* x, float* y, size_t n) { EACH y[i] = 1 - 2 / (expf(2 * x[i]) + 1); }
"""
# On a worker whose environment names a file, exp makes that file and waits until it has gone.
HEADER = """#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define EACH for (size_t i = 0; i < n; i++)
#define HOLD if (getenv("HOLD") && x[0] == x[0]) { \\
  fclose(fopen(getenv("HOLD"), "w")); \\
  while (access(getenv("HOLD"), F_OK) == 0) usleep(10000); \\
  exit(1); }
"""
MANIFEST = """[[kernel]]
op = "exp"
source = "../source/k.c"
include = ["../include"]
args = ["x", "y", "u64 n"]
[[kernel]]
op = "tanh"
source = "../source/k.c"
include = ["../include"]
args = ["x", "y", "u64 n"]
"""
SWEEP = ["sweep", "manifests/k.toml", "--stride", 65537]


class Cluster:
    """A scheduler in this process, and workers that each have a process and a folder."""

    def __init__(self, root, folder):
        self.root, self.folder, self.workers = root, folder, []
        self.scheduler = LocalCluster(
            n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False}, local_directory=folder, protocol="tcp://",
        )  # fmt: skip
        self.address = self.scheduler.scheduler_address
        self.client = Client(self.address)

    def add_worker(self, **environment):
        self.workers.append(
            subprocess.Popen(
                [sys.executable, "-m", "distributed.cli.dask_worker", self.address,
                 "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard",
                 "--no-nanny", "--nthreads=1", f"--local-directory={self.folder}"],
                cwd=self.folder,
                env=os.environ | {"PYTHONPATH": str(self.root / "build/python")} | environment,
            )
        )  # fmt: skip
        self.client.wait_for_workers(sum(w.poll() is None for w in self.workers), timeout=120)
        return self.workers[-1]

    def close(self):
        for worker in self.workers:
            worker.kill()
            worker.wait()
        self.client.close()
        self.scheduler.close()


@pytest.fixture
def cluster(root, tmp_path, tmp_path_factory):
    files = {"source/k.c": SOURCE, "include/each.h": HEADER, "manifests/k.toml": MANIFEST}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    running = Cluster(root, tmp_path_factory.mktemp("workers"))
    yield running
    running.close()


def taken(folder):
    """The contents of `folder`, which is then removed."""
    files = {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
    shutil.rmtree(folder)
    return files


@pytest.fixture
def compare(ulpine, python_ulpine, cluster, tmp_path):
    """Runs a command here and on the cluster, and requires the same of both."""

    def run(*command, flags=()):
        kept = ["--out", "out/c"] if command[0] == "certify" else ["--failures", "out/failures"]
        command = [*command, *kept, "--json", "out/report.json", "--html", "out/report.html"]
        alone = ulpine(*command)
        files = taken(tmp_path / "out")
        spread = python_ulpine(*command, "--scheduler", cluster.address, *flags)
        assert (spread.returncode, spread.stdout) == (alone.returncode, alone.stdout), spread.stderr
        assert taken(tmp_path / "out") == files
        return spread

    return run


@pytest.mark.full
def test_two_workers_give_what_one_machine_does(cluster, compare):
    cluster.add_worker()
    cluster.add_worker()
    three = ["--shards", 3]
    done = compare(*SWEEP, flags=three)
    assert (done.returncode, "2 workers" in done.stderr) == (1, True)
    assert "out/failures/tanh-1.safetensors" in done.stdout
    assert compare("check", "manifests/k.toml", "--quick", flags=three).returncode == 1
    assert compare("certify", "cpu", "--quick", "--op", "exp", flags=three).returncode == 3


def sweep_while_killing(worker, hold, root, cluster, folder):
    """Kills `worker` once it is in the middle of a shard."""
    command = [*map(str, SWEEP), "--timeout=300", "--json=spread.json", "--failures="]
    with subprocess.Popen(
        [sys.executable, "-m", "ulpine", *command, "--scheduler", cluster.address, "--shards=4"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(root / "build/python")},
        stderr=subprocess.PIPE,
        text=True,
    ) as client:
        while not hold.exists() and client.poll() is None:
            time.sleep(0.05)
        worker.kill()
        hold.unlink()
        return client.communicate(timeout=300)[1], client.returncode


def test_a_worker_that_is_killed_midway_changes_nothing(ulpine, cluster, root, tmp_path):
    hold = tmp_path / "hold"
    cluster.add_worker()
    doomed = cluster.add_worker(HOLD=str(hold))
    errors, status = sweep_while_killing(doomed, hold, root, cluster, tmp_path)
    assert status == ulpine(*SWEEP, "--json=alone.json", "--failures", "").returncode == 1, errors
    assert (tmp_path / "spread.json").read_text() == (tmp_path / "alone.json").read_text()


@pytest.mark.full
def test_losing_every_worker_is_not_a_pass(cluster, root, tmp_path):
    hold = tmp_path / "hold"
    doomed = cluster.add_worker(HOLD=str(hold))
    errors, status = sweep_while_killing(doomed, hold, root, cluster, tmp_path)
    assert (status, "no worker is left" in errors) == (3, True)
    assert not (tmp_path / "spread.json").exists()


@pytest.mark.full
def test_losing_the_scheduler_blames_no_kernel(cluster, root, tmp_path):
    hold = tmp_path / "hold"
    cluster.add_worker(HOLD=str(hold))
    scheduler = SimpleNamespace(kill=cluster.scheduler.close)
    errors, status = sweep_while_killing(scheduler, hold, root, cluster, tmp_path)
    assert (status, 'Traceback (most recent call last):\n  File "<frozen runpy>' in errors) == (
        3,
        False,
    )


@pytest.mark.full
def test_shards_go_by_device(cluster, python_ulpine, tmp_path):
    cluster.add_worker(VK_ICD_FILENAMES=os.devnull)
    for width in ("128", "256"):  # lavapipe has its vector width in its name.
        cluster.add_worker(LP_NATIVE_VECTOR_WIDTH=width)
    command = ["sweep", "vulkan", "--op", "exp", "--type", "f16", "--json", "r.json"]
    done = python_ulpine(*command, "--scheduler", cluster.address, "--shards", 2)
    assert (done.returncode, done.stderr.count("not using")) == (0, 1), done.stderr
    results = [json.loads((tmp_path / f"r-{n}.json").read_text())["results"][0] for n in (1, 2)]
    assert results[0]["device"] != results[1]["device"]
    assert [result["cases"] for result in results] == [2**16] * 2


@pytest.mark.full
def test_only_what_is_sent_is_there(cluster, compare, python_ulpine, tmp_path):
    command = ["check", "source/k.c", "--quick", "--op", "exp"]
    assert python_ulpine(*command, "--scheduler", cluster.address).returncode == 3  # No workers.
    cluster.add_worker()
    shutil.copy(tmp_path / "include/each.h", tmp_path / "source")
    done = python_ulpine(*command, "--scheduler", cluster.address)
    assert (done.returncode, "each.h" in done.stderr) == (2, True)
    assert compare(*command, flags=["--send", "source/each.h"]).returncode == 0
    (tmp_path / "f.py").write_text("import numpy\ndef tanh(x):\n    return numpy.tanh(x)\n")
    done = python_ulpine("check", "f.py:tanh", "--quick", "--brief", "--scheduler", cluster.address)
    assert json.loads(done.stdout)["verdict"] == "pass", done.stderr


def test_bad_requests_are_refused(python_ulpine, cluster):
    for command in ("list", "certify cpu", "check --shard=1/2", "check --send=absent"):
        assert python_ulpine(*command.split(), "--scheduler", cluster.address).returncode == 2
