"""Times hook calls beside bare pluggy and MCDReforged: `python benchmarks/dispatch.py`.

Ours run in a real server, each in a plugin of its own, isolated, timed, traced and under the time
budget. A handler's cost is the time for N of them less the time for one, over N - 1. The calls come
from outside a tick, so each has to see to the budget's timer itself.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time, thread_time
from types import ModuleType, SimpleNamespace
from typing import Any

import pluggy
from scenes import report

from motorpool import DamageEvent, Server
from motorpool_hookspecs import hooks
from motorpool_hookspecs.base import fields_of

COUNTS = (1, 10, 50)
ROUNDS, HANDLER_CALLS_A_ROUND = 60, 4000
DAMAGE_HANDLERS, DAMAGED_VEHICLES, HITS_A_VEHICLE = 10, 20, 20
# Most handlers look at an event and let it by. One that changes it pays for checks and the trace.
BODIES = {"reads": "if event.amount > 1000: event.amount = 1000", "changes": "event.amount += 1"}
PLUGIN = "from motorpool import hookimpl\n@hookimpl\ndef before_damage(event):\n    {}\n"

MOST = {f"reads_{count}_times_pluggy": 1.2 for count in COUNTS[1:]}
MOST |= {"reads_whole_call_times_pluggy": 2.0, "damage_added_times_pluggy": 3.0}
LEAST = {f"reads_{count}_times_cheaper_than_mcdr": 4.0 for count in COUNTS[1:]}

Dispatch = Callable[[Any], object]


def server_with(stack: ExitStack, body: str, count: int) -> Server:
    folder = Path(stack.enter_context(TemporaryDirectory()))
    (folder / "plugins").mkdir()
    for number in range(count):
        (folder / "plugins" / f"plugin_{number}.py").write_text(PLUGIN.format(body))
    server = stack.enter_context(Server(folder))
    for plugin in server.plugins:
        if not plugin.name.startswith("plugin_"):
            server.plugins.disable(plugin.name)
    assert sum(plugin.state == "running" for plugin in server.plugins) == count
    return server


def ours(stack: ExitStack, body: str, count: int) -> tuple[Dispatch, Callable[[], Any]]:
    """What the manager calls to ask the plugins, and a maker of events for it."""
    server = server_with(stack, body, count)
    outcome = server.vehicles.damage(server.vehicles.spawn("sedan"), 1)
    assert len(outcome.trace) == (count if body == BODIES["changes"] else 0)
    dispatcher, checks = server._engine.host.dispatcher, DamageEvent._checks
    new_event = partial(DamageEvent, **fields_of(outcome.event))
    return lambda event: dispatcher.ask(event, checks), new_event


def bare_pluggy(body: str, count: int) -> Dispatch:
    manager = pluggy.PluginManager("motorpool")
    manager.add_hookspecs(hooks)
    for number in range(count):
        module = ModuleType(f"plugin_{number}")
        exec(PLUGIN.format(body), vars(module))
        manager.register(module)
    hook = manager.hook.before_damage
    return lambda event: hook(event=event, ctx=None)


def microseconds(dispatch: Dispatch, new_event: Callable[[], Any], count: int) -> float:
    events = [new_event() for _ in range(HANDLER_CALLS_A_ROUND // max(count, 10))]
    start = thread_time()
    for event in events:
        dispatch(event)
    return 1e6 * (thread_time() - start) / len(events)


def compare(kind: str, peer: Any) -> dict[str, float]:
    body, plain = BODIES[kind], partial(SimpleNamespace, amount=1)
    timers: dict[tuple[str, int], Callable[[], float]] = {}
    with ExitStack() as stack:
        for count in COUNTS:
            timers["ours", count] = partial(microseconds, *ours(stack, body, count), count)
            timers["pluggy", count] = partial(microseconds, bare_pluggy(body, count), plain, count)
            if peer is not None:
                timer = partial(microseconds, peer.dispatcher(kind, count), plain, count)
                timers["mcdr", count] = partial(peer.on_its_thread, timer)
        # All take turns and each keeps its best round, so that a busy spell favours none.
        rounds = [{key: timer() for key, timer in timers.items()} for _ in range(ROUNDS)]
    best = {key: min(each[key] for each in rounds) for key in timers}
    figures = {f"whole_call_{host}_us": us for (host, count), us in best.items() if count == 1}
    figures["whole_call_times_pluggy"] = best["ours", 1] / best["pluggy", 1]
    for count in COUNTS[1:]:
        costs = {host: (best[host, count] - best[host, 1]) / (count - 1) for host, _ in best}
        figures |= {f"{count}_{host}_us": cost for host, cost in costs.items()}
        figures[f"{count}_times_pluggy"] = costs["ours"] / costs["pluggy"]
        if "mcdr" in costs:
            figures[f"{count}_times_cheaper_than_mcdr"] = costs["mcdr"] / costs["ours"]
    return figures


def damaging(server: Server, handlers: int) -> Callable[[], float]:
    """Times `damage()` in the CPU time of all threads, until the history has been written."""
    vehicles, write_history = server.vehicles, server._history._write_queue.flush
    cars = [vehicles.spawn("sedan", position=(10 * n, 0, 0)) for n in range(DAMAGED_VEHICLES)]

    def timed() -> float:
        for car in cars:
            vehicles.repair(car, car.kind.max_health)
        write_history()
        server._persistent.writer.flush()
        start = process_time()
        for car in cars * HITS_A_VEHICLE:
            vehicles.damage(car, 1)
        write_history()
        spent = process_time() - start
        assert {car.kind.max_health - car.health for car in cars} == {
            HITS_A_VEHICLE * (1 + handlers)
        }
        return 1e6 * spent / (len(cars) * HITS_A_VEHICLE)

    return timed


def compare_damage() -> dict[str, float]:
    """Medians, since a best round would be one that no garbage collection fell in."""
    body, count, plain = BODIES["changes"], DAMAGE_HANDLERS, partial(SimpleNamespace, amount=1)
    with ExitStack() as stack:
        timers = [damaging(server_with(stack, body, each), each) for each in (0, count)]
        timers.append(partial(microseconds, bare_pluggy(body, count), plain, count))
        rounds = [[timer() for timer in timers] for _ in range(ROUNDS)]
    return {
        "damage_alone_us": median(alone for alone, _, _ in rounds),
        "damage_added_us": median(handled - alone for alone, handled, _ in rounds),
        "damage_pluggy_us": median(bare for _, _, bare in rounds),
        "damage_added_times_pluggy": median((b - a) / bare for a, b, bare in rounds),
    }


def measure() -> dict[str, float]:
    """Without MCDReforged, the figures that name it are left out."""
    with ExitStack() as stack:
        peer = None
        if find_spec("mcdreforged"):
            import mcdr

            peer = stack.enter_context(mcdr.running(BODIES, COUNTS))
        return compare_damage() | {
            f"{kind}_{name}": figure
            for kind in BODIES
            for name, figure in compare(kind, peer).items()
        }


if __name__ == "__main__":
    if not find_spec("mcdreforged"):
        print("The peer is missing: pip install 'mcdreforged==2.16.*'", file=sys.stderr)
    sys.exit(report(measure(), least=LEAST, most=MOST))
