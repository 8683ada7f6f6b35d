"""The messages that a client may send. None of them says who sends it, or where anything is."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Literal, Union

import msgspec
from msgspec import Meta, Struct

Serial = Annotated[int, Meta(ge=0, le=2**32 - 1)]
Id = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Whole = Annotated[int, Meta(ge=-(2**31), le=2**31 - 1)]
Number = Annotated[float, Meta(ge=-1e9, le=1e9)]


class Message(Struct, frozen=True, kw_only=True, tag_field="type"):
    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class Hello(Message, frozen=True, kw_only=True, tag="hello"):
    version: int
    password: str | None = None
    predict: bool = False
    revision: Serial = 0
    wasm: bool = False


class Walk(Message, frozen=True, kw_only=True, tag="walk"):
    x: Number
    z: Number
    yaw: Number | None = None
    tick: Id = 0


class Ping(Message, frozen=True, kw_only=True, tag="ping"):
    id: Serial = 0


class Options(Message, frozen=True, kw_only=True, tag="options"):
    """What a client wants beyond the usual. Each such message replaces the last."""

    keep_seat: bool = False
    offers: bool = False
    crashes: bool = False


class Request(Message, frozen=True, kw_only=True):
    """A message that gets an outcome."""

    per_second: ClassVar[float] = 4
    id: Serial = 0

    @property
    def limit(self) -> tuple[str, float]:
        """The name of the rate limit that it counts against, and that limit a second."""
        return self.type, self.per_second


class Join(Request, frozen=True, kw_only=True, tag="join"):
    per_second = 2
    name: str
    key: str | None = None
    language: str | None = None
    invite: str | None = None
    ticket: str | None = None


class Watch(Request, frozen=True, kw_only=True, tag="watch"):
    per_second = 10
    zone: str | None = None
    x: Number = 0.0
    z: Number = 0.0


class Action(Request, frozen=True, kw_only=True):
    """A player's request. Its type names its permission."""

    for_everyone: ClassVar[bool] = True


class Chat(Action, frozen=True, kw_only=True, tag="chat"):
    per_second = 5
    text: str


class Revive(Action, frozen=True, kw_only=True, tag="revive"):
    per_second = 2


class Spawn(Action, frozen=True, kw_only=True, tag="spawn"):
    per_second, for_everyone = 2, False
    kind: str


class Exit(Action, frozen=True, kw_only=True, tag="exit"):
    per_second = 2


class Swap(Action, frozen=True, kw_only=True, tag="swap"):
    per_second = 1
    seat: Whole


class ToggleLock(Action, frozen=True, kw_only=True, tag="toggle_lock"):
    pass


class TowingAction(Action, frozen=True, kw_only=True):
    """`by` is a trailer behind the player's vehicle, if that is to act in its place."""

    per_second = 5
    by: Id | None = None


class Tow(TowingAction, frozen=True, kw_only=True, tag="tow"):
    target: Id


class Release(TowingAction, frozen=True, kw_only=True, tag="release"):
    pass


class Switch(Action, frozen=True, kw_only=True, tag="switch"):
    switch: Literal["headlights", "taillights", "sirens", "blimp"]
    on: bool

    @property
    def limit(self) -> tuple[str, float]:
        return self.switch, 10 if self.switch.endswith("lights") else 5


class Horn(Action, frozen=True, kw_only=True, tag="horn"):
    per_second = 2


class Enter(Action, frozen=True, kw_only=True, tag="enter"):
    per_second = 2
    vehicle: Id
    kind_hash: str
    profile_hash: str
    engine: str
    seat: Whole | None = None


class Answer(Action, frozen=True, kw_only=True):
    """An answer to an element of the player's screen."""

    per_second = 10
    element: Id


class Press(Answer, frozen=True, kw_only=True, tag="press"):
    pass


class Choose(Answer, frozen=True, kw_only=True, tag="choose"):
    choice: Whole | None = None


class Submit(Answer, frozen=True, kw_only=True, tag="submit"):
    values: dict[str, Any]

    def __post_init__(self) -> None:
        """Keep only what a recording can hold. The form refuses the rest, and says why."""
        for name, value in self.values.items():
            if type(value) is int and abs(value) >= 2**63:
                self.values[name] = float(value) if abs(value) < 1e300 else None
            elif not isinstance(value, bool | int | float | str):
                self.values[name] = None


class VehicleAction(Action, frozen=True, kw_only=True):
    """An action on a vehicle within reach. It needs no handler of its own.

    Its tag names the method of `Vehicles` to call, and its fields are the keyword arguments.
    """

    vehicle: Id


class Lockpick(VehicleAction, frozen=True, kw_only=True, tag="lockpick"):
    pass


class Carjack(VehicleAction, frozen=True, kw_only=True, tag="carjack"):
    pass


class Unhook(VehicleAction, frozen=True, kw_only=True, tag="unhook"):
    pass


class ChargeBattery(VehicleAction, frozen=True, kw_only=True, tag="charge_battery"):
    pass


class Destroy(VehicleAction, frozen=True, kw_only=True, tag="destroy"):
    per_second, for_everyone = 2, False


class AmountAction(VehicleAction, frozen=True, kw_only=True):
    amount: Whole


class Damage(AmountAction, frozen=True, kw_only=True, tag="damage"):
    pass


class Repair(AmountAction, frozen=True, kw_only=True, tag="repair"):
    pass


class Siphon(AmountAction, frozen=True, kw_only=True, tag="siphon"):
    pass


class Refuel(AmountAction, frozen=True, kw_only=True, tag="refuel"):
    pass


class DamageTire(VehicleAction, frozen=True, kw_only=True, tag="damage_tire"):
    index: Whole


class ChangeTire(VehicleAction, frozen=True, kw_only=True, tag="change_tire"):
    index: Whole
    fitted: bool = True


class Paint(VehicleAction, frozen=True, kw_only=True, tag="paint"):
    color: str


class SetSkin(VehicleAction, frozen=True, kw_only=True, tag="set_skin"):
    per_second = 2
    skin: Whole
    mythic: Whole = 0


MESSAGES: dict[str, type[Message]] = {
    str(value.__struct_config__.tag): value
    for value in list(globals().values())
    if isinstance(value, type) and issubclass(value, Message) and not value.__subclasses__()
}
AnyMessage = Union[tuple(MESSAGES.values())]  # type: ignore[valid-type]  # noqa: UP007
_decoder = msgspec.json.Decoder(AnyMessage)


def parse(frame: bytes) -> Message:
    """Decode a client's message. Raises ValueError, in words for the client's author."""
    try:
        parsed: Message = _decoder.decode(frame)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise ValueError(str(error)) from None
    return parsed
