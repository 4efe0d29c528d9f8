"""What each step means, as a loop over a list. Each function gives a step: `(records, rejects) -> records`."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace


class BadRecord(Exception):
    """An expression cannot be evaluated."""


@dataclass(slots=True)
class Record:
    value: dict
    key: object = None
    time: int | None = None  # In milliseconds.
    watermark: int | None = None  # Of its source, just before it came.
    offset: int | None = None
    index: int | None = None
    window: tuple | None = None
    forks: tuple = ()  # Its place in the input of each diamond that it is in.
    before: dict | None = None  # In a table's change, the old row. The value is None once the row is deleted.


@dataclass
class Rejects:
    counts: Counter = field(default_factory=Counter)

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
    records, watermark = [], None
    for line, value in enumerate(values, 1):
        if value is None or value["t"] is None:
            rejects.counts["bad"] += 1
            continue
        fields = {name: item for name, item in value.items() if name != "t"}
        records.append(Record(fields, time=value["t"], watermark=watermark, offset=line))
        if max_delay is not None and (watermark is None or value["t"] - max_delay > watermark):
            watermark = value["t"] - max_delay
    return records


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
            old = variables[r.key]
            new = update(r, old)
            value = r.value | fields(r, old, new)
            variables[r.key] = new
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


def on_rows(function):
    """Maps a table's rows. `function(record)` gives None to delete one."""

    def row(change, value):
        return None if value is None else function(Record(value, change.key))

    return per_record(lambda c: [replace(c, value=row(c, c.value), before=row(c, c.before))])


def updates(changes, _rejects):
    return [replace(change, before=None) for change in changes if change.value != change.before]


def final(changes, _rejects):
    rows = {change.key: change.value for change in changes}
    return [Record(rows[key], key) for key in sorted(rows, key=key_order) if rows[key] is not None]


def windowed(size, every, add, result):
    def step(records, rejects):
        totals = {}

        def one(r):
            ends = range(r.time // every * every + size, r.time, -every)
            still_open = [end for end in ends if r.watermark is None or end > r.watermark]
            add(None, r)  # A bad record is bad even if it is also late.
            for end in still_open:
                totals[end, r.key] = add(totals.get((end, r.key)), r)
            rejects.counts["late"] += len(still_open) < len(ends)
            return []

        rejects.each(one, records)
        out = []
        for end, key in sorted(totals, key=key_order):
            record = Record({}, key, time=end - 1, window=(end - size, end))
            out.append(replace(record, value=result(totals[end, key], record)))
        return out

    return step


def chain(steps):
    def step(records, rejects):
        for each in steps:
            records = each(records, rejects)
        return records

    return step


def diamond(branches):
    """Each record goes through the branches in turn, before the next one does."""

    def step(records, rejects):
        marked = [replace(r, forks=(*r.forks, place)) for place, r in enumerate(records)]
        merged = [r for branch in branches for r in branch(marked, rejects)]
        return [replace(r, forks=r.forks[:-1]) for r in sorted(merged, key=lambda r: r.forks[-1])]

    return step
