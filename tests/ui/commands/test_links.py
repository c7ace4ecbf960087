"""Links from the command line: predicted, mined, measured, stored, learned and shared."""

import json
from dataclasses import replace

import pytest

from connective.inference.predictor import Predictor
from connective.pairs.pair import Pair
from db.labels import purging
from db.labels.label import Label

FIRST, SECOND = "本を読んだ", "机は高い"


def rows_in(text):
    return [json.loads(line) for line in text.splitlines()]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


@pytest.fixture
def both_labels(store):
    """が is a connective and a link, so only the pair's mark tells the two apart."""
    store.save(Label(Pair(FIRST, SECOND), "が"))
    store.save(Label(Pair(FIRST, SECOND).as_one_sentence(), "ながら", ["が"]))


def test_predict_gives_each_link_with_its_sentence(tsunagi, tiny):
    asked = "predict", "部屋は静かです。", "しかし、本は高い", "--inventory", "links"
    row = json.loads(tsunagi(*asked, "--model", tiny, "--json").stdout)
    assert row["sentences"]["のに"] == "部屋は静かなのに、本は高い"
    assert row["joined"] in row["sentences"].values()
    assert sum(row["probabilities"].values()) == pytest.approx(1)
    assert row["probabilities"]["ながら"] < 1e-6
    assert "ながら" not in row["sentences"]
    shown = tsunagi(*asked, "--model", tiny, "--candidates", "たら,けれど").stdout
    assert "静かだったら" in shown
    assert "静かですけど" in shown
    refused = tsunagi(*asked, "--model", tiny, "--candidates", "しかし,ので")
    assert refused.returncode == 1
    assert "isn't a link" in refused.stderr


def test_a_typed_link_is_taken_off_and_ranked(predictor):
    prediction = predictor.predict("本を読んでも、", SECOND, "links")
    assert (prediction.pair.first, prediction.written) == ("本を読む", "ても")


def test_a_request_rules_out_the_links_that_refuse_it(predictor):
    chances = predictor.predict("本は高い", "読んでください。", "links").probabilities
    assert max(chances["のに"], chances["と"]) < chances["から"] / 100


def test_mining_hides_the_conjugation(tsunagi, tmp_path):
    text = tmp_path / "text.txt"
    text.write_text(
        "駅前の店は静かですので、よく眠れると思います。新しい薬を飲んでも、熱は下がらなかった。"
        "休みの日は本を読んだり、好きな音楽を聞いたりします。すみませんが、窓を開けてください。",
        encoding="utf-8",
    )
    mined = rows_in(tsunagi("mine", text, "--inventory", "links").stdout)
    assert [(row["first"], row["connective"], row["second"]) for row in mined] == [
        ("駅前の店は静かだ。", "ので", "よく眠れると思います。"),
        ("新しい薬を飲んだ。", "ても", "熱は下がらなかった。"),
        ("休みの日は本を読む。", "たり", "好きな音楽を聞く。"),
    ]
    assert {row["inventory"] for row in mined} == {"links"}


def test_evaluate_reads_a_link_column_and_keeps_the_kinds_apart(tsunagi, tiny, tmp_path):
    table = tmp_path / "links.csv"
    table.write_text(f"first,link,second\n{FIRST},けれど,{SECOND}\n", encoding="utf-8")
    report = json.loads(tsunagi("evaluate", table, "--model", tiny, "--json").stdout)
    assert (report["inventory"], report["pairs"]) == ("links", 1)
    pair = {"first": FIRST, "second": SECOND}
    rows = [pair | {"link": "が"}, pair | {"link": "ので"}, pair | {"connective": "が"}]
    mixed = write_rows(tmp_path / "mixed.jsonl", rows)
    for inventory, count in ("links", 2), ("extended", 1):
        ran = tsunagi("evaluate", mixed, "--model", tiny, "--json", "--inventory", inventory)
        assert json.loads(ran.stdout)["pairs"] == count


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx"])
def test_a_pair_keeps_one_label_of_each_kind_through_an_export(
    tsunagi, both_labels, tmp_path, monkeypatch, suffix
):
    file, before, after = (tmp_path / name for name in (f"a.{suffix}", "b.jsonl", "c.jsonl"))
    tsunagi("export", file)
    tsunagi("export", before)
    monkeypatch.setenv("TSUNAGI_HOME", str(tmp_path / "elsewhere"))
    monkeypatch.delenv("TSUNAGI_DATABASE_URL", raising=False)
    assert "2 added" in tsunagi("import", file).stdout
    tsunagi("export", after)
    rows = rows_in(after.read_text(encoding="utf-8"))
    assert rows == rows_in(before.read_text(encoding="utf-8"))
    assert [(row["connective"], row.get("inventory")) for row in rows] == [
        ("が", None),
        ("ながら", "links"),
    ]


def test_an_address_under_link_is_only_carried(tsunagi, store, tmp_path):
    row = {"first": FIRST, "second": SECOND, "connective": "また", "link": "https://example.org"}
    tsunagi("import", write_rows(tmp_path / "rows.jsonl", [row]))
    [event] = store.current()
    assert event.label.pair.extra == {"link": "https://example.org"}


def test_retrain_learns_each_kind_and_a_purge_forgets_one(
    tsunagi, tiny, store, both_labels, settings, tmp_path
):
    def tops(model=None):
        predictor = Predictor.load(model, settings=settings)
        answers = (predictor.predict(FIRST, SECOND, kind) for kind in ("extended", "links"))
        return [answer.top if answer.recalled else None for answer in answers]

    assert "Links inside a sentence" in tsunagi("retrain", "--model", tiny).stdout
    assert tops() == ["が", "ながら"]
    again = tsunagi("retrain")
    assert "Nothing new" in again.stdout + again.stderr
    tsunagi("versions", "export", "v1", tmp_path / "model.zip", "--with-memory")
    tsunagi("versions", "import", tmp_path / "model.zip")
    assert tops("v2") == ["が", "ながら"]
    assert tsunagi("backup", tmp_path / "backup.zip").returncode == 0

    pair_id = store.find(Pair(FIRST, SECOND).as_one_sentence()).pair_id
    purging.purge(store, pair_id)
    assert tops() == ["が", None]


def test_a_version_stored_without_links_borrows_the_shipped_head(settings, tmp_path):
    shipped = Predictor.load("compact", settings=settings)
    replace(shipped.version, links=None).save(tmp_path / "older")
    older = Predictor.load(tmp_path / "older", settings=settings)
    asked = "薬を飲んだ", "熱が下がらない", "links"
    assert older.version.links is None
    assert older.predict(*asked).probabilities == shipped.predict(*asked).probabilities
    assert next(iter(shipped.predict(*asked).groups)) == "逆接"


def test_the_terminal_says_that_compact_guesses_inside_a_sentence(tsunagi, tiny):
    asked = "predict", "本を読んだ（ので・のに）、机は高い。", "--model"
    assert "guess" in tsunagi(*asked, "compact").stdout
    assert "guess" not in tsunagi(*asked, tiny).stdout


@pytest.mark.parametrize(
    ("label", "exported"), [("が", ["が"]), ("ながら", ["ながら"]), ("〜ながら", ["ながら"])]
)
def test_an_export_is_filtered_by_a_link(tsunagi, both_labels, tmp_path, label, exported):
    tsunagi("export", file := tmp_path / "a.jsonl", "--label", label)
    assert [row["connective"] for row in rows_in(file.read_text(encoding="utf-8"))] == exported
