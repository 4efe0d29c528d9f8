"""The windows of the plain loop. `add(total or None, record)` gives the next total, and `result(total, record)` a row."""

from collections import defaultdict
from dataclasses import replace
from functools import reduce

from cli.plain_loop import Record, changes_of, key_order


def good(records, add, rejects):
    """A bad record is bad even if it is also late."""
    return rejects.each(lambda r: [r] if add(None, r) else [], records)


def closed(totals, result):
    """The results of a total for each end, key and start."""
    out = []
    for end, key, start in sorted(totals, key=key_order):
        record = Record({}, key, time=end - 1, window=(start, end))
        out.append(replace(record, value=result(totals[end, key, start], record)))
    return out


def hopping(size, every, add, result, updates=False):
    def step(records, rejects):
        totals, upserts = {}, []
        for r in good(records, add, rejects):
            ends = range(r.time // every * every + size, r.time, -every)[::-1]
            rejects.counts["late"] += ends[0] <= r.watermark
            for end in (end for end in ends if end > r.watermark):
                total = totals[end, r.key, end - size] = add(totals.get((end, r.key, end - size)), r)
                if updates:
                    row = result(total, replace(r, time=end - 1))
                    upserts.append(replace(r, key=(r.key, end - size), window=(end - size, end), value=row))
        return changes_of(upserts) if updates else closed(totals, result)

    return step


def sessions(gap, add, result):
    def step(records, rejects):
        of_key = defaultdict(list)  # The start, the end and the numbered records of each session.
        for number, r in enumerate(good(records, add, rejects)):
            near = [one for one in of_key[r.key] if one[0] - gap <= r.time <= one[1]]
            is_late = min((end for _, end, _ in near), default=r.time + gap) < r.watermark
            rejects.counts["late"] += is_late
            near = [one for one in near if one[1] >= r.watermark]
            if is_late and not near:
                continue
            starts, ends, members = zip(*near, (r.time, r.time + gap, [(number, r)]), strict=True)
            for more in members[1:]:
                members[0].extend(more)
            others = [one for one in of_key[r.key] if one[0] not in starts]
            of_key[r.key] = [*others, (min(starts), max(ends), members[0])]
        totals = {
            (end, key, start): reduce(add, (r for _, r in sorted(members)), None)
            for key, own in of_key.items()
            for start, end, members in own
        }
        return closed(totals, result)

    return step


def trailing(span, add, result):
    def step(records, rejects):
        seen, out = defaultdict(list), []  # Each record, with its key's greatest time until then.
        for r in good(records, add, rejects):
            own, inside = seen[r.key], []
            own.append((max(r.time, own[-1][0]) if own else r.time, r))
            if r.time < r.watermark:
                rejects.counts["late"] += 1
                continue
            for greatest, earlier in reversed(own):
                if greatest <= r.time - span:
                    break
                if r.time - span < earlier.time <= r.time:
                    inside.append(earlier)
            rejects.spend(len(inside) / 50)
            out.append(replace(r, value=r.value | result(reduce(add, reversed(inside), None), r)))
        return out

    return step


def counted(count, every, add, result):
    def step(records, rejects):
        seen, out = defaultdict(list), []
        for r in good(records, add, rejects):
            own = seen[r.key]
            own.append(r)
            if len(own) >= count and (len(own) - count) % every == 0:
                out.append(replace(r, value=result(reduce(add, own[-count:], None), r)))
        return out

    return step
