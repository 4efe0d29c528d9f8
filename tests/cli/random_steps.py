"""Seeded random steps with one input, each with its meaning in the plain loop.

Every step keeps the fields `a`, `b`, `s` and `xs`, so that any step can follow any other.
"""

import random
from dataclasses import dataclass, field

from cli import plain_loop as loop
from cli import plain_windows as windows
from cli.plain_loop import MS

KEY_TYPES = ["int", "string", "pair"]


@dataclass
class Flow:
    """What the generator has to know about a stream to pick its next step."""

    key: str | None = None  # The key's type.
    variables: frozenset = frozenset({"time", "offset"})
    growth: int = 1  # Roughly how many records one of the input has become.
    has_source_watermark: bool = True  # Else the loop knows what is late, but not when timers fire.
    is_ordered: bool = True  # Else the loop knows its records, but not their order.
    deletes: bool = False  # As a table.


@dataclass
class Steps:
    yaml: list = field(default_factory=list)
    model: list = field(default_factory=list)

    def add(self, yaml, model):
        self.yaml.append(yaml)
        self.model.append(model)


def nullable(function):
    return lambda *values: None if None in values else function(*values)


def as_int(text):
    if text is not None and not text.isdigit():
        raise loop.BadRecord
    return None if text is None else int(text)


def either(first, second):
    return second if first is None else first


modulo = nullable(lambda value, divisor: value % divisor)
plus = nullable(lambda x, y: x + y)


def extreme(pick, x, y):
    return either(x, y) if None in (x, y) else pick(x, y)


def add_to_total(total, a, b, s):
    count, count_a, sum_a, min_b, max_b, first_s, _ = total or (0, 0, None, None, None, s, None)
    sum_a = extreme(plus, sum_a, a)
    return (count + 1, count_a + (a is not None), sum_a, extreme(min, min_b, b), extreme(max, max_b, b), first_s, a)


class StepGenerator:
    def __init__(self, seed, is_endless):
        self.random = random.Random(seed)
        self.is_endless = is_endless
        self.rejects_bad = self.random.random() < 0.5
        self.max_delay = self.random.choice([0, 500, 5000] + [None] * (not is_endless))

    def number(self, flow):
        """An int expression over a record, with its meaning."""
        n = self.random.choice([2, 7, 100, 5000])
        choices = [
            (f"a % {n}", lambda r: modulo(r.value["a"], n)),
            (f"(a + b) % {n}", lambda r: modulo(plus(r.value["a"], r.value["b"]), n)),
            (f"coalesce(b, a, {n})", lambda r: either(either(r.value["b"], r.value["a"]), n)),
        ]
        if self.rejects_bad:
            choices.append(("cast(s as int)", lambda r: as_int(r.value["s"])))
        if flow.key == "int":
            choices.append(("$key", lambda r: r.key))
        if "time" in flow.variables:
            choices.append((f"epoch_ms($time) % {n}", lambda r: r.time // MS % n))
        if "offset" in flow.variables:
            choices.append(("$offset + $partition", lambda r: r.offset))
        if "index" in flow.variables:
            choices.append(("$index", lambda r: r.index))
        if "window" in flow.variables:
            text = "(epoch_ms($window_start) + epoch_ms($window_end)) % 9973"
            choices.append((text, lambda r: sum(bound // MS for bound in r.window) % 9973))
        return self.random.choice(choices)

    def filter(self, flow, steps):
        text, value = self.number(flow)
        steps.add({"filter": f"({text}) % 5 <> 1"}, loop.keep(lambda r: modulo(value(r), 5) not in (None, 1)))

    def set(self, flow, steps):
        name, (text, value) = self.random.choice("ab"), self.number(flow)
        steps.add({"set": {name: text}}, loop.assign(lambda r: {name: value(r)}))

    def map(self, flow, steps):
        (text, value), (key_text, key) = self.number(flow), self.number(flow)
        fields = {"a": "b", "b": text, "$key": key_text, "s": "s", "xs": "xs"}
        steps.add({"map": fields}, loop.assign(lambda r: {"a": r.value["b"], "b": value(r)}, key))
        flow.key = "int"

    def key(self, flow, kind):
        """An expression for a key of that type, with its meaning."""
        return {
            "int": self.number(flow),
            "string": ("s", lambda r: r.value["s"]),
            "pair": ({"s": "s", "odd": "a % 2"}, lambda r: (r.value["s"], modulo(r.value["a"], 2))),
        }[kind]

    def key_by(self, flow, steps, kind=None):
        kind = kind or self.random.choice(KEY_TYPES)
        flow.key, (argument, key) = kind, self.key(flow, kind)
        steps.add({"key_by": argument}, loop.assign(lambda r: {}, key))

    def flat_map(self, flow, steps):
        steps.add({"flat_map": "xs", "as": "b"}, loop.flat_map(lambda r: r.value["xs"], "b"))
        flow.variables |= {"index"}
        flow.growth *= 2

    def state(self, flow, steps):
        (text, value), (shown_text, shown) = self.number(flow), self.number(flow)
        if self.random.random() < 0.5:
            text = f"(coalesce($old.h, 0) * 31 + coalesce({text}, 0)) % 9973"

            def update(r, old):
                return {"h": (either(old["h"], 0) * 31 + either(value(r), 0)) % 9973, "seen": r.value["s"]}
        else:

            def update(r, _old):
                return {"h": value(r), "seen": r.value["s"]}

        yaml = {
            "state": {"h": "int", "seen": "string"},
            "update": {"seen": "s", "h": text},
            "set": {"a": "$new.h", "b": f"$old.h + ({shown_text})", "s": "$old.seen"},
        }
        model = loop.state(update, lambda r, old, new: {"a": new["h"], "b": plus(old["h"], shown(r)), "s": old["seen"]})
        steps.add(*self.perhaps_expiring(flow, yaml, model))

    def aggregates(self, flow):
        """The entries of an aggregate, how it adds a record, and how it makes a row."""
        text, value = self.number(flow)
        rows = [
            (
                {"a": "count(*)", "b": f"sum({text})", "s": "cast(max(b) as string)", "xs": f"[count({text}), min(b)]"},
                lambda t, r: {"a": t[0], "b": t[2], "s": nullable(str)(t[4]), "xs": [t[1], t[3]]},
            ),
            (
                {"a": f"last({text}) % 3", "b": "max(b)", "s": "first(s)", "xs": "[min(b)]"},
                lambda t, r: {"a": modulo(t[6], 3), "b": t[4], "s": t[5], "xs": [t[3]]},
            ),
        ]
        if "time" in flow.variables:
            entries = {"a": "epoch_ms($time) // 5000", "b": f"count({text}) // 9", "s": "first(s)", "xs": "[1, 2]"}
            rows.append((entries, lambda t, r: {"a": r.time // MS // 5000, "b": t[1] // 9, "s": t[5], "xs": [1, 2]}))
        entries, result = self.random.choice(rows) if flow.is_ordered else rows[0]
        return entries, lambda total, r: add_to_total(total, value(r), r.value["b"], r.value["s"]), result

    def until(self, flow, steps):
        entries, add, result = self.aggregates(flow)
        model = loop.until(add, result, lambda row: modulo(row["a"], 2) == 0)
        steps.add({"aggregate": entries, "until": "a % 2 = 0"}, model)

    def first(self, flow, steps):
        steps.add(*self.perhaps_expiring(flow, {"first": None}, loop.first))
        steps.add("updates", loop.chain([]))

    def perhaps_expiring(self, flow, yaml, model):
        if not flow.has_source_watermark or self.random.random() < 0.5:
            return yaml, model
        ttl = self.random.choice([300, 20_000])
        return yaml | {"ttl": f"{ttl}ms"}, loop.expiring(model, ttl * MS, self.max_delay is not None)

    def make_table(self, flow, steps):
        """Starts a table with the stream's keys."""
        kind = self.random.choice(["aggregate", "aggregate", "latest", "latest", "first"])
        if kind == "aggregate":
            entries, add, result = self.aggregates(flow)
            steps.add({"aggregate": entries}, loop.running(add, result))
        else:
            steps.add(kind, getattr(loop, kind))
        flow.deletes = False

    def change_table(self, flow, steps):
        if self.random.random() < 0.3:
            steps.add({"set": {"a": "a % 2", "b": "1"}}, loop.on_rows(halved))
        if self.random.random() < 0.3:
            steps.add({"filter": "a % 3 <> 0"}, loop.on_rows(lambda r: r.value if modulo(r.value["a"], 3) else None))
            flow.deletes = True

    def regroup(self, flow, steps):
        n = self.random.choice([2, 100, 5000])
        steps.add({"key_by": f"a % {n}"}, loop.chain([]))
        entries = {"a": "count(*)", "b": "sum(b % 20)", "s": "cast(max(b % 20) as string)"}
        model = loop.regrouped(lambda row: modulo(row["a"], n), lambda row: modulo(row["b"], 20), group_row)
        steps.add({"aggregate": entries | {"xs": "[count(distinct b % 20)]"}}, model)
        flow.key, flow.deletes = "int", True

    def end_table(self, flow, steps, ways=("updates", "changes", "final")):
        self.change_table(flow, steps)
        if self.random.random() < 0.3:
            self.regroup(flow, steps)
        is_refused = {"updates": flow.deletes, "changes": False, "final": self.is_endless}
        way = self.random.choice([way for way in ways if not is_refused[way]])
        if way == "changes":
            steps.add("changes", loop.changes(change_row))
            fields = {"a": "after.a", "b": "before.b", "s": "case when op = 'u' then after.s else op end"}
            steps.add({"map": fields | {"xs": "after.xs"}}, loop.chain([]))
        else:
            steps.add(way, getattr(loop, way))
        if way == "final":
            flow.variables, flow.has_source_watermark, flow.is_ordered = frozenset(), False, True

    def table(self, flow, steps, **ways):
        self.make_table(flow, steps)
        self.end_table(flow, steps, **ways)

    def top(self, flow, steps, **ways):
        limit, (text, value) = self.random.choice([1, 3]), self.number(flow)
        steps.add({"top": limit, "by": text}, loop.top(limit, value))
        flow.key, flow.deletes = f"rank of {flow.key}", False
        flow.growth *= min(limit, 2)
        self.end_table(flow, steps, **ways)

    def hops(self, flow):
        size, every = self.random.choice([(1000, 1000), (10_000, 10_000), (3000, 1000), (5000, 2000)])
        flow.growth *= size // every
        window = {"tumble": f"{size}ms"} if size == every else {"hop": f"{size}ms", "every": f"{every}ms"}
        return window, size * MS, every * MS

    def window(self, flow, steps):
        entries, add, result = self.aggregates(flow)
        if self.random.random() < 0.4:
            gap = self.random.choice([30, 2000])
            window, model = {"session": f"{gap}ms"}, windows.sessions(gap * MS, add, result)
        else:
            window, size, every = self.hops(flow)
            model = windows.hopping(size, every, add, result)
        steps.add({"aggregate": entries, "window": window}, model)
        flow.variables, flow.has_source_watermark, flow.is_ordered = frozenset({"time", "window"}), False, True

    def running_window(self, flow, steps, **ways):
        (entries, add, result), (window, size, every) = self.aggregates(flow), self.hops(flow)
        model = windows.hopping(size, every, add, result, updates=True)
        steps.add({"aggregate": entries, "window": window, "emit": "updates"}, model)
        flow.key, flow.deletes, flow.variables = f"window of {flow.key}", False, flow.variables | {"window"}
        self.end_table(flow, steps, **ways)

    def sliding(self, flow, steps):
        entries, add, result = self.aggregates(flow)
        if "time" in flow.variables and self.random.random() < 0.5:
            span = self.random.choice([50, 1000])
            window, model = {"trailing": f"{span}ms"}, windows.trailing(span * MS, add, result)
        else:
            count, every = self.random.choice([(2, 2), (5, 1), (4, 3), (2, 3)])
            window, model = {"count": count, "every": every}, windows.counted(count, every, add, result)
        steps.add({"aggregate": entries, "window": window}, model)
        flow.variables -= {"window"}

    def steps(self, flow, count, in_diamond):
        """In a diamond, every result comes at once from a record."""
        steps, ways = Steps(), {"ways": ("updates", "changes")} if in_diamond else {}
        for _ in range(count):
            kinds = [self.filter, self.set, self.map, self.key_by, self.key_by, self.key_by, self.state, self.sliding]
            kinds += [self.random.choice([self.first, self.until]), lambda *both: self.table(*both, **ways)]
            if flow.growth < 4:
                kinds += [self.flat_map, lambda *both: self.top(*both, **ways)]
            if flow.growth < 4 and "time" in flow.variables:
                kinds += [lambda *both: self.running_window(*both, **ways)] + [self.window] * 2 * (not in_diamond)
            self.random.choice(kinds)(flow, steps)
        return steps


def group_row(terms):
    """The row of a group, from how often each number is in it."""
    known = {term: count for term, count in terms.items() if term is not None}
    total = sum(term * count for term, count in known.items()) if known else None
    return {"a": terms.total(), "b": total, "s": nullable(str)(max(known, default=None)), "xs": [len(known)]}


def change_row(before, after):
    op = "c" if before is None else "d" if after is None else "u"
    before, after = before or {}, after or {}
    return {"a": after.get("a"), "b": before.get("b"), "s": after["s"] if op == "u" else op, "xs": after.get("xs")}


def halved(record):
    return record.value | {"a": modulo(record.value["a"], 2), "b": 1}
