"""The emulator fixtures keep their promises."""

import os
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

ROOT = Path(__file__).parents[3]


def test_the_pubsub_emulator_takes_a_message(pubsub):
    topic = f"http://{pubsub['PUBSUB_EMULATOR_HOST']}/v1/projects/{pubsub['GOOGLE_CLOUD_PROJECT']}/topics/runs"
    httpx2.put(topic, json={}, timeout=60).raise_for_status()

    published = httpx2.post(f"{topic}:publish", json={"messages": [{"data": "e30="}]}, timeout=60)

    assert len(published.json()["messageIds"]) == 1


@pytest.mark.parametrize(("ci", "status"), [("", 0), ("true", 1)])
def test_a_missing_emulator_skips_with_the_remedy_and_fails_in_ci(tmp_path, ci, status):
    (tmp_path / "test_it.py").write_text("def test_it(firestore): pass")
    variables = {"CI": ci, "PATH": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-ra", "-p", "tests.support.emulators", str(tmp_path)],
        cwd=ROOT,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )

    assert run.returncode == status, run.stdout
    assert "gcloud components install cloud-firestore-emulator" in run.stdout
