"""Who may do what. Every action declares the role that it needs, and it is checked here alone."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import wraps
from typing import Any, Protocol, TypeVar, cast

from connective.errors import Message, TsunagiError

Function = TypeVar("Function", bound=Callable[..., Any])


class Role(IntEnum):
    """Each may do all that those before it may."""

    NOBODY = 0
    VISITOR = 1  # of a demo: gets answers, and nothing that is stored
    ANNOTATOR = 2
    ADMIN = 3  # of all projects, or the lead of this one
    OPERATOR = 4  # at the machine's command line, so may name its files and manage the accounts


@dataclass(frozen=True)
class User:
    name: str = ""
    role: Role = Role.NOBODY
    has_account: bool = False
    is_lead: bool = False  # an admin of this project alone

    @property
    def is_visitor(self) -> bool:
        return self.role == Role.VISITOR

    @property
    def is_admin(self) -> bool:
        return self.role >= Role.ADMIN


class _HasUser(Protocol):
    user: User


class NotAllowedError(TsunagiError):
    def __init__(self, en: str, ja: str, needs_login: bool = False) -> None:
        super().__init__(en, ja)
        self.needs_login = needs_login


LOG_IN_FIRST = Message("Log in first.", "ログインしてください。")
_NOT_A_MEMBER = Message(
    "You aren't a member of this project. Ask an admin.",
    "このプロジェクトのメンバーではありません。管理者に依頼してください。",
)
_ONLY = {
    Role.ADMIN: Message("Only an admin can do this.", "この操作は管理者だけが行えます。"),
    Role.OPERATOR: Message(
        "This can be done only at the command line.", "この操作はコマンドラインでだけ行えます。"
    ),
}


def require(user: User, role: Role) -> None:
    if user.role < role:
        if user.role >= Role.ANNOTATOR:
            raise NotAllowedError(*_ONLY[role])
        if user.has_account:
            raise NotAllowedError(*_NOT_A_MEMBER)
        raise NotAllowedError(*LOG_IN_FIRST, needs_login=True)


def require_all_projects(user: User) -> None:
    """For what reaches beyond one project, where its lead has no say."""
    if user.is_lead:
        raise NotAllowedError(
            "Only an admin of all projects can do this.",
            "この操作は、全プロジェクトの管理者だけが行えます。",
        )


def action(role: Role) -> Callable[[Function], Function]:
    """Marks a function whose first argument is a workbench, and refuses a user below `role`."""

    def guard(function: Function) -> Function:
        @wraps(function)
        def guarded(bench: _HasUser, /, *arguments: Any, **options: Any) -> Any:
            require(bench.user, role)
            return function(bench, *arguments, **options)

        guarded.__dict__["role"] = role
        return cast(Function, guarded)

    return guard
