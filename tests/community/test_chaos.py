"""Three real servers under seeded faults, while players buy, pay, store cars and travel.

The seed fixes the faults and each player's choices. Where they fall in a save is up to the machine.
"""

import asyncio
import json
import signal
import socket
import subprocess
from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from support.community import Gone, with_guests
from support.plugins import write, write_plugin
from support.process import COMMAND

SERVERS = ("town", "race", "event")
PLAYERS = ("ada", "bob", "cyd", "dan", "eve", "fay")
START, PRICE = 100_000, 200
# Shorter than a server's own 10 s, so that more of the faults outlast it.
LEASE_SECONDS = 2
FAULTS = ("kill", "pause", "long_pause", "restart_postgres", "cut", "lose_answer", "cut_off")
SETTINGS = """
[plugins]
disabled = ["crash_damage", "decay"]
[recorder]
rolling_mb = 0
[network]
keep_seat_seconds = 0
"""
# Numbers each car that is bought, and notes that with its buyer.
REGISTRY = """
import uuid
@hookimpl
def after_spawn(event, ctx):
    if "number" not in (data := ctx.data(event.vehicle)):
        data["number"] = uuid.uuid4().hex
        ctx.data(event.player).setdefault("bought", []).append(data["number"])
def board(ctx, caller):
    for car in ctx.vehicles.owned_by(caller)[:1]:
        ctx.vehicles.enter(car, caller, force=True)
def alight(ctx, caller):
    ctx.players.move(caller, (ctx.random.uniform(-400, 400), 0, ctx.random.uniform(100, 900)))
@hookimpl
def on_load(ctx):
    ctx.command("board", board), ctx.command("alight", alight)
"""


class Process:
    """A server that is started again whenever it has ended, as a supervisor would."""

    def __init__(self, community, name):
        samples = "economy", "shop", "garage", "portal"
        self.folder = folder = community.folder(name, *samples, settings=SETTINGS)
        write_plugin(folder, "registry", REGISTRY)
        write(folder / "config" / "economy.toml", f"starting_balance = {START}")
        write(
            folder / "permissions.toml",
            '[groups.default]\npermissions = ["portal.*", "registry.*"]',
        )
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.address, self.proxy = f"http://127.0.0.1:{self._port}", community.proxies[name]
        self.process = None
        self.keep_running()
        community.callback(lambda: (self.process.kill(), self.process.wait()))

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def keep_running(self):
        if self.process is None or self.process.poll() is not None:
            command = [*COMMAND, "-C", self.folder, "run", "--port", str(self._port)]
            with (self.folder / "log").open("a") as log:
                self.process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
                )


async def supervise(servers):
    while True:
        for server in servers.values():
            server.keep_running()
        await asyncio.sleep(0.2)


async def play(guest, servers, random, done):
    """Whatever fails or hangs, they try a server at random."""
    address = None
    while True:
        with suppress(Gone, TimeoutError):
            address = address or servers[random.choice(SERVERS)].address
            async with asyncio.timeout(6):
                outcome, address = await guest.join(address), None
            if outcome["ok"]:
                done["join"] += 1
                await visit(guest, random, done)
        address, guest.travel = guest.travel and guest.travel["address"], None
        done["travel"] += bool(address)
        await asyncio.sleep(0.1)


async def visit(guest, random, done):
    for _ in range(random.randint(4, 16)):
        deed, *lines = random.choice(
            [
                ("is yours", "alight", "shop buy kart"),
                ("You paid", f"pay {random.choice(PLAYERS)} {random.randint(1, 500)}"),
                ("in the garage", "board", "garage store"),
                ("Here is", "alight", "garage take"),
                ("journey", "board", f"travel {random.choice(SERVERS)}"),
            ]
        )
        for line in lines:
            async with asyncio.timeout(2):
                told = await guest.say(line)
            await asyncio.sleep(0.21)
        done[deed] += deed in told


async def cause(fault, server, postgres, random):
    match fault:
        case "kill":
            server.process.kill()
        case "pause" | "long_pause":
            (process := server.process).send_signal(signal.SIGSTOP)
            await asyncio.sleep(random.uniform(0.1, 1.5) + 4 * (fault == "long_pause"))
            process.send_signal(signal.SIGCONT)
        case "restart_postgres":
            await asyncio.to_thread(postgres.stop, crash=random.random() < 0.5)
            await asyncio.sleep(random.random())
            await asyncio.to_thread(postgres.start)
        case "cut":
            server.proxy.cut()
        case "lose_answer":
            server.proxy.lose_answer_to = b"economy"
        case "cut_off":
            server.proxy.block()
            await asyncio.sleep(random.uniform(5, 7))
            server.proxy.unblock()


def survive(community, seed, faults, fenced=True):
    """What was done, and all that is wrong in the database afterwards."""
    database, random, done = community.database, Random(seed), Counter()
    community.open("town", place="first").close()
    database.shorten_leases(LEASE_SECONDS)
    if not fenced:
        database.remove_fencing()
    servers = {name: Process(community, name) for name in SERVERS}

    async def scenario(*guests):
        jobs = [play(guest, servers, Random(random.random()), done) for guest in guests]
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in (supervise(servers), *jobs)]
            for fault in faults:
                # Each fault meets a community that is being played in.
                goal = done.total() + 4
                while done.total() < goal:
                    await asyncio.sleep(0.05)
                await asyncio.sleep(random.random() / 2)
                await cause(fault, servers[random.choice(SERVERS)], database.postgres, random)
            await asyncio.sleep(2)
            for task in tasks:
                task.cancel()

    with_guests(scenario, *PLAYERS, seconds=120 + 15 * len(faults))
    for server in servers.values():
        server.process.kill()
        server.process.wait()
        assert "fault in motorpool" not in server.log and "Traceback" not in server.log, server.log
        done["fenced"] += server.log.count("starts again from that save")
    print(dict(done))
    return done, mistakes_in(database)


def mistakes_in(database):
    cars, bought, balances, in_the_mail = Counter(), Counter(), dict.fromkeys(PLAYERS, START), 0
    numbers = "SELECT value FROM plugin_data JOIN vehicles v ON vehicle = id AND v.server ="
    found = database.query(f"{numbers} plugin_data.server WHERE plugin = 'registry'")
    cars.update(json.loads(value) for (value,) in found)
    for player, plugin, value in database.query("SELECT player, plugin, value FROM player_data"):
        value = json.loads(value)
        if plugin == "economy":
            balances[player.removeprefix("local:")] = value
        elif plugin == "economy/mail":
            in_the_mail += value["change"]
        elif plugin == "registry":
            bought.update(value)
        elif plugin in ("garage", "motorpool:travel"):
            cars.update(each.get("snapshot", each)["data"]["registry"]["number"] for each in value)
    assert bought
    mistakes = [
        f"{cars[n]} of car {n}, {bought[n]} bought"
        for n in cars | bought
        if (cars[n], bought[n]) != (1, 1)
    ]
    if (
        extra := sum(balances.values())
        + in_the_mail
        + PRICE * bought.total()
        - START * len(PLAYERS)
    ):
        mistakes.append(f"{extra:+} credits")
    return mistakes


@pytest.mark.parametrize("count", [len(FAULTS), pytest.param(200, marks=pytest.mark.slow)])
def test_the_money_adds_up_and_each_car_exists_once(community, count):
    faults = [FAULTS[number % len(FAULTS)] for number in range(count)]
    Random(count).shuffle(faults)
    done, mistakes = survive(community, count, faults)
    assert mistakes == []
    assert all(done[deed] for deed in ("is yours", "You paid", "in the garage", "travel")), done


@pytest.mark.slow
def test_without_the_fencing_it_does_not(community):
    _, mistakes = survive(community, 1, ["cut_off", "long_pause", "cut_off"] * 6, fenced=False)
    print(mistakes)
    assert mistakes
