import pytest
from pydantic import TypeAdapter

from connective.inference.versions.notes import Built, Imported, Pretrained, Retrained, StoredNotes

STORED = TypeAdapter(StoredNotes)
GATED = {"created_at": "2025", "passed": True, "scores": {"labels": 30.0}}


@pytest.mark.parametrize(
    ("old", "now"),
    [
        ({"training_pairs": 5, "taught_pairs": 2}, Built(training_pairs=5)),
        ({"thresholds": {"unlikely_below": float("nan")}}, Built()),
        (GATED | {"parent": "p2", "epochs": 3}, Pretrained(parent="p2", **GATED)),
        (GATED | {"parent": "v1", "root": None}, Retrained(parent="v1", **GATED)),
        (
            GATED | {"parent": "default"},
            Retrained(parent="fast", recalls=False, unrecorded_training=("2025", ""), **GATED),
        ),
        ({"imported": True, "root": "fast"}, Imported(root="fast")),
        ({"scores": {"labels": 3, "loss": None}}, Imported(scores={"labels": 3})),
    ],
)
def test_old_notes_get_their_kind_once(old, now):
    assert STORED.validate_python(old) == now
    assert STORED.validate_json(now.model_dump_json()) == now
