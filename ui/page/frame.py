"""What every tab shares: the language switch, and the visitor's workbench."""

import gradio as gr

from ui.page.language import Language
from workbench.bench import Workbench
from workbench.service import Service


class Frame:
    def __init__(self, service: Service) -> None:
        self.language, self._service = Language(), service

    def bench_for(self, request: gr.Request | None, project: str | None = None) -> Workbench:
        """With no request it is nobody's, as for the first drawing, which all visitors get.

        The project is in the page's address, so each of a browser's tabs can have its own.
        """
        if request is None:
            return self._service.bench_for(None)
        project = project or dict(request.query_params).get("project")
        return self._service.bench_for(request.username or "", project, request.session_hash)

    def project_mark(self, bench: Workbench) -> str:
        """It tells a project from an earlier one of the same name, whose numbers it uses again."""
        mark = self._service.settings.of_project(bench.project_name).project_mark
        return mark.read_text() if mark.exists() else ""

    def projects_of(self, bench: Workbench) -> list[str]:
        if (user := bench.user).is_visitor:
            return []
        return self._service.projects_of(
            user.name if user.has_account else "" if user.role else None
        )
