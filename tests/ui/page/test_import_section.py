import pytest

from ui.page.tabs.import_section import ImportSection
from workbench.bench import Workbench


@pytest.fixture
def section():
    return ImportSection()


@pytest.fixture
def preview(section, store, settings, tmp_path):
    admin = {"bench": Workbench.for_operator(settings)}

    def upload(text):
        (file := tmp_path / "labels.csv").write_text(text, encoding="utf-8")
        return section._preview(admin, str(file)) | admin

    return upload


def copies(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return [file for file in files if "雨だ,寒い".encode() in file.read_bytes()]


def test_a_previewed_upload_is_removed_and_can_still_be_imported(section, preview, store, tmp_path):
    earlier, later = (preview(f"first,second,label\n雨だ,寒い,{word}") for word in ("でも", "また"))
    assert copies(tmp_path) == []
    assert "again" in next(section.confirm(earlier, {}))["error"].en
    assert list(section.confirm(later, {}))[-1]["report"].en.startswith("1 added")
    assert (store.counts(), copies(tmp_path)) == ({"また": 1}, [])


def test_a_refused_or_cancelled_upload_is_gone(section, preview, store, tmp_path):
    assert "Accepted names" in preview("a,b\n雨だ,寒い")["preview"]["problem"].en
    assert copies(tmp_path) == []
    section.cancel(state := preview("first,second,label\n雨だ,寒い,また"), {})
    assert "report" not in list(section.confirm(state, {}))[-1]
    assert store.counts() == {}


def test_a_second_press_of_any_button_shows_what_the_first_did(section, preview, store):
    state = preview("first,second,label\n雨だ,寒い,また")
    bench, first = {"bench": state["bench"]}, section.confirm(state, {})
    under_way = next(first)
    *_, meanwhile = section.confirm(under_way | bench, {})
    *_, done = under_way, *first
    assert done["report"].en.startswith("1 added") and meanwhile == done
    for shown in state, done | bench:
        assert list(section.confirm(shown, {}))[-1]["report"] == done["report"]
        for press in section.cancel, section.choose_columns:
            assert press(shown, {})["report"] == done["report"]
    undone = [section.undo_import(bench, {"number": "1"})["report"].en for _ in range(2)]
    assert "is undone" in undone[0] and "undone already" in undone[1]
    assert store.counts() == {}
