"""The five jobs on warm processes, the cold start, and memory."""

import statistics
import time
from collections import defaultdict
from contextlib import ExitStack
from functools import partial

from tests.benchmarks.agent.jobs import CHAIN, GREETING, JOBS, LOOP, TOOL_WAIT
from tests.benchmarks.measuring import medians, peak_memory, table
from tests.support.gemini import step

EVERY_SERVICE = [
    step("mail", "gmail_search_messages", query="invoice"),
    step("message", "gmail_get_message", messageId="${mail[0].id}"),
    step("events", "calendar_list_events"),
    step("files", "drive_list_files"),
    step("lists", "tasks_list_tasklists"),
    step("doc", "docs_create_document", name="Notes", content="# Orders\n\nAll is **well**.", format="markdown"),
    step("book", "sheets_create_spreadsheet", name="Orders", values=[["Beans", 3]]),
    step("deck", "slides_create_presentation", name="Orders"),
    step("form", "forms_create_form", title="Orders"),
]


def warm(stage, starters, rounds):
    with ExitStack() as stack:
        sides = {name: stack.enter_context(start()) for name, start in starters.items()}
        ours = {name: side for name, side in sides.items() if name.startswith("Deskhand")}
        stage.far.waits = False
        _take_turns(stage.far, sides, 1)
        stage.far.waits = True
        costs = _take_turns(stage.far, sides, rounds)
        yield from _job_tables(sides, costs)
        yield _between_waits(ours, costs)
        yield _routine(stage.far, ours, rounds)
        stage.far.waits = False
        for side in ours.values():
            side.run(plan={"steps": EVERY_SERVICE})
        yield "Peak memory after the five jobs, and for Deskhand after using all eight services too:\n"
        yield table(list(sides), [[f"{peak_memory(side.pid):.0f} MB" for side in sides.values()]])


def cold(stage, starters, rounds):
    def first_answer(start):
        started = time.perf_counter()
        with start() as side:
            stage.far.measure(GREETING, side.ask)
            return time.perf_counter() - started

    stage.far.waits = True
    seconds = medians(rounds, {name: partial(first_answer, start) for name, start in starters.items()})
    yield f"Cold start, from starting the process to the answer to a greeting, as medians of {rounds}:\n"
    yield table(list(seconds), [[f"{each:.2f} s" for each in seconds.values()]])


def _take_turns(far, sides, rounds):
    costs = defaultdict(list)
    for _ in range(rounds):
        for job in JOBS:
            for name, side in sides.items():
                costs[job.name, name].append(far.measure(job, side.ask))
    return costs


def _job_tables(sides, costs):
    def median(job, side, figure):
        return statistics.median(getattr(cost, figure) for cost in costs[job.name, side])

    def wall(job, side):
        return _against(median(job, side, "seconds"), job.waits)

    def sent(job, side):
        return f"{median(job, side, 'model_calls'):.0f}; {median(job, side, 'model_bytes') / 1000:,.0f} kB"

    yield "Wall time, and how far it is above the waits alone:\n"
    rows = [[job.name, f"{job.waits:.2f} s", *(wall(job, side) for side in sides)] for job in JOBS]
    yield table(["Job", "Waits", *sides], rows)
    yield "Model calls; bytes to the model:\n"
    yield table(["Job", *sides], [[job.name, *(sent(job, side) for side in sides)] for job in JOBS])


def _between_waits(ours, costs):
    """A round with another number of waits is left out, since its gaps would not line up with the headings."""

    def row(side):
        gaps = zip(*(cost.gaps for cost in costs[LOOP.name, side] if len(cost.gaps) == len(before)), strict=True)
        return [side, *(f"{statistics.median(each) * 1000:.0f} ms" for each in gaps)]

    before = ["the plan", "the listing", "the last read", "the write", "the answer", "the end"]
    return table([f"{LOOP.name}: our time before", *before], [row(side) for side in ours])


def _routine(far, ours, rounds):
    def run(side):
        cost = far.measure(CHAIN, lambda _: side.run(routine="chain")["answer"])
        calls.append(cost.model_calls)
        return cost.seconds

    calls = []
    for side in ours.values():
        plan = {"steps": CHAIN.steps, "answer": "${link4.task.title}"}
        side.http.put("/routines/chain", json={"plan": plan}).raise_for_status()
    seconds = medians(rounds, {name: partial(run, side) for name, side in ours.items()})
    waits = CHAIN.tool_waits * TOOL_WAIT
    row = [f"{CHAIN.name}, as a routine", max(calls), f"{waits:.2f} s", *(_against(s, waits) for s in seconds.values())]
    return table(["Job", "Model calls", "Waits", *ours], [row])


def _against(seconds, waits):
    return f"{seconds:.3f} s ({seconds / waits - 1:+.0%})"
