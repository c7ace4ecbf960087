"""What a project's actions share. Each part opens at first use, so `predict` needs no database."""

import threading
from collections.abc import Callable
from copy import copy
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from connective.inference.versions.registry import Registry
from connective.inventories.inventory_file import InventoryFile
from connective.runtime.settings import DEFAULT_PROJECT, Settings

if TYPE_CHECKING:
    from connective.inference.live import LiveModel
    from db.database import Database
    from db.labels.store import LabelStore
    from workbench.queue_scorer import QueueScorer

Part = TypeVar("Part")


def opened_once(open_part: Callable[[Any], Part]) -> Callable[[Any], Part]:
    """Under the owner's `lock`: from Python 3.12 on, `cached_property` may run twice at once."""
    name = f"_{open_part.__name__}"

    @wraps(open_part)
    def part(owner: Any) -> Part:
        with owner.lock:
            if not hasattr(owner, name):
                setattr(owner, name, open_part(owner))
            return getattr(owner, name)

    return part


class Project:
    def __init__(self, settings: Settings) -> None:
        settings.check_project()
        self.settings, self.lock = settings, threading.RLock()
        self.registry, self.inventory_file = Registry(settings), InventoryFile(settings)
        self.live_model: LiveModel | None = None  # a server sets it

    @property
    @opened_once
    def store(self) -> "LabelStore":
        from db.database import Database
        from db.labels.store import LabelStore

        return LabelStore(Database(self.settings), self.inventory_file)

    @property
    @opened_once
    def default(self) -> "Project":
        """The default project, whose database holds the accounts too."""
        return (
            self
            if self.settings.is_default_project
            else Project(self.settings.of_project(DEFAULT_PROJECT))
        )

    @property
    def database(self) -> "Database":
        return self.store.database

    @property
    def model(self) -> "LiveModel":
        assert self.live_model, "only a server keeps a model loaded"
        return self.live_model

    @property
    def live(self) -> str:
        """The version that a new one would replace: a server's --model, or the registry's."""
        return self.live_model.live if self.live_model else self.registry.live()

    @property
    @opened_once
    def for_visitors(self) -> "Project":
        """The same, with a model that gives no stored label away, whichever action asks it."""
        from connective.inference.live import WithoutRecall

        self.store  # noqa: B018 (opened now, so that the two share it)
        view = copy(self)
        view.live_model = cast("LiveModel", WithoutRecall(self.model))
        return view

    @property
    @opened_once
    def queue_scorer(self) -> "QueueScorer":
        from workbench.queue_scorer import QueueScorer

        return QueueScorer(self.model, self.store)
