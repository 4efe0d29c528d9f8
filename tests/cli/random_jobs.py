"""Seeded random jobs and inputs, each with the output that the plain loop gives."""

import json
from collections import Counter
from dataclasses import dataclass, replace

from cli import plain_joins as joins
from cli import plain_loop as loop
from cli.plain_joins import OTHER, OWN
from cli.plain_loop import MS
from cli.random_steps import KEY_TYPES, Flow, StepGenerator, Steps, either, modulo
from cli.runner import json_lines

SCHEMA = "{t: timestamp(ms), a: int, b: int, s: string, xs: [int]}"
JOINED = {"a": "coalesce(a, o.b)", "b": "o.a", "s": "coalesce(o.s, s)", "xs": "xs"}


@dataclass
class Case:
    tree: dict  # The job file.
    inputs: dict  # The text of each file that it reads.
    outputs: dict  # The text of each file that it writes. The first is the sink `out0`, and so on.
    unordered: set  # The outputs whose lines may come in any order.
    rejects: Counter  # How many are `bad` and how many `late`.

    @property
    def job(self):
        return to_yaml(self.tree).lstrip() + "\n"

    def write(self, keyline):
        for name, text in ({"job.yaml": self.job} | self.inputs).items():
            keyline.write(name, text)

    def check(self, name, written, context, in_any_order=False):
        """Names the first line that differs, since a diff of megabytes takes minutes."""
        got, wanted = (text.split("\n") for text in (written, self.outputs[name]))
        if in_any_order or name in self.unordered:
            got, wanted = sorted(got), sorted(wanted)
        for number, (one, other) in enumerate(zip(got, wanted, strict=False), 1):
            assert one == other, f"line {number} of {name} {context} is {one}, not {other}, from\n{self.job}"
        assert len(got) == len(wanted), f"the length of {name} {context}, from\n{self.job}"

    def check_files(self, keyline, context):
        for name in self.outputs:
            self.check(name, keyline.read(name), context)
        self.check_rejects(keyline.rejects(), context)

    def check_rejects(self, rejects, context):
        kinds = Counter(reject["kind"] for reject in rejects)
        assert kinds == self.rejects, f"{kinds}, not {self.rejects}, {context}, from\n{self.job}"


@dataclass(frozen=True)
class Reading:
    """What a job has to allow for if its inputs are to be read from something other than one file each."""

    is_endless: bool = False  # So a record far ahead in time, which the job does not otherwise see, closes all.
    has_line_numbers: bool = True
    has_bad_lines: bool = True


FILES = Reading()


def joined(own, other):
    own, other = own or {}, other or {}
    a, s = either(own.get("a"), other.get("b")), either(other.get("s"), own.get("s"))
    return {"a": a, "b": other.get("a"), "s": s, "xs": own.get("xs")}


@dataclass
class Side:
    """One input of a lookup or a join."""

    flow: Flow
    steps: Steps


class Generator(StepGenerator):
    """Each stage adds streams after one or two others, and gives its last one's name and its model."""

    def __init__(self, seed, reading):
        super().__init__(seed, reading.is_endless)
        self.has_bad_lines = self.rejects_bad and reading.has_bad_lines
        self.streams = {}

    def name(self, source, steps):
        name = f"s{len(self.streams)}"
        self.streams[name] = {"from": source, "steps": steps.yaml}
        return name

    def stream(self, sources, flow, in_diamond=False):
        steps = self.steps(flow, self.random.randint(1, 3), in_diamond)
        return self.name(sources[0], steps), loop.chain(steps.model)

    def diamond(self, sources, flow):
        flows = [replace(flow), replace(flow)]
        names, models = zip(*(self.stream(sources, each, in_diamond=True) for each in flows), strict=True)
        flow.variables = flows[0].variables & flows[1].variables
        steps = Steps()
        if flows[0].key == flows[1].key:
            flow.key = flows[0].key
        else:
            flow.key = None
            self.key_by(flow, steps)
        return self.name(list(names), steps), loop.chain([loop.diamond(models), *steps.model])

    def merge(self, sources, flow):
        steps, flow.has_source_watermark = Steps(), False
        self.key_by(flow, steps)
        self.random.choice([self.state, self.sliding, self.first])(flow, steps)
        return self.name(sources, steps), lambda both, rejects: loop.chain(steps.model)(
            loop.in_time_order(both), rejects
        )

    def relation(self, sources, flow):
        """A lookup or a join, between two branches of one stream or between two sources."""
        own, other = (Side(each := replace(flow), self.steps(each, self.random.randint(0, 1), True)) for _ in "ab")
        self.key_by(other.flow, other.steps)
        # What a table holds when another endless source's record comes is left to timing.
        has_tables = len(sources) == 1 or not self.is_endless
        make = self.random.choice([self.stream_join] + [self.lookup, self.table_join] * has_tables)
        after = Steps()
        verb, options, model = make(own, other, flow, after, has_one_source=len(sources) == 1)
        own.steps.yaml += [{verb: self.name(sources[-1], other.steps), "as": "o"} | options, {"map": JOINED}]
        own.steps.yaml += after.yaml
        # A lookup's table comes first.
        order = (OTHER, OWN) if verb == "lookup" else (OWN, OTHER)
        branches = [loop.chain((own, other)[side].steps.model) for side in order]

        def step(records, rejects):
            if len(sources) == 1:
                sides = [(order[number], r) for number, r in loop.fork(branches, records, rejects)]
            else:
                sides = [
                    (side, r)
                    for side, branch in zip(order, branches, strict=True)
                    for r in branch(records[side], rejects)
                ]
            return loop.chain([model, *after.model])(sides, rejects)

        return self.name(sources[0], own.steps), step

    def lookup(self, own, other, flow, after, has_one_source):
        is_as_of = "time" in flow.variables and self.random.random() < 0.4
        self.make_table(other.flow, other.steps)
        self.change_table(other.flow, other.steps)
        if self.random.random() < 0.5:
            self.key_by(own.flow, own.steps, other.flow.key)
            options, on = {}, lambda r: r.key
        else:
            text, on = self.key(own.flow, other.flow.key)
            options = {"on": text}
        flow.key, flow.variables = own.flow.key, own.flow.variables
        if not is_as_of:
            return "lookup", options, joins.lookup(on, joined)
        self.after_timers(flow, after, has_one_source and flow.has_source_watermark)
        return "lookup", options | {"as_of": "time"}, joins.lookup_as_of(on, joined)

    def stream_join(self, own, other, flow, after, has_one_source):
        self.key_by(own.flow, own.steps, other.flow.key)
        reach = (
            self.random.choice([None, (0, 100), (40, 0), (3000, 3000), (500, 2000)])
            if "time" in flow.variables
            else None
        )
        kind = self.random.choice(["inner", "left", "outer"]) if reach or not self.is_endless else "inner"
        within = {"before": f"{reach[0]}ms", "after": f"{reach[1]}ms"} if reach else "forever"
        flow.key, flow.variables = own.flow.key, own.flow.variables & other.flow.variables
        if not has_one_source:
            flow.variables &= {"time"}
        if not has_one_source and kind == "inner" and not reach:
            # Whether a pair is late further on depends on which of its records came second.
            flow.variables = frozenset()
        self.after_timers(flow, after, has_one_source and (flow.has_source_watermark or kind == "inner" or not reach))
        model = joins.stream_join(kind, reach and (reach[0] * MS, reach[1] * MS), joined, has_one_source)
        return "join", {"type": kind, "within": within}, model

    def after_timers(self, flow, after, is_ordered):
        flow.is_ordered, flow.has_source_watermark = is_ordered, False
        if not is_ordered and "time" in flow.variables and self.random.random() < 0.5:
            self.window(flow, after)

    def table_join(self, own, other, flow, after, has_one_source):
        is_foreign = other.flow.key != "pair" and self.random.random() < 0.5
        self.key_by(own.flow, own.steps, self.random.choice(KEY_TYPES) if is_foreign else other.flow.key)
        for side in (own, other):
            self.make_table(side.flow, side.steps)
            self.change_table(side.flow, side.steps)
        # Which of two sources' rows under a null key an outer join refuses is left to timing.
        may_be_outer = has_one_source and self.rejects_bad and not is_foreign
        options = {"type": self.random.choice(["inner", "left"] + ["outer"] * may_be_outer)}
        if is_foreign:
            options["on"], on = (
                ("s", lambda row: row["s"])
                if other.flow.key == "string"
                else ("b % 5000", lambda row: modulo(row["b"], 5000))
            )
            model = joins.foreign_key_join(options["type"], on, joined)
        else:
            model = joins.table_join(options["type"], joined)
        flow.key, flow.variables = own.flow.key, own.flow.variables & other.flow.variables
        flow.deletes = own.flow.deletes or other.flow.deletes or is_foreign
        self.end_table(flow, after, **({} if has_one_source else {"ways": ["final"]}))
        return "join", options, model

    def stage(self, sources, flow, records, count):
        """Adds streams that give neither too few records nor too many. Gives the last, its flow, records and rejects."""
        kinds = [self.stream, self.stream, self.diamond, self.relation, self.relation]
        for attempt in range(20):
            streams, after, rejects = dict(self.streams), replace(flow), loop.Rejects(allowance=3 * count)
            name, model = self.random.choice(kinds if len(sources) == 1 else [self.merge] + [self.relation] * 3)(
                sources, after
            )
            try:
                results = model(records, rejects)
            except loop.TooMuchWork:
                results = None
            if results is not None and len(results) <= 6 * count and (len(results) > count / 100 or attempt > 2):
                return name, replace(after, growth=len(results) // count + 1), results, rejects.counts
            self.streams = streams
        raise loop.TooMuchWork

    def values(self, count, keys, width):
        """Records in rough time order, with None for a line that is bad."""
        pick, time = self.random, 1_700_000_000_000

        def sometimes_null(value):
            return None if pick.random() < 0.03 else value

        for _ in range(count):
            time += pick.randrange(40)
            value = {
                "t": time - (pick.randrange(15_000) if pick.random() < 0.02 else pick.randrange(300)),
                "a": sometimes_null(pick.randrange(keys)),
                "b": sometimes_null(pick.randrange(1000)),
                "s": sometimes_null(
                    pick.choice(["x", "é\n"]) if pick.random() < 0.02 else str(pick.randrange(keys)).zfill(width)
                ),
                "xs": sometimes_null([pick.randrange(50) for _ in range(pick.randrange(4))]),
            }
            is_bad = self.has_bad_lines and pick.random() < 0.002
            yield pick.choice([None, value | {"t": None}]) if is_bad else value


def to_yaml(node, indent=""):
    if isinstance(node, dict) and node:
        return "".join(f"\n{indent}{name}:{to_yaml(item, indent + '  ')}" for name, item in node.items())
    if isinstance(node, list) and node:
        return "".join(f"\n{indent}-{to_yaml(item, indent + '  ')}" for item in node)
    if node is None:
        return ""
    return " " + (node if isinstance(node, str) and not node.startswith("[") else json.dumps(node))


def random_case(seed, count=6000, line_bytes=200, width=0, reading=FILES):
    """Each source has `count` lines of about `line_bytes`, most of which is a field that the job does not declare.

    With a `width`, there are many keys, and the text `s` is that long, so that states are large.
    """
    generator, rejects = Generator(seed, reading), loop.Rejects()
    flow = Flow() if reading.has_line_numbers else Flow(variables=frozenset({"time"}))
    pick, max_delay = generator.random, generator.max_delay
    keys = count if width else pick.choice([3, 200, 20_000])
    values = {name: list(generator.values(count, keys, width)) for name in ["in", "more"][: pick.choice([1, 1, 2])]}
    names, outputs, unordered = list(values), {}, set()
    records = [loop.source(each, max_delay, rejects) for each in values.values()]
    records = records[0] if len(records) == 1 else records
    for left in reversed(range(pick.randint(2, 4))):
        name, flow, records, counts = generator.stage(names, flow, records, count)
        names = [name]
        rejects.counts += counts
        if left == 0 or not flow.is_ordered or pick.random() < 0.4:
            outputs[name] = json_lines(record.value for record in records)
        if not flow.is_ordered:
            unordered.add(f"{name}.jsonl")
            break

    streams = list(generator.streams.items())
    pick.shuffle(streams)
    source = {"schema": SCHEMA, "time": "t"} | ({} if max_delay is None else {"max_delay": f"{max_delay}ms"})
    job = {
        "on_error": "reject" if generator.rejects_bad else "stop",
        "sources": {f"timed_{name}": {"read": f"{name}.jsonl"} | source for name in values},
        "streams": dict(streams) | {name: {"from": f"timed_{name}", "steps": [{"drop": "t"}]} for name in values},
        "sinks": {f"out{i}": {"from": stream, "write": f"{stream}.jsonl"} for i, stream in enumerate(outputs)},
    }
    padding = {"padding": "." * max(0, line_bytes - 80)}
    inputs = {
        f"{name}.jsonl": json_lines(({"a": "many"} if value is None else value) | padding for value in each)
        for name, each in values.items()
    }
    files = {f"{stream}.jsonl": text for stream, text in outputs.items()}
    return Case(job, inputs, files, unordered, +rejects.counts)
