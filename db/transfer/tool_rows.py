"""Rows as Label Studio, doccano and Prodigy export them, rewritten with our own keys."""

from typing import Any

from connective.errors import TsunagiError
from connective.formats.tables.rows import Headers, Row
from connective.japanese.sentences import split_sentences
from connective.pairs import label_words, refusals_in

# The label that a tool's user turned down or skipped. A row with this key gives no label.
REJECTED = "rejected_connective"


def plain_rows(row: Row, headers: Headers) -> list[Row]:
    """One row for each judgement in `row`. A row from no tool comes back as it is."""
    is_task = isinstance(row.get("data"), dict) and "first" not in row
    rows = _label_studio(row, headers) if is_task else [_prodigy(row)]
    return [_without_refused_label(_from_one_text(each)) for each in rows]


def _label_studio(task: Row, headers: Headers) -> list[Row]:
    """Only annotations are labels: not a model's predictions, nor what annotators were shown."""
    pair = {key: task[key] for key in ("id",) if key in task} | headers.rename(task["data"])
    if "connective" in pair:
        pair["imported_connective"] = pair.pop("connective")
    rows = []
    for annotation in _objects(task, "annotations"):
        results = [r for r in _objects(annotation, "result") if r.get("type") == "choices"]
        if len(results) > 1:
            results = [
                r for r in results if headers.name_of(str(r.get("from_name"))) == "connective"
            ]
            if len(results) != 1:
                raise TsunagiError(
                    'The annotation has several sets of choices. Name one of them "label".',
                    '選択肢の組が複数あります。そのうち一つの名前を "label" にしてください。',
                )
        if results and not refusals_in(annotation):
            who = annotation.get("completed_by")
            who = who.get("email") or who.get("id") if isinstance(who, dict) else who
            vote = {"annotator": who, "labelled_at": annotation.get("updated_at")}
            rows.append(pair | vote | {"connective": results[0].get("value")})
    return rows or [pair]


def _prodigy(row: Row) -> Row:
    if "_annotator_id" in row:
        row = {"annotator": row["_annotator_id"]} | row
    if not isinstance(row.get("accept"), list):
        return row
    shown = {str(option.get("id")): option.get("text") for option in _objects(row, "options")}
    chosen = [shown.get(str(choice)) or choice for choice in row["accept"]]
    kept = {"imported_connective": row["connective"]} if row.get("connective") else {}
    return {key: row[key] for key in row if key != "accept"} | kept | {"connective": chosen}


def _from_one_text(row: Row) -> Row:
    """doccano, and often Prodigy, show the two sentences as one text."""
    if "first" in row or "second" in row or not isinstance(row.get("text"), str):
        return row
    lines = [line.strip() for line in row["text"].replace("\t", "\n").splitlines() if line.strip()]
    sentences = lines if len(lines) > 1 else split_sentences(row["text"])
    if len(sentences) != 2:
        raise TsunagiError(
            f'"text" must be two sentences or two lines, not {len(sentences):,}.',
            f'"text" は2文か2行にしてください（今は{len(sentences):,}）。',
        )
    return row | {"first": sentences[0], "second": sentences[1]}


def _without_refused_label(row: Row) -> Row:
    if not (marks := refusals_in(row)):
        return row
    # The marks are renamed, or they would disown the label that the pair is given here later.
    kept = {f"imported_{key}" if key in marks else key: row[key] for key in row}
    return kept | {"connective": None, REJECTED: "、".join(label_words(row.get("connective")))}


def _objects(row: Row, key: str) -> list[Row]:
    value: Any = row.get(key) or []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise TsunagiError(
            f'"{key}" must be a list of objects.', f'"{key}" はオブジェクトのリストにしてください。'
        )
    return value
