"""The faults that a friendly driver may hide: those of conformance/zoo/simulated/faults.toml, and
each right kernel less one barrier."""

import re
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ZOO = Path(__file__).resolve().parents[2] / "conformance" / "zoo"
FAULTS = ZOO / "simulated" / "faults.toml"
# Each language's barrier, and what it has that orders memory but makes nobody wait.
BARRIERS = {
    r"\b(barrier|subgroupBarrier)\(\);": ["{}", "memoryBarrierShared();"],
    r"\b(workgroup|storage)Barrier\(\);": ["{}"],
    r"\bbarrier\(CLK_\w+\);": ["{}", "mem_fence(CLK_LOCAL_MEM_FENCE);"],
}
# These sum only once, so nothing has been read yet that the first barrier of share() would protect.
NEEDLESS = {
    ("l2_norm--builtin-sqrt-glsl", "rows.glsl", 21),
    ("rms_norm--f16-inversesqrt-glsl", "rows.glsl", 21),
}


@dataclass(frozen=True)
class Fault:
    name: str
    manifest: Path
    file: Path
    text: str
    """What `file` holds instead."""
    kind: str

    def write(self, folder: Path) -> Path:
        """Gives the faulty kernel's manifest."""
        for path in [self.manifest, *sources(self.manifest)]:
            copy = folder / path.relative_to(ZOO)
            copy.parent.mkdir(exist_ok=True)
            shutil.copy(path, copy)
        (folder / self.file.relative_to(ZOO)).write_text(self.text)
        return folder / self.manifest.relative_to(ZOO)


def sources(manifest: Path) -> list[Path]:
    source = manifest.parent / tomllib.loads(manifest.read_text())["source"]
    included = re.findall(r'#include "(.+)"', source.read_text())
    return [source, *((source.parent / name).resolve() for name in included)]


def close_calls() -> list[Path]:
    """Right kernels that a careless simulator would fail."""
    return sorted({*FAULTS.parent.glob("*.toml")} - {FAULTS})


def right_shaders() -> list[Path]:
    manifests = sorted((ZOO / "right").glob("*.toml"))
    return [k for k in manifests if sources(k)[0].suffix != ".c"] + close_calls()


def listed_faults() -> Iterator[Fault]:
    for fault in tomllib.loads(FAULTS.read_text())["fault"]:
        manifest = FAULTS.with_name(f"{fault['kernel']}.toml")
        (file,) = (f for f in (manifest, sources(manifest)[0]) if fault["old"] in f.read_text())
        text = file.read_text().replace(fault["old"], fault["new"], 1)
        yield Fault(f"{fault['kernel']}: {fault['why']}", manifest, file, text, fault["kind"])


def lost_barriers() -> Iterator[Fault]:
    for manifest in right_shaders():
        for file in sources(manifest):
            text = file.read_text()
            for pattern, replacements in BARRIERS.items():
                for found in re.finditer(pattern, text):
                    line = 1 + text.count("\n", 0, found.start())
                    if (manifest.stem, file.name, line) in NEEDLESS:
                        continue
                    for new in replacements:
                        name = f"{manifest.stem}: {new} at {file.name}:{line}"
                        changed = text[: found.start()] + new + text[found.end() :]
                        yield Fault(name, manifest, file, changed, "race")
