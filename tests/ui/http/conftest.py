import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from ui.http.logins import LoginRoutes
from ui.http.server import own_routes
from workbench.service import Service


@pytest.fixture
def connect(settings, tiny):
    """A client of the server's own routes, without the page, which takes seconds to start."""

    def client(model=tiny, demo=False, loaded=True):
        service = Service(settings, model, demo)
        if loaded:
            service.load_model()
        routes = own_routes(service, LoginRoutes(service, 0))
        made = TestClient(Starlette(routes=routes), base_url="http://testserver/api/v1")
        made.service = service
        return made

    return client
