"""How many language-test questions are answered rightly, when pasted with their options?

    python -m benchmarks.exercises [--half dev|held] [--model NAME]

The questions in exercises.csv are model-written and model-labelled, with the key as the first
option. Methods are chosen on `dev`, and `held` is only measured.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

from connective import Predictor
from connective.inference.result import Prediction


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--half", choices=("dev", "held"), default="held")
    parser.add_argument("--model", default="default")
    given = parser.parse_args()
    predictor, answers = (
        Predictor.load(given.model),
        defaultdict[str, list[tuple[bool, bool]]](list),
    )
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        for row in (row for row in csv.DictReader(file) if row["half"] == given.half):
            key, *_ = options = row["options"].split()
            answer = _ask(predictor, row["text"], sorted(options))
            answers[row["kind"]].append((answer.top == key, answer.certainty == "word"))
            if answer.top != key:
                print(f"{row['text']} {key}, not {answer.top} ({answer.bars[answer.top]:.0%})")
    for kind, results in answers.items():
        right, sure = [r for r, _ in results], [r for r, is_sure in results if is_sure]
        print(f"{kind}: {sum(right)} of {len(right)}; when sure, {sum(sure)} of {len(sure)}")


def _ask(predictor: Predictor, text: str, options: list[str]) -> Prediction:
    listed = "　".join(f"{number} {word}" for number, word in enumerate(options, 1))
    return predictor.predict(f"{text.replace('＿', '（　　）')}\n{listed}")


if __name__ == "__main__":
    main()
