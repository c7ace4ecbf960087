"""Read one row of a user's file as a label."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from connective.errors import TsunagiError
from connective.inventory import Connective, Inventory, parse_connective
from connective.opening import find_opening
from connective.pairs import PAIR_COLUMNS, parse_pair, take_off_opening
from connective.tables import Columns, Row
from db.exporting import LABEL_KEYS
from db.label import ORIGINS, Label
from db.schema import timestamp

LABEL_COLUMNS: Columns = dict.fromkeys([*LABEL_KEYS, "split", "extra"], ()) | PAIR_COLUMNS
_TEXT_KEYS = ("note", "annotator", "typed", "model", "model_said")


def unpack_cells(row: Row) -> Row:
    """A table's row with the JSON that export put into cells opened again."""
    row = dict(row)
    for name, kind in ("definitions", list), ("also_fits", list), ("extra", dict):
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(row.get(name, "")), kind):
                row[name] = value
    if isinstance(row.get("extra"), dict):
        extra = row.pop("extra")
        row |= {key: value for key, value in extra.items() if key not in row}
    return row


def definitions_in(row: Row) -> list[Connective]:
    definitions = row.get("definitions") or []
    if not isinstance(definitions, list) or not all(isinstance(d, dict) for d in definitions):
        raise TsunagiError('"definitions" must be a list of objects.')
    return [parse_connective(definition) for definition in definitions]


def parse_label(row: Row, inventory: Inventory) -> Label:
    pair = parse_pair(row)
    if pair.connective is None:
        raise TsunagiError('There is no "connective".', '"connective" がありません。')
    extra = dict(pair.extra)
    own = {name: extra.pop(name, None) for name in (*LABEL_KEYS, "split")}
    text = {name: "" if own[name] is None else str(own[name]) for name in _TEXT_KEYS}

    # An exported row has lost its connective already. Elsewhere only a clear case is taken off.
    is_exported = own["labelled_at"] and own["origin"] in ORIGINS and own["split"]
    opening = None if is_exported else find_opening(pair.second, inventory)
    if opening and (
        opening.has_comma
        or opening.connective == pair.connective
        or inventory[opening.connective].bare == "always"
    ):
        text["typed"] = text["typed"] or pair.second
        pair = replace(pair, second=take_off_opening(pair.second, inventory)[0])

    # These two names are ours. What another program meant by them is kept under another name.
    if own["origin"] not in (*ORIGINS, None):
        extra["imported_origin"] = own["origin"]
    if own["split"] not in (pair.split, None):
        extra["imported_split"] = own["split"]
    return Label(
        replace(pair, extra=extra),
        str(pair.connective),
        also_fits=listed_words(own["also_fits"]),
        labelled_at=_time(own["labelled_at"]),
        origin=own["origin"] if own["origin"] in ORIGINS else "imported",
        model_probability=_probability(own["model_probability"]),
        definitions=[],
        **text,
    ).checked(inventory)


def listed_words(value: Any) -> list[str]:
    listed = value if isinstance(value, list) else re.split(r"[、,，;；|\s]+", str(value or ""))
    return [str(word) for word in listed if word]


def _time(value: Any) -> str:
    if not value:
        return ""
    try:
        moment = datetime.fromisoformat(str(value).strip())
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError) as error:
        raise TsunagiError(
            f'"labelled_at" is {str(value)[:40]!r}, not a time such as 2026-01-31T09:00:00Z.',
            f'"labelled_at" の {str(value)[:40]!r} は 2026-01-31T09:00:00Z の形ではありません。',
        ) from error


def _probability(value: Any) -> float | None:
    if value is None:
        return None
    with suppress(ValueError):
        if 0 <= (probability := float(str(value))) <= 1:
            return probability
    raise TsunagiError(
        '"model_probability" must be a number from 0 to 1.',
        '"model_probability" は 0 から 1 の数にしてください。',
    )
