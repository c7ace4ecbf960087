"""What is known about words, as tables. Each is described by the module that reads it."""

import csv
from pathlib import Path

DATA = Path(__file__).parent


def read_data(name: str, folder: Path = DATA) -> list[dict[str, str]]:
    with (folder / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
