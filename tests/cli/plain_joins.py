"""The lookups and joins of the plain loop. Each function gives a step whose records are pairs of a side and a record.

`combine(own or None, other or None)` makes a result's value.
"""

import bisect
import heapq
from collections import defaultdict
from dataclasses import replace

from cli.plain_loop import NEVER, changes_of, key_order

OWN, OTHER = 0, 1


def is_null(key):
    return key is None or (isinstance(key, tuple) and None in key)


def lookup(on, combine):
    def step(sides, rejects):
        rows, out = {}, []

        def one(r):
            return [replace(r, value=combine(r.value, None if is_null(on(r)) else rows.get(on(r))))]

        for side, r in sides:
            if side == OTHER:
                rows[r.key] = r.value
            else:
                out += rejects.each(one, [r])
        return out

    return step


def lookup_as_of(on, combine):
    """Its results are in time order, but for those with nothing to look up, which do not wait."""

    def step(sides, rejects):
        versions, asked = defaultdict(list), []  # A version is a time and a row.
        for number, (side, r) in enumerate(sides):
            for key in rejects.each(lambda r: [on(r)], [r]) if side == OWN else [r.key]:
                rejects.counts["late"] += r.time < r.watermark
                if r.time >= r.watermark and side == OTHER:
                    bisect.insort(versions[key], (r.time, r.value), key=lambda version: version[0])
                elif r.time >= r.watermark:
                    asked.append(((r.watermark, 1) if is_null(key) else (r.time + 1, 0, key), number, key, r))
        out = []
        for _, _, key, r in sorted(asked):
            place = 0 if is_null(key) else bisect.bisect(versions[key], r.time, key=lambda version: version[0])
            row = versions[key][place - 1][1] if place else None
            out.append(replace(r, value=combine(r.value, row), watermark=NEVER))
        return out

    return step


def stream_join(kind, reach, combine, has_one_watermark):
    """`reach` is how far before and after its own time a record matches, or None."""
    keeps = (kind != "inner", kind == "outer")

    def step(sides, rejects):
        kept, matched, waiting, out = (defaultdict(list), defaultdict(list)), set(), [], []

        def emit(side, r, other=None):
            values = (r.value, other and other.value)
            time = r.time if other is None or r.time is None else max(r.time, other.time)
            # Only a join that keeps everything and never waits lets a record that is behind pass as such.
            watermark = r.watermark if kind == "inner" and not reach else NEVER
            value = combine(*(values if side == OWN else values[::-1]))
            out.append(replace(r, value=value, time=time, watermark=watermark))

        def release(watermark):
            while waiting and waiting[0][0] < watermark:
                *_, side, _, number, r = heapq.heappop(waiting)
                if number not in matched:
                    emit(side, r)

        for number, (side, r) in enumerate(sides):
            time = r.time or 0
            before, after = (reach if side == OWN else reach[::-1]) if reach else (-NEVER, -NEVER)
            if reach and has_one_watermark:
                release(r.watermark)
            if time + after < r.watermark:
                rejects.counts["late"] += 1
            elif is_null(r.key):
                if keeps[side]:
                    emit(side, r)
            else:
                others = kept[1 - side][r.key]
                near = others[bisect.bisect(others, (time - before,)) : bisect.bisect(others, (time + after + 1,))]
                rejects.spend(len(near))
                for _, other_number, other in near:
                    matched |= {number, other_number}
                    emit(side, r, other)
                bisect.insort(kept[side][r.key], (time, number, r))
                if keeps[side]:
                    due = time + sum(reach) if reach else 0
                    heapq.heappush(waiting, (due, key_order(r.key), side, time, number, r))
        release(-NEVER)
        return out

    return step


def joined_row(kind, own, other, combine):
    is_there = {"inner": own and other, "left": own, "outer": own or other}[kind]
    return combine(own, other) if is_there else None


def table_join(kind, combine):
    def step(sides, rejects):
        rows, upserts = ({}, {}), []
        for side, change in sides:
            # They would be two rows of the result, under one key.
            if kind == "outer" and is_null(change.key) and change.value and rows[1 - side].get(change.key):
                rejects.counts["bad"] += 1
                continue
            rows[side][change.key] = change.value
            own, other = (table.get(change.key) for table in rows)
            row = joined_row(kind, own, None if own and is_null(change.key) else other, combine)
            upserts.append(replace(change, value=row))
        return changes_of(upserts)

    return step


def foreign_key_join(kind, on, combine):
    """`on(row)` gives the foreign key."""

    def step(sides, rejects):
        rows, referring, upserts = ({}, {}), defaultdict(set), []
        for side, change in sides:
            old, rows[side][change.key] = rows[side].get(change.key), change.value
            if side == OWN and old:
                referring[on(old)].discard(change.key)
            if side == OWN and change.value and not is_null(on(change.value)):
                referring[on(change.value)].add(change.key)
            keys = [change.key] if side == OWN else sorted(referring[change.key], key=key_order)
            rejects.spend(len(keys))
            for key in keys:
                own = rows[OWN][key]
                other = rows[OTHER].get(on(own)) if own and not is_null(on(own)) else None
                upserts.append(replace(change, key=key, value=joined_row(kind, own, other, combine)))
        return changes_of(upserts)

    return step
