"""Adding and removing connectives of one's own."""

from pathlib import Path

from connective.formats.tables.rows import Row
from connective.inventories.inventory import Connective, parse_connective
from connective.inventories.inventory_file import read_connectives
from connective.japanese.text import fold
from workbench.bench import Workbench
from workbench.rights import Role, action


@action(Role.ADMIN)
def add_connective(bench: Workbench, definition: Row) -> Connective:
    bench.project.inventory_file.add([connective := parse_connective(definition)])
    return connective


@action(Role.OPERATOR)
def import_connectives(bench: Workbench, file: Path) -> int:
    """All of the file's or, if a row is bad, none."""
    bench.project.inventory_file.add(connectives := read_connectives(file))
    return len(connectives)


@action(Role.ADMIN)
def remove_connective(bench: Workbench, written: str, missing_ok: bool = False) -> str:
    """Returns the word. It is refused while labels use it."""
    word = fold(written).strip("、。")
    if not missing_ok or any(own.word == word for own in bench.inventory.own):
        bench.project.store.remove_own_connective(word)
    return word
