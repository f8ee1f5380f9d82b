"""The cache of compiled code, tried in fresh processes on a package of two small kernels."""

import os
import subprocess
import sys

import pytest

HEAD = "from neuroshoal.selection.jit import jit, jitable\n"
OUTER = HEAD + "from kernels.inner import step\n@jit\ndef twice(x):\n    return step(step(x))\n"
INNER = HEAD + "@jitable\ndef step(x):\n    return x + {}\n"
CALL = "from kernels.outer import twice; print(twice({}), len(twice.stats.cache_hits))"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "kernels").mkdir()
    (tmp_path / "tmp").mkdir()
    (tmp_path / "kernels/outer.py").write_text(OUTER)
    (tmp_path / "kernels/inner.py").write_text(INNER.format(1))
    return tmp_path


def start(root, argument=0):
    environment = os.environ | {"HOME": str(root / "home"), "TMPDIR": str(root / "tmp")}
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        environment.pop(name, None)
    command = [sys.executable, "-B", "-c", CALL.format(argument)]
    return subprocess.Popen(command, cwd=root, env=environment, stdout=subprocess.PIPE, text=True)


def answer(process):
    """The result, and whether the code came from the cache."""
    result, hits = process.communicate()[0].split()
    return result, hits == "1"


def make_read_only(root):
    """A file where a folder is needed stops the superuser too, as permissions would not."""
    (root / "kernels/__pycache__").touch()
    (root / "home").touch()


def test_code_is_reused_until_a_callee_in_another_file_changes(root):
    assert answer(start(root)) == ("2", False)
    assert answer(start(root)) == ("2", True)
    (root / "kernels/inner.py").write_text(INNER.format(5))
    assert answer(start(root)) == ("10", False)


def test_jobs_starting_together_in_a_read_only_install_with_no_home(root):
    make_read_only(root)
    jobs = [start(root, argument) for argument in (0, 0.5, 0, 0.5)]
    assert [answer(job)[0] for job in jobs] == ["2", "2.5", "2", "2.5"]
    assert [answer(start(root, argument)) for argument in (0, 0.5)] == [("2", True), ("2.5", True)]


def test_a_folder_that_others_can_write_to_is_not_used(root):
    make_read_only(root)
    folder = root / f"tmp/neuroshoal-{os.getuid()}"
    folder.mkdir()
    folder.chmod(0o777)
    assert answer(start(root)) == ("2", False)
    assert not list(folder.iterdir())


def test_a_truncated_file_is_compiled_again(root):
    answer(start(root))
    [stored] = root.glob("kernels/__pycache__/*.nbc")
    stored.write_bytes(stored.read_bytes()[:200])
    assert answer(start(root)) == ("2", False)
