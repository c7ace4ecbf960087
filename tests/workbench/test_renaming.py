"""Votes follow a label that is renamed in `labels.csv`, or a message says why they can't."""

import pytest

from connective.errors import TsunagiError
from connective.pairs.pair import Pair
from db.labels.label import Label
from db.labels.renaming import follow_renames
from workbench.bench import Workbench
from workbench.labels.browsing import browse
from workbench.labels.renaming import stranded_votes

PAIR = Pair("雨だ。", "寒い。")
GLOSSED = "label,gloss\nCause,why\nContrast,unlike\nOther,"
BARE = "label\nCause\nContrast\nOther"


@pytest.fixture
def project(tsunagi, settings, tmp_path):
    """Gives a function that saves `labels.csv` and then opens the project, as any command does."""
    settings, opened = settings.of_project("p"), []

    def with_labels(text):
        if opened:
            settings.label_set.write_text(text, encoding="utf-8")
        else:
            (tmp_path / "l.csv").write_text(text, encoding="utf-8")
            tsunagi("project", "add", "p", "--labels", tmp_path / "l.csv")
        opened.append(bench := Workbench.for_operator(settings))
        if len(opened) == 1:
            bench.project.store.save(Label(PAIR, "Cause", ["Contrast"], annotator="hana"))
            bench.project.store.save(Label(PAIR, "Contrast", ["Cause"], annotator="ken"))
        return bench

    yield with_labels
    for bench in opened:
        bench.project.database.close()
    tsunagi("project", "remove", "p")


def words(bench):
    return [event.label.words for event in bench.project.store.current(votes=True)]


@pytest.mark.parametrize(
    ("before", "after", "cause", "contrast"),
    [
        (BARE, "label\nReason\nContrast\nOther", "Reason", "Contrast"),
        (BARE, "label\nOther\nCONTRAST\ncause", "cause", "CONTRAST"),
        (GLOSSED, "label,gloss\nNew,\n対比,unlike\n原因,why\nOther,", "原因", "対比"),
        (BARE, "label,was\nOther,\nB,Contrast\nA,cause", "A", "B"),
        (BARE, "label,was\nContrast,Cause\nCause,Contrast\nOther,", "Contrast", "Cause"),
    ],
    ids=["in its place", "letter case", "by gloss", "declared", "swapped"],
)
def test_votes_follow_a_rename(project, before, after, cause, contrast):
    project(before)
    for text in after, after + "\nLater":
        bench = project(text)
        assert words(bench) == [[cause, contrast], [contrast, cause]]
    assert stranded_votes(bench) is None and bench.project.store.counts() == {contrast: 1}
    assert browse(bench, 1, 9, cause).total == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (BARE, "label\nContrast\nOther"),
        (BARE, "label\nContrast\nOther\nTime"),
        (BARE, "label\nReason\nContrast\nRest"),
        (GLOSSED, "label,gloss\nTime,when\nContrast,unlike\nOther,"),
    ],
)
def test_a_rename_is_not_guessed_and_the_message_gives_the_way_out(project, tsunagi, before, after):
    project(before)
    assert words(project(after))[0] == ["Cause", "Contrast"]
    told = tsunagi("imports", "--project", "p").stderr
    assert "Cause (2)" in told and "column named was" in told
    merged = project("label,was\nContrast,Cause\nOther,")
    assert (words(merged), stranded_votes(merged)) == ([["Contrast"], ["Contrast"]], None)
    assert merged.project.store.tied_votes([1]) == {}


def test_renaming_keeps_the_file_the_history_and_old_exports_of_use(project, tsunagi, tmp_path):
    project(BARE)
    store = project("label,mine\nCause,kept\nContrast,\nOther,").project.store
    tsunagi("export", old := tmp_path / "old.jsonl", "--votes", "--project", "p")
    edit = store.save(Label(PAIR, "Other", annotator="hana"))
    store.inventory_file.rename_label("Cause", "Reason")
    follow_renames(store)
    assert store.undo(edit.id, "hana").label.connective == "Reason"
    assert '"Reason","kept","Cause"' in store.database.settings.label_set.read_text("utf-8")
    assert "2 already stored" in tsunagi("import", old, "--project", "p").stdout
    with pytest.raises(TsunagiError, match="listed twice"):
        store.inventory_file.rename_label("Reason", "other")
    assert store.inventory_file.current().words == ["Reason", "Contrast", "Other"]


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_trained_model_keeps_what_it_learned_for_a_renamed_label(project, tsunagi, tiny):
    from connective import Predictor

    bench = project(BARE)
    bench.project.store.save(Label(pair := Pair("雪だ。", "白い。"), "Other"))
    tsunagi("retrain", "--project", "p", "--model", tiny)

    def bars():
        model = Predictor.load("v1", settings=bench.project.settings)
        return model.predict(pair.first, pair.second).probabilities

    before = bars()
    project("label\nCause\nContrast\nRest")
    assert bars()["Rest"] == pytest.approx(before["Other"]) and before["Other"] > 0.8
