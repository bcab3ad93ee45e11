"""The samples of every format. They are never written again, whatever cases and bounds become."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

SAMPLES = Path(__file__).parent
REPLAY_KEY = "ulpine.replay"


def stored(name):
    if name.endswith(".json"):
        return json.loads((SAMPLES / name).read_text())
    with safe_open(SAMPLES / name, "numpy") as file:
        return json.loads(file.metadata()[REPLAY_KEY])


def whole_run(name):
    """A sample shard as the only one of its run."""
    return stored(name) | {"shard": "1/1"}


@pytest.fixture
def part(tmp_path):
    """A certificate's shard: the sample certificate's evidence, with a report."""
    folder = shutil.copytree(SAMPLES / "certificate-1", tmp_path / "part")
    (folder / "part.json").write_text(json.dumps(whole_run("report-1-part.json")))
    return folder


@pytest.mark.parametrize(
    "name", ["report-1-shard.json", "report-1-sweep.json", "report-1-formula.json"]
)
@pytest.mark.parametrize("change", [{}, {"bounds": 0}])
def test_all_of_a_shard_is_read(ulpine, tmp_path, name, change):
    shard = whole_run(name) | change
    (tmp_path / "shard.json").write_text(json.dumps(shard))
    assert ulpine("merge", "shard.json", "--json", "merged.json").returncode == 1
    merged = json.loads((tmp_path / "merged.json").read_text())

    def brief(rows, width):  # A whole run keeps four digits, and no sizes.
        return [[float(f"{x:.4g}") if type(x) is float else x for x in r[:width]] for r in rows]

    for result, read in zip(shard.pop("results"), merged["results"], strict=True):
        result["each_case"] = brief(result["each_case"], 4)
        if "curve" in result.get("sweep", {}):
            result["sweep"]["curve"] = brief(result["sweep"]["curve"], 4)
        assert result == {key: read[key] for key in result}
    del shard["origin"]
    assert shard == {key: merged[key] for key in shard}


def test_a_replay_file_holds_its_own_op(ulpine, root):
    manifest = root / "docs/examples/fused_norm.toml"
    done = ulpine("replay", SAMPLES / "replay-1-formula.safetensors", manifest)
    assert (done.returncode, "FAIL  fused_norm f32" in done.stdout) == (1, True), done.stderr


def test_shards_of_different_bounds_do_not_merge(ulpine, tmp_path):
    for i in (1, 2):
        shard = stored("report-1-shard.json") | {"shard": f"{i}/2", "bounds": i}
        (tmp_path / f"{i}.json").write_text(json.dumps(shard))
    done = ulpine("merge", "1.json", "2.json")
    assert (done.returncode, "version of the bounds is '2'" in done.stderr) == (2, True)


def test_a_certificates_shard_and_its_probe_still_open(ulpine, part, tmp_path):
    assert ulpine("merge", part, "--out", "c").returncode == 3
    certificate = json.loads((tmp_path / "c/certificate.json").read_text())
    assert certificate["results"] == stored("certificate-1/certificate.json")["results"]
    page = (tmp_path / "c/certificate.html").read_text()
    probe = stored("certificate-1/probe.json")
    assert all(row in page for row in [*probe["products"], *probe["functions"]])


@pytest.mark.parametrize("name", ["suite", "answers", "probe.json"])
def test_a_link_cannot_lead_outside_a_shard(ulpine, part, tmp_path, name):
    (part / name).symlink_to((part / name).rename(tmp_path / "elsewhere"))
    done = ulpine("merge", part, "--out", "c")
    assert (done.returncode, f"{name} leads outside" in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "c").exists()


@pytest.fixture
def refusal(ulpine, tmp_path, request):
    """Opens `contents` in the place of the sample `name`, and gives the complaint."""

    def run(name, contents):
        path = tmp_path / Path(name).name
        if name.startswith("replay"):
            save_file(load_file(SAMPLES / name), path, {REPLAY_KEY: json.dumps(contents)})
            command = ["replay", path, "cpu"]
        elif name.endswith("probe.json"):
            path = request.getfixturevalue("part") / path.name
            command = ["merge", path.parent, "--out", "c"]
        elif name.endswith("certificate.json"):
            command = ["verify", "."]
        else:
            command = ["golden", "judge", ".", "."] if "suite" in name else ["diff", path, path]
        if path.suffix == ".json":
            path.write_text(json.dumps(contents))
        done = ulpine(*command)
        assert (done.returncode, path.name in done.stderr) == (2, True), done.stderr
        return done.stderr

    return run


READ = ["report-1-shard.json", "report-1-sweep.json", "suite-1/suite.json", "replay-1.safetensors"]


@pytest.mark.parametrize(
    "name", [*READ, "certificate-1/probe.json", "certificate-1/certificate.json"]
)
def test_a_newer_format_is_refused_before_its_keys(refusal, name):
    assert "format 2, newer than" in refusal(name, stored(name) | {"format": 2, "novel": 0})
    assert "no format number" in refusal(name, [])


def places(value, place=""):
    """Each container and key with its place; of a list of rows, one row of each layout."""
    if isinstance(value, dict):
        keys = {key: f"{place}.{key}".lstrip(".") for key in value if key != "x"}  # bits has x.
    elif isinstance(value, list):
        layouts = {str([*v] if type(v) is dict else 0): i for i, v in enumerate(value)}
        rows = all(isinstance(v, dict | list) for v in value)
        keys = {i: f"{place}[{i}]" for i in (layouts.values() if rows else range(len(value)))}
    else:
        keys = {}
    for key, inner in keys.items():
        yield value, key, inner
        yield from places(value[key], inner)


@pytest.mark.parametrize("name", READ)
def test_a_value_of_another_kind_is_refused_by_its_place(refusal, name):
    contents = stored(name)
    for holder, key, place in list(places(contents)):
        right = holder[key]
        holder[key] = "text" if isinstance(right, bool) else True
        assert f": {place} is {json.dumps(holder[key])}, but must be" in refusal(name, contents)
        holder[key] = right


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (READ[0], lambda r: r["results"][1].pop("cases"), "results[1].cases is missing"),
        (READ[0], lambda r: r["results"][0].update(cases=-1), "cases is -1, but must be a whole"),
        (READ[0], lambda r: r["results"][1].update(gate="bond"), "must be one of: bound, "),
        (READ[0], lambda r: r["not_run"][0].update(askd=1), "not_run[0]: unknown key 'askd'"),
        (READ[0], lambda r: r["results"].pop(), 'verdict is "fail", but must be "incomplete"'),
        (READ[0], lambda r: r["results"][0]["each_case"][0][5].append(1), "be a list of 1"),
        (READ[1], lambda r: r["results"][1]["sweep"]["normal"].update(inputs=0), "no inputs"),
        (READ[1], lambda r: r["results"][1]["sweep"]["wrong"].update(bits="0x"), "hexadecimal"),
        (READ[3], lambda r: r["steps"][1].pop("fence"), "steps[1].fence is missing"),
        ("certificate-1/probe.json", lambda p: p.update(driver=1), "driver is 1, but must be text"),
    ],
)
def test_a_slip_is_refused_by_its_place(refusal, name, change, message):
    change(contents := stored(name))
    assert message in refusal(name, contents)
