"""The keys that prove who owns a name, and the invites that claim one. Only hashes are stored."""

from __future__ import annotations

import hashlib
import hmac
import secrets
import time

import msgspec

from motorpool.common.errors import MotorpoolError
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.permissions.ranks import check_takeover

_MOST_INVITES_A_NAME = 8
# Long enough to load a page, and to type a server's password.
_TICKET_SECONDS = 300


class _Invite(msgspec.Struct):
    digest: str
    expires: float
    # The id of the player who made it, or None for the console.
    by: str | None


class _Ticket(msgspec.Struct):
    digest: str
    expires: float
    # The player's key, encrypted with the ticket. So neither a link nor the database gives it away.
    sealed: bytes


class PlayerKeys:
    """Each method takes a player's id."""

    def __init__(self, persistent: PersistentEngine) -> None:
        self._secrets, self._engine = persistent.secrets, persistent.engine

    def is_taken(self, player: str) -> bool:
        return f"key:{player}" in self._secrets

    def matches(self, player: str, key: str) -> bool:
        return hmac.compare_digest(self._secrets.get(f"key:{player}", ""), _digest(key))

    def issue(self, player: str) -> str:
        """Make the name's key, which ends all of its invites."""
        key = secrets.token_urlsafe(24)
        self._secrets.set(f"key:{player}", _digest(key))
        for entry in (f"invites:{player}", f"reset:{player}"):
            if entry in self._secrets:
                self._secrets.set(entry, None)
        return key

    def reset(self, player: str) -> None:
        self._secrets.set(f"key:{player}", None)
        self._secrets.set(f"reset:{player}", "1")

    def issue_ticket(self, player: str, key: str) -> str:
        """Make a code with which a page that has travelled gets its player's key, once."""
        code = secrets.token_urlsafe(24)
        ticket = _Ticket(_digest(code), time.time() + _TICKET_SECONDS, _xor(key.encode(), code))
        self._secrets.set(f"ticket:{player}", msgspec.json.encode(ticket).decode())
        return code

    def key_in_ticket(self, player: str, code: str) -> str | None:
        if saved := self._secrets.get(f"ticket:{player}"):
            ticket = msgspec.json.decode(saved, type=_Ticket)
            if hmac.compare_digest(ticket.digest, _digest(code)) and ticket.expires > time.time():
                return _xor(ticket.sealed, code).decode()
        return None

    def end_ticket(self, player: str) -> None:
        if f"ticket:{player}" in self._secrets:
            self._secrets.set(f"ticket:{player}", None)

    def needs_invite(self, player: str) -> bool:
        return not self.is_taken(player) and (
            f"reset:{player}" in self._secrets
            or self._engine.services.rules.has_own_rights(player)
            or bool(self._invites(player))
        )

    def invite(self, player: str, by: str | None, *, keep_earlier: bool = False) -> str:
        code = secrets.token_urlsafe(24)
        hours = self._engine.settings.network.invite_hours
        invites = self._invites(player) if keep_earlier else []
        invites.append(_Invite(_digest(code), time.time() + hours * 3600, by))
        saved = msgspec.json.encode(invites[-_MOST_INVITES_A_NAME:]).decode()
        self._secrets.set(f"invites:{player}", saved)
        return code

    def is_invited(self, player: str, code: str) -> bool:
        """An invite lapses if its maker is banned, or the name gains rights that they lack."""
        for invite in self._invites(player):
            if hmac.compare_digest(invite.digest, _digest(code)):
                return self.may_invite(invite.by, player)
        return False

    def may_invite(self, by: str | None, player: str) -> bool:
        if by is None:
            return True
        engine = self._engine
        try:
            check_takeover(engine.services.rules, by, player, player)
        except MotorpoolError:
            return False
        return not engine.inbox.perform("players.kept_out", player=by)

    def hash_of_address(self, address: str) -> str:
        """What plugins and logs see. It is keyed, because all addresses are soon tried."""
        if (secret := self._secrets.get("addresses")) is None:
            self._secrets.set("addresses", secret := secrets.token_hex(32))
        return hmac.new(secret.encode(), address.encode(), "sha256").hexdigest()[:16]

    def _invites(self, player: str) -> list[_Invite]:
        saved = self._secrets.get(f"invites:{player}", "[]")
        invites = msgspec.json.decode(saved, type=list[_Invite])
        return [invite for invite in invites if invite.expires > time.time()]


def same_secret(given: str, expected: str) -> bool:
    """Compare two secrets in constant time, without revealing their lengths."""
    return hmac.compare_digest(_digest(given), _digest(expected))


def _xor(data: bytes, code: str) -> bytes:
    """A one-time pad: each code is random, and seals one key."""
    pad = hashlib.shake_256(code.encode()).digest(len(data))
    return bytes(a ^ b for a, b in zip(data, pad, strict=True))


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
