"""The Cloud Run functions. Each imports its own code on first use, so none pays for another's libraries."""

import gc
import os
import sys
from collections.abc import Awaitable, Callable

from cloudevents.http.event import CloudEvent
from functions_framework import aio
from starlette.requests import Request
from starlette.responses import Response

from tools.runtime.concurrency import load

# At Python's own threshold, the collector takes a fifth of a cold start to find next to nothing.
gc.set_threshold(20_000)
gc.freeze()  # The worker is forked from here, and a page that the collector touches is no longer shared.
# Libraries import httpx, which would import click and rich for a command line of its own. It carries on without.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Looking for them reads every installed package.


@aio.http
async def proxy_http(request: Request) -> Response:
    if request.url.path.strip("/") == "mcp":
        await _prepare("tools.serve.mcp.endpoint")
        from tools.serve.mcp.endpoint import serve_mcp

        return await _logged("proxy", serve_mcp, request)

    await _prepare("tools.serve.proxy")
    from tools.serve.proxy import serve_proxy

    return await serve_proxy(request)


@aio.http
async def agent_http(request: Request) -> Response:
    await _prepare("agent.serve.runs_api")
    from agent.serve.runs_api import serve_agent

    return await _logged("agent", serve_agent, request)


@aio.cloud_event
async def agent_pubsub(event: CloudEvent) -> None:
    await _prepare("agent.serve.pubsub")
    from agent.serve.pubsub import serve_message

    await serve_message(event.data)


async def _prepare(face: str) -> None:
    await load("tools.serve.process")
    from tools.serve.process import warm_up

    await warm_up()
    await load(face)


async def _logged(function: str, face: Callable[[Request], Awaitable[Response]], request: Request) -> Response:
    if not os.environ.get("DESKHAND_LOG_SPREADSHEET", "").strip():
        return await face(request)

    await load("tools.serve.sheet_log.wrapper")
    from tools.serve.sheet_log.wrapper import serve_logged

    return await serve_logged(function, face, request)
