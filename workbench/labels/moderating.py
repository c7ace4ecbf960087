"""Accepting or rejecting what a demo's visitors have corrected."""

from db.annotation.suggestions import Suggestions
from db.labels.history import LabelEvent
from workbench.bench import Workbench
from workbench.labels.saving import save_label
from workbench.rights import Role, action


@action(Role.ADMIN)
def list_suggestions(bench: Workbench) -> list[LabelEvent]:
    """The oldest first."""
    return Suggestions(bench.project.database).waiting()


@action(Role.ADMIN)
def accept_suggestion(bench: Workbench, number: int) -> LabelEvent:
    """All visitors have one vote on a pair between them, so they never outvote the team."""
    suggestions = Suggestions(bench.project.database)
    suggestion = suggestions.get(number)
    assert suggestion.label
    event = save_label(bench, suggestion.label)
    suggestions.drop(suggestion)
    return event


@action(Role.ADMIN)
def reject_suggestion(bench: Workbench, number: int) -> None:
    suggestions = Suggestions(bench.project.database)
    suggestions.drop(suggestions.get(number))


@action(Role.ADMIN)
def reject_all_suggestions(bench: Workbench, newest: str) -> None:
    """`newest` is the time of the last one that the admin knew of. Later ones go on waiting."""
    Suggestions(bench.project.database).drop_until(newest)
