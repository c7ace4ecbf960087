"""Read one row of a user's file as a label, or as a pair that waits for one."""

from collections.abc import Mapping

from connective.errors import TsunagiError
from connective.formats.tables.json_rows import parse_json
from connective.formats.tables.rows import Columns, Row
from connective.inventories.inventory import Connective, Inventory, parse_connective
from connective.japanese.furigana import without_furigana
from connective.japanese.opening import find_opening
from connective.pairs.pair import (
    PAIR_COLUMNS,
    Pair,
    listed_words,
    pair_columns,
    parse_pair,
    take_off_opening,
    with_link_as_label,
)
from db.labels.label import LABEL_KEYS, MINED, ORIGINS, Label, check_extra
from db.transfer.disputes import split_dispute
from db.transfer.label_details import LabelDetails
from db.transfer.tools.carried import is_exported
from db.transfer.tools.common import BY_SPELLING, CARRIED, MAY_BE_CARRIED, OUR_PAIR, REJECTED

LABEL_COLUMNS: Columns = dict.fromkeys([*LABEL_KEYS, "split", "extra", "text"], ()) | PAIR_COLUMNS
_OUR_KEYS = {*LABEL_KEYS, "split", OUR_PAIR, CARRIED, MAY_BE_CARRIED, BY_SPELLING}


class CarriedLabel(Label):
    """It went to another tool with its pair. Its return says nothing new, so it revives nothing."""


class MaybeCarriedLabel(Label):
    """A tool's answer. If it says what the pair's label here says, it may be only that label."""


def parse_columns(written: str | Mapping[str, str]) -> dict[str, str]:
    """Each key's header, from a mapping or from `first=premise,second=hypothesis`."""
    entries = (
        [entry.partition("=")[::2] for entry in written.split(",") if entry.strip()]
        if isinstance(written, str)
        else list(written.items())
    )
    named = {name.strip(): header.strip() for name, header in entries}
    named = {"connective" if name == "label" else name: named[name] for name in named}
    if not all(named.values()) or len(set(named.values())) < len(entries):
        raise TsunagiError(
            "Give each key one header of its own: --columns first=premise,second=hypothesis.",
            "キーごとに別の列名を指定してください: --columns first=premise,second=hypothesis",
        )
    return named


def columns_with(named: Mapping[str, str], inventory: Inventory) -> Columns:
    """`named` gives the file's header for a key, which no other header then stands for."""
    for name in named:
        if name not in LABEL_COLUMNS:
            known = ", ".join(dict.fromkeys([*PAIR_COLUMNS, *LABEL_COLUMNS]))
            raise TsunagiError(
                f"{name!r} isn't a key of a label. The keys are {known}.",
                f"{name!r} はラベルのキーではありません。使えるキー: {known}",
            )
    usual = dict.fromkeys([*LABEL_KEYS, "split", "extra", "text"], ()) | pair_columns(inventory)
    # With one text named, a column that is called first or second is no sentence of the pair.
    taken = [*named, *(("first", "second") if "text" in named else ())]
    others = {name: aliases for name, aliases in usual.items() if name not in taken}
    displaced: Columns = {f"imported_{name}": (name,) for name in taken}
    return others | displaced | {name: (header,) for name, header in named.items()}


def unpack_cells(row: Row) -> Row:
    """A table's row with the JSON that export put into cells opened again."""
    row = dict(row)
    for name, kind in ("definitions", list), ("also_fits", list), ("extra", dict):
        if name in row and isinstance(value := parse_json(row[name]), kind):
            row[name] = value
    if isinstance(row.get("extra"), dict):
        extra = row.pop("extra")
        row |= {key: value for key, value in extra.items() if key not in row}
    return row


def definitions_in(row: Row) -> list[Connective]:
    definitions = row.get("definitions") or []
    if not isinstance(definitions, list) or not all(isinstance(d, dict) for d in definitions):
        raise TsunagiError(
            '"definitions" must be a list of objects.',
            '"definitions" はオブジェクトのリストにしてください。',
        )
    return [parse_connective(definition) for definition in definitions]


def parse_row(row: Row, inventory: Inventory) -> Label | Pair:
    """A row with no label is a pair for the queue, unless its writer's connective is still on."""
    row = with_link_as_label(row) if inventory.has_links else row
    row, rivals = split_dispute(row, lambda vote: parse_row(vote, inventory))
    pair = parse_pair(row)
    inventory = pair.labels_among(inventory)
    if pair.is_one_sentence and pair.connective is None:
        raise TsunagiError(
            "A pair for one sentence needs its link: the Annotate tab asks only for connectives.",
            "一文にする組にはラベルが必要です。「ラベル付け」タブで扱えるのは接続詞だけです。",
        )
    own = {name: value for name, value in pair.extra.items() if name in _OUR_KEYS}
    extra = {name: value for name, value in pair.extra.items() if name not in _OUR_KEYS}
    details = LabelDetails.parse(own)
    origin, second, connective = own.get("origin"), pair.second, pair.connective

    if _opens_with_its_connective(row, pair, inventory):
        # Kept with the pair as well as the label, since a later label will have no `typed`.
        extra["imported_second"], details.typed = second, details.typed or second
        second, opening = take_off_opening(second, inventory)
        if connective is None:
            connective, origin, details.annotator = opening, MINED, ""

    # These names are ours. What another program meant by them is kept under another name.
    pair = Pair(pair.first, second, None, extra)
    if own.get("origin") not in (*ORIGINS, None):
        extra["imported_origin"] = own["origin"]
    if own.get("split") is not None and own["split"] != pair.split:
        extra["imported_split"] = own["split"]
    if connective is None:
        extra |= {"note": details.note} if details.note else {}
        check_extra(pair)
        return pair
    if (direction := inventory.direction_in(connective)) not in details.note:
        details.note = f"{direction} {details.note}".strip()
    kind = CarriedLabel if CARRIED in row else MaybeCarriedLabel if MAY_BE_CARRIED in row else Label
    return kind(
        pair,
        connective,
        also_fits=listed_words(own.get("also_fits") or [], inventory),
        origin=str(origin) if origin in ORIGINS else "imported",
        tied_with=rivals,
        **vars(details),
    ).checked(inventory)


def _opens_with_its_connective(row: Row, pair: Pair, inventory: Inventory) -> bool:
    """Under another label, an opening such as これにより is part of the sentence."""
    # An exported row has lost its connective already.
    if is_exported(row) or OUR_PAIR in row or REJECTED in row:
        return False
    if not (opening := find_opening(without_furigana(pair.second), inventory)):
        return False
    written = inventory[opening.connective]
    if pair.connective is None:
        return opening.has_comma or written.bare == "always"
    return pair.connective in inventory and inventory[pair.connective].headword == written.headword
