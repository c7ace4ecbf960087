import json

import pytest

from connective import Predictor
from connective.errors import NoSuchProjectError, TsunagiError
from connective.formats.tables.rows import write_csv
from connective.inventories.asking import USUAL
from connective.inventories.inventory import shipped_inventory
from connective.inventories.label_sets import PRESETS, read_label_set
from connective.pairs.pair import Pair
from db.accounts import Accounts
from db.annotation.policy import Policy, set_policy
from db.labels.history import LabelEvent
from db.labels.label import Label
from pretrain.retrain.learning import retrain
from pretrain.retrain.training_labels import training_events
from tests.toys import toy_pairs, write_pairs
from ui.page.phrases import colour_of
from workbench.accounts import add_account
from workbench.bench import Workbench
from workbench.labels import annotating, records, saving, supervising
from workbench.models.predicting import predict
from workbench.rights import NotAllowedError, Role
from workbench.service import Service

SENSES = {"しかし": "No Contrast?", "例えば": "その他", "だから": "なし", "また": "0"}


@pytest.fixture
def senses(tmp_path):
    rows = "".join(f"{label},{word}\n" for word, label in SENSES.items())
    (tmp_path / "senses.csv").write_text(f"label,connectives\n{rows}", encoding="cp932")
    return tmp_path / "senses.csv"


def write_labelled(path, count):
    rows = (
        {
            "first": p.first,
            "second": p.second,
            "label": SENSES[p.connective],
            "connective": p.connective,
        }
        for p in toy_pairs(count)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_lists_known_connectives_and_has_a_key_for_each_label(name):
    labels = read_label_set(PRESETS[name])
    assert all(
        word in shipped_inventory()
        for c in labels.classes
        for word in c.connectives
        if word != "なし"
    )
    assert len(set(filter(None, labels.keys.values()))) == len(labels)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name\na\nb", "no column named label"),
        ("label\na", "two labels or more"),
        ("label\na\nA", ":3: A is listed twice"),
        ("label,key\na,1\nb,１", "a has the key 1 already"),
        ("label,key\na,s\nb,", "not S or U"),
        ("label,connectives\na,but\nb,", "isn't a Japanese word"),
        ("label\n" + "\n".join(map(str, range(101))), "The limit is 100"),
    ],
)
def test_a_bad_label_set_makes_no_project(tsunagi, tmp_path, settings, text, cause):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    assert cause in tsunagi("project", "add", "p", "--labels", tmp_path / "a.csv").stderr
    assert settings.project_names() == ["default"]


def test_a_name_is_never_a_path_and_a_missing_project_is_never_made(tsunagi, settings, tmp_path):
    assert "letters, digits" in tsunagi("project", "add", "../x").stderr
    assert "already" in tsunagi("project", "add", "DEFAULT").stderr
    assert "no project x" in tsunagi("export", tmp_path / "a.csv", "--project", "x").stderr
    assert "can't be removed" in tsunagi("project", "remove", "default").stderr
    assert not (settings.home / "projects").exists()


def test_labels_of_ones_own_from_the_first_bars_to_a_version(tsunagi, tiny, senses, tmp_path):
    def run(*arguments):
        result = tsunagi(*arguments, "--project", "談話")
        assert result.returncode == 0, result.stderr
        return result.stdout

    def top(*model):
        answer = json.loads(run("predict", "机は安い。", "本は高い。", "--json", *model))
        assert answer["probabilities"].keys() == set(SENSES.values())
        assert sum(answer["probabilities"].values()) == pytest.approx(1)
        return next(iter(answer["probabilities"])), answer["model"]

    tsunagi("project", "add", "談話", "--labels", senses)
    assert top("--model", tiny) == (SENSES["しかし"], tiny)
    file = write_labelled(tmp_path / "a.jsonl", 80)
    assert run("import", file).startswith("80 added")
    assert "cross-validation" in run("retrain", "--model", tiny)
    assert top() == (SENSES["しかし"], "v1")
    report = json.loads(run("evaluate", write_labelled(tmp_path / "b.jsonl", 120), "--json"))
    assert (report["accuracy"], report["pairs"] + report["trained_on"]) == (1, 120)
    answers = run("predict", "--file", file).splitlines()
    assert json.loads(answers[0])["label"] == SENSES[toy_pairs(80)[0].connective]
    for suffix in ".jsonl", ".csv", ".xlsx":
        run("export", tmp_path / f"out{suffix}")
        assert run("import", tmp_path / f"out{suffix}").startswith("0 added, 80 already stored")
    row = json.loads((tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()[0])
    assert "connective" not in row and row["label"] == SENSES[row["imported_connective"]]
    assert "v1" not in tsunagi("versions").stdout
    assert tsunagi("export", tmp_path / "none.jsonl").stdout.startswith("0 labels")


def test_a_written_connective_decides_the_first_bars_and_can_be_learned(
    tsunagi, tiny, senses, tmp_path
):
    tsunagi("project", "add", "listed", "--labels", senses)
    listed = Predictor.load(tiny, project="listed")
    with pytest.raises(TsunagiError, match="labels of its own"):
        listed.predict("机は安い。", "本は高い。", candidates=["Result"])
    for word, label in (SENSES | {"だが": SENSES["しかし"]}).items():
        assert listed.predict("机は安い。", f"{word}、本は高い。").top == label

    (tmp_path / "bare.csv").write_text("label\nでも\nさて\n", encoding="utf-8")
    tsunagi("project", "add", "bare", "--labels", tmp_path / "bare.csv")
    words = ["でも", "さて"] * 40
    pairs = [
        Pair(p.first, f"{w}、{p.second}", w) for p, w in zip(toy_pairs(80), words, strict=True)
    ]
    events = [
        LabelEvent(1, 1, p.split, "label", "", "", Label(p, p.connective)) for p in pairs[:60]
    ]
    start = Predictor.load(tiny, project="bare")
    learned = start.with_version("", retrain(start, events)[0])
    assert [answer.top for answer in learned.predict_many(pairs[60:])] == words[60:]


@pytest.fixture
def service(settings, tsunagi, store, tiny):
    for name in "boss", "hana", "ken":
        Accounts(store.database).add(name, "long enough", is_admin=name == "boss")
    tsunagi("project", "add", "pilot")
    served = Service(settings, tiny)
    served.load_model()
    return served


def test_a_project_is_its_members_alone(service, tsunagi):
    tsunagi("project", "members", "pilot", "--lead", "hana")
    roles = {
        name: [service.bench_for(name, p).user.role for p in (None, "pilot")]
        for name in ("boss", "hana", "ken")
    }
    assert roles == {
        "boss": [Role.ADMIN] * 2,
        "hana": [Role.ANNOTATOR, Role.ADMIN],
        "ken": [Role.ANNOTATOR, Role.NOBODY],
    }
    with pytest.raises(NotAllowedError, match="aren't a member"):
        predict(service.bench_for("ken", "pilot"), "机は安い。", "本は高い。")
    projects = [service.bench_for("hana", name).project for name in (None, "pilot")]
    assert len({project.model.predictor().encoder for project in projects}) == 1

    tsunagi("project", "members", "default", "--remove", "hana")
    assert [service.projects_of(name) for name in ("hana", "ken", None)] == [
        ["pilot"],
        ["default"],
        [],
    ]
    tsunagi("user", "remove", "hana")
    Accounts(projects[0].database).add("hana", "long enough")
    assert service.projects_of("hana") == []


def test_a_new_account_inherits_nothing_from_a_restored_project(service, tsunagi, tmp_path):
    tsunagi("project", "members", "pilot", "--lead", "hana")
    tsunagi("backup", tmp_path / "pilot.db", "--project", "pilot")
    tsunagi("user", "remove", "hana")
    assert tsunagi("restore", tmp_path / "pilot.db", "--project", "pilot").returncode == 0
    add_account(Workbench.for_operator(service.settings), "hana", False, lambda: "long enough")
    assert service.projects_of("hana") == ["default"]


def test_a_label_sets_own_something_else_is_a_label_like_any(service, tsunagi, senses):
    tsunagi("project", "add", "p", "--labels", senses)
    bench = service.bench_for("boss", "p")
    shown = predict(bench, "机は安い。", "本は高い。", USUAL)
    saving.choose_best(bench, shown, "0", "迷った")
    saving.set_also_fits(bench, shown, "なし", True)
    for word in "その他", "0":
        label = saving.choose_best(bench, shown, word).label
        assert (label.also_fits, label.note) == (["なし"], "迷った")


def test_a_project_made_anew_is_empty_on_a_running_server(service, tsunagi):
    records.save_record(service.bench_for("boss", "pilot"), "犬だ。", "猫だ。", "また")
    tsunagi("project", "remove", "pilot")
    with pytest.raises(NoSuchProjectError):
        service.bench_for("boss", "pilot")
    tsunagi("project", "add", "pilot", "--labels", "kwdlc")
    bench = service.bench_for("boss", "pilot")
    assert bench.project.store.counts() == {}
    with pytest.raises(TsunagiError, match="isn't one of this project's labels"):
        records.save_record(bench, "犬だ。", "猫だ。", "また")
    row = records.save_record(bench, "犬だ。", "しかし、猫だ。", "対比")
    assert (row["label"], row["second"]) == ("対比", "しかし、猫だ。")
    assert records.list_records(bench, 1, 10, "", " 対比 ", "").pairs == 1
    with pytest.raises(TsunagiError, match="isn't one of this project's labels"):
        records.list_records(bench, 1, 10, "", "また", "")


def test_everyone_meets_the_check_questions_among_the_pairs(service, tsunagi, store, tmp_path):
    known, others = toy_pairs(9)[:3], [Pair(p.first, p.second) for p in toy_pairs(9)[3:]]
    tsunagi("import", write_pairs(tmp_path / "a.jsonl", others))
    tsunagi("project", "questions", "default", write_pairs(tmp_path / "b.jsonl", known))
    set_policy(store.database, Policy(strategy="in_order", question_every=3))
    answers, met = {pair.key: pair.connective for pair in known}, {}
    for name in "hana", "ken":
        bench, met[name] = service.bench_for(name), ""
        while pair_id := annotating.hand_out(bench).pair_id:
            pair = annotating.show_assignment(bench, pair_id).pair
            assert pair.connective is None
            met[name] += "?" if pair.key in answers else "."
            annotating.answer(
                bench, pair_id, answers.get(pair.key, "でも") if name == "hana" else "でも", [], ""
            )
    assert met == {"hana": "..?..?..?", "ken": "???"}
    team = supervising.team_progress(service.bench_for("boss"))
    assert team.scores == {"hana": (3, 3), "ken": (0, 3)}
    assert {name: sum(days.values()) for name, days in team.by_day.items()} == {"hana": 9, "ken": 3}
    assert "3 of 3" in tsunagi("project", "progress").stdout
    assert {store.find(pair).label.connective for pair in known} == set(answers.values())


def test_no_version_learns_a_check_question(tsunagi, store, predictor, tmp_path):
    pairs = [pair for pair in toy_pairs(9) if pair.split == "train"]
    tsunagi("import", write_pairs(tmp_path / "a.jsonl", pairs[:3]))
    tsunagi("project", "questions", "default", write_pairs(tmp_path / "b.jsonl", pairs[2:4]))
    version, *_ = retrain(predictor, training_events(store))
    assert set(version.recalled_keys) == {pair.key for pair in pairs[:2]}


def test_labels_keep_their_names_however_a_cell_lists_them(tsunagi, tmp_path):
    names = ["Cause à effet", "[no rel]", 'So "called"', "原因 理由"]
    write_csv(tmp_path / "set.csv", [["label"], *([name] for name in names)])
    tsunagi("project", "add", "p", "--labels", tmp_path / "set.csv")
    cells = [(name, names[at - 1]) for at, name in enumerate(names)]
    cells += [(str(names[:2]), ""), ("['[no rel]' '原因理由']", "")]
    rows = ([p.first, p.second, *c] for p, c in zip(toy_pairs(6), cells, strict=True))
    write_csv(tmp_path / "a.csv", [["first", "second", "label", "also_fits"], *rows])
    assert tsunagi("import", tmp_path / "a.csv", "--project", "p").stdout.startswith("6 added")
    tsunagi("export", out := tmp_path / "out.jsonl", "--project", "p")
    stored = map(json.loads, out.read_text(encoding="utf-8").splitlines())
    expected = [*cells[:4], (names[0], names[1]), (names[1], names[3])]
    assert [(row["label"], *row["also_fits"]) for row in stored] == expected


def test_a_group_is_one_group_in_any_letter_case(tmp_path):
    (tmp_path / "a.csv").write_text("label,group\na,Causal\nb,causal\nc,\n", encoding="utf-8")
    assert read_label_set(tmp_path / "a.csv").groups == ["Causal", "c"]


@pytest.mark.parametrize("command", [["predict", "犬だ。", "猫だ。"], ["evaluate", "a.csv"]])
def test_a_label_set_refuses_candidates(tsunagi, command):
    tsunagi("project", "add", "p", "--labels", "kwdlc")
    assert "of its own" in tsunagi(*command, "--candidates", "対比,逆接", "--project", "p").stderr


def test_progress_is_of_the_shells_project(tsunagi, tmp_path, monkeypatch):
    tsunagi("project", "add", "p")
    monkeypatch.setenv("TSUNAGI_PROJECT", "p")
    (file := tmp_path / "a.csv").write_text(
        "first,second,label,annotator\n犬だ。,猫だ。,また,hana\n", encoding="utf-8"
    )
    tsunagi("import", file)
    assert "hana" in tsunagi("project", "progress").stdout


def test_no_two_groups_share_a_colour_while_any_is_free(tmp_path):
    write_csv(tmp_path / "a.csv", [["label"], ["Temporal"], *([name] for name in "abcdefghijk")])
    labels = read_label_set(tmp_path / "a.csv")
    assert len({colour_of(group, labels) for group in labels.groups}) == 12
