"""Runs WGSL for ulpine through PyPI's wgpu, whose Python interface is WebGPU's and holds still
while wgpu-native's C interface changes. helper.cpp starts it and talks to it on descriptor 3:
each message is a line of JSON, and buffers' bytes follow it."""

import ctypes
import importlib
import json
import signal
import socket
from typing import Any

Message = dict[str, Any]
PR_SET_PDEATHSIG = 1
ADAPTER_ORDER = ["DiscreteGPU", "IntegratedGPU", "Unknown", "CPU"]
# How the names of the features start that a module of WGSL can need, whatever its stages.
FEATURES = ("shader-", "subgroup", "immediates", "clip-dist", "dual-source", "primitive-index")


class Helper:
    def __init__(self) -> None:
        self.channel = socket.socket(fileno=3).makefile("rwb")
        self.adapters: list[Any] = []
        self.device: Any = None
        self.programs: list[Message] = []

    def serve(self) -> None:
        for line in self.channel:
            request = json.loads(line)
            self.reply_bytes = b""
            try:
                reply = {"value": getattr(self, request.pop("do"))(**request)}
            except Exception as error:
                reply = {"error": type(error).__name__, "message": str(error)}
            self.channel.write(json.dumps(reply).encode() + b"\n")
            self.channel.write(self.reply_bytes)
            self.channel.flush()

    def list_adapters(self) -> list[str]:
        """Vulkan's, best first."""
        wgpu = importlib.import_module("wgpu")
        extras = importlib.import_module("wgpu.backends.wgpu_native.extras")
        extras.set_instance_extras(backends=["Vulkan"])
        self.adapters = sorted(
            wgpu.gpu.enumerate_adapters_sync(),
            key=lambda adapter: ADAPTER_ORDER.index(adapter.info["adapter_type"]),
        )
        self.version = wgpu.__version__
        return [adapter.info["device"] for adapter in self.adapters]

    def open(self, index: int) -> Message:
        adapter = self.adapters[index]
        features = [name for name in adapter.features if name.startswith(FEATURES)]
        self.device = adapter.request_device_sync(
            required_features=features, required_limits=adapter.limits
        )
        return {
            "driver": f"{adapter.info['description']}, wgpu {self.version}",
            "features": features,
            "limits": adapter.limits,
        }

    def compile(self, code: str) -> int:
        self.programs.append({"module": self.device.create_shader_module(code=code)})
        return len(self.programs) - 1

    def link(
        self, program: int, entry: str, slots: list[Message], immediate: int, constants: Message
    ) -> None:
        entries = [
            {"binding": slot["number"], "visibility": "COMPUTE", "buffer": {"type": slot["access"]}}
            for slot in slots
        ]
        group = self.device.create_bind_group_layout(entries=entries)
        layout = self.device.create_pipeline_layout(
            bind_group_layouts=[group], immediate_size=immediate
        )
        module = self.programs[program]["module"]
        pipeline = self.device.create_compute_pipeline(
            layout=layout, compute={"module": module, "entry_point": entry, "constants": constants}
        )
        self.programs[program].update(pipeline=pipeline, group=group, slots=slots)

    def run(self, program: int, sizes: list[int], groups: list[int], immediate: list[int]) -> None:
        """Each slot's bytes follow the request, and each writable slot's follow the reply."""
        contents = [self.channel.read(size) for size in sizes]
        linked = self.programs[program]
        usage = "STORAGE|UNIFORM|COPY_SRC"
        buffers = [self.device.create_buffer_with_data(data=data, usage=usage) for data in contents]
        bound = list(zip(linked["slots"], buffers, strict=True))
        entries = [{"binding": slot["number"], "resource": buffer} for slot, buffer in bound]
        encoder = self.device.create_command_encoder()
        compute = encoder.begin_compute_pass()
        compute.set_pipeline(linked["pipeline"])
        compute.set_bind_group(
            0, self.device.create_bind_group(layout=linked["group"], entries=entries)
        )
        if immediate:
            compute.set_immediates(0, bytes(immediate), 0, len(immediate))
        compute.dispatch_workgroups(*groups)
        compute.end()
        self.reply_bytes = self.fetch(
            encoder, [buffer for slot, buffer in bound if slot["access"] == "storage"]
        )

    def fetch(self, encoder: Any, buffers: list[Any]) -> bytes:
        """Submits the encoder's work and gives the buffers' contents, with one wait."""
        total = sum(buffer.size for buffer in buffers)
        staging = self.device.create_buffer(size=total + 4, usage="MAP_READ|COPY_DST")
        offset = 0
        for buffer in buffers:
            encoder.copy_buffer_to_buffer(buffer, 0, staging, offset, buffer.size)
            offset += buffer.size
        self.device.queue.submit([encoder.finish()])
        staging.map_sync("READ")
        return bytes(staging.read_mapped()[:total])


if __name__ == "__main__":
    # A shader that hangs must not outlive the worker.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    Helper().serve()
