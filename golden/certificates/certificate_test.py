"""Certificates, through the command line."""

import hashlib
import html
import json
import os
import shutil
import xml.etree.ElementTree as ET

import pytest

HOSTILE = "<img src=x onerror=1>&\"'|*.c"


def reseal(folder, **changes):
    """What a forger who knows the format would do."""
    path = folder / "certificate.json"
    certificate = json.loads(path.read_text()) | changes
    del certificate["digest"]

    def text():
        return json.dumps(certificate, indent=1, sort_keys=True, ensure_ascii=False) + "\n"

    certificate["digest"] = hashlib.sha256(text().encode()).hexdigest()
    path.write_text(text())


@pytest.fixture
def partial(ulpine, tmp_path):
    done = ulpine("certify", "cpu", "--op", "argmax", "--quick", "--out", "c")
    assert (done.returncode, "NOT CERTIFIED" in done.stdout) == (3, True)
    return tmp_path / "c"


def certify_and_verify(ulpine, tmp_path, *arguments, env=None):
    done = ulpine("certify", *arguments, "--out", "c", env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    done = ulpine("verify", "c", env={"VK_ICD_FILENAMES": "none.json"})
    certificate = json.loads((tmp_path / "c/certificate.json").read_text())
    shutil.rmtree(tmp_path / "c")
    assert (done.returncode, certificate["status"]) == (0, "certified")
    assert "which chip" in done.stdout
    return certificate


def test_a_complete_run_is_certified(ulpine, tmp_path, program):
    certificate = certify_and_verify(ulpine, tmp_path, "cpu", "--suite", "gpt2-2")
    assert certificate["binaries"] == {"ulpine": hashlib.sha256(program.read_bytes()).hexdigest()}


@pytest.mark.full
@pytest.mark.parametrize("target", ["cpu", "vulkan"])
def test_the_built_in_backends_are_certified(ulpine, tmp_path, target):
    assert len(certify_and_verify(ulpine, tmp_path, target)["results"]) == 138


@pytest.mark.full
def test_the_newer_lavapipe_is_certified(ulpine, tmp_path):
    driver = os.environ.get("ULPINE_NEW_LAVAPIPE_ICD") or pytest.skip("no newer lavapipe")
    env = {"VK_ICD_FILENAMES": driver, "VK_DRIVER_FILES": driver}
    assert "Mesa 26" in certify_and_verify(ulpine, tmp_path, "vulkan", env=env)["driver"]


def test_a_backend_is_certified_for_what_it_has_and_the_title_says_so(ulpine, root, tmp_path):
    kernel = root / "docs/examples/layer_norm_fixed.c"
    assert ulpine("certify", kernel, "--out", "own").returncode == 0
    title = "<title>CERTIFIED: all 96 cases of 1 declared kernel (layer_norm f32) pass"
    assert title in (tmp_path / "own/certificate.html").read_text()
    assert ulpine("verify", "own").returncode == 0

    done = ulpine("certify", kernel, "--suite", "gpt2", "--out", "c")
    certificate = json.loads((tmp_path / "c/certificate.json").read_text())
    assert (done.returncode, certificate["suite"], len(certificate["not_run"])) == (3, "gpt2-2", 16)
    assert ulpine("certify", kernel, "--op", "add", "--out", "none").returncode == 2


def test_flags_declare_a_part_of_a_backend(ulpine, tmp_path):
    certificate = certify_and_verify(ulpine, tmp_path, "cpu", "--op", "add,mul", "--type", "f16")
    assert [(r["op"], r["type"]) for r in certificate["results"]] == [
        ("add", "f16"),
        ("mul", "f16"),
    ]


def test_any_altered_byte_fails(ulpine, partial):
    assert ulpine("verify", partial).returncode == 3
    names = ["certificate.json", "certificate.html", "probe.json"]
    names += ["suite/suite.json", "suite/inputs/index.txt"]
    names += [f"{folder}/argmax-f32-003.safetensors" for folder in ("answers", "suite/inputs")]
    for name in names:
        whole = (partial / name).read_bytes()
        for at in {0, 1, len(whole) // 3, len(whole) // 2, len(whole) - 1}:
            (partial / name).write_bytes(whole[:at] + bytes([whole[at] ^ 3]) + whole[at + 1 :])
            done = ulpine("verify", partial)
            assert (done.returncode, name.split("/")[-1] in done.stderr) == (2, True), (name, at)
        (partial / name).write_bytes(whole)
    (partial / "answers/extra").touch()
    assert ulpine("verify", partial).returncode == 2


def test_evidence_cannot_lie_outside_behind_a_link(ulpine, partial, tmp_path):
    (partial / "answers").symlink_to((partial / "answers").rename(tmp_path / "elsewhere"))
    assert "leads outside" in ulpine("verify", partial).stderr
    files = json.loads((partial / "certificate.json").read_text())["files"]
    reseal(partial, files={k: v for k, v in files.items() if not k.startswith("answers/")})
    done = ulpine("verify", partial)
    assert (done.returncode, "answers has been added" in done.stderr) == (2, True)


def test_a_partial_run_cannot_be_relabelled(ulpine, partial):
    suite = partial / "suite/suite.json"
    suite.write_text(suite.read_text().replace('"custom"', '"gpt2-2"'))
    files = json.loads((partial / "certificate.json").read_text())["files"]
    files["suite/suite.json"] = hashlib.sha256(suite.read_bytes()).hexdigest()
    reseal(partial, status="certified", suite="gpt2-2", files=files)
    done = ulpine("verify", partial)
    assert (done.returncode, "'status' is not what the evidence" in done.stderr) == (2, True)


def test_the_probe_is_in_both_files_and_cannot_be_swapped(ulpine, partial):
    printed = ulpine("probe", "cpu", "--json", "found.json").stdout
    found = json.loads((partial.parent / "found.json").read_text())
    assert json.loads((partial / "certificate.json").read_text())["probe"] == found
    assert printed in html.unescape((partial / "certificate.html").read_text())
    reseal(partial, probe=found | {"products": {}})
    done = ulpine("verify", partial)
    assert (done.returncode, "'probe' is not what the evidence" in done.stderr) == (2, True)


def test_answers_from_elsewhere_are_not_probed(ulpine, partial):
    ulpine("certify", "--answers", partial / "answers", "--op", "argmax", "--quick", "--out", "d")
    folder = partial.parent / "d"
    assert json.loads((folder / "certificate.json").read_text())["probe"] is None
    assert "Not probed" in (folder / "certificate.html").read_text()
    assert ulpine("verify", folder).returncode == 3


def test_a_report_cannot_be_written_into_a_certificate(ulpine, partial):
    for command in (["verify", "c/"], ["certify", "cpu", "--op", "add", "--out", "new"]):
        done = ulpine(*command, "--html", f"{command[-1]}/mine.html")
        assert (done.returncode, "write it elsewhere" in done.stderr) == (2, True), done.stderr
    assert ulpine("verify", partial, "--html", "c.html").returncode == 3


def test_older_bounds_are_superseded_and_not_altered(ulpine, partial):
    reseal(partial, bounds=0)
    done = ulpine("verify", partial)
    assert (done.returncode, "SUPERSEDED: the evidence is intact" in done.stdout) == (3, True)


def test_newer_bounds_ask_for_a_newer_ulpine(ulpine, partial):
    reseal(partial, bounds=1000)
    done = ulpine("verify", partial)
    assert (done.returncode, "needs a newer ulpine" in done.stderr) == (2, True), done.stdout


def test_a_wrong_kernel_fails_and_its_name_stays_text(ulpine, root, tmp_path):
    shutil.copy(root / "conformance/zoo/wrong/gelu--erf-form.c", tmp_path / HOSTILE)
    done = ulpine("certify", HOSTILE, "--op", "gelu", "--quick", "--out", "c", "--junit", "r.xml")
    assert (done.returncode, ulpine("verify", "c").returncode) == (1, 1)
    page = (tmp_path / "c/certificate.html").read_text()
    assert ("<img" in page, "&#60;img" in page, "NOT CERTIFIED" in page) == (False, True, True)
    case = ET.parse(tmp_path / "r.xml").find(".//testcase")
    assert (case.get("classname"), case[0].tag) == (HOSTILE, "failure")


@pytest.mark.parametrize("name", ["certificate-1", "certificate-1-figures"])
def test_a_certificate_of_format_1_still_opens(ulpine, root, name):
    """The second has errors, which must come out the same until `boundsVersion` is raised."""
    done = ulpine("verify", root / "golden/formats" / name)
    assert (done.returncode, "evidence is intact" in done.stdout) == (3, True)


@pytest.mark.parametrize(
    ("said", "forged", "changes"),
    [
        ("NOT CERTIFIED", "CERTIFIED", {}),
        ("24 cases", "99 cases", {}),
        ("NOT CERTIFIED", "CERTIFIED", {"page": 0}),
    ],
)
def test_a_page_must_say_what_the_evidence_does(ulpine, partial, said, forged, changes):
    page = partial / "certificate.html"
    page.write_text(page.read_text().replace(said, forged))
    files = json.loads((partial / "certificate.json").read_text())["files"]
    files[page.name] = hashlib.sha256(page.read_bytes()).hexdigest()
    reseal(partial, files=files, **changes)
    done = ulpine("verify", partial)
    assert (done.returncode, "certificate.html does not verify" in done.stderr) == (2, True)


def test_junit_holds_no_character_that_xml_forbids(ulpine, add_kernel, tmp_path):
    assert ulpine("check", add_kernel("\uffff\ufffe.c"), "--quick", "--junit=r.xml").returncode == 0
    assert ET.parse(tmp_path / "r.xml").find(".//testcase").get("classname") == "\ufffd\ufffd.c"
