"""What each step means, as a loop over a list. Each function gives a step: `(records, rejects) -> records`."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

MS = 1000
NEVER = float("-inf")


class BadRecord(Exception):
    """An expression cannot be evaluated."""


@dataclass(slots=True)
class Record:
    value: dict
    key: object = None
    time: int | None = None  # In microseconds.
    watermark: float = NEVER  # Of its source, just before it came.
    offset: int | None = None
    index: int | None = None
    window: tuple | None = None
    forks: tuple = ()  # Its place in the input of each diamond that it is in.
    life: int = 0  # How often its key has expired.
    before: dict | None = None  # In a table's change, the old row. The value is None once the row is deleted.


class TooMuchWork(Exception):
    """A step multiplies its records by too much to be worth testing."""


@dataclass
class Rejects:
    counts: Counter = field(default_factory=Counter)
    allowance: float = -NEVER

    def spend(self, work):
        self.allowance -= work
        if self.allowance < 0:
            raise TooMuchWork

    def each(self, function, records):
        """All that `function` gives for the records that are not bad."""
        out = []
        for record in records:
            try:
                out += function(record)
            except BadRecord:
                self.counts["bad"] += 1
        return out


def key_order(key):
    """Null sorts last, also within a compound key."""
    if isinstance(key, tuple):
        return tuple(map(key_order, key))
    return (key is None, key)


def source(values, max_delay, rejects):
    """`values` has None for a line that cannot be decoded. The field `t` is the time."""
    records, watermark = [], NEVER
    for line, value in enumerate(values, 1):
        if value is None or value["t"] is None:
            rejects.counts["bad"] += 1
            continue
        fields = {name: item for name, item in value.items() if name != "t"}
        records.append(Record(fields, time=value["t"] * MS, watermark=watermark, offset=line))
        if max_delay is not None:
            watermark = max(watermark, (value["t"] - max_delay) * MS)
    return records


def in_time_order(sources):
    return sorted((r for records in sources for r in records), key=lambda r: max(r.time, r.watermark))


def per_record(function):
    return lambda records, rejects: rejects.each(function, records)


def keep(condition):
    return per_record(lambda r: [r] if condition(r) else [])


def assign(fields, key=None):
    return per_record(lambda r: [replace(r, value=r.value | fields(r), key=key(r) if key else r.key)])


def flat_map(elements, name):
    return per_record(
        lambda r: [replace(r, value=r.value | {name: x}, index=i) for i, x in enumerate(elements(r) or [], 1)]
    )


def state(update, fields):
    """`update(record, old)` gives the new variables, and `fields(record, old, new)` what is set."""

    def step(records, rejects):
        variables = defaultdict(lambda: defaultdict(lambda: None))

        def one(r):
            old = variables[r.key, r.life]
            new = update(r, old)
            value = r.value | fields(r, old, new)
            variables[r.key, r.life] = new
            return [replace(r, value=value)]

        return rejects.each(one, records)

    return step


def running(add, result):
    """`add(total or None, record)` gives the next total, and `result(total, record)` the row."""

    def step(records, rejects):
        totals, rows = {}, {}

        def one(r):
            total = add(totals.get(r.key), r)
            change = replace(r, value=result(total, r), before=rows.get(r.key))
            totals[r.key], rows[r.key] = total, change.value
            return [change]

        return rejects.each(one, records)

    return step


def expiring(step, ttl, by_watermark):
    """For a step that emits nothing when a key expires: the key's later records count as another key's."""

    def with_lives(records, rejects):
        lives, greatest, renamed = Counter(), {}, []
        for r in records:
            if r.key in greatest and greatest[r.key] + ttl <= (r.watermark if by_watermark else r.time):
                lives[r.key] += 1
                del greatest[r.key]
            greatest[r.key] = max(greatest.get(r.key, r.time), r.time)
            renamed.append(replace(r, life=lives[r.key]))
        return [replace(r, life=0) for r in step(renamed, rejects)]

    return with_lives


def first(records, _rejects):
    firsts = {}
    for r in records:
        firsts.setdefault((r.key, r.life), r)
    return list(firsts.values())


def changes_of(upserts):
    """Gives records that each hold their key's new row, or None, as changes."""
    rows, changes = {}, []
    for r in upserts:
        changes.append(replace(r, before=rows.get(r.key)))
        rows[r.key] = r.value
    return changes


def latest(records, _rejects):
    return changes_of(records)


def top(limit, by):
    """The greatest first, null last, and of equals the earliest."""

    def step(records, rejects):
        ranked = defaultdict(list)

        def one(r):
            score, best = by(r), ranked[r.key]
            order = (score is None, -(score or 0))
            place = sum(other <= order for other, _ in best)
            best[:] = [*best[:place], (order, r.value), *best[place:]][:limit]
            return [replace(r, key=(r.key, rank), value=row) for rank, (_, row) in enumerate(best, 1) if rank > place]

        return changes_of(rejects.each(one, records))

    return step


def until(add, result, condition):
    def step(records, rejects):
        totals, done = {}, set()

        def one(r):
            total = add(None if r.key in done else totals.get(r.key), r)
            if r.key in done:
                return []
            totals[r.key], row = total, result(total, r)
            if not condition(row):
                return []
            done.add(r.key)
            return [replace(r, value=row)]

        return rejects.each(one, records)

    return step


def regrouped(key, term, result):
    """`term(row)` is what a row adds to its group, and `result` makes the group's row from a `Counter` of those."""

    def step(changes, _rejects):
        groups, upserts = defaultdict(Counter), []
        for change in changes:
            touched = {}
            for row, sign in ((change.before, -1), (change.value, 1)):
                if row is not None:
                    group = touched[key(row)] = groups[key(row)]
                    group[term(row)] += sign
                    if not group[term(row)]:
                        del group[term(row)]
            upserts += [replace(change, key=k, value=result(g) if g else None) for k, g in touched.items()]
        return changes_of(upserts)

    return step


def on_rows(function):
    """Maps a table's rows. `function(record)` gives None to delete one."""

    def row(change, value):
        return None if value is None else function(Record(value, change.key))

    return per_record(lambda c: [replace(c, value=row(c, c.value), before=row(c, c.before))])


def updates(changes, _rejects):
    return [replace(change, before=None) for change in changes if change.value != change.before]


def changes(function):
    """`function(before, after)` gives the value."""
    return per_record(
        lambda c: [] if c.value == c.before else [replace(c, value=function(c.before, c.value), before=None)]
    )


def final(changes, _rejects):
    rows = {change.key: change.value for change in changes}
    return [Record(rows[key], key) for key in sorted(rows, key=key_order) if rows[key] is not None]


def chain(steps):
    def step(records, rejects):
        for each in steps:
            records = each(records, rejects)
        return records

    return step


def fork(branches, records, rejects):
    """What the branches give, with the number of each. A record goes through them in turn, before the next one does."""
    marked = [replace(r, forks=(*r.forks, place)) for place, r in enumerate(records)]
    merged = [(number, r) for number, branch in enumerate(branches) for r in branch(marked, rejects)]
    return [(number, replace(r, forks=r.forks[:-1])) for number, r in sorted(merged, key=lambda one: one[1].forks[-1])]


def diamond(branches):
    return lambda records, rejects: [r for _, r in fork(branches, records, rejects)]
