"""Checks a join request's name, key and invite, and brings the player online."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator
from dataclasses import dataclass

from msgspec.structs import replace

from motorpool.common.audit import Actor
from motorpool.common.errors import MotorpoolError
from motorpool.engine.community.member import Member
from motorpool.engine.engine import Engine
from motorpool.manager.api.vehicle_and_player import Player
from motorpool.manager.state.player_table import checked_name, local_id
from motorpool.net.game.community_waits import holding
from motorpool.net.game.operations import Verdict, accepted, refused
from motorpool.net.game.player_keys import PlayerKeys
from motorpool.net.http.rate_limits import THIS_MACHINE, Backoff, too_many_tries
from motorpool.protocol.codes import REPLACED, Reason
from motorpool.protocol.messages import Join

# Each new name is kept for good, so one address can't make them as fast as it likes.
_FREE_NAMES = 20
_WRONG_INVITE = Reason(
    "wrong_invite", "That invite has been used, has expired, or is for another name."
)


@dataclass
class Login:
    """`playing` is a live view of connected players' ids. `disconnect` drops one of them."""

    engine: Engine
    keys: PlayerKeys
    playing: Collection[str]
    disconnect: Callable[[str, Reason], None]

    def __post_init__(self) -> None:
        self._wrong_keys, self._new_names = Backoff(), Backoff(_FREE_NAMES)
        # For the panel, so that it is no second place to guess at a key.
        self.engine.inbox.register(
            "login.check_key",
            lambda id, key, address: self._check_key(id, Join(name=id, key=key), address),
            changes=False,
        )

    def wait_for(
        self, member: Member, request: Join, address: str
    ) -> Generator[None, None, Reason | None]:
        """In a community, this comes before `admit`. It may end in a refusal."""
        try:
            id = local_id(checked_name(request.name))
        except MotorpoolError:
            return None
        if id in member.holds or id in self.engine.manager.player_table.online:
            return None

        def check() -> Reason | None:
            return self._precondition(id, self._redeemed(id, request), address)

        return (yield from holding(member, id, check))

    def admit(
        self, request: Join, address: str, hashed: str | None, resume: Callable[[str], bool]
    ) -> tuple[Verdict, Player | None, str | None]:
        """Try to join. Return the answer, the player if they joined, and a key that they lack.

        `hashed` is the address as plugins may see it. `resume(id)` takes over the visit of a player
        who is still online, and returns whether it could.
        """
        try:
            id = local_id(checked_name(request.name))
        except MotorpoolError as error:
            return refused("bad_name", str(error)), None, None
        given, request = request.key, self._redeemed(id, request)
        if reason := self._precondition(id, request, address):
            return refused(*reason), None, None
        redeemed = None if request.key == given else request.key
        if id in self.playing:
            # An invite hands the name to someone new, who inherits no seat.
            if self.keys.is_taken(id) and resume(id):
                return accepted(), self.engine.manager.player_table.online[id], redeemed
            self.disconnect(id, REPLACED)
        answer = self.engine.inbox.perform(
            "client.join", name=request.name, language=request.language, address=hashed
        )
        if not answer["ok"]:
            return answer, None, None
        player = self.engine.manager.player_table.players[id]
        if self.keys.is_taken(id):
            self.keys.end_ticket(id)
            return answer, player, redeemed
        if request.invite:
            audit = self.engine.services.commands.audit
            with audit.acting(Actor.of_player(id, player.name, "invite")):
                audit.record(f"claimed the name {player.name} with an invite")
        if address != THIS_MACHINE:
            self._new_names.add(address)
        return answer, player, self.keys.issue(id)

    def _redeemed(self, id: str, request: Join) -> Join:
        key = request.ticket and self.keys.key_in_ticket(id, request.ticket)
        return replace(request, key=key) if key else request

    def _precondition(self, id: str, request: Join, address: str) -> Reason | None:
        # Commands and permissions would take such a name for another player's id, or a group.
        if id.count(":") > 1:
            return Reason("bad_name", "A name can't hold a colon.")
        check = self._check_key if self.keys.is_taken(id) else self._check_claim
        if reason := check(id, request, address):
            return reason
        if id not in self.playing and len(self.playing) >= self.engine.settings.network.max_players:
            return Reason("full", "The server is full.")
        return None

    def _check_key(self, id: str, request: Join, address: str) -> Reason | None:
        if not request.key and request.invite:
            return _WRONG_INVITE
        if not request.key:
            text = "That name belongs to someone. Give its key, or choose another."
            return Reason("key_needed", text)
        if wait := self._wrong_keys.seconds_to_wait(address):
            return too_many_tries(wait)
        if self.keys.matches(id, request.key):
            return None
        self._wrong_keys.add(address)
        text = "That is not the key to this name. The server's owner can reset it."
        return Reason("wrong_key", text)

    def _check_claim(self, id: str, request: Join, address: str) -> Reason | None:
        """For a name without a key. An invite takes it even from someone who is still online."""
        if request.invite:
            if wait := self._wrong_keys.seconds_to_wait(address):
                return too_many_tries(wait)
            if self.keys.is_invited(id, request.invite):
                return None
            self._wrong_keys.add(address)
            return _WRONG_INVITE
        if id in self.playing:
            return Reason("name_in_use", "That name is in use.")
        if self.keys.needs_invite(id):
            text = "That name is reserved. Ask the server's owner for an invite, or choose another."
            return Reason("invite_needed", text)
        wait = self._new_names.seconds_to_wait(address)
        return too_many_tries(wait) if wait else None
