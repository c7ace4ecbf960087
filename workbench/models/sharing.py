"""Taking a model version to another machine, as one file."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from connective.errors import NotFoundError, TsunagiError
from connective.formats.outputs import SHARED_VERSION, check_output
from connective.inference.versions.manifest import Manifest
from connective.inventories.inventory import Inventory
from connective.runtime.settings import DEFAULT_PROJECT
from workbench.bench import Workbench
from workbench.models.predicting import load_predictor
from workbench.project import Project
from workbench.rights import Role, action, require_all_projects

if TYPE_CHECKING:
    from connective.inference.versions.sharing import Shared


@action(Role.ADMIN)
def export_version(bench: Workbench, name: str, file: Path, with_memory: bool = False) -> int:
    """Returns how many pairs the version recalls, whether they went along or not."""
    check_output(file, SHARED_VERSION)
    registry = bench.project.registry
    if bench.user.role < Role.OPERATOR and name not in registry.stored():  # it may be a path
        raise NotFoundError(
            f"This project has no version {name[:40]}.",
            f"このプロジェクトにバージョン {name[:40]} はありません。",
        )
    if (folder := registry.folder_of(name)) is None:
        registry.check_known(name)
        raise TsunagiError(f"{name} has no weights of its own, and every installation has it.")
    from connective.checker.fit.thresholds import thresholds_of
    from connective.inference.versions.sharing import pack  # which needs torch
    from connective.inference.versions.version import Version

    version = Version.load(folder)
    if type(version.inventory) is not type(bench.inventory):
        raise TsunagiError(f"{name} wasn't trained on this project's labels. Run tsunagi retrain.")
    if version.root and version.inventory.is_in_text:
        # Check works its thresholds out from the head before any label, which stays behind.
        thresholds = thresholds_of(load_predictor(bench, name))._asdict()
        version = version.noting(thresholds=thresholds)
    pack(version, bench.inventory, file, with_memory)
    return sum(len(each.recalled_keys) for each in (version, version.links) if each)


@action(Role.ADMIN)
def import_version(
    bench: Workbench, file: Path, new_project: str | None = None
) -> tuple[str, list[str]]:
    """Returns its name, and the connectives that the project gained. It doesn't go live."""
    from connective.inference.versions.sharing import unpack  # which needs torch
    from db.projects import create_project

    if new_project:
        require_all_projects(bench.user)
    project, settings = bench.project, bench.project.settings
    settings.home.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=settings.home, prefix=".") as scratch:
        (folder := Path(scratch, "model")).mkdir()
        shared = unpack(file, folder)
        if not new_project:
            _check_same_labels(shared, bench.inventory, file)
        _try_out(shared, folder, file, bench)
        _note_origin(folder, file)
        if new_project:
            create_project(settings := settings.of_project(new_project), shared.labels)
            project = Project(settings)
        # Without them, a bar for one of these words couldn't be saved as a label.
        if new := [c for c in shared.own if c.word not in project.inventory_file.current()]:
            project.inventory_file.add(new)
        settings.models.mkdir(exist_ok=True)
        return folder.rename(project.registry.next_folder()).name, [c.word for c in new]


def _note_origin(folder: Path, file: Path) -> None:
    manifest, now = Manifest.read(folder), datetime.now(UTC).isoformat(timespec="seconds")
    name = file.name.encode(errors="replace").decode()  # a file's name need not be valid text
    manifest.notes = manifest.notes.model_copy(update={"file": name, "imported_at": now})
    manifest.write(folder)


def _check_same_labels(shared: "Shared", here: Inventory, file: Path) -> None:
    theirs = shared.labels.words if shared.labels else []
    ours = here.own_labels
    if set(theirs) != set(ours):
        said = [
            f"the labels {', '.join(words[:8])}{', …' * (len(words) > 8)}"
            if words
            else "connectives"
            for words in (theirs, ours)
        ]
        raise TsunagiError(
            f"{file.name} answers with {said[0]}, and this project has {said[1]}. "
            "Import it into a project with the same labels. At the command line, "
            "--new-project NAME makes one.",
            f"{file.name} のラベル（{'、'.join(theirs[:8]) or '接続詞'}）は、このプロジェクトのもの"
            f"（{'、'.join(ours[:8]) or '接続詞'}）と違います。"
            "同じラベルのプロジェクトに取り込んでください。",
        )


def _try_out(shared: "Shared", folder: Path, file: Path, bench: Workbench) -> None:
    """So that a model which can't answer is never stored. No download is started for this."""
    from connective.inference.encoders.download import needs_download
    from connective.inference.encoders.spec import Base
    from connective.inference.predictor import Predictor
    from connective.inference.versions.sharing import not_a_model

    spec = shared.version.spec
    if needs_download(Base(spec.base, spec.revision)):
        return
    apart = {"home": folder.parent, "project": DEFAULT_PROJECT}
    try:
        predictor = Predictor.load(folder, settings=bench.project.settings.model_copy(update=apart))
        predictor.predict("雨が降った。", "傘を差した。")
        if shared.version.links:
            predictor.predict("雨が降った。", "傘を差した。", "links")
    except Exception as error:  # a stranger's file can fail in any library's way
        raise not_a_model(file, error, folder) from error
