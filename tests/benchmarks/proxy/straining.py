"""Deskhand alone: under load, with big payloads, and at ten times the rows."""

import itertools
import json
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.benchmarks.measuring import cpu_seconds, medians, memory, peak_memory, table, timed
from tests.benchmarks.proxy import reads

CLIENTS = 80
SECONDS = int(os.environ.get("LOAD_SECONDS", 60))
ROWS = (200, 2_000)  # The second is all that one call may read.


def load(stage):
    """Each client reads every service in turn with no pause, half of them over MCP. Any error ends the benchmark."""
    headings = [f"{CLIENTS} clients for {SECONDS} s", "Calls", "Median", "99th percentile", "Processor time a call"]
    headings += ["Memory at each quarter", "Longest turn of the loop"]
    return table(headings, [[store, *_load(side, stage.reads.values())] for store, side in stage.ours.items()])


def rows(stage):
    """Each size has a process of its own, so that the peak is that size's."""
    side, lines = stage.ours["SQLite"], []
    for count in ROWS:
        read = reads.of_rows(stage.google_url, count)
        with side.start() as process:
            stage.reads["sheets"].by_mcp(client := side.client(process).shake_hands())
            before = peak_memory(process.pid)
            seconds = medians(7, {count: partial(timed, partial(read.by_mcp, client))})[count]
            lines.append([f"{count:,}", _ms(seconds), f"{peak_memory(process.pid) - before:.1f} MB"])
    return table(["Rows of five cells, read over MCP", "Time", "Added peak memory"], lines)


def blocking(stage):
    """A turn is one callback of the event loop: no other request moves until it ends."""
    big = reads.of_rows(stage.google_url, ROWS[-1])
    big_write = {**big.arguments, "range": "A1", "values": reads.table_of(ROWS[1])}
    steps = {
        "The first call, on `/gmail`": stage.reads["gmail"].by_service,
        "The first MCP request": lambda client: client.shake_hands(),
        "The first call to each other service": lambda client: [read.by_mcp(client) for read in stage.reads.values()],
        "The first list of tools": lambda client: client.tools(),
        "The list again": lambda client: client.tools(),
        f"Reading {ROWS[-1]:,} rows on `/sheets`": big.by_service,
        f"Reading {ROWS[-1]:,} rows on `/mcp`": big.by_mcp,
        f"Writing {ROWS[1]:,} rows": lambda client: client.act("sheets", "rangeWrite", big_write),
    }
    lines = {title: [title] for title in steps}
    for side in stage.ours.values():
        with side.start_watched() as process:
            _longest_turn(client := side.client(process))
            for title, step in steps.items():
                seconds = timed(partial(step, client))
                lines[title].append(f"{_longest_turn(client)} in {_ms(seconds)}")
    return table(["Longest turn of the event loop", *stage.ours], lines.values())


def _load(side, every_read):
    with side.start_watched() as process, ThreadPoolExecutor(CLIENTS) as pool:
        watcher = side.client(process).shake_hands()
        for read in every_read:
            read.by_mcp(watcher)
        _longest_turn(watcher)
        cpu, until = cpu_seconds(process.pid), time.monotonic() + SECONDS
        clients = [pool.submit(_keep_calling, side.client(process), every_read, n % 2, until) for n in range(CLIENTS)]
        held = []
        for _ in range(4):
            time.sleep(SECONDS / 4)
            held.append(f"{memory(process.pid):.0f}")
        waits = [wait for client in clients for wait in client.result()]
        centiles, cpu = statistics.quantiles(waits, n=100), (cpu_seconds(process.pid) - cpu) / len(waits)
        times = [_ms(centiles[49]), _ms(centiles[98]), f"{cpu * 1000:.1f} ms"]
        return [f"{len(waits):,}", *times, f"{', '.join(held)} MB", _longest_turn(watcher)]


def _keep_calling(client, every_read, by_mcp, until):
    client.shake_hands()
    turns = itertools.takewhile(lambda _: time.monotonic() < until, itertools.cycle(every_read))
    return [timed(partial(read.by_mcp if by_mcp else read.by_service, client)) for read in turns]


def _longest_turn(client):
    turn = json.loads(client.send("GET", "/turns"))
    return f"{_ms(turn['wall'])} ({_ms(turn['cpu'])} at work)"


def _ms(seconds):
    return f"{seconds * 1000:,.0f} ms"
