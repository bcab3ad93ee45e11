"""Downloads, from a stand-in for the hub that listens on loopback."""

import contextlib
import hashlib
import os
import pty
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

NAME, WEIGHTS = "someone/tiny", "model.safetensors"
ARGUMENTS = ["generate", "--prompt=the", "--backend=reference", "--model"]


class Handler(BaseHTTPRequestHandler):
    """Like the hub, it redirects small files within itself and weights to another server."""

    def do_GET(self):
        hub = self.server.hub
        hub.requests.append((self.server, self.command, self.path, self.headers["Authorization"]))
        *route, file = self.path.split("/")
        commit = {"X-Repo-Commit": hub.commit}
        if route == ["", "stored"]:
            return self.send_file(hub, file)
        if route[1:4] != [*NAME.split("/"), "resolve"] or route[4] not in ("main", hub.commit):
            return self.reply(401)
        if file not in hub.files:
            return self.reply(404, commit)
        body = hub.files[file]
        digest, host = (hashlib.sha256, hub.store.url) if file == WEIGHTS else (hashlib.sha1, "")
        headers = commit | {
            "Location": f"{host}/stored/{file}",
            "X-Linked-ETag": f'"{hub.etag or digest(body).hexdigest()}"',
            "X-Linked-Size": len(body),
        }
        return self.reply(302, headers)

    def do_HEAD(self):
        self.do_GET()

    def send_file(self, hub, file):
        whole = hub.files[file]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.resumes else 0
        headers = {"Content-Length": len(whole) - start, "ETag": '"the store\'s own"'}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(whole) - 1}/{len(whole)}"
        self.reply(206 if start else 200, headers)
        if self.command == "GET":
            (hub.send_weights if file == WEIGHTS else send_all)(self.wfile, whole[start:])

    def reply(self, status, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": 0} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


def send_all(stream, body):
    stream.write(body)


def send_some(stream, body):
    stream.write(body[:20_000])


class Hub:
    def __init__(self, folder, ulpine):
        self.files = {file.name: file.read_bytes() for file in folder.iterdir()}
        self.commit, self.etag, self.resumes, self.send_weights = "1" * 40, None, False, send_all
        self.requests, self.ulpine = [], ulpine
        self.front, self.store = self.listen(), self.listen()
        self.home = folder.parent / "hf home"
        self.cache = self.home / "hub" / "models--someone--tiny"

    def listen(self):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.hub, server.url = self, f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None  # A client that hangs up.
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    def generate(self, name=NAME, **env):
        return self.ulpine(*ARGUMENTS, name, env=env)

    def refusal(self, name=NAME, **env):
        result = self.generate(name, **env)
        assert result.returncode == 2, result.stderr
        return result.stderr

    def cached(self):
        return sorted(str(p.relative_to(self.cache)) for p in self.cache.rglob("*") if p.is_file())

    def assert_no_weights(self):
        assert len(list((self.cache / "blobs").iterdir())) == 2
        assert not any(WEIGHTS in path or "refs" in path for path in self.cached())

    def stall(self):
        """Returns two events: half the weights have been sent; the server may go on."""
        reached, release = threading.Event(), threading.Event()

        def send(stream, body):
            stream.write(body[: len(body) // 2])
            reached.set()
            release.wait(30)

        self.send_weights = send
        return reached, release


@pytest.fixture
def hub(tiny, ulpine, monkeypatch):
    hub = Hub(tiny.folder, ulpine)
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGING", "TRANSFORMERS_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(hub.home))
    monkeypatch.setenv("HF_ENDPOINT", hub.front.url + "/")
    yield hub
    for server in (hub.front, hub.store):
        server.shutdown()
        server.server_close()


def test_a_model_is_downloaded_once_into_the_usual_layout(hub, tiny):
    expected = tiny.generate(prompt="the").stdout
    first = hub.generate()
    assert (first.returncode, first.stdout) == (0, expected)
    assert f"Downloading {NAME}/{WEIGHTS}" in first.stderr
    assert (hub.cache / "refs" / "main").read_text() == hub.commit
    link = hub.cache / "snapshots" / hub.commit / WEIGHTS
    assert os.readlink(link) == "../../blobs/" + hashlib.sha256(hub.files[WEIGHTS]).hexdigest()
    assert link.read_bytes() == hub.files[WEIGHTS]

    hub.requests.clear()
    hub.commit = "2" * 40  # The same files under a new commit.
    second = hub.generate()
    assert (second.stdout, second.stderr) == (expected, "")
    assert {method for _, method, _, _ in hub.requests} == {"HEAD"}
    assert (hub.cache / "refs" / "main").read_text() == hub.commit


def test_the_cache_can_be_moved(hub, tmp_path):
    assert hub.generate(HF_HUB_CACHE="~/models", HOME=str(tmp_path)).returncode == 0
    assert (tmp_path / "models" / hub.cache.name / "refs" / "main").exists()
    assert not hub.home.exists()


@pytest.mark.parametrize("source", ["variable", "file"])
def test_the_token_goes_to_the_hub_and_no_further(hub, source):
    hub.home.mkdir()
    (hub.home / "token").write_bytes(b"file\r\n")
    assert hub.generate(HF_TOKEN="variable" if source == "variable" else "").returncode == 0
    seen = {(server, token) for server, _, _, token in hub.requests}
    assert seen == {(hub.front, f"Bearer {source}"), (hub.store, None)}


def test_a_server_is_trusted_only_by_its_certificate(hub, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = (
        "openssl req -x509 -newkey ed25519 -noenc -subj /CN=hub -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    hub.front.socket = context.wrap_socket(hub.front.socket, server_side=True)
    endpoint = hub.front.url.replace("http:", "https:")
    assert "certificate" in hub.refusal(HF_ENDPOINT=endpoint)
    assert hub.generate(HF_ENDPOINT=endpoint, SSL_CERT_FILE=str(certificate)).returncode == 0


def test_the_cache_serves_offline(hub):
    assert "not in the cache" in hub.refusal(HF_HUB_OFFLINE="1")
    assert hub.requests == []
    expected = hub.generate().stdout
    hub.requests.clear()
    assert hub.generate(HF_HUB_OFFLINE="True").stdout == expected
    assert hub.requests == []

    hub.front.RequestHandlerClass = lambda *_: None  # Now it hangs up on everyone.
    result = hub.generate()
    assert (result.returncode, result.stdout) == (0, expected)
    assert "cannot be reached" in result.stderr


def test_an_unknown_name_is_explained(hub):
    assert "has no such model" in hub.refusal("someone/else")
    hub.requests.clear()
    assert "no Hugging Face name" in hub.refusal("someone/../tiny")
    assert hub.requests == []


def test_no_weights_are_fetched_for_a_model_that_cannot_run(hub):
    hub.files["pytorch_model.bin"] = hub.files.pop(WEIGHTS)
    assert "pickle" in hub.refusal()
    hub.commit = "2" * 40
    hub.files |= {WEIGHTS: b"large", "config.json": b'{"model_type": "bert"}'}
    assert 'model_type is "bert"' in hub.refusal()
    fetched = {path.split("/")[-1] for _, method, path, _ in hub.requests if method == "GET"}
    assert fetched == {"config.json", "tokenizer.json"}


def test_an_etag_is_never_a_path(hub):
    hub.etag = "../../escape"
    assert "no usable ETag" in hub.refusal()
    assert not hub.home.exists()


def test_a_broken_download_is_resumed_or_leaves_nothing(hub):
    hub.send_weights = send_some
    assert f"cannot download {NAME}/{WEIGHTS}" in hub.refusal()
    hub.assert_no_weights()
    hub.resumes = True
    assert hub.generate().returncode == 0


def test_a_corrupt_download_leaves_nothing(hub):
    hub.send_weights = lambda stream, body: stream.write(body[:-1] + bytes([body[-1] ^ 1]))
    assert "SHA-256" in hub.refusal()
    hub.assert_no_weights()


def test_a_stalled_download_times_out(hub):
    release = threading.Event()
    hub.send_weights = lambda *_: release.wait(30)
    assert "too slow" in hub.refusal(HF_HUB_DOWNLOAD_TIMEOUT="1")
    release.set()
    hub.assert_no_weights()


def test_a_killed_download_leaves_nothing(hub, program):
    reached, release = hub.stall()
    with subprocess.Popen([program, *ARGUMENTS, NAME], stderr=subprocess.DEVNULL) as process:
        assert reached.wait(30)
        process.kill()
    release.set()
    hub.assert_no_weights()


def test_a_failed_update_leaves_the_older_model_usable(hub):
    expected = hub.generate().stdout
    hub.commit, hub.send_weights = "2" * 40, send_some
    hub.files[WEIGHTS] += b"newer"
    assert "cannot download" in hub.refusal()
    assert hub.generate(HF_HUB_OFFLINE="1").stdout == expected


def test_a_terminal_gets_a_progress_bar(hub, program):
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([program, *ARGUMENTS, NAME], stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):  # How a pseudo-terminal ends.
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    assert b"###] 100%" in shown
