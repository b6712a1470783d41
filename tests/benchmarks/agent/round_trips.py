"""Firestore's round trips, counted on the wire between the agent and the emulator."""

from functools import partial

from tests.benchmarks.agent.jobs import JOBS
from tests.benchmarks.measuring import table
from tests.benchmarks.relay import counting
from tests.support.plans import add

TRIES = 3


def round_trips(stage):
    def count(work):
        """The fewest, since a token is read again every few seconds whatever the agent does."""
        counts = []
        for _ in range(TRIES):
            before = relay.calls
            work()
            counts.append(relay.calls - before)
        return min(counts)

    def write(steps):
        stage.far.sandbox.tasks.default.tasks.clear()
        agent.run(plan={"steps": [add(f"task{number}", "Milk") for number in range(steps)]})
        assert stage.far.sandbox.tasks.default.titles == ["Milk"] * steps

    stage.far.waits = False
    with counting(stage.emulator) as relay:
        through_relay = {"FIRESTORE_EMULATOR_HOST": relay.address}
        with stage.deskhand(stage.firestore() | through_relay) as agent:
            rows = [[job.name, count(partial(stage.far.measure, job, agent.ask))] for job in JOBS]
            one, two, twenty = (count(partial(write, steps)) for steps in (1, 2, 20))
    rows += [["A given plan of one write", one], ["A second write step", two - one]]
    yield table(["Work", "Firestore round trips"], [*rows, ["Each write step up to 20", f"{(twenty - two) / 18:.1f}"]])
