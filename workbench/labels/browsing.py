"""Looking through the stored pairs. An annotator sees only their own labels."""

from collections import Counter
from dataclasses import dataclass, replace
from math import ceil

from connective.inventories.links import LINK_MARK, link_inventory
from db.annotation.questions import question_ids
from db.labels.history import History, LabelEvent
from db.labels.search import UNLABELLED, Filter, count_matches, page_of_matches
from db.labels.store import LabelStore
from workbench.bench import Workbench
from workbench.rights import Role, User, action


@dataclass(frozen=True)
class Listing:
    wanted: Filter
    words_in_use: list[str]  # among all the labels that the user can see
    counts: dict[str, int]  # of the matches, by connective
    total: int
    unlabelled: int  # further matches, among the pairs that have no label
    page: int
    pages: int
    pairs: list[tuple[History, list[LabelEvent]]]
    questions: set[int]  # those of the pairs that are check questions, which only an admin is told


@action(Role.ANNOTATOR)
def browse(
    bench: Workbench,
    page: int,
    page_size: int,
    text: str = "",
    connective: str = "",
    origin: str = "",
) -> Listing:
    store, user = bench.project.store, bench.user
    visible = Filter(annotator="" if user.is_admin else user.name)
    wanted = Filter(text, connective, origin, visible.annotator)
    all_counts = _counts(store, visible)
    counts = all_counts if wanted == visible else _counts(store, wanted)
    total, unlabelled = sum(counts.values()), 0
    if user.is_admin and text.strip() and origin != UNLABELLED:
        unlabelled = sum(_counts(store, replace(wanted, origin=UNLABELLED)).values())
    pages = max(1, ceil(total / page_size))
    page = min(max(1, page), pages)
    histories = page_of_matches(store.database, wanted, (page - 1) * page_size, page_size, total)
    asked = question_ids(store.database) if user.is_admin else set()
    return Listing(
        wanted,
        list(all_counts),
        {word: count for word, count in counts.items() if word},
        total,
        unlabelled,
        page,
        pages,
        [(history, _visible_labels(user, history)) for history in histories],
        {history.id for history in histories if history.id in asked and history.ruling()},
    )


@action(Role.ANNOTATOR)
def label_to_filter_by(bench: Workbench, typed: str) -> str:
    """As the counts name it. A link needs its mark only where it is a connective too."""
    if not typed or typed in bench.project.store.counts():  # one in use may be known no longer
        return typed
    inventory, link = bench.inventory, typed.removeprefix(LINK_MARK)
    if inventory.has_links and link in link_inventory() and typed not in inventory:
        return LINK_MARK + link
    return inventory.label_for(typed)


def _counts(store: LabelStore, wanted: Filter) -> dict[str, int]:
    """Commonest first. An index answers alone, unless words or a person are asked for."""
    if wanted.text.strip() or wanted.annotator or wanted.origin == UNLABELLED:
        return dict(Counter(count_matches(store.database, wanted)).most_common())
    return store.counts(wanted.connective, wanted.origin)


def _visible_labels(user: User, history: History) -> list[LabelEvent]:
    """The current one comes first."""
    visible = history.standing(lambda label: user.is_admin or label.annotator == user.name)
    current = history.current()
    return sorted((event for event, _ in visible), key=lambda event: event is not current)
