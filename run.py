"""Set up .venv if need be, then run Tsunagi in it. Needs nothing but Python 3.11 or later.

python run.py [ARGS]         the page, or any other tsunagi command
python run.py test [ARGS]    pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up(requirements: Path) -> None:
    pinned = b"".join(file.read_bytes() for file in sorted(ROOT.glob("requirements*.txt")))
    stamp = VENV / f"installed-{requirements.name}"
    if stamp.exists() and stamp.read_bytes() == pinned:
        return
    print("Installing into .venv. This takes a few minutes, once.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    install = [
        str(PYTHON),
        "-m",
        "pip",
        "install",
        "--quiet",
        "-r",
        str(requirements),
        "-e",
        str(ROOT),
    ]
    if subprocess.call(install, stdout=sys.stderr):
        sys.exit("The installation failed; pip's reason is above.")
    stamp.write_bytes(pinned)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Tsunagi needs Python 3.11 or later.")
    if arguments[:1] == ["test"]:
        set_up(ROOT / "requirements-dev.txt")
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", *arguments[1:]]
    else:
        set_up(ROOT / "requirements.txt")
        command = [str(PYTHON), str(ROOT / "app.py"), *arguments]
    if os.name == "nt":  # exec there returns to the prompt at once
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main(sys.argv[1:])
