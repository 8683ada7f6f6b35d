"""Packs and restores the exact simulation state that a client's prediction starts from."""

from __future__ import annotations

import struct
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from motorpool.assets.kind import Kind
from motorpool.common.errors import MotorpoolError
from motorpool.sim.bodies.carriers import link, unlink
from motorpool.sim.bodies.sleep import fall_asleep
from motorpool.sim.record_arrays import raw, views
from motorpool.sim.simulation import Simulation
from motorpool.sim.specs import Chassis
from motorpool.sim.state import NOBODY, BodyState

MOST_MEMBERS = MOST_NEIGHBOURS = 16
_OWED = struct.Struct("<d")


class Member(Struct, frozen=True, array_like=True):
    """One vehicle of a combination. `kind` is its kind's name."""

    id: int
    kind: str
    state: bytes


class ExactState(Struct, frozen=True, array_like=True):
    """A driver's vehicle and all that it tows. Each member tows the next."""

    # Where a tick is no whole number of substeps, a part of one is left over.
    owed_substeps: float
    members: list[Member]

    @classmethod
    def of(cls, sim: Simulation, members: Sequence[tuple[int, str, int]]) -> ExactState:
        """`members` holds the id, kind and slot of each."""
        owed = raw(sim.arrays.counters)["owed_substeps"].item()
        return cls(
            owed,
            [Member(id, kind, sim.get_body_state(at, modified=True)) for id, kind, at in members],
        )

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def unpack(cls, data: bytes) -> ExactState:
        try:
            return msgspec.msgpack.decode(data, type=cls)
        except msgspec.DecodeError as error:
            raise MotorpoolError(f"The server sent a damaged state: {error}.") from None

    def pack_lone(self) -> bytes:
        """The form of revision 0, which holds one vehicle and doesn't name it."""
        return _OWED.pack(self.owed_substeps) + self.members[0].state

    @classmethod
    def unpack_lone(cls, data: bytes, id: int, kind: str) -> ExactState:
        return cls(_OWED.unpack_from(data)[0], [Member(id, kind, data[_OWED.size :])])

    def restore(self, sim: Simulation) -> None:
        """Overwrite the bodies in the first slots, one for each member, and couple them."""
        arrays = views(sim.arrays)
        # A body that is put somewhere takes along what it tows, so each is restored by itself.
        for slot in range(len(self.members)):
            unlink(arrays, slot)
        for slot, member in enumerate(self.members):
            sim.set_body_state(slot, member.state)
        for slot in range(1, len(self.members)):
            link(arrays, slot, slot - 1)
        # Coupling wakes them.
        for slot, member in enumerate(self.members):
            saved, body = BodyState.from_buffer_copy(member.state), arrays.bodies[slot]
            body.hitched, body.rest_seconds = slot > 0 and saved.hitched, saved.rest_seconds
            if saved.awake_index == NOBODY:
                fall_asleep(arrays, slot)
        arrays.counters[0].owed_substeps = self.owed_substeps


def proxy_chassis(kind: Kind) -> Chassis:
    """A planar body of its shape and weight, since nothing is known of its driver or its parts."""
    body = kind.body
    if kind.model == "rail":
        body = replace(body, length=kind.rail.car_length, mass=body.mass * kind.rail.cars)
    # A planar body would drop to the ground from the air, or sink.
    handling = replace(kind.handling, grounded=False) if kind.flies or kind.hull else kind.handling
    return Chassis(body=body, handling=handling, axles=kind.axles, deck=kind.deck)
