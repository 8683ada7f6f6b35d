"""Encodes and decodes the changes that one client has not seen. See docs/protocol.md.

After a batch, a viewer holds the rows of that batch's sheet. So an entry depends only on the last
three sheets that the viewer was sent, and all who were sent the same three share it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.record_arrays import Record, Rows, numbers, record, table
from motorpool.sim.sheet import DRIVE, GEAR, MAX_VALUE, SPEED_SCALE, WIDTH, Listing

# The columns before this one are expected to go on changing as they did.
TRENDED = 8
# A far batch drops this many low bits of those columns, and of the speeds and steering after them.
_FAR_POSE_SHIFT, _FAR_SPEED_SHIFT = 5, 2
_MAX_ENTRY_BYTES = 13 * (WIDTH + 3)

_GOES_ON, _STOOD_STILL, _IS_NEW = 0, 1, 2
# What is in view stays so until it is this much farther, so that nothing flickers at the edge.
_LINGER = 1.1
# Once a vehicle is this fast, it is sent as far until it is at rest.
_FAR_SPEED = 2 * SPEED_SCALE
# A viewer's flags for a slot. The first two give the form of its entries. `_CHANGING` says that its
# last batch had a change to the row, and `_UNSENT` that the row is yet to be sent whole.
_DETAILED, _FAR, _SEEN, _CHANGING, _UNSENT = 1, 2, 4, 8, 16
_FORM = _DETAILED | _FAR
# A shared entry is kept in chunks. The rare one that is too long for them is not shared.
_CHUNKS, _CHUNK_BYTES, _CHUNK_BITS = 4, 7, 56
_UNSHARED = _CHUNKS * _CHUNK_BITS
_LONGEST_CODE = 60

Bits = tuple[int, int, int]
"""The bytes written, and the bits of the next byte: their value, and their number."""

History = tuple[Rows[int], Rows[int], Rows[int]]
"""The rows of a batch's sheet, of the last that the viewer was sent, and of the one before."""


@record
class View(Record):
    """Where a viewer is and, after a near batch, how many slots are listed in the `Scratch`."""

    zone: int
    x: float
    z: float
    distance: float
    detail_distance: float
    far_distance: float
    far_is_due: bool
    described: int
    gone: int


@record
class Batch(Record):
    """A batch's header and, for the sender, the stamps of the sheets in its `History`."""

    is_far: bool
    elapsed: int
    before: int
    entries: int
    stamp: int
    last_stamp: int
    earlier_stamp: int


@record
class SharedEntry(Record):
    """The stamps that an entry was encoded for, and its bits: none if nothing changed."""

    stamp: int
    last_stamp: int
    earlier_stamp: int
    length: int


class Scratch(NamedTuple):
    """What all viewers share: the latest entries, and room for `encode` to work in."""

    entries: Rows[SharedEntry]
    chunks: Rows[int]
    entry: Rows[int]
    slots: Rows[int]
    # One that has just come into view is listed as `~slot`.
    described: Rows[int]
    gone: Rows[int]
    out: Rows[int]


class Copy(NamedTuple):
    """What a viewer holds."""

    rows: Rows[int]
    trends: Rows[int]
    sizes: Rows[int]
    is_far: Rows[bool]


def new_scratch(slots: int) -> Scratch:
    return Scratch(
        table(SharedEntry, (_FORM + 1) * slots),
        numbers(int, (_FORM + 1) * slots * _CHUNKS),
        numbers(np.uint8, _MAX_ENTRY_BYTES),
        numbers(np.uint32, slots),
        numbers(int, slots),
        numbers(int, slots),
        numbers(np.uint8, slots * _MAX_ENTRY_BYTES),
    )


def new_copy(slots: int) -> Copy:
    rows, trends = numbers(np.int32, slots * WIDTH), numbers(np.int32, slots * TRENDED)
    return Copy(rows, trends, numbers(int, slots), numbers(bool, slots))


@kernel
def encode(
    listings: Rows[Listing],
    history: History,
    views: Rows[View],
    batches: Rows[Batch],
    told: Rows[int],
    scratch: Scratch,
) -> int:
    """Write a batch's entries to `scratch.out`, and return their length in bytes.

    `told` has a viewer's byte of flags for each slot. The near batch comes first. If `far_is_due`,
    a far batch of the same sheet must follow it.
    """
    batch, out = batches[0], scratch.out
    if not batch.is_far:
        _follow_view(listings, views[0], batch.last_stamp, told, scratch)
    # This loop has no branch, as near and far slots come in no order.
    wanted, count = _SEEN | _FAR if batch.is_far else _SEEN, 0
    for slot in range(len(listings)):
        scratch.slots[count] = slot
        count += int(told[slot] & (_SEEN | _FAR) == wanted)
    bits, last_slot, entries = (0, 0, 0), -1, 0
    for place in range(count):
        slot = scratch.slots[place]
        flags, gap = told[slot], slot - last_slot - 1
        told[slot] = flags & ~(_UNSENT | _CHANGING)
        index, length = (flags & _FORM) * len(told) + slot, _UNSHARED
        if flags & _CHANGING:
            if not _is_current(scratch.entries[index], batch):
                _share_entry(scratch, index, history, batch, slot, _size(listings[slot], flags))
            length = scratch.entries[index].length
        if 0 < length < _UNSHARED:
            bits = _put_shared(out, _put(out, bits, gap), scratch.chunks, index, length)
        elif length and (flags & _UNSENT or listings[slot].stamp > batch.last_stamp):
            size = _size(listings[slot], flags)
            if not (flags & _UNSENT or _differs(history, batch, slot, size)):
                continue
            start = _IS_NEW if flags & _UNSENT else _STOOD_STILL
            start = _GOES_ON if flags & _CHANGING else start
            bits = _put_entry(out, _put(out, bits, gap), history, batch, slot, size, start)
        else:
            continue
        if not flags & _UNSENT:
            told[slot] = flags | _CHANGING
        entries, last_slot = entries + 1, slot
    batch.entries = entries
    return bits[0] + int(bits[2] > 0)


@kernel
def decode(data: Rows[int], batches: Rows[Batch], copy: Copy) -> bool:
    """Apply a batch's entries. False if they are damaged."""
    batch = batches[0]
    at, slot = 0, -1
    for _ in range(batch.entries):
        at, gap = _take(data, at)
        at, start = _take(data, at)
        at, growth = _take(data, at)
        slot += gap + 1
        if at > 8 * len(data) or slot >= len(copy.sizes):
            return False
        _begin(copy, slot, start)
        size = copy.sizes[slot] + _signed(growth)
        if not 0 <= size <= WIDTH:
            return False
        copy.sizes[slot], copy.is_far[slot] = size, batch.is_far
        for column in range(size):
            at, code = _take(data, at)
            change = _signed(code)
            if column < TRENDED:
                change += _guess(batch, copy.trends[slot * TRENDED + column])
                copy.trends[slot * TRENDED + column] = change
            if abs(change) > 2 * MAX_VALUE:
                return False
            value = copy.rows[slot * WIDTH + column] + (change << _shift(batch, column))
            # A far batch may round the largest value up.
            if abs(value) > MAX_VALUE + 1:
                return False
            copy.rows[slot * WIDTH + column] = value
    return at <= 8 * len(data)


@inlined
def _follow_view(
    listings: Rows[Listing], view: View, last_stamp: int, told: Rows[int], scratch: Scratch
) -> None:
    """List the slots that are gone and those to describe, and choose each row's form."""
    view.described = view.gone = 0
    zone, x, z, far_is_due = view.zone, view.x, view.z, view.far_is_due
    sight, detail = view.distance * view.distance, view.detail_distance * view.detail_distance
    far = view.far_distance * view.far_distance
    for slot in range(len(listings)):
        thing, flags = listings[slot], told[slot]
        if thing.size == 0 and flags == 0:
            continue
        square = (thing.x - x) * (thing.x - x) + (thing.z - z) * (thing.z - z)
        stays_far = (flags & _FAR != 0) & (thing.stamp > last_stamp)
        is_far = (square > far) & (stays_far | (far_is_due & (thing.speed >= _FAR_SPEED)))
        form = _FAR * int(is_far) + _DETAILED * int(square <= detail)
        is_as_told = flags & (_SEEN | _FORM) == _SEEN | form and thing.description <= last_stamp
        if is_as_told and square <= sight and thing.zone == zone:
            continue
        is_known = flags != 0 and thing.since <= last_stamp
        limit = sight * _LINGER * _LINGER if is_known else sight
        is_seen = thing.size != 0 and thing.zone == zone and square <= limit
        if flags != 0 and not (is_seen and is_known):
            scratch.gone[view.gone], told[slot] = slot, 0
            view.gone += 1
        if not is_seen:
            continue
        if not is_known or thing.description > last_stamp:
            scratch.described[view.described] = slot if is_known else ~slot
            view.described += 1
        if not is_known:
            told[slot] = _SEEN | _UNSENT | form & _DETAILED
        elif form != flags & _FORM or thing.resized > last_stamp:
            told[slot] = _SEEN | _UNSENT | form


@inlined
def _size(thing: Listing, flags: int) -> int:
    return thing.size if flags & _DETAILED else min(thing.size, GEAR)


@inlined
def _shift(batch: Batch, column: int) -> int:
    if not batch.is_far or column >= DRIVE:
        return 0
    return _FAR_POSE_SHIFT if column < TRENDED else _FAR_SPEED_SHIFT


@inlined
def _value(rows: Rows[int], batch: Batch, slot: int, column: int) -> int:
    """In the steps that this batch counts in."""
    shift = _shift(batch, column)
    return (rows[slot * WIDTH + column] + (1 << shift >> 1)) >> shift


@inlined
def _guess(batch: Batch, trend: int) -> int:
    return trend * batch.elapsed // batch.before


@kernel
def _differs(history: History, batch: Batch, slot: int, size: int) -> bool:
    now, last, _ = history
    column = 0
    while column < size and _value(now, batch, slot, column) == _value(last, batch, slot, column):
        column += 1
    return column < size


@kernel
def _put_entry(
    out: Rows[int], bits: Bits, history: History, batch: Batch, slot: int, size: int, start: int
) -> Bits:
    """All of an entry but the gap to its slot. Only a new row changes its size."""
    now, last, earlier = history
    bits = _put(out, _put(out, bits, start), _unsigned(size if start == _IS_NEW else 0))
    for column in range(size):
        expected = 0 if start == _IS_NEW else _value(last, batch, slot, column)
        if start == _GOES_ON and column < TRENDED:
            expected += _guess(batch, expected - _value(earlier, batch, slot, column))
        bits = _put(out, bits, _unsigned(_value(now, batch, slot, column) - expected))
    return bits


@inlined
def _is_current(entry: SharedEntry, batch: Batch) -> bool:
    is_same_change = entry.stamp == batch.stamp and entry.last_stamp == batch.last_stamp
    return is_same_change and entry.earlier_stamp == batch.earlier_stamp


@kernel
def _share_entry(
    scratch: Scratch, index: int, history: History, batch: Batch, slot: int, size: int
) -> None:
    entry = scratch.entries[index]
    entry.stamp, entry.last_stamp = batch.stamp, batch.last_stamp
    entry.earlier_stamp, entry.length = batch.earlier_stamp, 0
    if _differs(history, batch, slot, size):
        at, _, count = _put_entry(scratch.entry, (0, 0, 0), history, batch, slot, size, _GOES_ON)
        entry.length = 8 * at + count
        for chunk in range(_CHUNKS):
            value = 0
            for place in range(_CHUNK_BYTES):
                value = value << 8 | scratch.entry[chunk * _CHUNK_BYTES + place]
            unused = _CHUNK_BITS - _chunk_width(entry.length, chunk)
            scratch.chunks[index * _CHUNKS + chunk] = value >> unused


@inlined
def _put_shared(out: Rows[int], bits: Bits, chunks: Rows[int], index: int, length: int) -> Bits:
    # Two for nearly all, even if the second is empty, so that the processor can foresee the loop.
    for chunk in range(2 if length <= 2 * _CHUNK_BITS else _CHUNKS):
        bits = _push(out, bits, chunks[index * _CHUNKS + chunk], _chunk_width(length, chunk))
    return bits


@inlined
def _chunk_width(length: int, chunk: int) -> int:
    return min(max(length - chunk * _CHUNK_BITS, 0), _CHUNK_BITS)


@inlined
def _begin(copy: Copy, slot: int, start: int) -> None:
    if start != _GOES_ON:
        for column in range(TRENDED):
            copy.trends[slot * TRENDED + column] = 0
    if start == _IS_NEW:
        copy.sizes[slot] = 0
        for column in range(WIDTH):
            copy.rows[slot * WIDTH + column] = 0


@inlined
def _unsigned(value: int) -> int:
    return (value << 1) ^ (value >> 63)


@inlined
def _signed(code: int) -> int:
    return (code >> 1) ^ -(code & 1)


@inlined
def _put(out: Rows[int], bits: Bits, value: int) -> Bits:
    """An Exp-Golomb code: `value + 1`, after a zero for each of its bits but the first."""
    code = value + 1
    # Most codes are short, and these sums have no branch to mispredict.
    zeros = int(code > 1) + int(code > 3) + int(code > 7) + int(code > 15) + int(code > 31)
    while code >> zeros > 1:
        zeros += 1
    left = 2 * zeros + 1
    if left > _CHUNK_BITS:
        bits, left = _push(out, bits, 0, zeros), zeros + 1
    return _push(out, bits, code, left)


@inlined
def _push(out: Rows[int], bits: Bits, value: int, width: int) -> Bits:
    """Up to `_CHUNK_BITS`. It writes eight bytes every time, which is one store with no branch."""
    at, waiting, count = bits
    waiting, count = waiting << width | value, count + width
    word = waiting << 1 << (63 - count)
    for index in range(8):
        # The mask tells the compiler that no index counts from the end.
        out[(at & 0xFFFF_FFFF) + index] = (word >> (56 - 8 * index)) & 0xFF
    return at + (count >> 3), waiting & ((1 << (count & 7)) - 1), count & 7


@inlined
def _take(data: Rows[int], at: int) -> tuple[int, int]:
    """The place after the code at bit `at`, and its value. A damaged code ends past the data."""
    end, zeros, code = 8 * len(data), 0, 1
    while at < end and not (data[at >> 3] >> (7 - (at & 7))) & 1:
        at, zeros = at + 1, zeros + 1
    if zeros > _LONGEST_CODE or at + zeros >= end:
        return end + 1, 0
    for place in range(at + 1, at + 1 + zeros):
        code = code << 1 | (data[place >> 3] >> (7 - (place & 7))) & 1
    return at + 1 + zeros, code - 1
