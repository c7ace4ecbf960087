"""A study's results: their intervals, and where the page finds them."""

import json
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from connective.errors import TsunagiError
from connective.formats.files import replacing
from connective.settings import Settings

FORMAT = 1
CONTROL = "none"
GRID_WEIGHTS = (0.5, 1.0, 2.0, 3.0)
GRID_RATES = (0.10, 0.15, 0.20, 0.25)
_RESAMPLES = 2000


class Accuracy(TypedDict):
    mean: float
    low: float
    high: float


def summarise(hits: list[list[bool]], minus: list[list[bool]] | None = None) -> Accuracy:
    """The mean of [seeds, examples], with a 95% interval from resampling both.

    With `minus`, it is the difference from another model on the same examples.
    """
    scores = np.array(hits, dtype=float) - np.array(minus or 0, dtype=float)
    generator = np.random.default_rng(0)
    seeds, examples = (
        generator.multinomial(size, np.full(size, 1 / size), _RESAMPLES) / size
        for size in scores.shape
    )
    low, high = np.quantile(((seeds @ scores) * examples).sum(1), [0.025, 0.975])
    return Accuracy(mean=float(scores.mean()), low=float(low), high=float(high))


def write_findings(findings: dict[str, Any], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(json.dumps(findings, ensure_ascii=False, indent=1), encoding="utf-8")


def finished_studies(settings: Settings) -> dict[str, Path]:
    """By name, newest first."""
    files = sorted(settings.studies.glob("[!.]*.json"), key=lambda file: -file.stat().st_mtime)
    return {file.stem: file for file in files}


def read_findings(path: Path) -> dict[str, Any]:
    try:
        findings = json.loads(path.read_text(encoding="utf-8"))
        if findings["format"] > FORMAT:
            raise TsunagiError(f"{path.name} is from a newer Tsunagi. Upgrade to see it.")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise TsunagiError(f"{path} isn't a study's results: {error}.") from error
    return findings
