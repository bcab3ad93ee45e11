"""A replay file comes from anyone, and runs only what its user would have run."""

import re

import numpy as np
import pytest

MARKS = '__attribute__((constructor)) static void mark(void) { fclose(fopen("ran", "w")); }'


@pytest.fixture
def naming(save_replay, tmp_path):
    """A replay file that names `target`, in the folder `work`."""
    (tmp_path / "work").mkdir()
    one = np.ones(1, np.float32)
    return lambda target: save_replay(target, "add", {"n": 1}, {"a": one, "b": one})


@pytest.mark.parametrize("target", ["{top}/add.c", "../add.c", "link.c", "up/add.c", "../add.c:0"])
def test_a_target_elsewhere_must_be_named(shell, add_kernel, naming, tmp_path, target):
    add_kernel(head=MARKS)
    (tmp_path / "work/link.c").symlink_to("../add.c")
    (tmp_path / "work/up").symlink_to("..")
    file = naming(target.format(top=tmp_path))
    done = shell(f"cd work && ulpine replay {file}")
    assert (done.returncode, "if you trust" in done.stderr) == (2, True)
    assert not (tmp_path / "work/ran").exists()
    assert shell(f"cd work && ulpine replay {file} ../add.c").returncode == 0
    assert (tmp_path / "work/ran").exists()


@pytest.mark.parametrize("setting", ["op=../r.py:f", "problem=../p.py", "op=a,b/../../r.toml"])
def test_so_must_code_that_a_python_target_s_settings_name(ulpine, naming, tmp_path, setting):
    (tmp_path / "k.py").write_text("")
    done = ulpine("replay", naming(f"k.py:f,{setting},type=f32"))
    assert (done.returncode, "if you trust" in done.stderr) == (2, True)


@pytest.mark.parametrize("target", ["cpu", "cpu:scalar", "work/add.c", "{top}/work/add.c"])
def test_one_that_is_built_in_or_here_need_not(ulpine, add_kernel, naming, tmp_path, target):
    add_kernel("work/add.c")
    assert ulpine("replay", naming(target.format(top=tmp_path))).returncode == 0


def test_a_file_cannot_name_itself(ulpine, naming):
    done = ulpine("replay", naming("replay.safetensors"))
    assert (done.returncode, "if you trust" in done.stderr) == (2, True)


def test_the_printed_command_names_a_target_that_is_elsewhere(shell, add_kernel):
    add_kernel(then="y[0] = 7;")
    done = shell("mkdir work && cd work && ulpine check ../add.c --quick")
    command = re.search(r"replay +(ulpine replay .*)", done.stdout)[1]
    assert shell(f"cd work && {command}").returncode == 1
