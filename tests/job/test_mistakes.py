"""Each mistake in a job file is refused with its place, its text and the remedy."""

import time

import pytest

from cli.runner import simple_job

SCHEMA = "{a: int, s: string, at: timestamp, xs: [int]}"
TABLE = "- aggregate: {n: count(*)}\n"


def steps(text):
    return simple_job(SCHEMA, text, source="time: at")


def source(text, schema=SCHEMA):
    return simple_job(schema, source=text)


def top(text):
    return simple_job(SCHEMA, top=text)


def streams(text):
    """A job whose sink reads `main`, which `text` defines."""
    return simple_job(SCHEMA).replace("  main:\n    from: in\n", "".join(f"  {line}\n" for line in text.splitlines()))


def joining(text, other="[]", source="key: a\ntime: at"):
    """A job with the steps `text`, and a stream `other` with its own."""
    job = simple_job(SCHEMA, text, source=source)
    return job.replace("streams:\n", f"streams:\n  other: {{from: in, steps: {other}}}\n")


# The culprit stands between « and ». After each job come parts of its message.
MISTAKES = [
    # YAML
    (steps("- set:\n    kind: '«bid»'"), "would be a field", "kind: \"'bid'\""),
    (steps('- key_by: "«s»"'), "write `key_by: s`"),
    (steps("- set: {n: '«12.5»'}"), "would be a number"),
    (steps("- set: {day: '«2026-03-01»'}"), "day: \"'2026-03-01'\""),
    (steps("- set: {text: '«'»}"), "text: \"''\""),
    (steps("- set: {text: 'two «words»'}"), "\"'two words'\""),
    (steps("- set: {n: «coalesce(a, 0)», m: coalesce(a, 0)}"), "splits", 'n: "coalesce(a, 0)"', "block style"),
    (steps("- {filter: «s = 'a, b'»}"), "splits"),
    (source("", "{price: «decimal(10,2)»}"), 'price: "decimal(10,2)"'),
    (source("", "{prices: [«decimal(10,2)»]}"), '"decimal(10,2)"'),
    (steps("- filter: a > 1\n  «filter»: a < 5"), "given twice, first on line 10"),
    (steps("- set: {«pair»: [a, a]}"), "as a list", '"[a, b]"'),
    (steps("- set:\n    «n»:\n    null: 1"), "missing"),
    (steps("- filter: «!»a"), "tag", "`not`"),
    (steps("- filter: 'x' «=» s"), "not valid YAML", ">-"),
    (steps("- set: {n: $«{»N}}"), "not valid YAML", '"${NAME}"'),
    (top("«-»--\nname: second"), "one YAML document"),
    (top("types: &all {a: «*»all}"), "inside its anchor"),
    (top("name: a-«${NOT_SET_ANYWHERE}»"), "is not set", ":-default"),
    (top("name: «${»oops"), "`$${`"),
    # Entries
    (top("«on_eror»: reject"), "did you mean `on_error`?"),
    (top("on_error: «skip»"), "cannot be `skip`", "`reject`"),
    (top("name: «a/b»"), "file names"),
    (top("rejects: '«-»'"), "path of a file"),
    (top("«rejects»: [a, b]"), "one piece of text"),
    ("«sources»:\n  in: {read: x}\n", "needs `sinks`"),
    (source("«max_dealy»: 1s"), "source `in` has no entry", "`max_delay`"),
    (source("«max_delay»: 1s"), "add `time"),
    (source("time: at\nmax_delay: «5»"), "not a duration", "`10s`"),
    (source("time: at\nmax_delay: «99999999999999d»"), "not a duration"),
    (source("time: «a»"), "timestamp(ms)"),
    (source("zone: «Mars/Olympus»"), "no time zone"),
    (source("format: {type: csv, «seperator»: ;}"), "`separator`"),
    (source("format: {type: csv, separator: «ab»}"), "one ASCII character"),
    (source("format: {type: csv, header: «maybe»}"), "`true` or `false`"),
    (source("format: «jsno»"), "json"),
    (source("", "").replace("in:", "«in»:", 1), "needs `schema`"),
    (simple_job(SCHEMA, read=["a.csv", "b.jsonl"]).replace("read", "«read»"), "both csv and json"),
    # Types
    (source("", "{a: «strng»}"), "did you mean `string`?"),
    (source("", "{a: '«decimal(50,2)»'}"), "38"),
    (source("", "{«a»: [int, int]}"), "one item"),
    (source("", "«int»"), "a schema is a record"),
    (top("types: {tree: {children: [«tree»]}}"), "contains itself"),
    (top("types: {«int»: string}"), "built-in"),
    # Streams
    (streams("main: {from: «inn»}"), "did you mean `in`?"),
    (streams("main: {from: b}\nb: {from: [in, «main»]}"), "cycle: `main` reads `b` reads `main`"),
    (streams("«in»: {from: in}"), "a source is also called"),
    (streams("«my main»: {from: in}"), "cannot be a name"),
    (streams("main: {from: [in, «b»]}\nb: {from: in, steps: [drop: a]}"), "the same fields"),
    (streams("main: {from: [«b», b]}\nb: {from: in, steps: [aggregate: {n: count(*)}]}"), "only streams"),
    (
        streams(
            "a: {from: in, steps: [key_by: a]}\ns: {from: in, steps: [key_by: s]}\n"
            "main: {from: [a, s], steps: [«aggregate»: {n: count(*)}]}"
        ),
        "keys of different types",
    ),
    (steps(TABLE).replace("from: main", "from: «main»"), "`- final`", "`- updates`"),
    # Steps
    (steps("- «fliter»: a > 1"), "did you mean `filter`?"),
    (steps("- «finale»"), "did you mean `final`?"),
    (steps("- «filter»"), "needs an argument"),
    (steps("- filter: a > 1\n  «key_by»: a"), "two verbs"),
    (steps(TABLE + "- «window»: {tumble: 1h}"), "beside its `aggregate`"),
    (steps("- filter: «a + 1»"), "bool, but this gives int"),
    (steps("- filter: a > 1 and «ss» = 'x'"), "ss"),
    (steps('- filter: "s = \'é\\"\' and \\"a\\" > «nope»"'), "nope"),
    (steps("- filter: >-\n    a > 1\n    and «nope» < 2"), "nope"),
    (steps("- filter: &rule a > ${UNSET_LIMIT:-100} + «nope»"), "nope"),
    (steps("- set: {w: «$window_start»}"), "with a `window`"),
    (simple_job(SCHEMA, "- set: {t: «$time»}"), "`time` on every source"),
    (steps(TABLE + "- set: {t: «$time»}"), "after `updates`"),
    (steps("- set: {«$time»: at}"), "only `$key`"),
    (steps("- map: {«$key»: a}"), "`key_by`"),
    (steps("- map: a\n- «set»: {b: 1}"), "needs records"),
    (steps("- drop: [a, «xz»]"), "did you mean `xs`?"),
    (steps("- «flat_map»: xs"), "needs `as`"),
    (steps("- flat_map: «s»\n  as: x"), "needs a list"),
    (steps("- aggregate:\n    n: count(*)\n    total: sum(«nope»)"), "nope"),
    (steps("- aggregate: {n: «a»}"), "aggregate"),
    (steps(TABLE + "  «window»: {hop: 1h}"), "`hop` needs `every`"),
    (steps(TABLE + "  window: {tumble: «0s»}"), "longer than 0"),
    (steps(TABLE + "  «window»: {tumble: 1h, zone: Europe/Berlin}"), "days"),
    (steps(TABLE + "  «window»: {hop: 1000d, every: 1ms}"), "windows"),
    (simple_job(SCHEMA, TABLE + "  «window»: {tumble: 1h}"), "`time: FIELD`"),
    (steps(TABLE + '- «flat_map»: "[n]"\n  as: x'), "gets a table"),
    (steps(TABLE + "- filter: n > 1\n- «updates»"), "deletions", "`changes`"),
    (steps(TABLE + "  ttl: 1h\n- «updates»"), "deletions", "`changes`"),
    (steps(TABLE + "  ttl: «0s»"), "longer than 0"),
    (steps(TABLE + "  «ttl»: 1h\n  window: {tumble: 1h}"), "when the window closes"),
    (steps(TABLE + "  ttl: 1h\n- changes\n- set: {line: «$offset»}"), "a table with `ttl`"),
    (steps("- «changes»"), "needs a table"),
    (steps("- «final»"), "needs a table"),
    (steps(TABLE + "  id: x\n- final:\n  id: «x»"), "already used at job.yaml:11"),
    (steps("- state: {n: int}\n  update: {«m»: 1}\n  set: {b: 1}"), "no variable `m`"),
    (steps("- state: {n: int, «m»: int}\n  update: {n: 1}\n  set: {b: 1}"), "nothing updates"),
    (steps("- state: {n: int}\n  update: {n: «s»}\n  set: {b: 1}"), "`n` is int, but this gives string"),
    (steps("- state: {n: int}\n  update: {n: «$new».n}\n  set: {b: 1}"), "$new"),
    # Lookups and joins
    (steps("- latest\n- «first»"), "gets a table"),
    (steps("- first\n- filter: «nope»"), "nope"),
    (joining("- lookup: «othre»\n  as: o"), "did you mean `other`?"),
    (joining("- latest\n- join: «main»\n  as: o"), "cycle: `main` reads `main`"),
    (joining("- «lookup»: other", "[latest]"), "needs `as`"),
    (joining("- lookup: «other»\n  as: o"), "`other` is a stream", "`- latest`"),
    (joining("- latest\n- «lookup»: other\n  as: o", "[latest]"), "gets a table", "`join`"),
    (joining("- «lookup»: other\n  as: o", "[{key_by: a}, latest]", ""), "have none", "`on: EXPR`"),
    (joining("- lookup: «other»\n  as: o\n  on: a", "[latest]", ""), "has no key", "`key_by: 1`"),
    (joining("- lookup: other\n  as: o\n  on: «s»", "[latest]"), "string cannot be compared with one that is int"),
    (joining("- lookup: other\n  as: o\n  «on»: {x: a, y: a}", "[latest]"), "cannot be compared"),
    (joining("- lookup: other\n  as: o\n  as_of: «at»", "[latest]"), "cannot be `at`", "it is `time`"),
    (joining("- lookup: other\n  as: o\n  as_of: «time»", "[latest]", "key: a"), "`time: FIELD`"),
    (joining("- lookup: other\n  as: o\n  as_of: time\n  «ttl»: 1h", "[latest]"), "makes the table"),
    (joining("- map: a\n- «lookup»: other\n  as: o", "[latest]"), "needs records"),
    (joining("- «join»: other\n  as: o"), "needs `within`", "forever"),
    (joining("- join: «other»\n  as: o\n  within: 1m", "[latest]"), "is a table", "`lookup: other`"),
    (joining("- latest\n- join: «other»\n  as: o"), "the stream `other`", "`lookup`"),
    (joining("- join: other\n  as: o\n  within: «1m»", source="key: a"), "compares times", "`time: FIELD`"),
    (joining("- join: other\n  as: o\n  within: «ever»"), "not a duration"),
    (joining("- join: other\n  as: o\n  within: {«befor»: 1m}"), "did you mean `before`?"),
    (joining("- join: other\n  as: o\n  within: 1m\n  «ttl»: 1h"), "would lose pairs"),
    (joining("- join: other\n  as: o\n  within: 1m\n  «on»: a"), "`key_by`"),
    (joining("- join: other\n  as: o\n  within: 1m\n  type: «right»"), "exchange the two sides"),
    (joining("- join: «other»\n  as: o\n  within: 1m", "[{key_by: s}]"), "cannot be compared", "`cast`"),
    (joining("- latest\n- join: other\n  as: o\n  «within»: 1m", "[latest]"), "remove `within`"),
    (joining("- latest\n- join: other\n  as: o\n  on: a\n  type: «outer»", "[latest]"), "`left` or `inner`"),
    (joining("- latest\n- join: other\n  as: o\n  on: a\n- «updates»", "[latest]"), "deletions"),
]


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake[1])
def test_mistake(keyline, mistake):
    marked, *parts = mistake
    job = marked.replace("«", "").replace("»", "")
    number, line = next((n, line) for n, line in enumerate(marked.splitlines(), 1) if "«" in line)
    message, text, underline, *help_lines = keyline.check(job, status=2).err.splitlines()
    assert message.startswith(f"error: job.yaml:{number}: ")
    assert text == f"  {number} | {job.splitlines()[number - 1]}"
    assert underline.partition("| ")[2] == " " * line.index("«") + "^" * (line.index("»") - line.index("«") - 1)
    for part in parts:
        assert part in "\n".join([message, *help_lines])


def doubling(line, count):
    return "".join(line.format(this=i + 1, last=i) for i in range(count))


@pytest.mark.parametrize(
    ("job", "limit"),
    [
        ("a0: &a0 [x]\n" + doubling("a{this}: &a{this} [*a{last}, *a{last}]\n", 60), "aliases"),
        ("a0: &a0 [x]\n" + doubling("a{this}: &a{this} [*a{last}]\n", 5000), "nested more than 256"),
        ("a: " + "[" * 20_000 + "]" * 20_000, "nested more than 256"),
        ("- " * 20_000, "nested more than 256"),
        (top("types:\n  t0: int\n" + doubling("  t{this}: {{a: t{last}, b: t{last}}}\n", 60)), "100000 parts"),
        (top("types:\n  t0: int\n" + doubling("  t{this}: [t{last}]\n", 300)), "nested more than 256"),
        (steps("- filter: a > 0\n" * 1000), "at most 1000 steps"),
        ("# padding\n" * 200_000, "at most 1 MiB"),
        ("name: x\n".encode("utf-16"), "UTF-8"),
        ("", "a job is a map"),
        (",", "job.yaml:1"),
    ],
    ids=lambda value: value if len(value) < 30 and isinstance(value, str) else "",
)
def test_limits_are_refused_quickly(keyline, job, limit):
    started = time.monotonic()
    assert limit in keyline.check(job, status=2).err
    assert time.monotonic() - started < 20


def test_a_byte_order_mark_and_crlf_change_nothing(keyline):
    def saved_on_windows(job):
        return "\ufeff" + job.replace("\n", "\r\n")

    good, bad = steps("- filter: >-\n    a > 1\n    and a < 5"), steps("- filter: nope")
    assert keyline.check(saved_on_windows(good)) == keyline.check(good)
    assert keyline.check(saved_on_windows(bad), status=2) == keyline.check(bad, status=2)


def test_aliases_work(keyline):
    job = steps("- &double {set: {a: a * 2}}\n- *double\n- map: a")
    assert keyline.run(job, records=[{"a": 1, "at": "2026-01-01"}]).records == [4]
