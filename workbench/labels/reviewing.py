"""Agreement, disagreements and rulings, and the labels that look wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from connective.evaluation.agreement import Agreement, agreement, agreement_with_others
from connective.formats.tables.rows import Row
from connective.inference.live import LOADING
from db.annotation.review import disputes, labels_by_annotator, shared_votes
from db.labels.history import History, LabelEvent
from db.labels.label import Label
from pretrain.retrain.training_labels import by_joining
from workbench.bench import Workbench
from workbench.labels.saving import save_label
from workbench.rights import Role, action

LABELS_SEARCHED = 2000


@dataclass(frozen=True)
class AgreementReport:
    shared: int  # pairs with two votes or more
    by_word: Agreement
    by_group: Agreement
    annotators: dict[str, int]
    with_others: dict[str, float]
    disputed: int


class DisputePage(NamedTuple):
    histories: list[History]
    page: int
    pages: int


@action(Role.ANNOTATOR)
def agreement_report(bench: Workbench) -> AgreementReport:
    database, inventory = bench.project.database, bench.inventory
    votes = shared_votes(database)
    return AgreementReport(
        len(votes),
        agreement(votes),
        agreement(votes, lambda word: inventory.group_of(word) if word in inventory else word),
        labels_by_annotator(database),
        agreement_with_others(votes),
        disputes(database, 0, 0)[0],
    )


@action(Role.ADMIN)
def list_disputes(bench: Workbench, page: int, page_size: int) -> DisputePage:
    """Not for annotators, whom the others' votes would sway."""
    database = bench.project.database
    pages = max(1, ceil(disputes(database, 0, 0)[0] / page_size))
    page = min(max(1, page), pages)
    return DisputePage(disputes(database, (page - 1) * page_size, page_size)[1], page, pages)


@action(Role.ADMIN)
def adjudicate(bench: Workbench, pair_id: int, connective: str) -> LabelEvent:
    ruling = Label(bench.project.store.pair(pair_id), connective, adjudicated=True)
    return save_label(bench, ruling, pair_id)


@action(Role.ADMIN)
def find_issues(bench: Workbench, on_progress: Callable[[int, int], None]) -> tuple[int, list[Row]]:
    """How many labels were searched, and those that look wrong, the likeliest first."""
    with LOADING:
        from pretrain.experiments.label_issues import find_label_issues

    events, _ = by_joining(bench.project.store.newest(LABELS_SEARCHED))
    issues = find_label_issues(
        bench.project.model.predictor(), events, lambda more: on_progress(more, len(events))
    )
    return len(events), [
        {"pair": issue.event.pair_id, "first": label.pair.first, "second": label.pair.second}
        | {"word": label.connective, "annotator": label.annotator, "origin": label.origin}
        | {"p": issue.probability, "rather": issue.rather, "rather_p": issue.rather_probability}
        for issue in issues
        if (label := issue.event.label) and not label.adjudicated
    ]
