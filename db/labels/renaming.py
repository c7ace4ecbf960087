"""Renaming one of a project's own labels, so that its votes go with it.

The database keeps the label set as it last saw it. A label that has left `labels.csv` since then
was renamed if another row says so under `was`, or is the same row in all but its name.
"""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Text, cast, delete, func, select, update
from sqlalchemy.orm import Session

from connective.errors import Message
from connective.formats.tables.rows import Row
from connective.inventories.label_sets import LabelSet
from db.labels.ledger import changing, event_of, select_events
from db.labels.store import LabelStore
from db.schema import STANDS, LabelEventRow, OptionRow, PairRow, ShortlistRow, SuggestionRow

_OPTION = "label_set"
_CHUNK = 900  # pairs in one ledger
_HAS_ALSO_FITS = cast(LabelEventRow.also_fits, Text) != "[]"


def follow_renames(store: LabelStore) -> list[str]:
    """Catch up with `labels.csv`. Returns the labels that it has lost though votes use them."""
    if not isinstance(labels := store.inventory_file.current(), LabelSet):
        return []
    with store.database.reading() as session:
        seen = _last_seen(session)
    if seen and seen["labels"] == _described(labels):
        return list(seen["stranded"])
    with store.database.writing() as session:
        # Read again, since another process may have been first.
        before = (_last_seen(session) or {}).get("labels", [])
        names = _passed_on(before, _described(labels))
        for old, new in _evident_renames(before, _described(labels)):
            if labels.current_name(old) is None:
                names[old] = new
                with suppress(OSError):  # Excel may be holding the file, and the votes can't wait
                    labels = store.inventory_file.rename_label(old, new)
        for word in {*_uses(session), *(row["label"] for row in before)}:
            if (name := labels.current_name(word)) and name != word:
                names.setdefault(word, name)
        _rename_stored(session, names)
        stranded = [word for word in _uses(session) if word not in labels]
        value = {"labels": _described(labels), "stranded": stranded}
        session.merge(OptionRow(name=_OPTION, value=value))
    return stranded


def stranded_votes(store: LabelStore) -> Message | None:
    """Why some votes have no label in the set, and how to put that right."""
    if not (stranded := follow_renames(store)):
        return None
    with store.database.reading() as session:
        uses = _uses(session)
    if not (listed := ", ".join(f"{word} ({uses[word]:,})" for word in stranded if uses[word])):
        return None
    file = store.database.settings.label_set
    return Message(
        f"Votes use labels that are no longer in {file}: {listed}. If one was renamed or merged, "
        "write its old name in the new label's row, in a column named was. Or put its row back.",
        f"{file} から消えたラベルを使っている票があります：{listed}。名前を変えた場合や統合した"
        "場合は、新しいラベルの行の was 列に元の名前を書くか、行を元に戻してください。",
    )


def _last_seen(session: Session) -> Row | None:
    return session.scalar(select(OptionRow.value).where(OptionRow.name == _OPTION))


def _described(labels: LabelSet) -> list[Row]:
    """The group is left out, since a label with none is in a group of its own name."""
    return [
        {
            "label": c.word,
            "meaning": [c.gloss_en, c.gloss_ja, " ".join(c.connectives)],
            "key": c.key,
            "was": labels.former_names(c.word),
        }
        for c in labels.classes
    ]


def _evident_renames(before: list[Row], now: list[Row]) -> list[tuple[str, str]]:
    """A row that says nothing of its meaning must be the only one changed, and keep its place."""
    names_before, names_now = ({row["label"] for row in rows} for rows in (before, now))
    gone = [row for row in before if row["label"] not in names_now]
    new = [row for row in now if row["label"] not in names_before]
    renames = []
    for old in gone:
        alike = [row for row in (*gone, *new) if row["meaning"] == old["meaning"]]
        if len(alike) == 2 and (twin := alike[1]) in new:
            keeps_its_place = len(gone) == len(new) == 1 and before.index(old) == now.index(twin)
            if any(old["meaning"]) or (keeps_its_place and old["key"] == twin["key"]):
                renames.append((old["label"], twin["label"]))
    return renames


def _passed_on(before: list[Row], now: list[Row]) -> dict[str, str]:
    """Renames newly declared under `was`, even if another label has taken the old name."""
    declared = {old for row in before for old in row["was"]}
    names = {row["label"] for row in before} - declared
    return {old: row["label"] for row in now for old in row["was"] if old in names}


def _uses(session: Session) -> Counter[str]:
    """How many of the labels that stand name each word, as the best or as one that also fits."""
    best = select(LabelEventRow.connective, func.count()).where(STANDS)
    counted = session.execute(best.group_by(LabelEventRow.connective))
    uses = Counter({str(word): count for word, count in counted})
    for words in session.scalars(select(LabelEventRow.also_fits).where(STANDS, _HAS_ALSO_FITS)):
        uses.update(words)
    return uses


def _rename_stored(session: Session, names: Mapping[str, str]) -> None:
    """In the history too, so that an undo can't bring an old name back."""
    if not names:
        return

    def renamed(best: str, also_fits: list[str]) -> Row:
        best, *others = dict.fromkeys(names.get(word, word) for word in (best, *also_fits))
        return {"connective": best, "also_fits": others}

    events = select_events().join(LabelEventRow, LabelEventRow.pair_id == PairRow.id)
    likely = events.where(LabelEventRow.connective.in_(names) | _HAS_ALSO_FITS)
    rows, pair_ids = [], set()
    for event in map(event_of, session.execute(likely)):
        if (label := event.label) and not names.keys().isdisjoint(label.words):
            words = renamed(label.connective, label.also_fits)
            rows.append(words | {"id": event.id, "searched": replace(label, **words).searched})
            pair_ids.add(event.pair_id)
    if rows:
        session.execute(update(LabelEventRow), rows)
    for old, new in names.items():
        said = update(LabelEventRow).where(LabelEventRow.model_said == old)
        session.execute(said.values(model_said=new))
    for suggestion in session.scalars(select(SuggestionRow)):
        words = renamed(suggestion.connective, suggestion.also_fits)
        suggestion.connective, suggestion.also_fits = words["connective"], words["also_fits"]
    session.execute(delete(ShortlistRow))  # its bars are scored again
    ordered = sorted(pair_ids)
    for start in range(0, len(ordered), _CHUNK):
        with changing(session, "") as ledger:  # which sums up each pair's labels anew
            ledger.of_ids(ordered[start : start + _CHUNK])
