import os
import signal
import subprocess
from importlib import metadata

import pytest

import run


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (((3, 10), "Linux", "x86_64", "2.36"), "this is 3.10"),
        (((3, 15), "Linux", "x86_64", "2.36"), "this is 3.15"),
        (((3, 12), "Linux", "x86_64", "2.17"), "Linux 2.17"),
        (((3, 12), "Linux", "x86_64", ""), "glibc"),
        (((3, 12), "Darwin", "x86_64", "15.1"), "Darwin 15.1 on x86_64"),
        (((3, 12), "Darwin", "arm64", "13.6"), "macOS 14"),
        (((3, 14), "Darwin", "arm64", "14.0"), None),
        (((3, 11), "Windows", "AMD64", ""), None),
        (((3, 13), "Linux", "aarch64", "2.28"), None),
    ],
)
def test_a_machine_that_the_pins_do_not_cover_is_refused(machine, cause):
    refusal = run.refusal(*machine)
    assert cause in refusal if cause else refusal is None


@pytest.fixture
def installs(tmp_path, monkeypatch):
    """The arguments of each call to pip, in a checkout of its own."""
    (tmp_path / "requirements.txt").write_text("rich==1\ntorch==2\n")
    python = tmp_path / run.PYTHON.relative_to(run.ROOT)
    for name, value in {"ROOT": tmp_path, "VENV": tmp_path / ".venv", "PYTHON": python}.items():
        monkeypatch.setattr(run, name, value)
    calls = []
    monkeypatch.setattr(run, "pip", lambda *arguments: calls.append(arguments))
    monkeypatch.setattr(run, "has_pip", python.exists)
    monkeypatch.setattr(run.venv.EnvBuilder, "_setup_pip", lambda *_: None)
    return calls


@pytest.mark.parametrize("damage", ["killed", "no python"])
def test_a_half_made_environment_is_made_anew(installs, tmp_path, damage):
    run.set_up(tmp_path / "requirements.txt")
    (run.VENV / "half a package").touch()
    calls = len(installs)
    run.set_up(tmp_path / "requirements.txt")
    assert len(installs) == calls
    if damage == "killed":
        (run.VENV / "installed-requirements.txt").rename(run.VENV / "installing")
    else:
        run.PYTHON.unlink()
    run.set_up(tmp_path / "requirements.txt")
    assert len(installs) == 2 * calls
    assert run.PYTHON.exists() and not (run.VENV / "half a package").exists()


def test_an_environment_of_the_users_own_is_installed_into(installs):
    run.venv.create(run.VENV)
    (run.VENV / "their package").touch()
    run.set_up(run.ROOT / "requirements.txt")
    assert installs and (run.VENV / "their package").exists()


@pytest.mark.parametrize(("nvidia", "asks"), [(None, True), ("/usr/bin/nvidia-smi", False)])
def test_linux_takes_the_cpu_build_unless_it_has_a_card(installs, monkeypatch, nvidia, asks):
    monkeypatch.setattr(run.platform, "system", lambda: "Linux")
    monkeypatch.setattr(run.shutil, "which", lambda _: nvidia)
    run.set_up(run.ROOT / "requirements.txt")
    assert (installs[0][-2:] == (run.CPU_TORCH, "torch==2")) == asks


@pytest.mark.parametrize(
    ("spare", "long_paths", "fits"), [(0, False, True), (-1, False, False), (-1, True, True)]
)
def test_windows_is_told_of_a_long_path_at_once(installs, monkeypatch, spare, long_paths, fits):
    monkeypatch.setattr(run.platform, "system", lambda: "Windows")
    monkeypatch.setattr(run, "has_long_paths", lambda: long_paths)
    monkeypatch.setattr(run, "LONGEST_WINDOWS_CHECKOUT", len(str(run.ROOT)) + spare)
    if fits:
        run.set_up(run.ROOT / "requirements.txt")
    else:
        with pytest.raises(SystemExit, match="Move the folder"):
            run.set_up(run.ROOT / "requirements.txt")
    assert bool(installs) == run.VENV.exists() == fits


def test_the_longest_path_for_windows_follows_the_pinned_torch():
    local_version = metadata.version("torch").partition("+")[1:]  # PyPI's has none
    files = (str(file).replace("".join(local_version), "") for file in metadata.files("torch"))
    longest = len("/.venv/Lib/site-packages/") + max(map(len, files))
    assert run.LONGEST_WINDOWS_CHECKOUT + longest <= 259


def test_ctrl_c_is_left_to_the_command_that_is_waited_for(python):
    command = "import time\ntry: print(); time.sleep(600)\nexcept KeyboardInterrupt: exit(7)"
    waiter = python(
        "-c",
        f"import run, sys; sys.exit(run.wait_for([sys.executable, '-c', {command!r}]))",
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    waiter.stdout.readline()
    os.killpg(waiter.pid, signal.SIGINT)
    assert (waiter.communicate()[1], waiter.returncode) == ("", 7)
