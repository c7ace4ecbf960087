"""The label that a pair took along to a tool, which is no answer of anyone who worked there.

Tools hand back every key that they were given, so our old word, annotator and time come back
beside the new answer.
"""

from connective.formats.tables.json_rows import parse_json
from connective.formats.tables.rows import Row
from connective.pairs.pair import refusals_in
from db.labels.label import LABEL_KEYS, ORIGINS
from db.transfer.tools.common import CARRIED, MAY_BE_CARRIED, OUR_PAIR, ToolFile, without

_OF_A_LABEL = [key for key in (*LABEL_KEYS, "disputed", "tied_with") if key != "definitions"]


def is_exported(row: Row) -> bool:
    return bool(row.get("labelled_at") and has_our_label(row) and row.get("split"))


def has_our_label(row: Row) -> bool:
    """As an export's rows do, and mined pairs."""
    return row.get("origin") in ORIGINS


def answer_key(row: Row, file: ToolFile) -> str:
    """A tool's `label` has been renamed `connective`, unless the row had that key as well."""
    beside = (key for key in row if key.lower() in ("label", "labels"))
    return "connective" if "connective" in file.named else next(beside, "connective")


def mark_if_shared(row: Row, key: str, file: ToolFile) -> Row:
    """For the answer under `key`. A label set's exports use `label`, as the tools' answers do."""
    is_shared = file.inventory.label_key == "label" and key == "connective" and has_our_label(row)
    return {MAY_BE_CARRIED: True} if is_shared else {}


def split_task(task: Row, file: ToolFile) -> tuple[Row, list[Row]]:
    """The pair for the tool's answers, and the row of the label that went with it from here.

    `task` has had the answers taken out. A label from anywhere else is kept as one of its keys.
    """
    keys = [key for key in _OF_A_LABEL if key == "connective" or key not in file.named]
    if not has_our_label(task):
        if not task.get("connective"):
            return without(task, "connective"), []
        aside = {f"imported_{key}": task[key] for key in keys if task.get(key)}
        return aside | without(task, *keys), []
    task = _with_lists_restored(task) | {OUR_PAIR: None}
    ours = without(task, *refusals_in(task)) | {CARRIED: True}
    return without(task, *keys), [ours] if task.get("connective") else []


def _with_lists_restored(task: Row) -> Row:
    """A tool's table has them as text, and doccano's in a form that isn't JSON."""
    texts = [key for key in ("definitions", "tied_with") if isinstance(task.get(key), str)]
    values = {key: parse_json(task[key]) for key in texts}
    return without(task, *texts) | {k: v for k, v in values.items() if isinstance(v, list)}
