"""myworld, a stand-in for Google that others wrote. Overriding `environment` points the usual `proxy` at it."""

import subprocess
from pathlib import Path

import httpx2
import pytest

from tests.support.servers import free_port, listening, wait_until
from tests.support.stack import SETUP_KEY

MYWORLD = Path(__file__).parents[2] / ".venv/myworld/bin/myworld"
SERVERS = ("gmail", "calendar", "drive")


@pytest.fixture(scope="session")
def myworld(tmp_path_factory):
    """Its URL. With --no-passthrough it refuses every host that it does not simulate."""
    if not MYWORLD.exists():
        pytest.fail("myworld is not installed. Run: make interop")
    home, port = tmp_path_factory.mktemp("myworld"), free_port()
    command = [MYWORLD, "serve", "--host", "127.0.0.1", "--port", str(port), "--no-passthrough"]
    command += ["--gateway", str(free_port()), "--gateway-bind", "127.0.0.1", "--ca-dir", home / "ca"]
    with (home / "log").open("w") as log, subprocess.Popen(command, cwd=home, stdout=log, stderr=log) as server:
        try:
            wait_until(lambda: listening(port) or server.poll() is not None, "myworld to start")
            assert server.poll() is None, (home / "log").read_text()
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def environment(myworld, tmp_path):
    """A fresh account, with myworld's own sample data."""
    spec = {"name": "deskhand", "task": "interop", "servers": {name: {} for name in SERVERS}}
    world = httpx2.post(f"{myworld}/envs", json={"spec": spec}).raise_for_status().json()
    return {
        "DESKHAND_STORE": str(tmp_path / "store.sqlite"),
        "DESKHAND_SETUP_KEY": SETUP_KEY,
        "DESKHAND_GOOGLE_URL": f"{myworld}/gw",
        "DESKHAND_GOOGLE_ACCESS_TOKEN": world["credentials"]["agent"]["google_access_token"],
    }
