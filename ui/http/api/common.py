"""What the routes share: the caller's workbench, and threads for work at the model."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Path, Query, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, model_validator

from connective.errors import TsunagiError
from workbench.bench import Workbench
from workbench.rights import NotAllowedError, Role, require

Result = TypeVar("Result")

_THREADS_A_LANE = 16
_BEARER = HTTPBearer(auto_error=False, description="From `tsunagi user token add NAME`.")


class InProject(BaseModel):
    """A misspelt parameter is refused, or a label could go into the wrong project."""

    model_config = ConfigDict(extra="forbid")

    project: str | None = Field(None, description="Whose labels and versions. Left out: default.")


class OpenRow(BaseModel):
    """Its other keys are carried along, but for those that were surely meant for the address."""

    model_config = ConfigDict(extra="allow")
    _PARAMETERS: ClassVar = ("project", "inventory", "prior")

    @model_validator(mode="before")
    @classmethod
    def _holds_no_parameter(cls, row: Any) -> Any:
        for name in cls._PARAMETERS:
            if isinstance(row, dict) and name in row:
                raise TsunagiError(
                    f"Put {name} in the address (?{name}=…), not in the body.",
                    f"{name} は本文ではなく、アドレス（?{name}=…）で指定してください。",
                )
        return row


def _bench(request: Request, _token: Annotated[object, Depends(_BEARER)]) -> Workbench:
    """An outsider hears only that they are one. The actions check the rest."""
    state = request.app.state
    if (name := state.logins.name_of(request)) is None:
        raise NotAllowedError(
            "Send a token that is in force, as in Authorization: Bearer TOKEN.",
            "有効なトークンを Authorization: Bearer TOKEN の形で送ってください。",
            needs_login=True,
        )
    bench: Workbench = state.service.bench_for(name, request.query_params.get("project"))
    require(bench.user, Role.VISITOR)
    return bench


Bench = Annotated[Workbench, Depends(_bench)]
Project = Annotated[InProject, Query()]
Number = Annotated[int, Path(ge=1, lt=1 << 31)]


class Lane:
    """Threads for one kind of request. Those that wait for one hold up no other kind."""

    def __init__(self) -> None:
        self._threads = CapacityLimiter(_THREADS_A_LANE)

    async def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return await to_thread.run_sync(work, *arguments, limiter=self._threads)
