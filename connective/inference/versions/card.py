"""What a shared model says about itself: the notes that may travel, and its model card."""

from connective.formats.markdown_text import as_markdown
from connective.inference.versions.notes import Imported, Notes
from connective.inference.versions.registry import BUILT_IN
from connective.inference.versions.version import Version
from connective.inventories.label_sets import LabelSet


def shared_notes(notes: Notes) -> Imported:
    """Numbers alone. A version's other notes can name a person's folders and runs."""
    numbers = notes.model_dump(include={"thresholds", "temperature", "scores", "passed"})
    return Imported(**numbers, root=notes.root if notes.root in BUILT_IN else None)


def model_card(version: Version, own_words: list[str]) -> str:
    spec, inventory = version.spec, version.inventory
    project = ""
    if isinstance(inventory, LabelSet):
        project = " --new-project NAME"
        answers = f"one of {len(inventory)} labels: {_listed(inventory.words)}"
    else:
        own = f", with these of its maker's own: {_listed(own_words)}" * bool(own_words)
        answers = f"one of {len(inventory)} connectives{own}"
    encoder = "is in this file" if spec.bundled else f"is {spec.base}, which is downloaded once"
    base_model = "" if spec.bundled else f"base_model: {spec.base}\n"
    memory = "It recalls no labelled pair, and holds no labelled sentence, note or name."
    record = (
        f" It has a 32-bit hash of each of {len(version.training.pairs):,} pairs that its weights "
        "learned from, so that `tsunagi evaluate` can leave them out. Anyone who has both "
        "sentences of a pair can test whether it is among them. The hashes hold no label."
    )
    if version.memory:
        memory = (
            f"It recalls {len(version.memory.keys):,} labelled pairs, as hashes, vectors and "
            "character counts. Anyone who has this file can test whether a pair was labelled, and "
            "how, and may recover some of its wording."
        )
    return f"""---
language:
- ja
pipeline_tag: text-classification
{base_model}---

# A Tsunagi model

Given two Japanese sentences, it answers with {answers}.
Its encoder {encoder}.

## Use

```sh
tsunagi versions import FILE{project}
```

That prints the new version's name, which `tsunagi activate` and `--model` take.

## Training

{_training(version.notes)}

## Data

{memory}{record * bool(version.training.pairs)}

## Limits

It is for Japanese alone, and suits text like that which it learned from. The figures above come
from its maker's labels, so measure it on your own with `tsunagi evaluate`.
"""


def _training(notes: Notes) -> str:
    scores = notes.scores
    if not scores.get("labels"):
        return "It has no record of learning from a user's labels."
    start = f"Tsunagi's {notes.root} model" if notes.root else "its maker's own model"
    learned = f"It was trained from {start}, in a project with {scores['labels']:,.0f} labels."
    if not notes.passed:
        return f"{learned} That last training showed no gain on pairs that it hadn't seen."
    method = "In cross-validation on" if "folds" in scores else "On a held-out"
    figure, name = ("micro_f1", "micro-F1") if "micro_f1" in scores else ("accuracy", "accuracy")
    return (
        f"{learned} {method} {scores['held_out']:,.0f} of them, its {name} was "
        f"{scores[figure]:.3f}, against {scores[f'live_{figure}']:.3f} before that training."
    )


def _listed(words: list[str]) -> str:
    return ", ".join(map(as_markdown, words))
