"""Label Studio's exports and storage files.

JSON has a task to a row. JSON-MIN and CSV have an annotation to a row, beside its task's data.
A storage file is one task, or one annotation with its task inside.
"""

from contextlib import suppress

from connective.errors import TsunagiError
from connective.formats.tables.json_rows import parse_json
from connective.formats.tables.rows import Row
from connective.pairs.pair import label_words, refusals_in
from db.transfer.tools.carried import answer_key, has_our_label, mark_if_shared, split_task
from db.transfer.tools.common import (
    CARRIED,
    Judgements,
    ToolFile,
    as_time,
    objects_in,
    several_labels,
    the_label,
    without,
)
from db.transfer.tools.unread import keys_with_labels, not_read

# Under this key, a `meta` holds the rest of a label that was exported from here.
OUR_LABEL = "tsunagi"
# JSON-MIN and CSV have no `meta`, so a task's data holds its labels too, as JSON under this key.
OUR_LABELS = "tsunagi_labels"

_OF_AN_ANNOTATION = ("annotation_id", "created_at", "updated_at", "lead_time", "agreement")
HEADERS = ("id", *_OF_AN_ANNOTATION)
MARKS = ("annotation_id", "lead_time")
_NEVER_THE_LABEL = {"id", "first", "second", "text", "annotator", "also_fits", "note", "model_said"}
_KEPT_HERE = ("imported_", "rejected_", "tsunagi_")


def recognises(row: Row, _file: ToolFile) -> bool:
    is_flat = "annotation_id" in row and (
        "connective" not in row or any(key in row for key in ("lead_time", "updated_at"))
    )
    return is_flat or _task_in(row) is not None


def plain_rows(row: Row, file: ToolFile) -> Judgements:
    return _of_task(task, file) if (task := _task_in(row)) else _of_flat_row(row, file)


def choices_in(row: Row) -> dict[str, list[object]]:
    """What a task's annotators chose, by control. Empty for any other row."""
    choices: dict[str, list[object]] = {}
    task = _task_in(row) or {}
    with suppress(TsunagiError):  # `plain_rows` reports it
        for annotation in objects_in(task, "annotations") or objects_in(task, "completions"):
            is_answer = not (refusals_in(annotation) or annotation.get("skipped"))
            for result in objects_in(annotation, "result") if is_answer else ():
                chosen = _chosen(result.get("value"))
                if result.get("type") in ("choices", "taxonomy") and isinstance(chosen, list):
                    control = str(result.get("from_name") or result["type"])
                    choices.setdefault(control, []).extend(chosen)
    return choices


def _task_in(row: Row) -> Row | None:
    if "result" in row and isinstance(row.get("task"), dict):
        row = row["task"] | {"annotations": [row]}
    return row if isinstance(row.get("data"), dict) and "first" not in row else None


def _of_task(task: Row, file: ToolFile) -> Judgements:
    """Only annotations are labels: not predictions or drafts, nor what annotators were shown."""
    data = {key: task[key] for key in ("id",) if key in task} | file.headers.rename(task["data"])
    data.pop(OUR_LABELS, None)
    if "connective" in file.named and "connective" in data:
        return [data]
    pair, carried = split_task(data, file)
    votes: Judgements = [mined] if (mined := _ours_in(task)) else []
    for annotation in objects_in(task, "annotations") or objects_in(task, "completions"):
        if not (refusals_in(annotation) or annotation.get("skipped")):
            votes += _votes_in(annotation, file)
    return [*carried, *(pair | v if isinstance(v, dict) else v for v in votes or [{}])]


def _votes_in(annotation: Row, file: ToolFile) -> Judgements:
    vote: Row = {}
    choices, answered = {}, []
    for result in objects_in(annotation, "result"):
        control, value = str(result.get("from_name") or result.get("type")), result.get("value")
        name, value = file.headers.name_of(control), value if isinstance(value, dict) else {}
        if name == "note" and isinstance(value.get("text"), list):
            vote["note"] = "\n".join(map(str, value["text"]))
            continue
        chosen = _chosen(value)
        if chosen or "value" not in result:  # a relation has none
            answered.append(f"{control}: {result.get('type')}")
        if name == "also_fits":
            vote["also_fits"] = label_words(chosen)
        elif result.get("type") in ("choices", "taxonomy") and chosen:
            choices[control] = chosen, result
    label = the_label({control: chosen for control, (chosen, _) in choices.items()}, file)
    if label is None:
        return [not_read(answered)] if answered else []
    vote["connective"], result = choices[label]
    ours = _ours_in(result)
    if ours and label_words(ours.get("connective")) == label_words(vote["connective"]):
        return [ours | vote]
    who = annotation.get("completed_by")
    who = who.get("email") or who.get("id") if isinstance(who, dict) else who
    when = annotation.get("updated_at") or annotation.get("created_at")
    return [vote | {"annotator": who, "labelled_at": as_time(when)}]


def _of_flat_row(row: Row, file: ToolFile) -> Judgements:
    """The task's data and the annotation's answers are side by side, each under its own name."""
    task = {k: _chosen(v) for k, v in without(row, *_OF_AN_ANNOTATION, OUR_LABELS).items()}
    is_annotated = row["annotation_id"] not in (None, "")
    key = _flat_answer_key(task, file) if is_annotated else answer_key(task, file)
    answer = task.pop(key, None) if is_annotated or key != "connective" else None
    # Label Studio writes its own `annotator` over ours, so the old label is nobody's.
    pair, _ = split_task(without(task, "annotator"), file)
    if not is_annotated:
        return [pair]
    if not label_words(answer):
        unread = keys_with_labels(pair, file)
        return [not_read(unread) if unread else pair]
    if ours := _sent_from_here(row, answer):
        return [without(pair, "also_fits", "note") | label for label in ours]
    when = as_time(row.get("updated_at") or row.get("created_at"))
    vote = {"connective": answer, "annotator": row.get("annotator"), "labelled_at": when}
    return [pair | vote | mark_if_shared(row, key, file)]


def _flat_answer_key(task: Row, file: ToolFile) -> str:
    if (key := answer_key(task, file)) != "connective" or "connective" in file.named:
        return key
    keys = (k for k in task if k not in _NEVER_THE_LABEL and not k.startswith(_KEPT_HERE))
    found = [key for key in keys if file.is_label(task[key])]
    if has_our_label(task):
        found = [key for key in found if key != "connective"]
        # Only a control of the same name writes over our label, and the usual name is `label`.
        if not found and file.inventory.label_key == "connective" and "connective" in task:
            raise TsunagiError(
                '"connective" may be the annotator\'s answer, or the label that went with the '
                "task. Export as JSON or, if it is the answer, add --columns label=connective.",
                '"connective" が回答なのか、タスクに元からあったラベルなのか分かりません。'
                "JSON で書き出すか、回答であればラベルの列に指定してください。",
            )
    if len(found) > 1:
        raise several_labels(found)
    return found[0] if found else "connective"


def _sent_from_here(row: Row, answer: object) -> list[Row]:
    """An annotation that nobody has worked on has no lead time, and came with the task."""
    sent = parse_json(row[OUR_LABELS]) if isinstance(row.get(OUR_LABELS), str) else None
    if not isinstance(sent, list) or row.get("lead_time") not in (None, ""):
        return []
    labels, words = (label for label in sent if isinstance(label, dict)), label_words(answer)
    return [
        label | {CARRIED: True} for label in labels if label_words(label.get("connective")) == words
    ]


def _chosen(value: object) -> object:
    """The choices in a result's value, which a table's cell holds as JSON. Any other as it is."""
    found = parse_json(value) if isinstance(value, str) and value[:1] in "[{" else value
    if isinstance(found, list) and len(found) == 1:
        [found] = found
    if not isinstance(found, dict):
        return value
    paths = found.get("choices", found.get("taxonomy"))
    if not isinstance(paths, list):
        return value
    return [path[-1] if isinstance(path, list) and path else path for path in paths]


def _ours_in(holder: Row) -> Row | None:
    meta = holder.get("meta")
    ours = meta.get(OUR_LABEL) if isinstance(meta, dict) else None
    return ours | {CARRIED: True} if isinstance(ours, dict) else None
