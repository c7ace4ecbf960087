"""`/health`, for a container's or a load balancer's check. It needs no login."""

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from connective.runtime.settings import tsunagi_version
from workbench.service import Service


def health_route(service: Service) -> Route:
    version = tsunagi_version()
    own_threads = CapacityLimiter(2)  # so that it answers when all the others are taken

    async def health(_request: Request) -> Response:
        ready = await to_thread.run_sync(service.readiness, limiter=own_threads)
        body = {"version": version, "ready": all(ready)} | ready._asdict()
        return JSONResponse(body, 200 if all(ready) else 503, {"Cache-Control": "no-store"})

    return Route("/health", health)
