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
