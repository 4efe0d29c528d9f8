"""Seeded random jobs and inputs, each with the output that the plain loop gives.

Every step keeps the fields `a`, `b`, `s` and `xs`, so that any step can follow any other.
"""

import json
import random
from collections import Counter
from dataclasses import dataclass, field, replace

from cli import plain_loop as loop
from cli.runner import json_lines

SCHEMA = "{t: timestamp(ms), a: int, b: int, s: string, xs: [int]}"


@dataclass
class Case:
    job: str  # It reads `in.jsonl`.
    input: str
    outputs: dict  # The text of each file that it writes. The first is the sink `out0`, and so on.
    rejects: Counter  # How many are `bad` and how many `late`.

    def write(self, keyline):
        keyline.write("job.yaml", self.job)
        keyline.write("in.jsonl", self.input)


@dataclass
class Flow:
    """What the generator has to know about a stream to pick its next step."""

    key: str | None = None  # The key's type.
    variables: frozenset = frozenset({"time", "offset"})
    growth: int = 1  # Roughly how many records one of the input has become.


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


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.rejects_bad = self.random.random() < 0.5
        self.streams = {}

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
            choices.append((f"epoch_ms($time) % {n}", lambda r: r.time % n))
        if "offset" in flow.variables:
            choices.append(("$offset + $partition", lambda r: r.offset))
        if "index" in flow.variables:
            choices.append(("$index", lambda r: r.index))
        if "window" in flow.variables:
            choices.append(("(epoch_ms($window_start) + epoch_ms($window_end)) % 9973", lambda r: sum(r.window) % 9973))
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

    def key_by(self, flow, steps):
        text, value = self.number(flow)
        flow.key, argument, key = self.random.choice(
            [
                ("int", text, value),
                ("string", "s", lambda r: r.value["s"]),
                ("pair", {"s": "s", "odd": "a % 2"}, lambda r: (r.value["s"], modulo(r.value["a"], 2))),
            ]
        )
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
        steps.add(yaml, model)

    def aggregates(self, flow, result_flow):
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
        if "time" in result_flow.variables:
            entries = {"a": "epoch_ms($time) // 5000", "b": f"count({text}) // 9", "s": "first(s)", "xs": "[1, 2]"}
            rows.append((entries, lambda t, r: {"a": r.time // 5000, "b": t[1] // 9, "s": t[5], "xs": [1, 2]}))
        entries, result = self.random.choice(rows)
        return entries, lambda total, r: add_to_total(total, value(r), r.value["b"], r.value["s"]), result

    def table(self, flow, steps, may_end=True):
        entries, add, result = self.aggregates(flow, flow)
        steps.add({"aggregate": entries}, loop.running(add, result))
        ends = may_end and self.random.random() < 0.4
        if self.random.random() < 0.4:
            steps.add({"set": {"a": "a % 2", "b": "1"}}, loop.on_rows(halved))
        if ends and self.random.random() < 0.5:
            steps.add({"filter": "a % 3 <> 0"}, loop.on_rows(lambda r: r.value if modulo(r.value["a"], 3) else None))
        steps.add(*(("final", loop.final) if ends else ("updates", loop.updates)))
        if ends:
            flow.variables = frozenset()

    def window(self, flow, steps):
        size, every = self.random.choice([(1000, 1000), (10_000, 10_000), (3000, 1000), (5000, 2000)])
        window = {"tumble": f"{size}ms"} if size == every else {"hop": f"{size}ms", "every": f"{every}ms"}
        entries, add, result = self.aggregates(flow, flow)
        steps.add({"aggregate": entries, "window": window}, loop.windowed(size, every, add, result))
        flow.variables = frozenset({"time", "window"})
        flow.growth *= size // every

    def stream(self, source, flow, in_diamond):
        """Adds a stream of a few steps, and gives its name and its model."""
        steps = Steps()
        for _ in range(self.random.randint(1, 3)):
            kinds = [self.filter, self.set, self.map, self.key_by, self.key_by, self.state]
            kinds.append(lambda flow, steps: self.table(flow, steps, may_end=not in_diamond))
            if flow.growth < 4:
                kinds.append(self.flat_map)
            if flow.growth < 4 and "time" in flow.variables and not in_diamond:
                kinds += [self.window, self.window]
            self.random.choice(kinds)(flow, steps)
        return self.name({"from": source, "steps": steps.yaml}), loop.chain(steps.model)

    def diamond(self, source, flow):
        flows = [replace(flow), replace(flow)]
        names, models = zip(*(self.stream(source, each, in_diamond=True) for each in flows), strict=True)
        flow.variables = flows[0].variables & flows[1].variables
        flow.growth = flows[0].growth + flows[1].growth
        steps = Steps()
        if flows[0].key == flows[1].key:
            flow.key = flows[0].key
        else:
            flow.key = None
            self.key_by(flow, steps)
        return self.name({"from": list(names), "steps": steps.yaml}), loop.chain([loop.diamond(models), *steps.model])

    def name(self, stream):
        name = f"s{len(self.streams)}"
        self.streams[name] = stream
        return name

    def values(self, count):
        """Records in rough time order, with None for a line that is bad."""
        pick, keys, time = self.random, self.random.choice([3, 200, 20_000]), 1_700_000_000_000

        def sometimes_null(value):
            return None if pick.random() < 0.03 else value

        for _ in range(count):
            time += pick.randrange(40)
            value = {
                "t": time - (pick.randrange(15_000) if pick.random() < 0.02 else pick.randrange(300)),
                "a": sometimes_null(pick.randrange(keys)),
                "b": sometimes_null(pick.randrange(1000)),
                "s": sometimes_null(pick.choice(["x", "é\n"]) if pick.random() < 0.02 else str(pick.randrange(keys))),
                "xs": sometimes_null([pick.randrange(50) for _ in range(pick.randrange(4))]),
            }
            is_bad = self.rejects_bad and pick.random() < 0.002
            yield pick.choice([None, value | {"t": None}]) if is_bad else value


def halved(record):
    return record.value | {"a": modulo(record.value["a"], 2), "b": 1}


def to_yaml(node, indent=""):
    if isinstance(node, dict) and node:
        return "".join(f"\n{indent}{name}:{to_yaml(item, indent + '  ')}" for name, item in node.items())
    if isinstance(node, list) and node:
        return "".join(f"\n{indent}-{to_yaml(item, indent + '  ')}" for item in node)
    return " " + (node if isinstance(node, str) and not node.startswith("[") else json.dumps(node))


def random_case(seed, count=6000, line_bytes=200):
    """`count` lines of about `line_bytes`, most of which is a field that the job does not declare."""
    generator, rejects, flow = Generator(seed), loop.Rejects(), Flow()
    pick = generator.random
    values = list(generator.values(count))
    max_delay = pick.choice([None, 0, 500, 5000])
    name, records, outputs = "in", loop.source(values, max_delay, rejects), {}
    stages = pick.randint(2, 4)
    for stage in range(stages):
        forks = flow.growth < 4 and pick.random() < 0.35
        name, model = generator.diamond(name, flow) if forks else generator.stream(name, flow, in_diamond=False)
        records = model(records, rejects)
        if stage == stages - 1 or pick.random() < 0.4:
            outputs[name] = json_lines(record.value for record in records)

    streams = list(generator.streams.items())
    pick.shuffle(streams)
    source = {"read": "in.jsonl", "schema": SCHEMA, "time": "t"}
    job = {
        "on_error": "reject" if generator.rejects_bad else "stop",
        "sources": {"timed": source if max_delay is None else source | {"max_delay": f"{max_delay}ms"}},
        "streams": dict(streams) | {"in": {"from": "timed", "steps": [{"drop": "t"}]}},
        "sinks": {f"out{i}": {"from": stream, "write": f"{stream}.jsonl"} for i, stream in enumerate(outputs)},
    }
    padding = {"padding": "." * max(0, line_bytes - 80)}
    lines = json_lines(({"a": "many"} if value is None else value) | padding for value in values)
    files = {f"{stream}.jsonl": text for stream, text in outputs.items()}
    return Case(to_yaml(job).lstrip() + "\n", lines, files, +rejects.counts)
