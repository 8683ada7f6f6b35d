"""A store that has just been loaded acts as a dict does, and each save finds all its changes."""

import copy
import heapq
import json
import pickle
import random
import sqlite3
from collections import OrderedDict
from contextlib import closing

import msgspec
import pytest

from motorpool import MotorpoolError, Server
from support.plugins import drop_in, run_plugin, write_plugin

VALUES = {"z": {"heap": [5], "n": 1}, "a": [[2], 3], "text": "é", "none": None}


@pytest.fixture
def loaded(tmp_path):
    """A server whose plugin has yet to use the store that it saved."""
    with Server(tmp_path) as server:
        run_plugin(server, "notes", "").store.update(VALUES)
    with Server(tmp_path) as server:
        yield server


def saved_by_ticks(server):
    server.advance(1)
    server._persistent.writer.flush()
    with closing(sqlite3.connect(server.folder / "data" / "motorpool.db")) as db:
        rows = db.execute("SELECT key, value FROM plugin_data WHERE plugin = 'notes'")
        return {key: json.loads(value) for key, value in rows}


def test_every_way_to_read_it_gives_a_dicts_answer(loaded):
    readers = [
        *(json.dumps, msgspec.json.encode, msgspec.msgpack.encode, repr, len, list, dict),
        *(copy.copy, copy.deepcopy, OrderedDict),
        lambda d: (isinstance(d, dict), d == VALUES, d.__ne__(VALUES), OrderedDict(VALUES) == d),
        lambda d: (pickle.loads(pickle.dumps(d)), type(copy.deepcopy(d)), type(d.copy())),
        lambda d: ({**d}, d | {"a": 1}, {"a": 1} | d, dict(**d), "{text}{a}".format_map(d)),
        lambda d: (list(reversed(d.items())), list(d.values()), d.keys() & {"a", "b"}),
        lambda d: (d.get("a"), d.get("b", 4), d.get(1), d.get("none", 4), dict.get(d, "z")),
    ]
    for number, read in enumerate(readers):
        code = f"@hookimpl\ndef on_load(ctx): ctx.store  # {number}"
        assert read(run_plugin(loaded, "notes", code).store) == read(VALUES)


@pytest.mark.parametrize(
    "way",
    [
        "s['z']",
        "s.get('z')",
        "s.setdefault('z', 0)",
        "next(iter(s.values()))",
        "next(iter(s.items()))[1]",
        "dict(s)['z']",
        "{**s}['z']",
        "s.copy()['z']",
        "copy.copy(s)['z']",
        "({} | s)['z']",
    ],
)
def test_heapq_is_saved_by_the_next_save_however_the_list_was_reached(loaded, way):
    store = loaded.plugins.context("notes").store
    heapq.heappush(eval(way, {"s": store, "copy": copy})["heap"], 1)
    assert saved_by_ticks(loaded)["z"]["heap"] == [1, 5]
    heapq.heappop(eval(way, {"s": store, "copy": copy})["heap"])
    assert saved_by_ticks(loaded)["z"]["heap"] == [5]


@pytest.mark.parametrize("padding", [0, 50_000])
@pytest.mark.parametrize(
    ("keep", "change"),
    [
        ("kept = z['heap']", "heapq.heappush(kept, 1)"),
        ("kept = z", "dict.update(kept, n=2)"),
        ("kept = z['heap'].__iter__()", "list.clear(kept.__reduce__()[1][0])"),
        ("list.append(z['heap'], kept := [1])", "kept.append(2)"),
        ("list.append(z['heap'], (1, kept := {}))", "kept['late'] = 2"),
    ],
)
def test_so_is_a_change_through_a_reference_kept_for_many_saves(loaded, keep, change, padding):
    store, model = loaded.plugins.context("notes").store, copy.deepcopy(VALUES)
    scopes = [{"z": each["z"], "heapq": heapq} for each in (store, model)]
    for scope in scopes:
        exec(f"z['padding'] = 'x' * {padding}; {keep}; del z", scope)
    loaded.advance(4)
    for scope in scopes:
        exec(change, scope)

    assert saved_by_ticks(loaded) == json.loads(json.dumps(model))


def test_what_goes_around_the_store_itself_is_saved_on_close(loaded):
    store = loaded.plugins.context("notes").store
    dict.update(store, text="new", more=1)
    loaded.close()
    with Server(loaded.folder) as server:
        assert server.plugins.context("notes").store == {**VALUES, "text": "new", "more": 1}


def test_what_heapq_adds_and_cannot_be_saved_is_logged_once(loaded, caplog):
    heap = loaded.plugins.context("notes").store["z"]["heap"]
    heapq.heapreplace(heap, object())
    loaded.advance(3)

    assert saved_by_ticks(loaded) == VALUES
    assert caplog.text.count("Its last good value is kept") == 1


def test_another_thread_may_read_it_but_not_change_it(loaded):
    ctx, results = loaded.plugins.context("notes"), []
    store = ctx.store
    ctx.background(json.dumps, store, then=results.append)
    loaded.finish_background()
    for change in (lambda: store["a"].append(1), lambda: next(iter(store.values())).clear()):
        ctx.background(change, on_error=lambda error: results.append(type(error)))
    loaded.finish_background()

    assert results == [json.dumps(VALUES), MotorpoolError, MotorpoolError]
    assert store == VALUES


def test_a_list_kept_from_before_a_reload_cannot_change_the_new_store(loaded):
    old = loaded.plugins.context("notes").store
    heap = old["z"]["heap"]
    new = run_plugin(loaded, "notes", "@hookimpl\ndef on_load(ctx): ctx.store").store
    heapq.heappush(heap, 1)
    heapq.heappush(old["a"][0], 1)

    assert new == saved_by_ticks(loaded) == VALUES


CHANGES = [
    "s[K] = [[N]]",
    "s.pop(K, None)",
    "s.setdefault(K, [[]])[0].append(N)",
    "heapq.heappush(s.get(K, [[]])[0], N)",
    "[heapq.heappush(value[0], N) for value in s.values()]",
    "s[K] = s.pop(K, [[]])",
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_random_changes_saves_and_reloads_leave_what_a_dict_would_hold(tmp_path, seed):
    chance, model = random.Random(seed), {}
    write_plugin(tmp_path, "notes", "")
    with Server(tmp_path) as server:
        for number in range(120):
            change = chance.choice(CHANGES).replace("N)", f"{-number})").replace("N]", "1]")
            change = change.replace("K", repr(chance.choice("abcde")))
            where = chance.choice(["live", "live", "on_load", "failed on_load", "on_unload"])
            code = f"import heapq  # {number}\n@hookimpl\ndef on_load(ctx): s = ctx.store; "
            if where == "live":
                exec(change, {"s": server.plugins.context("notes").store, "heapq": heapq})
            elif where == "on_unload":
                # Unloading keeps the place of a key that is removed and put back.
                change = change.replace("= s.pop", "= s.get")
                leaving = f"0\n@hookimpl\ndef on_unload(ctx): s = ctx.store; {change}"
                run_plugin(server, "notes", code + leaving)
                run_plugin(server, "notes", code + "s.get('a'), s.get('b')")
            else:
                drop_in(server, "notes", code + change + "; 1 / 0" * (where != "on_load"))
            if where != "failed on_load":
                exec(change, {"s": model, "heapq": heapq})
            # This reads the store without using any key.
            store = server.plugins.context("notes").store
            assert repr(store) == repr(model), (where, change)
            if chance.random() < 0.3:
                assert saved_by_ticks(server) == model
