import pytest

from support.plugins import hit, run_plugin, sets_amount


def appends(digit, options=""):
    return sets_amount(f"event.amount * 10 + {digit}").replace("\n", f"({options})\n", 1)


def test_order_is_priority_then_tryfirst_then_name_whatever_reloads(server):
    run_plugin(server, "a_last", appends(5, "trylast=True"))
    run_plugin(server, "c", appends(4))
    run_plugin(server, "b", appends(3))
    run_plugin(server, "z_first", appends(2, "tryfirst=True"))
    run_plugin(server, "high", appends(1, "trylast=True"), "priority = 1")
    run_plugin(server, "low", appends(6, "tryfirst=True"), "priority = -1")

    for name in ("b", "high", "c", "a_last"):
        assert hit(server, 9).trace[-1].changes["amount"][1] == 9123456
        server.plugins.disable(name)
        server.plugins.enable(name)


@pytest.mark.parametrize("arguments", ["", "ctx", "event", "ctx, event", "*, event, ctx=None"])
def test_a_handler_takes_any_of_event_and_ctx(server, arguments):
    code = f"""
        CALLS = []
        @hookimpl
        def on_load(ctx): ctx.provide("calls", CALLS)
        @hookimpl
        def before_damage({arguments}): CALLS.append({{k: type(v) for k, v in locals().items()}})
    """
    ctx = run_plugin(server, "any", code)
    types = {"event": type(hit(server).event), "ctx": type(ctx)}
    assert ctx.use("calls") == [{name: types[name] for name in types if name in arguments}]


def test_specname_gives_a_plugin_several_handlers_in_source_order(server):
    code = """
        @hookimpl(specname="before_damage")
        def double(event): event.amount *= 2
        @hookimpl(specname="before_damage")
        def add(event): event.amount += 1
        @hookimpl(optionalhook=True)
        def on_something_that_nobody_declares(thing): ...
    """
    run_plugin(server, "sums", code)
    (entry,) = hit(server).trace
    assert entry.changes == {"amount": (100, 201)}


def test_a_cancel_ends_the_chain_and_is_reported(server):
    run_plugin(server, "a", "@hookimpl\ndef before_damage(event): event.cancel('No.')")
    code = """
        @hookimpl
        def before_damage(ctx): ctx.state["before"] = True
        @hookimpl
        def after_damage(ctx): ctx.state["after"] = True
        @hookimpl
        def on_refused(event, ctx): ctx.state[event.action] = event.outcome.cancelled_by
    """
    ctx = run_plugin(server, "b", code)
    outcome = hit(server)

    assert (outcome.ok, outcome.reason, outcome.trace[0].cancelled) == (False, "No.", True)
    assert ctx.state == {"damage": "a"}


@pytest.mark.parametrize(
    ("failure", "problem"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit", "SystemExit"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("raise GeneratorExit", "GeneratorExit"),
        ("raise AttributeError('odd', name=3, obj=4)", "AttributeError: odd"),
        ("event.amount = -1", "event.amount must be 0 or more"),
        ("event.amount = float('nan')", "event.amount must be a finite number"),
        ("event.can_repair = 'no'", "event.can_repair must be"),
        ("event.origin = 'x'", "may change amount or can_repair"),
        ("del event.amount", "can't be deleted"),
        ("event.vehicle.health = 0", "health"),
    ],
)
def test_a_failing_handler_is_undone_and_the_rest_run(server, failure, problem):
    run_plugin(server, "a", sets_amount(50))
    code = f"""
        @hookimpl
        def before_damage(event):
            event.amount, event.can_repair = 1, False
            event.cancel("No.")
            {failure}
    """
    run_plugin(server, "b", code)
    run_plugin(server, "c", sets_amount("event.amount + 1"))
    outcome = hit(server)

    assert (outcome.ok, outcome.event.amount, outcome.event.can_repair) == (True, 51, True)
    _, failed, _ = outcome.trace
    assert (failed.plugin, failed.changes, failed.cancelled) == ("b", {}, False)
    assert failed.error.startswith("plugins/b/__init__.py:6: ")
    assert problem in failed.error
    assert server.plugins["b"].state == "running"
    assert failed.error in server.plugins["b"].error


@pytest.mark.parametrize("change", ["event.amount = 1", "event.cancel()"])
def test_an_after_hook_cannot_change_the_event(server, change):
    run_plugin(server, "late", f"@hookimpl\ndef after_damage(event): {change}")
    outcome = hit(server)
    assert (outcome.ok, outcome.event.amount) == (True, 100)
    assert "before_" in server.plugins["late"].error


@pytest.mark.parametrize("style", ["wrapper", "hookwrapper"])
def test_a_wrapper_encloses_handlers_of_any_priority(server, style):
    code = f"""
        @hookimpl({style}=True)
        def before_damage(event, ctx):
            event.amount += 1
            result = yield
            ctx.state["cancelled"] = event.cancelled
            event.amount += 5
            return result
    """
    ctx = run_plugin(server, "around", code, "priority = -5")
    run_plugin(server, "inner", sets_amount("event.amount * 2"), "priority = 5")
    assert (hit(server).event.amount, ctx.state) == (207, {"cancelled": False})

    run_plugin(server, "inner", "@hookimpl\ndef before_damage(event): event.cancel()")
    assert (hit(server).cancelled_by, ctx.state) == ("inner", {"cancelled": True})

    run_plugin(server, "inner", "@hookimpl\ndef before_damage(event): 1 / 0")
    assert (hit(server).event.amount, server.plugins["around"].error) == (106, None)


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("1 / 0; yield", "ZeroDivisionError"),
        ("yield; 1 / 0", "ZeroDivisionError"),
        ("yield; event.cancel(); 1 / 0", "ZeroDivisionError"),
        ("return; yield", "must yield on every path"),
        ("yield; yield", "must yield only once"),
    ],
)
def test_a_failing_wrapper_is_undone(server, body, problem):
    code = f"@hookimpl(wrapper=True)\ndef before_damage(event):\n event.can_repair = False; {body}"
    run_plugin(server, "around", code)
    run_plugin(server, "inner", sets_amount(5))
    outcome = hit(server)

    assert (outcome.ok, outcome.event.amount, outcome.event.can_repair) == (True, 5, True)
    assert problem in server.plugins["around"].error


def test_a_hook_that_sets_itself_off_is_stopped_by_the_nesting_cap(server):
    code = "@hookimpl\ndef after_damage(event, ctx): ctx.vehicles.damage(event.vehicle, 1)"
    run_plugin(server, "echo", code)
    car = server.vehicles.spawn("sedan")

    assert server.vehicles.damage(car, 1)
    assert car.health == 1000 - 32
    assert "32 nested actions" in server.plugins["echo"].error


def test_the_profile_counts_each_hook_timer_and_command(server):
    code = """
        @hookimpl
        def on_load(ctx):
            ctx.every(0, work)
            ctx.command("work", work)
        @hookimpl(wrapper=True)
        def before_damage(): return (yield)
        @hookimpl
        def after_damage(): 1 / 0
        def work(): ...
    """
    run_plugin(server, "busy", code)
    hit(server), hit(server), server.tick(3), server.execute("work")
    rows = [row for row in server._engine.host.timings() if row.plugin == "busy"]

    assert {row.hook: (row.calls, row.errors) for row in rows} == {
        "import": (1, 0),
        "on_load": (1, 0),
        "before_damage": (2, 0),
        "after_damage": (2, 2),
        "timer work": (3, 0),
        "command work": (1, 0),
    }
    assert all(0 < row.worst_ms <= row.mean_ms * row.calls * 1.001 for row in rows)


def test_a_reason_is_made_fit_to_send(server):
    run_plugin(server, "a", "@hookimpl\ndef before_damage(event): event.cancel('\\udc80' * 9999)")
    assert hit(server).reason == "?" * 1000


def test_a_change_that_its_handler_takes_back_leaves_no_trace(server):
    run_plugin(server, "a", sets_amount("5; event.amount = 100"))
    assert hit(server).trace == []


def test_a_failure_undoes_its_own_call_alone_and_a_trace_holds_net_changes(server):
    code = """
        @hookimpl
        def before_damage(event):
            event.amount = 50
            event.can_repair = False
            event.can_repair = True
            event.amount = 60

        @hookimpl(specname="before_damage", trylast=True)
        def second(event):
            event.amount = 70
            event.amount = -1
    """
    run_plugin(server, "twice", code)
    run_plugin(server, "undecided", sets_amount("1; event.amount = 60"))
    outcome = hit(server)
    assert outcome.event.amount == 60
    assert [(entry.plugin, entry.changes) for entry in outcome.trace] == [
        ("twice", {"amount": (100, 60)})
    ]
