"""Every action declares a role, and refuses everyone below it."""

import ast
import inspect
import pkgutil
from importlib import import_module

import pytest

import workbench
from tests.conftest import ROOT
from workbench.bench import Workbench
from workbench.project import Project
from workbench.rights import NotAllowedError, Role, User

SUPPORT = {"bench", "project", "queue_scorer", "rights", "service"}  # these hold no action
ACTIONS = {
    name: function
    for found in pkgutil.walk_packages(workbench.__path__, "workbench.")
    if found.name.removeprefix("workbench.") not in SUPPORT
    for name, function in inspect.getmembers(import_module(found.name), inspect.isfunction)
    if function.__module__ == found.name and not name.startswith("_")
}
# Written out, so that opening an action to more people takes a change here too.
BELOW_ADMIN = {
    Role.NOBODY: {"change_own_password"},  # which asks for an account, in place of a role
    Role.VISITOR: {
        *("predict", "predict_batch", "explain_prediction", "model_status", "undo"),
        *(
            "save_label",
            "save_record",
            "own_label",
            "choose_best",
            "set_also_fits",
            "save_decision",
        ),
        *("check_text", "answering_judge", "open_draft", "check_draft", "export_draft"),
        *("find_blanks", "draft_worksheet"),
    },
    Role.ANNOTATOR: {
        *("edit_label", "delete_labels", "browse", "agreement_report"),
        *("list_records", "delete_record", "label_to_filter_by"),
        *("hand_out", "hand_back", "show_assignment", "answer", "skip", "forget_skips", "let_go"),
        *("queue_progress", "team_policy"),
    },
}


def test_every_action_refuses_those_below_its_role(settings):
    for action in (action for action in ACTIONS.values() if action.role):
        below = [User("hana", role) for role in Role if role < action.role]
        for bench in (
            Workbench(Project(settings)),
            *(Workbench(Project(settings), u) for u in below),
        ):
            with pytest.raises(NotAllowedError):
                action(bench)
    assert not settings.home.exists()


def test_all_other_actions_need_an_admin():
    found = {}
    for name, action in ACTIONS.items():
        if action.role < Role.ADMIN:
            found.setdefault(action.role, set()).add(name)
    assert found == BELOW_ADMIN


def test_no_request_reaches_past_the_actions_to_the_project():
    for file in *(ROOT / "ui/page").rglob("*.py"), *(ROOT / "ui/http").rglob("*.py"):
        nodes = ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        owners = {ast.unparse(n.value) for n in nodes if getattr(n, "attr", "") == "project"}
        assert owners <= {"settings"}, file
