import csv
import json
from tempfile import mkdtemp

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from connective.inventories.inventory import Connective
from connective.inventories.inventory_file import InventoryFile
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings
from db.database import Database
from db.labels.label import Label
from db.labels.store import LabelStore
from db.transfer.exporting import FORMATS, export_labels
from db.transfer.importing import import_labels
from tests.toys import write_pairs

AWKWARD = st.lists(
    st.sampled_from([*"=＝+-@\t\r\n'\",; \x0b\u2028髙😀", "_x000D_", "1e3"]), max_size=4
).map("".join)
SENTENCES = st.builds("{}猫だ{}".format, AWKWARD, AWKWARD)
LABELS = st.builds(
    Label,
    st.builds(
        Pair, SENTENCES, SENTENCES, extra=st.sampled_from([{}, {"source": "=a", "n": [1, None]}])
    ),
    st.sampled_from(["しかし", "なし", "その他"]),
    also_fits=st.lists(st.sampled_from(["だが", "そのため"]), max_size=2),
    note=AWKWARD,
    model_probability=st.none() | st.floats(0, 1),
)


def new_store(folder):
    return LabelStore(Database(Settings(home=mkdtemp(dir=folder), database_url=None)))


def as_jsonl(store, folder):
    export_labels(store, folder / "exact.jsonl")
    return (folder / "exact.jsonl").read_bytes()


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
@pytest.mark.parametrize("suffix", FORMATS)
@hypothesis_settings(max_examples=12)
@given(labels=st.lists(LABELS, min_size=1, max_size=12))
def test_a_round_trip_changes_nothing_and_twice_adds_nothing(tmp_path, suffix, labels):
    source, target, file = new_store(tmp_path), new_store(tmp_path), tmp_path / f"labels{suffix}"
    for label in labels:
        source.save(label)
    count = export_labels(source, file)
    assert import_labels(target, file).added == count
    for store in source, target:
        assert import_labels(store, file).duplicates == count
    assert as_jsonl(target, tmp_path) == as_jsonl(source, tmp_path)


@pytest.mark.parametrize("start", "=+-@\t\r")
def test_no_cell_is_a_formula(store, tmp_path, start):
    store.save(Label(Pair(f"{start}SUM(1)だ", "猫だ"), "また"))
    export_labels(store, tmp_path / "a.csv")
    export_labels(store, tmp_path / "a.xlsx")
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["first"] == f"'{start}SUM(1)だ"
    assert load_workbook(tmp_path / "a.xlsx").active["A2"].data_type == "s"


@pytest.mark.parametrize("suffix", FORMATS)
def test_own_connectives_travel_with_their_labels(store, settings, tmp_path, suffix):
    own = Connective("てか", "雑談", gloss_ja="話を変える")
    InventoryFile(settings).add([own])
    store.save(Label(Pair("犬だ", "猫だ"), "また", ["てか"]))
    export_labels(store, tmp_path / f"a{suffix}")
    target = new_store(tmp_path).database
    assert import_labels(LabelStore(target), tmp_path / f"a{suffix}").added == 1
    assert InventoryFile(target.settings).current()["てか"] == own


def test_datasets_loads_an_export_whose_first_rows_are_plain(store, settings, tmp_path):
    from datasets import load_dataset

    plain = [Pair(f"{number}番の皿だ", "鍵は高い", "また") for number in range(4000)]
    import_labels(store, write_pairs(tmp_path / "in.jsonl", plain))
    InventoryFile(settings).add([Connective("てか", "雑談")])
    late = Pair("犬だ", "猫だ", extra={"source": "news"})
    store.save(Label(late, "てか", ["また"], model_probability=0.5))
    export_labels(store, tmp_path / "out.jsonl")
    # It takes its column types from the first chunk, 10 MB by default.
    loaded = load_dataset(
        "json",
        data_files=str(tmp_path / "out.jsonl"),
        cache_dir=tmp_path / "cache",
        chunksize=800_000,
    )["train"]
    assert len(loaded) == 4001
    assert [row["also_fits"] for row in loaded if row["source"] == "news"] == [["また"]]


def test_bad_rows_are_named_and_the_rest_are_kept(store, tmp_path):
    rows = [
        {"first": "犬だ", "second": "しかし、猫だ", "connective": "しかし"},
        {"first": "犬だ", "second": "鳥だ", "connective": "しかーし"},
        {"first": "犬\ud800だ", "second": "鳥だ", "connective": "また"},
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report = import_labels(store, tmp_path / "a.jsonl")
    assert [message.en[:10] for message in report.rejections] == ["a.jsonl:2:", "a.jsonl:3:"]
    [event] = store.current()
    assert (event.label.pair.second, event.label.typed) == ("猫だ", "しかし、猫だ")


def test_an_old_export_does_not_overwrite_a_newer_label(store, tmp_path):
    event = store.save(Label(Pair("犬だ", "猫だ"), "また"))
    export_labels(store, tmp_path / "old.csv")
    store.edit(event.pair_id, "しかし", [], "", actor="boss", is_admin=True)
    assert import_labels(store, tmp_path / "old.csv").added == 0
    assert store.counts() == {"しかし": 1}
