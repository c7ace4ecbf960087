"""Set up .venv if need be, then run Tsunagi in it. Needs nothing but Python 3.11 to 3.14.

python run.py [ARGS]         the page, or any other tsunagi command
python run.py test [ARGS]    pytest; --all adds the tests that need a large model or a browser
"""

from __future__ import annotations  # so that an old Python gets as far as the refusal

import os
import platform
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# What every pinned package has a wheel for: the oldest release of each system, by processor.
PYTHONS = (3, 11), (3, 14)
PLATFORMS = {
    ("Linux", "x86_64"): (2, 28),  # of glibc
    ("Linux", "aarch64"): (2, 28),
    ("Darwin", "arm64"): (14,),
    ("Windows", "AMD64"): (),
}
# Windows allows a path 259 characters, and the pinned torch has a file 192 below the checkout.
LONGEST_WINDOWS_CHECKOUT = 67
CPU_TORCH = "https://download.pytorch.org/whl/cpu"


def refusal(python: tuple[int, ...], system: str, machine: str, release: str) -> str | None:
    if not PYTHONS[0] <= python <= PYTHONS[1]:
        return f"Tsunagi needs Python 3.11 to 3.14, and this is {python[0]}.{python[1]}."
    oldest = PLATFORMS.get((system, machine))
    if oldest is None or tuple(int(n) for n in release.split(".") if n.isdecimal()) < oldest:
        return (
            "Tsunagi needs Linux with glibc 2.28 or later on x86-64 or ARM64, macOS 14 or later "
            f"on Apple silicon, or Windows on x86-64. This is {system} {release} on {machine}."
        )
    return None


def set_up(requirements: Path) -> None:
    pinned = b"".join(file.read_bytes() for file in sorted(ROOT.glob("requirements*.txt")))
    stamp, unfinished = VENV / f"installed-{requirements.name}", VENV / "installing"
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == pinned:
        return
    if platform.system() == "Windows":
        check_path_length()
    print("Installing into .venv. This takes a few minutes, once.", file=sys.stderr)
    # A first installation that was killed may have left half a package, which pip won't notice.
    # An environment that works is never cleared, as it may hold packages of the user's own.
    if unfinished.exists() or not has_pip():
        venv.create(VENV, clear=True, with_pip=True, symlinks=os.name != "nt")
        unfinished.touch()
    install_cpu_torch(pinned.decode())
    has_failed = pip("-r", str(requirements), "-e", str(ROOT))
    unfinished.unlink(missing_ok=True)
    if has_failed:
        sys.exit("The installation failed; pip's reason is above.")
    stamp.write_bytes(pinned)


def check_path_length() -> None:
    """pip would fail minutes later, and leave half of torch behind."""
    if len(str(ROOT)) > LONGEST_WINDOWS_CHECKOUT and not has_long_paths():
        sys.exit(
            f"Windows can't install torch here: this folder's path has {len(str(ROOT))} "
            f"characters, and {LONGEST_WINDOWS_CHECKOUT} is the most. Move the folder, say to "
            "C:\\tsunagi, or turn on long paths (LongPathsEnabled in the registry)."
        )


def has_long_paths() -> bool:
    if sys.platform != "win32":
        return True
    import winreg

    place = r"SYSTEM\CurrentControlSet\Control\FileSystem"
    try:
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
            return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
    except OSError:
        return False


def install_cpu_torch(pinned: str) -> None:
    """On Linux, PyPI's torch brings 3 GB of CUDA, which is of no use without an NVIDIA card."""
    if platform.system() != "Linux" or shutil.which("nvidia-smi"):
        return
    for torch in (line for line in pinned.split() if line.startswith("torch==")):
        if pip("--no-deps", "--retries", "0", "--index-url", CPU_TORCH, torch):
            print(
                "Taking PyPI's torch, with 3 GB of CUDA, as the CPU build can't be reached.",
                file=sys.stderr,
            )


def has_pip() -> bool:
    command = [str(PYTHON), "-m", "pip", "--version"]
    return PYTHON.exists() and subprocess.run(command, capture_output=True).returncode == 0


def pip(*arguments: str) -> int:
    return subprocess.call([str(PYTHON), "-m", "pip", "install", *arguments], stdout=sys.stderr)


def wait_for(command: list[str]) -> int:
    """Ctrl-C reaches the command too, which is left to end in its own way."""
    signal.signal(signal.SIGINT, lambda *_: None)  # unlike SIG_IGN, this isn't inherited
    return subprocess.call(command)


def main(arguments: list[str]) -> None:
    release = platform.mac_ver()[0] or platform.libc_ver()[1]
    if cause := refusal(sys.version_info[:2], platform.system(), platform.machine(), release):
        sys.exit(cause)
    if arguments[:1] == ["test"]:
        set_up(ROOT / "requirements-dev.txt")
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", *arguments[1:]]
    else:
        set_up(ROOT / "requirements.txt")
        command = [str(PYTHON), str(ROOT / "app.py"), *arguments]
    if os.name == "nt":  # exec there returns to the prompt at once
        sys.exit(wait_for(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        print("The installation was stopped. The next start finishes it.", file=sys.stderr)
        sys.exit(130)
