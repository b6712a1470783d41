"""Real HTTP servers on loopback, for the far side of the network."""

import asyncio
import contextlib
import itertools
import os
import socket
import threading
import time

import uvicorn

# Below the range that the kernel hands out, and apart for each worker, so that no other socket of the suite takes a
# port in the seconds before its process binds it.
_FIRST_PORT = 20_000 + 500 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_PORTS = range(_FIRST_PORT, _FIRST_PORT + 500)
_in_turn = itertools.cycle(_PORTS)


def free_port():
    for port in itertools.islice(_in_turn, len(_PORTS)):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError(f"No port is free in {_PORTS}.")


def wait_until(ready, what, seconds=60):
    give_up = time.monotonic() + seconds
    while not ready():
        assert time.monotonic() < give_up, f"Gave up waiting for {what}."
        time.sleep(0.02)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def serve(app):
    """Serves an ASGI app from a thread, and yields its URL."""
    config = uvicorn.Config(
        app, host="127.0.0.1", port=0, log_config=None, lifespan="off", interface="asgi3", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_until(lambda: server.started, "the server to start")
    try:
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join(10)


async def eventually(ready, what, seconds=60):
    give_up = time.monotonic() + seconds
    while not ready():
        assert time.monotonic() < give_up, f"Gave up waiting for {what}."
        await asyncio.sleep(0.01)
