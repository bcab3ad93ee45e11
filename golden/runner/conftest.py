"""A suite written by hand for the mock backend, and a way to run it."""

import os
import resource
import subprocess

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file


class Board:
    """Case i is called `case-i`. Its op says what testing/mock_backend.c does with it."""

    def __init__(self, program, folder):
        self.program = program
        self.inputs, self.out, self.log = folder / "inputs", folder / "out", folder / "calls.txt"
        self.inputs.mkdir()

    def write(self, *ops, n=5):
        for i, op in enumerate(ops):
            self.write_case(i, op, n)
        (self.inputs / "index.txt").write_text("".join(f"case-{i}\n" for i in range(len(ops))))

    def write_case(self, i, op, n=5, /, **changes):
        tensors = {"x": np.arange(n, dtype=np.float32)}
        role = "inout" if op == "accumulates" else "out"
        if role == "inout":
            tensors["y"] = np.ones(n, np.float32)
        metadata = {"format": "1", "op": op, "type": "f32", "sizes": str(n), "scalars": "40000000"}
        metadata |= {"operands": f"x:in:F32:{n} y:{role}:F32:{n}"} | changes
        metadata = {key: value for key, value in metadata.items() if value is not None}
        save_file(tensors, self.inputs / f"case-{i}.safetensors", metadata)

    def start(self, *arguments, env=None, limits=None):
        def impose():
            for kind, most in ({resource.RLIMIT_CORE: 0} | (limits or {})).items():
                resource.setrlimit(kind, (most, most))

        return subprocess.Popen(
            [self.program, self.inputs, self.out, *arguments],
            env=os.environ | {"MOCK_LOG": str(self.log)} | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            preexec_fn=impose,
        )

    def run(self, *arguments, **options):
        """The exit status. What was printed is then in `said`."""
        process = self.start(*arguments, **options)
        try:
            self.said = process.communicate(timeout=120)[0]
        finally:
            process.kill()
        return process.returncode

    def calls(self):
        return self.log.read_text().split() if self.log.exists() else []

    def answered(self):
        return sorted(int(p.stem.removeprefix("case-")) for p in self.out.glob("*.safetensors"))

    def metadata(self, i):
        with safe_open(self.out / f"case-{i}.safetensors", "numpy") as answer:
            return answer.metadata()

    def y(self, i):
        with safe_open(self.out / f"case-{i}.safetensors", "numpy") as answer:
            assert answer.keys() == ["y"], answer.metadata()
            return answer.get_tensor("y")


@pytest.fixture
def board(program, tmp_path):
    return Board(program.with_name("ulpine-runner-mock"), tmp_path)
