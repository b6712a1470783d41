"""What both peers share: Deskhand's tools, and a line on stdout for each prompt on stdin."""

import asyncio
import json
import os
import sys
from functools import cache
from pathlib import Path

import httpx2

INSTRUCTION = "You are a careful assistant for the user's Google Workspace."
MODEL = os.environ["DESKHAND_MODEL"]
TOOLS = json.loads(Path(os.environ["BENCHMARK_TOOLS"]).read_bytes())


@cache
def google():
    return httpx2.AsyncClient(
        base_url=f"{os.environ['DESKHAND_GOOGLE_URL']}/tasks.googleapis.com/tasks/v1/lists",
        headers={"Authorization": f"Bearer {os.environ['DESKHAND_GOOGLE_ACCESS_TOKEN']}"},
        verify=False,  # It speaks plain HTTP, so it is spared loading certificates.
    )


async def call(name, args):
    """Every tool is on offer. The jobs use these three, which make the request that Deskhand's make."""
    tasks = f"/{args['tasklistId']}/tasks"
    match name:
        case "tasks_list_tasks":
            listed = await google().get(tasks, params={"maxResults": args["maxResults"]})
            return {"items": listed.raise_for_status().json()["items"]}
        case "tasks_get_task":
            answer = await google().get(f"{tasks}/{args['taskId']}")
        case "tasks_create_task":
            answer = await google().post(tasks, json={"title": args["title"], "notes": args["notes"]})
        case _:
            raise LookupError(f"No job uses {name}.")
    return {"task": answer.raise_for_status().json()}


async def serve(answer):
    while prompt := await asyncio.to_thread(sys.stdin.readline):
        print(json.dumps(await answer(prompt.strip())), flush=True)
