"""What the rules that need no model find at the links of edited prose.

    python -m benchmarks.link_rules CORPUS_FOLDER [--characters 120000] [--examples]

It prints each source's findings in 10,000 characters, from the start of each document. Then it
tells how often authors write an ending that `grammar` refuses after a link.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from connective.checker.checking import Check
from connective.checker.configuration import Configuration
from connective.checker.joints import joints_of
from connective.checker.links import links_in
from connective.formats.documents.manuscript import Manuscript
from connective.formats.documents.reading import read_documents
from connective.inventories.inventory import shipped_inventory
from connective.inventories.objections import link_breach_of
from connective.japanese.links import links

_RULES = ("grammar", "stacked", "double-ga", "run-on")
_EDITED = ("wikipedia", "news", "tech", "manuals", "whitepapers", "books", "speeches")
_A_DOCUMENT = 4000  # characters
_FOR_ENDINGS = 1_000_000  # characters of each source
_USES = 1000  # of one link


def texts_of(file: Path, characters: int) -> Iterator[str]:
    for document in read_documents([file]):
        text = "\n\n".join(block.text for block in document.blocks)[:_A_DOCUMENT]
        yield text
        if (characters := characters - len(text)) <= 0:
            return


def count_findings(file: Path, characters: int, show: bool) -> None:
    found, read = Counter[str](), 0
    for text in texts_of(file, characters):
        manuscript, read = Manuscript.from_text(text, "a.txt"), read + len(text)
        check = Check(manuscript, Configuration().with_only(_RULES), shipped_inventory())
        for finding in check.report().findings:
            found[finding.kind] += 1
            if show:
                print(f"    {finding.kind}: {finding.written}: {finding.sentence}")
    rates = ", ".join(f"{rule} {found[rule] / read * 10_000:.2f}" for rule in _RULES)
    print(f"{file.name}: {read:,} characters: {rates}")


def count_endings(files: list[Path], show: bool) -> None:
    marks = {word: word for word, link in links().items() if link.refuses} | {"と": "と、"}
    uses, refused = Counter[str](), defaultdict[str, list[str]](list)
    for text in (text for file in files for text in texts_of(file, _FOR_ENDINGS)):
        wanted = {word: mark for word, mark in marks.items() if uses[links()[word].word] < _USES}
        lines = [line for line in text.split("。") if any(m in line for m in wanted.values())]
        manuscript = Manuscript.from_text("。\n\n".join([*lines, ""]), "a.txt")
        for joint in joints_of(manuscript, shipped_inventory()):
            for written in (each for each in links_in(joint) if each.spelling in wanted):
                uses[written.link.word] += 1
                split = written.split
                if joint.has_stop and link_breach_of(split.spelling, split.first, split.second):
                    refused[written.link.word].append(joint.text)
    for word, count in uses.most_common():
        print(f"{word}: {len(refused[word])} of {count:,} ({len(refused[word]) / count:.1%})")
        for example in refused[word] if show else ():
            print(f"    {example}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--characters", type=int, default=120_000, help="from each source")
    parser.add_argument("--examples", action="store_true")
    options = parser.parse_args()
    files = sorted(options.corpus.iterdir())
    for file in (file for file in files if file.name.startswith(_EDITED)):
        count_findings(file, options.characters, options.examples)
    count_endings([file for file in files if not file.name.startswith("aozora")], options.examples)


if __name__ == "__main__":
    main()
