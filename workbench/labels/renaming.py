"""Changing a project's own labels."""

from connective.errors import Message, TsunagiError
from connective.inventories.label_sets import LabelClass, LabelSet
from workbench.bench import Workbench
from workbench.rights import Role, action


@action(Role.ADMIN)
def list_labels(bench: Workbench) -> list[LabelClass]:
    """Empty in a project for connectives."""
    labels = bench.project.inventory_file.current()
    return labels.classes if isinstance(labels, LabelSet) else []


@action(Role.ADMIN)
def add_label(bench: Workbench, label: str, gloss: str = "") -> None:
    _check_free(bench, label)
    bench.project.inventory_file.add_label(label, gloss)


@action(Role.ADMIN)
def rename_label(bench: Workbench, old: str, new: str) -> None:
    """Its votes follow."""
    from db.labels.renaming import follow_renames

    if old not in (each.word for each in list_labels(bench)):
        raise TsunagiError(
            f"Nothing was renamed, as {old} is no longer one of the labels.",
            f"「{old}」というラベルはもうないため、何も変更していません。",
        )
    _check_free(bench, new, but_for=old)
    bench.project.inventory_file.rename_label(old, new)
    follow_renames(bench.project.store)


@action(Role.ADMIN)
def mark_null_label(bench: Workbench, label: str | None) -> None:
    bench.project.inventory_file.mark_null_label(label)


@action(Role.ADMIN)
def list_cues(bench: Workbench, label: str, cues: str) -> None:
    """`cues` are connectives and links, in place of those that the label lists."""
    bench.project.inventory_file.list_cues(label, cues)


def _check_free(bench: Workbench, name: str, but_for: str = "") -> None:
    """Old files and trained versions still mean a label by its former names."""
    labels = bench.project.inventory_file.current()
    holder = labels.current_name(name) if isinstance(labels, LabelSet) else None
    if holder and holder != but_for:
        raise TsunagiError(
            f"That name is taken: it is, or was, the name of {holder}.",
            f"その名前は、「{holder}」の現在または以前の名前なので使えません。",
        )


@action(Role.ADMIN)
def stranded_votes(bench: Workbench) -> Message | None:
    if not bench.project.settings.label_set.exists():
        return None
    from db.labels import renaming  # only now, as a prediction otherwise needs no database

    return renaming.stranded_votes(bench.project.store)
