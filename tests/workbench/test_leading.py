"""What an admin or a lead does without a shell."""

import json

import pytest

from connective.errors import TsunagiError
from connective.inventories.label_sets import PRESETS, read_label_set
from connective.pairs.pair import Pair
from db.accounts import Accounts
from db.labels.label import Label
from db.labels.search import Filter, count_matches
from pretrain.retrain.learning import retrain
from pretrain.retrain.training_labels import NothingNew, check_anything_new, training_events
from tests.toys import toy_pairs, write_pairs
from ui.page.rendering import render
from ui.page.tabs.accounts_section import AccountsSection
from ui.page.tabs.annotate import AnnotateTab
from ui.page.tabs.settings import SettingsTab
from workbench import accounts, projects
from workbench.labels import renaming, saving, supervising, transfer
from workbench.models import sharing, versions
from workbench.rights import NotAllowedError
from workbench.service import Service, TooManyFailuresError

PASSWORD = "long enough"
SENSES = ["Cause", "Contrast", "Addition"]


@pytest.fixture
def service(settings, store, tiny):
    for name in "boss", "hana", "ken":
        Accounts(store.database).add(name, PASSWORD, is_admin=name == "boss")
    service = Service(settings, tiny)
    service.load_model()
    projects.add_project(service.bench_for("boss"), "pilot", [{"label": s} for s in SENSES])
    projects.set_member(service.bench_for("boss", "pilot"), "hana", "lead")
    return service


def label_studio(path, **controls):
    tasks = []
    for at, pair in enumerate(toy_pairs(6)):
        result = [
            {"from_name": name, "type": "choices", "value": {"choices": [words[at % len(words)]]}}
            for name, words in controls.items()
        ]
        data = {"first": pair.first, "second": pair.second, "genre": "ab"[at % 2]}
        tasks.append({"id": at, "data": data, "annotations": [{"result": result}]})
    path.write_text(json.dumps(tasks))
    return path


def table(path, header, rest=""):
    rows = (f"{p.first},{p.second},{SENSES[n % 3]}{rest}\n" for n, p in enumerate(toy_pairs(6)))
    path.write_text(f"{header}\n{''.join(rows)}", encoding="cp932")
    return path


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: label_studio(folder / "a.json", relation=SENSES),
        lambda folder: table(folder / "a.csv", "first,second,label"),
        lambda folder: table(folder / "a.csv", "first,second,sense,annotation_id", ",1"),
    ],
)
def test_a_file_of_pairs_gives_a_project_its_labels(tsunagi, tmp_path, write):
    added = tsunagi("project", "add", "p", "--labels", file := write(tmp_path))
    assert "Cause, Contrast, Addition" in added.stderr
    assert tsunagi("import", file, "--project", "p").stdout.startswith("6 added")


def test_the_sentences_need_no_known_header_and_a_doubtful_field_is_asked_for(tsunagi, tmp_path):
    file = table(tmp_path / "a.csv", "arg1,arg2,label")
    assert "3 labels" in tsunagi("project", "add", "p", "--labels", file).stdout
    file = label_studio(tmp_path / "a.json", sure=["yes", "no"], relation=SENSES)
    command = "project", "add", "q", "--labels", file
    assert "(sure, relation)" in tsunagi(*command).stderr
    assert "3 labels" in tsunagi(*command, "--columns", "label=relation").stdout


def test_a_tools_lists_of_one_label_are_not_taken_for_names(tsunagi, tmp_path):
    pairs = zip(toy_pairs(3), SENSES, strict=True)
    rows = ({"first": p.first, "second": p.second, "label": [sense]} for p, sense in pairs)
    (file := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "Cause, Contrast, Addition" in tsunagi("project", "add", "p", "--labels", file).stderr


def test_the_preview_offers_each_control_and_names_unknown_labels(service, tmp_path):
    file = label_studio(tmp_path / "a.json", sure=["yes", "no"], relation=SENSES)
    preview = transfer.preview_import(service.bench_for("boss"), file, {"label": "relation"})
    assert (preview.controls, preview.unknown_labels) == (["sure", "relation"], SENSES)
    preview = transfer.preview_import(service.bench_for("hana", "pilot"), file)
    assert (preview.labelled, preview.unknown_labels) == (6, [])


def test_a_lead_adds_and_renames_labels_and_the_votes_follow(service):
    def lead():
        return service.bench_for("hana", "pilot")

    renaming.add_label(lead(), "=Time", "one after the other")
    saving.save_label(lead(), Label(Pair("雨だ。", "寒い。"), "Cause", ["=Time"]))
    renaming.rename_label(lead(), "Cause", "Reason")
    assert lead().project.store.counts() == {"Reason": 1}
    for old, new in ("Cause", "X"), ("Contrast", "reason"), ("Contrast", "Cause"), ("Reason", ""):
        with pytest.raises(TsunagiError):
            renaming.rename_label(lead(), old, new)
    for name in "contrast", "Cause", " ", "a、b":
        with pytest.raises(TsunagiError):
            renaming.add_label(lead(), name)
    assert lead().inventory.words == ["Reason", "Contrast", "Addition", "=Time"]
    for who, text, count in (
        ("", "ＴＩＭＥ", 1),
        ("hana", "time 雨", 1),
        ("ken", "time", 0),
        ("", '"', 0),
    ):
        found = count_matches(lead().project.database, Filter(text, annotator=who))
        assert sum(found.values()) == count


def test_a_lead_marks_the_null_label_and_the_rest_of_the_file_stays(service):
    def mark(null):
        SettingsTab(None).mark_null({"bench": service.bench_for("hana", "pilot")}, {"null": null})
        return service.bench_for("hana", "pilot").inventory

    file = service.settings.of_project("pilot").label_set
    gloss = read_label_set(PRESETS["kwdlc"])["目的"].gloss_en
    file.write_text(f"ラベル,gloss,memo\nCause,,mine\nAim,{gloss},\nOther,,", encoding="utf-8")
    links = service.bench_for("hana", "pilot").inventory["Aim"].links
    labels = mark("Other")
    assert (labels.null_label, labels["Aim"].links) == ("Other", links) and links
    with pytest.raises(TsunagiError, match="isn't one of"):
        mark("Gone")
    assert mark("").null_label is None and "mine" in file.read_text(encoding="utf-8")


def test_a_lead_lists_a_labels_cues_and_that_is_something_new_to_learn(service):
    def lead():
        return service.bench_for("hana", "pilot")

    saving.save_label(lead(), Label(Pair("雨だ。", "寒い。"), "Cause"))
    store = lead().project.store
    learned = retrain(lead().project.model.predictor(), training_events(store))[0].notes
    with pytest.raises(NothingNew):
        check_anything_new(store, "v1", learned.labels_digest)
    SettingsTab(None).list_cues({"bench": lead()}, {"label": "Cause", "cues": "だから、ので"})
    assert lead().inventory["Cause"].cues == ["だから", "ので"] and lead().inventory.is_for_clauses
    assert lead().project.model.predictor().predict("机は安いので、", "買った。").top == "Cause"
    check_anything_new(store, "v1", learned.labels_digest)


@pytest.mark.parametrize("group", ["", "Cause"])
def test_a_label_that_is_a_group_of_its_own_takes_the_group_along_when_renamed(service, group):
    rows = f"label,group\nCause,{group}\nTurn,Turn\nContrast,Turn"
    service.settings.of_project("pilot").label_set.write_text(rows, encoding="utf-8")
    for old, new in ("Cause", "Reason"), ("Turn", "Concession"):
        renaming.rename_label(service.bench_for("hana", "pilot"), old, new)
    assert service.bench_for("hana", "pilot").inventory.groups == ["Reason", "Turn"]


@pytest.mark.parametrize("name", ["none", "No relation", "NoRel", "なし", "関係なし"])
def test_a_label_that_is_named_for_no_relation_is_the_null_one(service, name):
    projects.add_project(service.bench_for("boss"), "p", [{"label": "Cause"}, {"label": name}])
    assert service.bench_for("boss", "p").inventory.null_label == name


def test_a_lead_has_no_say_beyond_the_project_and_stays_its_lead(service):
    lead = service.bench_for("hana", "pilot")
    for action, *arguments in (
        (projects.add_project, "more"),
        (accounts.list_accounts,),
        (accounts.add_account, "eve", True, lambda: PASSWORD),
        (accounts.set_password, "boss", PASSWORD),
        (accounts.remove_account, "ken"),
    ):
        with pytest.raises(NotAllowedError):
            action(lead, *arguments)
    with pytest.raises(TsunagiError, match="own lead"):
        projects.set_member(lead, "hana", None)
    assert supervising.team_progress(lead).totals == {"hana": 0}


def test_an_admin_is_always_left(service, store):
    accounts.add_account(boss := service.bench_for("boss"), "mori", True, lambda: PASSWORD)
    mori = service.bench_for("mori")
    with pytest.raises(TsunagiError, match="your own"):
        accounts.remove_account(boss, "boss")
    for name in "hana", "ken", "mori":
        accounts.remove_account(boss, name)
    with pytest.raises(TsunagiError, match="only admin"):
        accounts.remove_account(mori, "boss")


def test_even_a_member_of_nothing_changes_their_own_password(service, store):
    state = {"bench": service.bench_for("ken", "pilot")}
    fields = {"current": PASSWORD, "password": "another one", "again": "another one"}
    for mistake in {"current": "wrong"}, {"again": "wrong"}:
        with pytest.raises(TsunagiError):
            AccountsSection().change_password(state, fields | mistake)
    with pytest.raises(NotAllowedError):
        accounts.change_own_password(service.bench_for(None), PASSWORD, PASSWORD)
    assert "another one" not in str(AccountsSection().change_password(state, fields))
    assert Accounts(store.database).verify("ken", "another one")


def test_guessing_the_current_password_is_slowed_down(service):
    def guess():
        with pytest.raises(TsunagiError) as refusal:
            accounts.change_own_password(service.bench_for("ken"), "a guess", "another one")
        return refusal.type

    assert [guess() for _ in range(6)] == [TsunagiError] * 5 + [TooManyFailuresError]


def test_an_imported_version_names_its_file_and_no_path_is_exported(service, tsunagi, tmp_path):
    tsunagi("versions", "export", "compact", tmp_path / "from mori.zip")
    boss = service.bench_for("boss")
    assert sharing.import_version(boss, tmp_path / "from mori.zip") == ("v1", [])
    assert "from mori.zip, 20" in versions.list_versions(boss).summaries["v1"].en
    sharing.export_version(boss, "v1", again := tmp_path / "again.zip")
    assert b"from mori" not in again.read_bytes()
    with pytest.raises(TsunagiError, match="no version"):
        sharing.export_version(boss, str(boss.project.settings.models / "v1"), tmp_path / "a.zip")


def test_the_queue_goes_on_after_a_held_pair_is_purged(service, tmp_path):
    pairs = [Pair(pair.first, pair.second) for pair in toy_pairs(3)]
    transfer.import_file(
        boss := service.bench_for("boss"), write_pairs(tmp_path / "a.jsonl", pairs)
    )
    tab, ken = AnnotateTab(), service.bench_for("ken")
    state = tab.start({"bench": ken}, {}) | {"bench": ken}
    saving.purge(boss, state["pair"])
    assert "Next pair" in render("annotate", "en", state=state, user=ken.user, **tab._view(state))
    after = tab.switch_fit(state, {"pair": str(state["pair"]), "word": "また"})
    assert after["pair"] not in (None, state["pair"])
