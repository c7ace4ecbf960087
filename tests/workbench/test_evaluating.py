import pytest

from connective.inventories.asking import USUAL
from db.accounts import Accounts
from db.labels.label import Label
from db.projects import set_membership
from tests.toys import toy_pairs
from workbench.labels import saving
from workbench.models import evaluating
from workbench.rights import NotAllowedError
from workbench.service import Service


def test_a_report_is_one_persons_in_one_project_and_forgets_a_purged_pair(
    tsunagi, store, settings, tiny, wait_until
):
    tsunagi("project", "add", "p")
    for name in "boss", "lead", "other":
        Accounts(store.database).add(name, "long enough", is_admin=name != "lead")
    wrong, fitting, *_ = (pair for pair in toy_pairs(60) if pair.split != "train")
    store.save(Label(wrong, "さて"))
    store.save(Label(fitting, "さて", [fitting.connective]))
    service = Service(settings, tiny)
    service.load_model()
    boss = service.bench_for("boss")
    set_membership(service.bench_for("boss", "p").project.database, "lead", "lead", [])

    evaluating.start_measuring(boss, None, [None], USUAL)
    wait_until(lambda: not evaluating.latest_measurement(boss).is_running)
    report = evaluating.latest_report(service.bench_for("boss"))
    assert (report["accuracy"], report["lenient_accuracy"]) == (0, 0.5)
    assert [row["first"] for row in report["worst_mistakes"]] == [wrong.first]
    for visitor in ("other", None), ("boss", "p"), ("lead", "p"):
        with pytest.raises(evaluating.NoReportError):
            evaluating.latest_report(service.bench_for(*visitor))
    with pytest.raises(NotAllowedError):
        evaluating.latest_report(service.bench_for("lead"))

    saving.purge(boss, wrong)
    assert evaluating.latest_report(boss)["worst_mistakes"] == []
