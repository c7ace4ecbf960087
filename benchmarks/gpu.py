"""The runs that need a GPU, each as one command, in the order that they are worth doing.

python -m benchmarks.gpu tests|study|compact|adapters|base|all DATA [--out gpu] [--toy]

DATA holds corpus/, pairs/ and sentiment/, as docs/measurements/results.md describes them. The
same command resumes. With --toy, each step runs at a size that a CPU finishes in a minute or so,
and means nothing.
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

import torch

_ROOT = Path(__file__).parents[1]
Command = list[object]


def steps(data: Path, out: Path, toy: bool) -> dict[str, list[Command]]:
    def sized(real: str, small: str) -> list[str]:
        return (small if toy else real).split()

    files = sorted((data / "corpus").iterdir(), key=lambda file: file.stat().st_size)
    modern = files[:1] if toy else [file for file in files if not file.name.startswith("aozora")]
    pairs, tsunagi = data / "pairs", [_ROOT / "app.py"]
    large = "compact" if toy else "default"
    toy_model = "--layers 1 --width 32 --vocabulary 2000 --length 32 --batch 4"
    build = [
        *(*tsunagi, "build", pairs / "train-wide.jsonl.xz"),
        *([] if toy else [pairs / "train.jsonl.xz"]),
        *(part for file in (modern if toy else files) for part in ("--corpus", file)),
        *("--dated", "aozora", "--work", out / "work"),
        *([] if toy else ["--everyday", _ROOT / "pretrain/data/everyday.csv"]),
    ]

    def finish(model: Path) -> list[Command]:
        paper = "--inventory", "paper", "--prior", "balanced"
        runs = [(pairs / "dev-modern.jsonl", *paper), (pairs / "dev-wide.jsonl",)]
        commands: list[Command] = [[*tsunagi, "evaluate", *run, "--model", model] for run in runs]
        return commands[:1] if toy else commands

    return {
        "tests": [
            [
                *("-m", "pytest", "-n0", "-q", "-k", "not two_processes"),  # that needs two GPUs
                *sized("tests/connective/inference tests/pretrain", "tests/pretrain/training"),
            ]
        ],
        "study": [
            [
                *(*tsunagi, "study", *modern, "--out", out / "study", "--grid-steps", 0),
                *("--task", data / "sentiment/hotel-reviews.tsv"),
                *("--task", f"{pairs / 'train.jsonl.xz'},{pairs / 'dev-modern.jsonl'}"),
                *sized(
                    "--preset small --batch 256 --steps 600 --snapshots 1",
                    f"{toy_model} --steps 2 --snapshots 1 --pretrainings 2 --objective mlm "
                    "--examples 40 --size 40",
                ),
            ]
        ],
        "compact": [
            [
                *(*tsunagi, "pretrain", *modern, "--preset", "small", "--out", out / "hybrid"),
                *("--lambda", 2, "--mask-rate", 0.08, "--remask-rate", 0.22),
                *sized(
                    "--layers 6 --vocabulary 16000 --batch 512 --steps 5000",
                    f"{toy_model} --steps 2",
                ),
            ],
            [
                *(*build, "--whole", "--base", out / "hybrid", "--out", out / "compact"),
                *("--teacher", large, "--mask-rate", 0.12, "--rate", 2e-3),
                *sized(
                    "--scale 20 --epochs 3 --taught 150000", "--scale 0.01 --epochs 1 --taught 200"
                ),
            ],
            *finish(out / "compact"),
        ],
        "adapters": [
            [
                *(*build, "--start", large, "--epochs", 1, "--out", out / "default"),
                *sized("--scale 6 --rate 2e-4", "--scale 0.01"),
            ],
            *finish(out / "default"),
        ],
        "base": [
            [
                *(*tsunagi, "pretrain", *modern[:6], "--preset", "base", "--out", out / "base"),
                *sized("--steps 100", f"{toy_model} --steps 2"),
            ]
        ],
    }


def succeeds(command: Command) -> bool:
    words = list(map(str, command))
    print(f"$ python {shlex.join(words)}", flush=True)
    return subprocess.run([sys.executable, *words], cwd=_ROOT).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("step", choices=["tests", "study", "compact", "adapters", "base", "all"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("gpu"))
    parser.add_argument("--toy", action="store_true")
    given = parser.parse_args()
    if not (given.toy or torch.cuda.is_available()):
        sys.exit("There is no CUDA device here. Try the commands with --toy.")
    plan = steps(given.data.resolve(), given.out.resolve(), given.toy)
    chosen = plan if given.step == "all" else [given.step]
    # Time on a GPU is short, so a step that fails doesn't hold up the others.
    if failed := [name for name in chosen if not all(map(succeeds, plan[name]))]:
        sys.exit(f"These steps failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
