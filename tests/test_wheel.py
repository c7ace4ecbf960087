import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = "connective", "db", "pretrain", "ui", "workbench"


def test_the_wheel_holds_every_file_and_predicts_from_another_folder(tmp_path):
    source = tmp_path / "source"
    for package in PACKAGES:
        shutil.copytree(
            ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    shutil.copy(ROOT / "app.py", source)
    needed = {file.relative_to(source).as_posix() for file in source.rglob("*") if file.is_file()}
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    offline = "--no-deps", "--no-build-isolation"  # torch has brought setuptools
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", *offline, "-w", tmp_path, source], check=True
    )
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert needed - set(archive.namelist()) == set()

    # The fresh environment borrows the dependencies, which take gigabytes, and none of our code.
    venv.create(fresh := tmp_path / "fresh")
    paths = {"base": fresh, "platbase": fresh}
    packages, scripts = (Path(sysconfig.get_path(n, "venv", paths)) for n in ("purelib", "scripts"))
    pip = sys.executable, "-m", "pip", "--python", fresh
    subprocess.run([*pip, "install", "-q", "--no-deps", wheel], check=True)
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)
    (elsewhere := tmp_path / "elsewhere").mkdir()

    def run(program, *arguments):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [scripts / program, *arguments]
        return subprocess.check_output(command, cwd=elsewhere, env=environment, encoding="utf-8")

    assert run("python", "-c", "import connective; print(connective.__file__)").startswith(
        str(fresh)
    )
    answer = run("tsunagi", "predict", "雨が降った", "試合は続いた", "--model", "compact", "--json")
    assert json.loads(answer)["model"] == "compact"
