"""Turns the body arrays into bytes and back: all of them for replay, or one row for prediction."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from motorpool.common.errors import MotorpoolError
from motorpool.sim.bodies.sleep import fall_asleep, wake
from motorpool.sim.contacts.grid import bucket_of
from motorpool.sim.record_arrays import Array, dtype_of, raw, row_bytes
from motorpool.sim.settings import SimSettings
from motorpool.sim.state import NOBODY, TRAIN_CAR, BodyArrays, BodyState
from motorpool.sim.world import SimWorld

Columns = dict[int, int]

# Raise it in a release that moves anything otherwise, or changes what a snapshot's bytes mean.
SIM_VERSION = 2
BODY_BYTES = dtype_of(BodyState).itemsize
# A body's state travels without its links, and with its deadlines counted from now.
_LINKS = ("entity_id", "carrier", "first_follower", "next_follower", "awake_index", "hitched")
_DEADLINES = ("input_expires", "wall_quiet_until", "braced_until", "driver_substep")


def used_slots(arrays: BodyArrays) -> Array:
    """The slots of all vehicles and train cars."""
    slots: Array = raw(arrays.nodes)["cell"].nonzero()[0]
    return slots


def encode_arrays(arrays: BodyArrays, settings: SimSettings) -> dict[str, Any]:
    """Recordings store these keys, so none may be renamed."""
    slots, counters = used_slots(arrays), raw(arrays.counters)
    touches = (raw(arrays.touches)["until"] > counters["substep"][0]).nonzero()[0]
    buckets = raw(arrays.buckets).nonzero()[0]
    return {
        "version": SIM_VERSION,
        "size": [settings.max_vehicles, settings.max_train_cars, BODY_BYTES],
        "slots": slots.tobytes(),
        "bodies": row_bytes(arrays.bodies)[slots].tobytes(),
        "nodes": row_bytes(arrays.nodes)[slots].tobytes(),
        "buckets": np.concatenate([buckets, raw(arrays.buckets)[buckets]]).tobytes(),
        "touch_places": touches.tobytes(),
        "touches": row_bytes(arrays.touches)[touches].tobytes(),
        "tally": counters.tobytes(),
        "awake": raw(arrays.awake)[: counters["awake"][0]].tobytes(),
    }


def restore_arrays(
    arrays: BodyArrays,
    settings: SimSettings,
    world: SimWorld,
    vehicles: list[int],
    snapshot: dict[str, Any],
) -> None:
    """The reverse of `encode_arrays`. `vehicles` is the slots that hold one now, in order."""
    slots = np.frombuffer(snapshot["slots"], np.int64)
    if list(snapshot["size"]) != [settings.max_vehicles, settings.max_train_cars, BODY_BYTES]:
        raise MotorpoolError(
            "The snapshot is from another version, max_vehicles or max_train_cars."
        )
    if slots[slots < settings.max_vehicles].tolist() != vehicles:
        raise MotorpoolError("The snapshot holds other vehicles. Add them in the same slots.")
    models = raw(arrays.bodies)["model"][vehicles].tolist()
    models += [TRAIN_CAR] * (len(slots) - len(vehicles))
    for index in (arrays.nodes, arrays.buckets, arrays.touches):
        raw(index)[:] = 0
    _fill(row_bytes(arrays.bodies), slots, snapshot["bodies"])
    _fill(row_bytes(arrays.nodes), slots, snapshot["nodes"])
    _fill(row_bytes(arrays.counters), np.zeros(1, int), snapshot["tally"])
    touches = np.frombuffer(snapshot["touch_places"], np.int64)
    _fill(row_bytes(arrays.touches), touches, snapshot["touches"])
    places, links = np.frombuffer(snapshot["buckets"], np.int64).reshape(2, -1)
    raw(arrays.buckets)[places] = links
    awake = raw(arrays.counters)["awake"][0]
    raw(arrays.awake)[:awake] = np.frombuffer(snapshot["awake"], np.int64)
    restored = raw(arrays.bodies)["model"][slots].tolist()
    if restored != models or not all(_conditions(arrays, slots, world)):
        raise ValueError("its bodies don't fit together")
    raw(arrays.moved)[slots] = True


def encode_body(body: BodyState, substep: int) -> bytes:
    state = BodyState.from_buffer_copy(body)
    for name in _DEADLINES:
        setattr(state, name, getattr(state, name) - substep)
    return bytes(state)


def decode_body(data: bytes, model: int, world: SimWorld) -> BodyState:
    """The body at the start of `data`. Kernels check no index, so this does."""
    state = BodyState.from_buffer_copy(data[:BODY_BYTES].ljust(BODY_BYTES, b"\xff"))
    if not (
        state.model == model
        and 0 <= state.zone < len(world.zone_names)
        and NOBODY <= state.track < len(world.track_names)
        and 0 <= state.surface <= 0xFF
    ):
        raise MotorpoolError("This state is from another kind of vehicle, world or version.")
    return state


def restore_body(views: BodyArrays, slot: int, state: BodyState) -> None:
    body = views.bodies[slot]
    if state.awake_index != NOBODY:
        wake(views, slot)
    elif body.carrier == body.first_follower == NOBODY:
        fall_asleep(views, slot)
    for name in _LINKS:
        setattr(state, name, getattr(body, name))
    for name in _DEADLINES:
        setattr(state, name, getattr(state, name) + views.counters[0].substep)
    views.bodies[slot] = state


def _fill(rows: Array, places: Array, data: bytes) -> None:
    rows[places] = np.frombuffer(data, np.uint8).reshape(len(places), rows.shape[1])


def _conditions(arrays: BodyArrays, slots: Array, world: SimWorld) -> Iterator[bool]:
    """Whether each index of the bodies in `slots` is in range, and each list is whole and ends.

    Kernels check no index, so a restored file must meet all of these. Each relies on those before.
    """
    bodies, nodes = raw(arrays.bodies)[slots], raw(arrays.nodes)[slots]
    counters, zones, tracks = raw(arrays.counters)[0], len(world.zone_names), len(world.track_names)

    def column(rows: Array, name: str, less: int = 0) -> Columns:
        return dict(zip(slots.tolist(), (rows[name] - less).tolist(), strict=True))

    yield bool((np.diff(slots, prepend=-1) > 0).all())
    yield not any(np.isnan(bodies[name]).any() for name in bodies.dtype.names or ())
    for name, low, high in (("zone", 0, zones), ("track", NOBODY, tracks), ("surface", 0, 256)):
        yield bool(((low <= bodies[name]) & (bodies[name] < high)).all())
    yield all(
        0 <= counters[name] <= len(getattr(arrays, name)) for name in ("awake", "events", "pairs")
    )

    places = {slot: at for slot, at in column(bodies, "awake_index").items() if at != NOBODY}
    awake = raw(arrays.awake)[: counters["awake"]].tolist()
    yield len(places) == len(awake) and places == {slot: at for at, slot in enumerate(awake)}

    carriers, following = column(bodies, "carrier"), column(bodies, "next_follower")
    carried = {slot: by for slot, by in carriers.items() if by != NOBODY}
    yield _lists_hold(column(bodies, "first_follower"), following, carried)
    level = set(carriers) - set(carried)
    while carried and level:
        level = {slot for slot, by in carried.items() if by in level}
        carried = {slot: by for slot, by in carried.items() if slot not in level}
    yield not carried

    buckets, following = raw(arrays.buckets), column(nodes, "following", 1)
    heads = {bucket: int(buckets[bucket]) - 1 for bucket in buckets.nonzero()[0].tolist()}
    homes = {slot: bucket_of(cell, len(buckets)) for slot, cell in column(nodes, "cell").items()}
    yield _lists_hold(heads, following, homes)
    before = {after: slot for slot, after in following.items()}
    yield all(before.get(slot, NOBODY) == at for slot, at in column(nodes, "previous", 1).items())


def _lists_hold(heads: Columns, following: Columns, homes: Columns) -> bool:
    """Whether each slot of `homes` is once in the list that it names, and no other is in any."""
    left = dict(homes)
    for home, slot in heads.items():
        while slot != NOBODY:
            if left.pop(slot, None) != home:
                return False
            slot = following[slot]
    return not left
