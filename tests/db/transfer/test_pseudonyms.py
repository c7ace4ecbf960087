import pytest
from pyarrow import parquet

from connective.pairs.pair import Pair
from db.labels.label import Label

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)

PRIVATE = "hana", "taro", "example.org", "secret"


def published(folder):
    rows = [row for file in folder.glob("data/*") for row in parquet.read_table(file).to_pylist()]
    return rows, (str(rows) + (folder / "README.md").read_text(encoding="utf-8")).lower()


@pytest.mark.parametrize("votes", [[], ["--votes"]])
def test_a_dataset_names_nobody_and_has_no_note_unless_asked(store, tsunagi, tmp_path, votes):
    extra = {"source": "wikipedia", "document": "Taro/diary.txt", "before": "朝だ。"}
    pair = Pair("雨だ。", "寒い。", extra=extra | {"imported_note": "secret", "by": {"x": "hana"}})
    for name, word in ("hana", "また"), ("taro@example.org", "でも"):
        store.save(Label(pair, word, note="secret", annotator=name, model="/home/hana/v1"))
    tsunagi("export", tmp_path / "a", "--format", "huggingface", *votes)
    rows, text = published(tmp_path / "a")
    assert [word for word in PRIVATE if word in text] == []
    assert "annotator-1" in text and "annotator-2" in text and "annotators: 2" in text
    kept = [rows[0][key] for key in ("source", "document", "model", "extra")]
    assert kept == ["wikipedia", "document-1", "v1", '{"before": "朝だ。"}']

    tsunagi("export", tmp_path / "b", "--format", "huggingface", "--names-and-notes", *votes)
    assert all(word in published(tmp_path / "b")[1] for word in PRIVATE)
