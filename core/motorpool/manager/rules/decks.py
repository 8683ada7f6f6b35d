"""Winching a towed vehicle onto a deck, and off it again."""

from __future__ import annotations

from motorpool.assets.kind import Kind
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.state.vehicle_bounds import to_local, to_world
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.simulation import Simulation

# A load may overhang the deck by this share.
_OVERHANG = 1.15
_UNLOADING_GAP = 0.3
# The way is tried with balls of this share of the load's size, which clear the ground.
_BALL_SHARE = 0.35


def fits_deck(carrier: Kind, load: Kind) -> bool:
    if carrier.deck is None:
        return False
    deck = carrier.deck.sized(carrier.body)
    narrow = load.body.width <= _OVERHANG * carrier.body.width
    return narrow and load.body.length <= _OVERHANG * (deck.front - deck.rear)


def has_way_aboard(sim: Simulation, carrier: Vehicle, load: Vehicle) -> bool:
    return _is_aboard(carrier, load) or _passes(sim, carrier, load, _berth(carrier.kind))


def winch_aboard(sim: Simulation, carrier: Vehicle, load: Vehicle) -> None:
    """One that was driven aboard is strapped down where it stands."""
    if not _is_aboard(carrier, load):
        sim.shift_load(load._slot, _berth(carrier.kind))


def unload(sim: Simulation, carrier: Vehicle, load: Vehicle) -> None:
    """A dynamics vehicle drives off by itself. Any other is let down behind, if there is room."""
    assert carrier.kind.deck
    deck = carrier.kind.deck.sized(carrier.kind.body)
    behind = (0.0, 0.0, deck.rear - deck.ramp_length - load.kind.body.length / 2 - _UNLOADING_GAP)
    if load.kind.model != "dynamics" and _passes(sim, carrier, load, behind):
        sim.shift_load(load._slot, behind)


def _berth(carrier: Kind) -> Triple:
    assert carrier.deck
    deck = carrier.deck.sized(carrier.body)
    return 0.0, deck.height, (deck.front + deck.rear) / 2


def _is_aboard(carrier: Vehicle, load: Vehicle) -> bool:
    x, y, z = to_local(carrier.position, carrier.rotation, load.position)
    body, height = carrier.kind.body, _berth(carrier.kind)[1]
    return abs(x) < body.width / 2 and abs(z) < body.length / 2 and y > height / 2


def _passes(sim: Simulation, carrier: Vehicle, load: Vehicle, offset: Triple) -> bool:
    """Whether the load's middle and corners all get straight to a place in the carrier's frame."""
    body = load.kind.body
    radius = _BALL_SHARE * min(body.width, body.height, body.length)
    across, along, up = body.width / 2 - radius, body.length / 2 - radius, body.height - radius
    place = to_world(carrier.position, carrier.rotation, offset)
    points = [(0.0, up, 0.0), *((x, up, z) for x in (-across, across) for z in (-along, along))]
    return all(
        sim.is_clear(
            carrier.zone,
            to_world(load.position, load.rotation, point),
            to_world(place, carrier.rotation, point),
            radius,
        )
        for point in points
    )
