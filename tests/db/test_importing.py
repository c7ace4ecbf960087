import pytest

from db.importing import import_labels


@pytest.fixture
def imported(store, tmp_path):
    def run(*lines, suffix=".csv"):
        file = tmp_path / f"labels{suffix}"
        file.write_text("\n".join(lines), encoding="utf-8")
        return import_labels(store.database, file)

    return run


@pytest.mark.parametrize(
    "row",
    [
        "雨だ。,しかし、試合は続いた。,しかし,2026-01-05",
        "雨だ。,しかし試合は続いた。,だが,",
        '雨だ。, "試合は続いた。", しかし,',
    ],
)
def test_the_second_sentence_is_stored_bare(imported, store, row):
    imported("first,second,connective,labelled_at", row)
    assert [entry.label.pair.second for entry in store.current()] == ["試合は続いた。"]


def test_an_old_file_does_not_undo_a_correction_and_says_so(imported, store):
    for word in "しかし", "でも", "しかし":
        report = imported("first,second,connective", f"雨だ,試合は続いた,{word}")
    assert "1 stored before and changed since" in report.summary.en
    assert [entry.label.connective for entry in store.current()] == ["でも"]


@pytest.mark.parametrize("key", ["first", "document", "note", "source"])
def test_a_lone_surrogate_is_named_wherever_it_is(imported, key):
    row = f'{{"first": "雨だ", "second": "寒い", "connective": "また", "{key}": "あ\\ud800"}}'
    assert "U+D800" in imported(row, suffix=".jsonl").rejections[0].en
