"""Times NumPy, PyTorch and transformers for `ulpine bench`. python.cpp starts it and talks to it on
descriptor 3: each message is a line of JSON, and a tensor's bytes follow it."""

import json
import math
import os
import socket
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

Arrays = dict[str, Any]
Model = Callable[[list[int]], Any]


class LeanGpt2:
    """GPT-2 in the fewest PyTorch calls: one product for queries, keys and values, fused attention,
    and a cache that is allocated once. A call continues the text and gives the new logits."""

    def __init__(self, weights: Arrays, heads: int, layers: int, capacity: int = 0) -> None:
        self.torch = import_module("torch")
        self.weights, self.heads, self.layers, self.length = weights, heads, layers, 0
        wte = weights["wte.weight"]
        self.cache = wte.new_zeros(layers, 2, 1, heads, capacity, wte.shape[1] // heads)

    def __call__(self, tokens: list[int]) -> Any:
        functional, weights = self.torch.nn.functional, self.weights
        x = weights["wte.weight"][tokens] + weights["wpe.weight"][self.length :][: len(tokens)]
        for layer in range(self.layers):
            h = f"h.{layer}."
            fused = self.linear(self.norm(x, h + "ln_1"), h + "attn.c_attn")
            x += self.linear(self.attend(fused, self.cache[layer]), h + "attn.c_proj")
            hidden = self.linear(self.norm(x, h + "ln_2"), h + "mlp.c_fc")
            x += self.linear(functional.gelu(hidden, approximate="tanh"), h + "mlp.c_proj")
        if self.cache.numel():
            self.length += len(tokens)
        return functional.linear(self.norm(x, "ln_f"), weights["wte.weight"])

    def attend(self, fused: Any, cache: Any) -> Any:
        t, end = len(fused), self.length + len(fused)
        qkv = fused.view(1, t, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        keys_and_values = qkv[1:]
        if cache.numel():
            cache[..., self.length : end, :] = keys_and_values
            keys_and_values = cache[..., :end, :]
        attention = self.torch.nn.functional.scaled_dot_product_attention
        return attention(qkv[0], *keys_and_values, is_causal=t > 1).transpose(1, 2).reshape(t, -1)

    def norm(self, x: Any, name: str) -> Any:
        gain, bias = self.weights[name + ".weight"], self.weights[name + ".bias"]
        return self.torch.layer_norm(x, gain.shape, gain, bias)

    def linear(self, x: Any, name: str) -> Any:
        return self.torch.addmm(self.weights[name + ".bias"], x, self.weights[name + ".weight"])


def stock_gpt2(weights: Arrays, heads: int, layers: int, capacity: int = 0) -> Model:
    """transformers' GPT-2 with its fastest settings, called as `LeanGpt2` is."""
    torch, transformers = import_module("torch"), import_module("transformers")
    config = transformers.GPT2Config(
        n_head=heads,
        n_layer=layers,
        n_positions=len(weights["wpe.weight"]),
        activation_function="gelu_pytorch_tanh",
        attn_implementation="sdpa",
    )
    with torch.device("meta"):
        model = transformers.GPT2LMHeadModel(config).eval()
    model.transformer.load_state_dict(weights, assign=True)
    model.lm_head.weight = model.transformer.wte.weight
    cache = transformers.DynamicCache() if capacity else None
    return lambda tokens: (
        model(torch.tensor([tokens]), past_key_values=cache, use_cache=capacity > 0).logits
    )


def decoding(model: Model, prompt: list[int], token: int) -> Callable[[], Any]:
    model(prompt)
    return lambda: model([token])


def cublas_product(x: Any, w: Any, repeats: int) -> Callable[[], Any]:
    """In f32 throughout, replayed as a graph so that Python's own time does not count."""
    torch = import_module("torch")
    torch.set_float32_matmul_precision("highest")
    x, w = x.cuda(), w.cuda()
    y, graph = x @ w, torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(repeats):
            torch.mm(x, w, out=y)

    def run(operands: tuple[Any, Any] = (x, w)) -> Any:  # The graph holds only their addresses.
        graph.replay()
        torch.cuda.synchronize()
        return y

    return run


def await_quiet() -> None:
    """Idle threads spin before they sleep, and would take cores from the next contender."""
    for _ in range(40):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.001:
            return


class Peers:
    def __init__(self) -> None:
        self.channel = socket.socket(fileno=3).makefile("rwb")
        self.scope: Arrays = {
            each.__name__: each for each in (LeanGpt2, stock_gpt2, decoding, cublas_product)
        }
        self.inputs: Arrays = {}
        self.own: Callable[[Any], Any] = lambda array: array
        self.functions: dict[int, Callable[[], Any]] = {}
        self.payload = b""

    def serve(self) -> None:
        while line := self.channel.readline():
            request = json.loads(line)
            action = request.pop("do")
            if action == "forget":
                del self.functions[request["function"]]
                continue
            try:
                reply = {"value": getattr(self, action)(**request)}
            except ImportError as error:
                reply = {"error": f"{error} in {sys.executable}; ULPINE_PYTHON can name another"}
            except Exception as error:
                reply = {"error": f"{type(error).__name__}: {error}"}
            self.channel.write(json.dumps(reply).encode() + b"\n")
            self.channel.write(self.payload)
            self.channel.flush()
            self.payload = b""

    def load(self, library: str, threads: int) -> str:
        """Gives the version, and makes the inputs that follow this library's."""
        os.environ.pop("OPENBLAS_CORETYPE", None)  # NumPy's own is recent enough to choose.
        os.environ["OPENBLAS_THREAD_TIMEOUT"] = "22"
        for pool in "OPENBLAS", "OMP", "MKL":
            os.environ[pool + "_NUM_THREADS"] = str(threads)
        numpy = self.scope["numpy"] = import_module("numpy")
        if library == "numpy":
            self.own = numpy.array
            blas = numpy.show_config("dicts")["Build Dependencies"]["blas"]
            return f"NumPy {numpy.__version__}, {blas['name']} {blas['version']}"
        torch = import_module("torch")
        if "torch" not in self.scope:
            self.scope |= {"torch": torch, "F": torch.nn.functional, "mode": torch.inference_mode()}
            self.scope["mode"].__enter__()
        torch.set_num_threads(threads)
        if torch.get_num_threads() != threads:
            raise RuntimeError(f"it runs {torch.get_num_threads()} of the {threads} threads")
        self.own = torch.tensor
        if library == "pytorch":
            return f"PyTorch {torch.__version__}, {torch.backends.cpu.get_cpu_capability()}"
        return f"transformers {import_module('transformers').__version__}"

    def take(self, name: str, element_bytes: int, shape: list[int]) -> None:
        data = self.channel.read(element_bytes * math.prod(shape))
        array = self.scope["numpy"].frombuffer(data, f"f{element_bytes}").reshape(shape)
        self.inputs[name] = self.own(array)

    def define(self, source: str) -> int:
        inputs, self.inputs = self.inputs, {}
        function = eval(source, self.scope | inputs | {"inputs": inputs})
        self.functions[id(function)] = function
        return id(function)

    def answer(self, function: int) -> int:
        output = self.functions[function]()
        output = self.scope["numpy"].asarray(output.cpu() if hasattr(output, "cpu") else output)
        self.payload = output.astype("f8").tobytes()
        return int(output.size)

    def take_turn(self, function: int, calls: int, seconds: float) -> float:
        run, times, total = self.functions[function], list[float](), 0.0
        while len(times) < calls or total < seconds:
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
            total += times[-1]
        await_quiet()
        return min(times)


if __name__ == "__main__":
    Peers().serve()
