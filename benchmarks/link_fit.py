"""How often does `unlikely` catch ので and のに exchanged, and flag an author's own link?

    python -m benchmarks.link_fit LINKS.jsonl [--model NAME] [--threshold CORPUS_FOLDER]

Each row has `first`, `link` and `second`, and the whole of Check reads them as one sentence.
--threshold also prints what each threshold would do on the corpus's held-out training pairs.
"""

import argparse
import json
from pathlib import Path

from connective.checker.checking import check
from connective.checker.fit.links import answers_at, can_be_judged, odds_against
from connective.formats.files import TextFile
from connective.inference.predictor import Predictor
from connective.japanese.links import links
from connective.pairs.pair import Pair
from pretrain.building.link_pairs import gather_link_pairs

_EXCHANGED = {"ので": "のに", "のに": "ので"}
_THRESHOLDS = [step / 4 for step in range(13)]


def is_flagged(predictor: Predictor, first: str, link: str, second: str) -> bool:
    text = f"{first}{link}、{second}"
    findings = check(text, "a.txt", predictor=predictor)["findings"]
    at_the_link = (each for each in findings if each["end_column"] == len(first + link) + 1)
    return any(finding["kind"] in ("unlikely", "grammar") for finding in at_the_link)


def measure(predictor: Predictor, file: Path) -> None:
    rows = [json.loads(line) for line in TextFile(file)]
    own = [(r["link"], is_flagged(predictor, r["first"], r["link"], r["second"])) for r in rows]
    _print_share("authors' own flagged", [flagged for _, flagged in own])
    _print_share("  of ので and のに", [flagged for link, flagged in own if link in _EXCHANGED])
    for link, other in _EXCHANGED.items():
        chosen = (row for row in rows if row["link"] == link)
        caught = [is_flagged(predictor, row["first"], other, row["second"]) for row in chosen]
        _print_share(f"{other} for {link} caught", caught)


def try_thresholds(predictor: Predictor, held_out: list[Pair]) -> None:
    pairs = [pair for pair in held_out if can_be_judged(links()[str(pair.connective)])]
    answers = zip(pairs, answers_at(predictor, pairs), strict=True)
    odds = [(pair.connective, odds_against(str(pair.connective), each)) for pair, each in answers]
    of_pair = [each for link, each in odds if link in _EXCHANGED]
    of_others = [each for link, each in odds if link not in _EXCHANGED]
    for threshold in _THRESHOLDS:
        _print_share(f"{threshold}: own ので and のに flagged", [x > threshold for x in of_pair])
        _print_share(f"{threshold}: exchanges caught", [-x > threshold for x in of_pair])
        _print_share(f"{threshold}: other links flagged", [x > threshold for x in of_others])


def _print_share(name: str, marks: list[bool]) -> None:
    print(f"{name}: {sum(marks)} of {len(marks)} ({sum(marks) / len(marks):.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("links", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--threshold", type=Path, metavar="CORPUS_FOLDER")
    options = parser.parse_args()
    predictor = Predictor.load(options.model)
    if options.threshold:
        files = sorted(options.threshold.iterdir())
        modern = [file for file in files if not file.name.startswith("aozora")]
        try_thresholds(predictor, gather_link_pairs(modern).held_out)
    measure(predictor, options.links)


if __name__ == "__main__":
    main()
