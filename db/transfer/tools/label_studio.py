"""Label Studio's JSON, a task to a row, and its JSON-MIN and CSV, an annotation to a row."""

from connective.errors import TsunagiError
from connective.formats.tables.json_rows import parse_json
from connective.formats.tables.rows import Row
from connective.pairs import label_words, refusals_in
from db.transfer.tools.common import ToolFile, as_time, label_set_aside, objects_in, without

# Under this key, a `meta` holds the rest of a label that was exported from here.
OUR_LABEL = "tsunagi"

_OF_AN_ANNOTATION = ("annotation_id", "created_at", "updated_at", "lead_time", "agreement")
HEADERS = ("id", *_OF_AN_ANNOTATION)
_NEVER_THE_LABEL = {"id", "first", "second", "text", "annotator", "also_fits", "note", "model_said"}
_KEPT_HERE = ("imported_", "rejected_", "tsunagi_")


def recognises(row: Row, _file: ToolFile) -> bool:
    is_flat = "annotation_id" in row and ("lead_time" in row or "connective" not in row)
    return is_flat or _is_task(row)


def plain_rows(row: Row, file: ToolFile) -> list[Row]:
    return _of_task(row, file) if _is_task(row) else [_of_flat_row(row, file)]


def _is_task(row: Row) -> bool:
    return isinstance(row.get("data"), dict) and "first" not in row


def _of_task(task: Row, file: ToolFile) -> list[Row]:
    """Only annotations are labels: not predictions or drafts, nor what annotators were shown."""
    data = {key: task[key] for key in ("id",) if key in task} | file.headers.rename(task["data"])
    if "connective" in file.named and "connective" in data:
        return [data]
    pair = label_set_aside(data)
    votes = [mined] if (mined := _ours_in(task)) else []
    for annotation in objects_in(task, "annotations") or objects_in(task, "completions"):
        if not (refusals_in(annotation) or annotation.get("skipped")):
            votes += _votes_in(annotation, file)
    return [pair | vote for vote in votes] or [pair]


def _votes_in(annotation: Row, file: ToolFile) -> list[Row]:
    vote: Row = {}
    choices = []
    for result in objects_in(annotation, "result"):
        name, value = file.headers.name_of(str(result.get("from_name"))), result.get("value")
        if not isinstance(value, dict):
            continue
        if name == "note" and isinstance(value.get("text"), list):
            vote["note"] = "\n".join(map(str, value["text"]))
        elif name == "also_fits":
            vote["also_fits"] = label_words(_chosen(value))
        elif result.get("type") in ("choices", "taxonomy") and (chosen := _chosen(value)):
            choices.append((name, chosen, result))
    named = [choice for choice in choices if choice[0] == "connective"]
    known = [choice for choice in choices if file.is_label(choice[1])]
    if not (choices := named or ([] if "connective" in file.named else known or choices)):
        return []
    if len(choices) > 1:
        raise _several([str(result.get("from_name")) for *_, result in choices])
    [(_, vote["connective"], result)] = choices
    ours = _ours_in(result)
    if ours and label_words(ours.get("connective")) == label_words(vote["connective"]):
        return [ours | vote]
    who = annotation.get("completed_by")
    who = who.get("email") or who.get("id") if isinstance(who, dict) else who
    when = annotation.get("updated_at") or annotation.get("created_at")
    return [vote | {"annotator": who, "labelled_at": as_time(when)}]


def _of_flat_row(row: Row, file: ToolFile) -> Row:
    """The task's data and the annotation's answers are side by side, each under its own name."""
    pair = {key: _chosen(value) for key, value in without(row, *_OF_AN_ANNOTATION).items()}
    if row["annotation_id"] in (None, ""):
        return label_set_aside(pair)
    if "connective" not in file.named:
        keys = (key for key in pair if key not in _NEVER_THE_LABEL)
        found = [k for k in keys if not k.startswith(_KEPT_HERE) and file.is_label(pair[k])]
        if len(found := ["label"] if "label" in found else found) > 1:
            raise _several(found)
        if found and found != ["connective"]:
            pair = without(label_set_aside(pair), *found) | {"connective": pair[found[0]]}
    return pair | {"labelled_at": as_time(row.get("updated_at") or row.get("created_at"))}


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
    return ours if isinstance(ours, dict) else None


def _several(names: list[str]) -> TsunagiError:
    listed = ", ".join(name[:40] for name in names[:5])
    return TsunagiError(
        f"Several fields could be the label ({listed}). Choose one with --columns label=NAME.",
        f"ラベルになりうる項目が複数あります（{listed}）。ラベルの列を指定してください。",
    )
