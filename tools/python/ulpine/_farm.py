"""Runs a job's shards on Dask, each on a worker with the right device."""

import asyncio
import json
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from distributed import Client, Future, get_worker

from ulpine._job import REPORT, Job, Part

# This shard has no kernel of a check or a certificate, and of a sweep one band of NaNs. Its report
# still says what the worker would run the job on.
_IDLE_SHARD = "4095/4096"
_PATIENCE = 1  # Seconds between looks at whether the workers are still there.


class FarmError(Exception):
    def __init__(self, message: str, status: int = 3) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Group:
    """Workers whose shards can be merged: the same devices, drivers and kernels."""

    devices: dict[str, str]
    workers: list[str]


def _run_shard(job: Job, shard: str) -> Part:
    return job.run(shard, get_worker().local_directory)


def _refusal(part: Part, where: str) -> FarmError:
    reason = part.errors.strip().removeprefix("ulpine: ") or f"ended with status {part.status}"
    return FarmError(f"{where}: {reason}", part.status if part.status in (1, 2) else 3)


@contextmanager
def _on_cluster(where: str) -> Iterator[None]:
    """A kernel's fault comes back in a report, so whatever Dask raises is the cluster's trouble."""
    try:
        yield
    except FarmError:
        raise
    except (Exception, asyncio.CancelledError) as error:
        raise FarmError(f"{where}: the cluster failed: {type(error).__name__}: {error}") from error


class Farm:
    def __init__(self, address: str, job: Job) -> None:
        self._client = Client(address, set_as_default=False)
        self._job = job

    def close(self) -> None:
        with suppress(OSError):  # The scheduler may be gone.
            self._client.close()

    def _submit(self, shard: str, workers: list[str]) -> Future[Any]:
        with _on_cluster(f"shard {shard}"):
            return self._client.submit(_run_shard, self._job, shard, workers=workers, pure=False)

    def _wait(self, future: Future[Any], workers: Collection[str], where: str) -> Part:
        """Dask gives a lost worker's shards to the others, but waits for ever if there are none."""
        with _on_cluster(where):
            while True:
                with suppress(TimeoutError):
                    part: Part = future.result(timeout=_PATIENCE)
                    break
                if self._client.status != "running":
                    raise FarmError(f"{where}: the scheduler is lost")
                if not self._client.nthreads().keys() & workers:
                    raise FarmError(f"{where}: no worker is left that can run it")
        if REPORT not in part.files:
            raise _refusal(part, where)
        return part

    def groups(self) -> list[Group]:
        """Leaves out, aloud, each worker that lacks a device that another has."""
        with _on_cluster("listing the workers"):
            workers = sorted(self._client.nthreads())
        if not workers:
            raise FarmError("the scheduler has no workers")
        futures = {worker: self._submit(_IDLE_SHARD, [worker]) for worker in workers}
        groups: dict[str, Group] = {}
        refusals = []
        for worker, future in futures.items():
            try:
                origin = json.loads(self._wait(future, [worker], worker).files[REPORT])["origin"]
            except FarmError as refusal:
                refusals.append(refusal)
                continue
            devices = {key: origin[key] for key in origin if key.startswith("device for ")}
            groups.setdefault(json.dumps(origin), Group(devices, [])).workers.append(worker)
        if not groups:
            raise refusals[0]
        chosen = []
        for _, group in sorted(groups.items()):
            if any(group.devices.keys() < other.devices.keys() for other in groups.values()):
                refusals.append(FarmError(f"{', '.join(group.workers)}: a device is lacking"))
            else:
                chosen.append(group)
        for left_out in refusals:
            print(f"ulpine: not using {left_out}", file=sys.stderr)
        return chosen

    def start(self, group: Group, count: int) -> Iterator[Part]:
        """Submits every shard now, and yields the parts in order."""
        shards = [f"{index}/{count}" for index in range(1, count + 1)]
        futures = {shard: self._submit(shard, group.workers) for shard in shards}
        return (self._wait(futures.pop(shard), group.workers, f"shard {shard}") for shard in shards)
