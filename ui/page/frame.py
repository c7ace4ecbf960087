"""What every tab shares: the language switch, and the visitor's workbench."""

import gradio as gr

from ui.page.language import Language
from workbench.bench import Workbench
from workbench.service import Service


class Frame:
    def __init__(self, service: Service) -> None:
        self.language, self._service = Language(), service

    def bench_for(self, request: gr.Request | None) -> Workbench:
        """With no request it is nobody's, as for the first drawing, which all visitors get."""
        return self._service.bench_for((request.username or "") if request else None)
