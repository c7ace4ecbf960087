"""A project's own labels, after they have been edited."""

from connective.errors import Message
from workbench.bench import Workbench
from workbench.rights import Role, action


@action(Role.ADMIN)
def stranded_votes(bench: Workbench) -> Message | None:
    if not bench.project.settings.label_set.exists():
        return None
    from db.labels import renaming  # only now, as a prediction otherwise needs no database

    return renaming.stranded_votes(bench.project.store)
