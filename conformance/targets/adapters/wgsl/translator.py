"""Turns WGSL into SPIR-V for ulpine, through PyPI's wgpu, whose Python interface is WebGPU's and
holds still while wgpu-native's C interface changes. wgpu is given null_driver.c for its Vulkan.
translator.cpp starts this and talks to it on descriptor 3: each message is a line of JSON, and the
bytes of the driver or of a module follow it."""

import ctypes
import importlib
import json
import os
import re
import socket
from typing import Any

Message = dict[str, Any]
KINDS = ["uniform", "read-only-storage", "storage"]
# How the names of the features start that a module of WGSL can need, whatever its stages.
FEATURES = ("shader-", "subgroup", "immediates", "clip-dist", "dual-source", "primitive-index")


class NotABufferError(Exception):
    """The entry point uses a binding that a manifest cannot give."""


class Translator:
    def __init__(self) -> None:
        self.channel = socket.socket(fileno=3).makefile("rwb")
        self.spirv = b""

    def serve(self) -> None:
        for line in self.channel:
            request = json.loads(line)
            self.spirv = b""
            try:
                reply = {"value": getattr(self, request.pop("do"))(**request)}
            except Exception as error:
                reply = {"error": type(error).__name__, "message": str(error)}
            self.channel.write(json.dumps(reply).encode() + b"\n" + self.spirv)
            self.channel.flush()

    def open(self, size: int) -> None:
        """Once the driver is loaded under libvulkan's name, wgpu finds no other."""
        file = os.memfd_create("driver")
        os.write(file, self.channel.read(size))
        self.driver = ctypes.CDLL(f"/proc/self/fd/{file}")
        wgpu = importlib.import_module("wgpu")
        extras = importlib.import_module("wgpu.backends.wgpu_native.extras")
        extras.set_instance_extras(backends=["Vulkan"], flags=["Debug"])  # For names and lines.
        (adapter,) = wgpu.gpu.enumerate_adapters_sync()
        features = [name for name in adapter.features if name.startswith(FEATURES)]
        self.device = adapter.request_device_sync(
            required_features=features, required_limits=adapter.limits
        )

    def check(self, code: str) -> None:
        self.module = self.device.create_shader_module(label="wgsl", code=code)

    def translate(self, code: str, entry: str, constants: Message) -> Message:
        """wgpu does not reflect, but it names the first binding that a layout gets wrong. It
        numbers them afresh, so the reply has their own numbers, in its order."""
        self.check(code)
        kinds: dict[int, int] = {}
        while True:
            try:
                self.link(entry, constants, kinds)
                break
            except Exception as error:
                named = re.search(r"ResourceBinding \{ group: (\d+), binding: (\d+)", str(error))
                if not named:
                    raise
                group, number = map(int, named.groups())
                kinds[number] = kinds.get(number, -1) + 1
                if group != 0 or kinds[number] == len(KINDS):
                    raise NotABufferError(f"@group({group}) @binding({number})") from error
        self.spirv = ctypes.string_at(
            ctypes.c_void_p.in_dll(self.driver, "ulpine_shader"),
            ctypes.c_size_t.in_dll(self.driver, "ulpine_shader_bytes").value,
        )
        return {"bindings": sorted(kinds), "bytes": len(self.spirv)}

    def link(self, entry: str, constants: Message, kinds: dict[int, int]) -> None:
        entries = [
            {"binding": number, "visibility": "COMPUTE", "buffer": {"type": KINDS[kind]}}
            for number, kind in sorted(kinds.items())
        ]
        layout = self.device.create_pipeline_layout(
            bind_group_layouts=[self.device.create_bind_group_layout(entries=entries)],
            immediate_size=self.device.limits["max-immediate-size"],
        )
        stage = {"module": self.module, "entry_point": entry, "constants": constants}
        self.device.create_compute_pipeline(layout=layout, compute=stage)


if __name__ == "__main__":
    Translator().serve()
