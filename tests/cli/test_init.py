"""`keyline init`: the job that it prints runs as it is, and passes every record without loss."""

import csv
import datetime as dt
import gzip
import io
import json
import re
from decimal import Decimal

import duckdb
import fastavro
import pytest

from cli.runner import ROOT, TIMEOUT_SECONDS, json_lines

PUBLIC_DATA = ROOT.parent / "shared" / "data"


def exact(text):
    return [json.loads(line, parse_float=Decimal) for line in text.split("\n")[:-1]]


def drafted(keyline, name, content=None, *options):
    """The job for a file, and the records that it gives."""
    if content is not None:
        keyline.write(name, content)
    job = keyline.call("init", name, *options).out
    return job, exact(keyline.run(job).out)


def table(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def entry(job, name):
    """The value and the comment of the first entry with this name."""
    line = next(line for line in job.splitlines() if line.strip().startswith(name + ":"))
    value, _, comment = line.split(":", 1)[1].partition("  # ")
    return value.strip(), comment


TEXT = object()


@pytest.mark.parametrize(
    ("name", "cells", "declared", "values", "comment"),
    [
        ("v", ["1", "-20", "NA", ""], "int", [1, -20, None, None], ""),
        ("v", ["1", "?", "-"], "int", [1, None, None], ""),
        ("v", ["12", "007"], "string", TEXT, "007"),
        ("v", ["12", "0E0", "1E5"], "string", TEXT, "0E0"),
        ("v", ["12", "1e3"], "string", TEXT, "exponent"),
        ("v", ["12.5", "1e3"], "float", [12.5, 1000], ""),
        ("v", ["4111111111111111", "5"], "string", TEXT, "code"),
        ("v", ["4155551234", "2125551234"], "string", TEXT, "code"),
        ("v", ["+4930123456"], "string", TEXT, "code"),
        ("zipCode", ["10115", "80331"], "string", TEXT, "code"),
        ("v", ["19.99", "5"], "decimal(18,2)", [Decimal("19.99"), 5], ""),
        ("price", ["0.5", "1234.125"], "decimal(18,3)", [0.5, 1234.125], ""),
        ("v", ["12345678901234567.89"], "decimal(38,2)", [Decimal("12345678901234567.89")], ""),
        ("v", ["0.30000000000000004", "NaN"], "float", [Decimal("0.30000000000000004"), "NaN"], ""),
        ("v", ["0." + "123456789" * 5], "string", TEXT, "digits"),
        ("v", ["1,234", "5"], "string", TEXT, "ambiguous"),
        ("v", ["1,234.50", "5"], "string", TEXT, "1,234.50"),
        ("v", ["$5.00"], "string", TEXT, "$5.00"),
        ("v", ["1", "2", "x"], "string", TEXT, 'also "x"'),
        ("v", ["TRUE", "false"], "bool", [True, False], ""),
        ("v", ["NO", "NA", "yes"], "string", TEXT, ""),
        ("v", ["2026-03-01"], "date", TEXT, ""),
        ("v", ["2026-03-01 10:04"], "timestamp", ["2026-03-01T10:04:00Z"], "UTC"),
        ("v", ["2026-03-01T10:04:11.123456789Z"], "string", TEXT, "nanoseconds"),
        ("v", ["01/02/2026", "03/04/2026"], "string", TEXT, "date('%d/%m/%Y') or date('%m/%d/%Y')"),
        ("v", ["01/02/2026", "13/04/2026"], "date('%d/%m/%Y')", ["2026-02-01", "2026-04-13"], ""),
        ("v", ["1/13/2026 3:04 PM"], "timestamp('%m/%d/%Y %I:%M %p')", ["2026-01-13T15:04:00Z"], "UTC"),
        ("v", ["March 1, 2026"], "date('%b %d, %Y')", ["2026-03-01"], ""),
        ("v", ["31-Jan-99"], "string", TEXT, "century"),
        ("v", ["13/01/2026", "01/13/2026"], "string", TEXT, ""),
        ("ts", ["1767225600000"], "int", [1767225600000], "timestamp(ms)"),
        ("created_at", ["1767225600.5"], "float", [1767225600.5], "timestamp(s)"),
        ("ts", ["1767225600123456789"], "int", [1767225600123456789], "timestamp(ns)"),
        ("date", ["46023"], "int", [46023], "spreadsheet"),
    ],
)
def test_the_type_of_a_column(keyline, name, cells, declared, values, comment):
    job, records = drafted(keyline, "in.csv", table([["n", name], *enumerate(cells)]))
    assert entry(job, name)[0] == declared
    assert comment in entry(job, name)[1]
    assert [record[name] for record in records] == (cells if values is TEXT else values)
    assert "on_error" not in job


SALES = [{"store": "Zürich", "qty": 3, "net": Decimal("12.50")}, {"store": "Bern", "qty": 4, "net": Decimal("1.25")}]
PLAIN = "store,qty,net\nZürich,3,12.50\nBern,4,1.25\n"
AS_JSON = ['{"store":"Zürich","qty":3,"net":12.50}', '{"store":"Bern","qty":4,"net":1.25}']


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", "\ufeff" + PLAIN.replace("\n", "\r\n")),
        ("in.csv", PLAIN.replace("\n", "\r")),
        ("in.csv", PLAIN.replace(",", ";").replace(".", ",").encode("windows-1252")),
        ("in.txt", PLAIN.replace(",", "\t").encode("utf-16")),
        ("in.tsv", PLAIN),
        ("in", PLAIN.replace(",", "|")),
        ("in.csv", PLAIN.replace(",", ", ")),
        ("in.csv", PLAIN.replace("\n", ",\n")),
        ("in.csv", "sep=:\n" + PLAIN.replace(",", ":")),
        ("in.csv", "Sales, by store\n\n" + PLAIN + ",,\n"),
        ("in.csv", "Sales,,\nExported,2026-01-01,\n,,\n" + PLAIN),
        ("in.csv", PLAIN + "Source: our own books\n"),
        ("in.csv.gz", gzip.compress(PLAIN.encode(), mtime=0)),
        ("a ${b} [c] #d: 'e'.csv", PLAIN),
        ("in.csv", "\n".join(AS_JSON)),
        ("in.json", "[\n" + ",\n".join(AS_JSON) + "\n]"),
        ("in.json", "\n".join(AS_JSON).replace(",", ",\n  ")),
        ("in.txt", f"a\t{AS_JSON[0]}\nb\t{AS_JSON[1]}\n"),
        ("in.txt", f'{{"k":1}}\t{AS_JSON[0]}\n{{"k":2}}\t{AS_JSON[1]}\n'),
    ],
)
def test_layouts_of_the_same_records(keyline, name, content):
    assert drafted(keyline, name, content)[1] == SALES


@pytest.mark.parametrize(
    ("content", "records"),
    [
        ("1,a\n2,b\n", [{"column_1": 1, "column_2": "a"}, {"column_1": 2, "column_2": "b"}]),
        ("a,x\nb,x\n", [{"column_1": "a", "column_2": "x"}, {"column_1": "b", "column_2": "x"}]),
        ("a,b\nx,y\n", [{"a": "x", "b": "y"}]),
        ("a,b\n", []),
        ("7,8\n", [{"column_1": 7, "column_2": 8}]),
        ("a b\n1 2\n", [{"a": 1, "b": 2}]),
        ("a,b\nx,1,2\ny,3,4\n", [{"column_1": "x", "a": 1, "b": 2}, {"column_1": "y", "a": 3, "b": 4}]),
        ("land,2019,2020\nx,5,7\n", [{"land": "x", "2019": 5, "2020": 7}]),
        (",a,a,a_2\n1,2,3,4\n", [{"column_1": 1, "a": 2, "a_3": 3, "a_2": 4}]),
        (
            "a,b,c\n1,2\n3,4\n5,6,7\n",
            [{"a": 1, "b": 2, "c": None}, {"a": 3, "b": 4, "c": None}, {"a": 5, "b": 6, "c": 7}],
        ),
        ("v\n1,5\n2\n", [{"v": 1.5}, {"v": 2}]),
        ("k;v\nx;1.234\n", [{"k": "x", "v": "1.234"}]),
        ("land,n,m\nNA,NA,?\nDE,1,2\n", [{"land": "NA", "n": None, "m": "?"}, {"land": "DE", "n": 1, "m": "2"}]),
    ],
)
def test_headers_and_rows(keyline, content, records):
    assert drafted(keyline, "in.csv", content)[1] == records


ODD_NAMES = [
    *[
        "a b",
        "a.b",
        'say "hi"',
        "it's",
        "k: v",
        "#n",
        "a #b",
        "${x}",
        "null",
        "No",
        "~",
        "1e3",
        "- x",
        "[a]",
        "{}",
        "*a",
    ],
    *[
        "<<",
        "größe",
        "時刻",
        "a\\b",
        "two\nlines",
        "a\u00a0b",
        "a\u2028b",
        "\x1b[0m",
        "“q”",
        "%d",
        "ok?",
        "case",
        "A",
        "a",
    ],
]


def test_odd_names_stay_as_they_are(keyline):
    record = dict.fromkeys(ODD_NAMES, "x\ny: 1")
    assert drafted(keyline, "in.csv", table([ODD_NAMES, record.values()]))[1] == [record]
    nested = record | {"": 1, " pad ": {"": 2, "l": [record]}}
    assert drafted(keyline, "in.jsonl", [nested])[1] == [nested]


@pytest.mark.parametrize("name", ["a.b", 'say "hi"', "${x}", "null", "{}", "時刻", "two\nlines"])
def test_an_odd_name_serves_as_the_time(keyline, name):
    records = [{name: "2026-03-01T10:00:00Z"}]
    job, passed = drafted(keyline, "in.jsonl", records)
    assert passed == records
    assert "\n    time: " in job


def test_json_of_any_shape(keyline):
    text = (
        '{"id":"007","big":123456789012345678901,"mixed":1,"none":null,"empty":{},"by_day":{"2026-01-01":1},'
        '"lists":[[1.25],[]],"items":[{"sku":"a","price":19.99,"tags":[]}],"at":{"when":"2026-03-01T10:00:00Z"}}\n'
        '{"id":"12","big":1,"mixed":"x","none":null,"empty":{},"by_day":{"2026-01-02":2},'
        '"lists":null,"items":[],"at":{"when":"2026-03-01T10:00:01Z"}}\n'
    )
    job, records = drafted(keyline, "in.jsonl", text)
    assert records == exact(text)
    assert entry(job, "time")[0] == "at.when"
    assert entry(job, "price")[0] == "decimal(18,2)"


def test_the_last_row_of_a_long_file_decides_too(keyline):
    rows = [["n", "code", "at", "note"], *[[n, n + 1, "2026-03-01", "x" * 100] for n in range(12_000)]]
    job, records = drafted(keyline, "in.csv", table([*rows, [0.5, "007", "", "café"]]).encode("windows-1252"))
    assert len(records) == 12_001
    assert records[-1] == {"n": 0.5, "code": "007", "at": None, "note": "café"}
    assert "# time: at" in job


def test_what_cannot_be_read_is_named_and_set_aside(keyline):
    job, records = drafted(keyline, "in.csv", "id,n\n1,5\n2,6\nTotal,11\n")
    assert records == [{"id": 1, "n": 5}, {"id": 2, "n": 6}]
    assert "in.csv:4: the last row looks like a row of totals" in job
    assert [reject["position"] for reject in keyline.rejects()] == ["in.csv:4"]


def test_several_files(keyline):
    keyline.write("part-0.csv", "")
    keyline.write("part-1.csv", "a,b,c\n1,2,3\n")
    keyline.write("part-2.csv", "B;a\nx;4\n")
    job, records = drafted(keyline, "part-*.csv")
    assert records == [{"a": 1, "b": "2"}, {"a": 4, "b": "x"}]
    assert "only some of the files have them: c." in job
    assert exact(keyline.run(keyline.call("init", "part-1.csv", "part-2.csv").out).out) == records


def test_a_job_that_is_saved_in_another_folder_finds_its_input(keyline):
    keyline.write("in.csv", PLAIN)
    with keyline.write("jobs/job.yaml", "").open("w") as job, keyline.start("init", "in.csv", stdout=job) as process:
        assert process.wait(TIMEOUT_SECONDS) == 0
    assert exact(keyline.call("run", "jobs/job.yaml").out) == SALES


ACCESS = '10.0.0.1 - - [01/Mar/2026:10:00:00 +0100] "GET /a HTTP/1.1" 200'


@pytest.mark.parametrize(
    ("lines", "last"),
    [
        ([ACCESS + " 5", ACCESS + " -"], {"time": "2026-03-01T09:00:00Z", "status": 200, "bytes": None}),
        ([ACCESS + r' 5 "-" "a \"b\""'], {"bytes": 5, "agent": r"a \"b\""}),
        (["Mar  1 10:00:00 box sshd[12]: hello, you"], {"program": "sshd", "pid": 12, "message": "hello, you"}),
        (["2026-03-01 10:00:00,500 ERROR it broke"], {"time": "2026-03-01T10:00:00.500Z", "level": "ERROR"}),
        (["2026-03-01 10:00:00 WARN it broke", "  at main"], {"time": None, "other": "  at main"}),
        (["Well, it is text.", "", "Yes, it is."], {"line": "Yes, it is."}),
        (["[1, 2]", "[3]"], {"line": "[3]"}),
    ],
)
def test_logs_and_text(keyline, lines, last):
    records = drafted(keyline, "in.log", "\n".join(lines) + "\n")[1]
    assert len(records) == len(lines)
    assert last.items() <= records[-1].items()


def test_the_note_on_syslog_gives_times_of_the_last_twelve_months(keyline):
    today = dt.datetime.now(dt.UTC).date()
    days = [today - dt.timedelta(back) for back in (360, 200, 40, 0, -1)]
    job, _ = drafted(keyline, "auth.log", "".join(f"{day:%b %e} 10:00:00 box sshd[12]: hello\n" for day in days))
    declared, time = entry(job, "time")[1].split("`")[1::2]
    job = job.replace("time: string", f"time: {declared}").replace("streams:", f"    {time}\nstreams:")
    records = keyline.run(job.replace("steps: []", "steps: [map: {at: $time}]")).records
    assert records == [{"at": f"{day}T10:00:00Z"} for day in days]


def test_the_notes_on_a_table_of_measurements(keyline):
    job, records = drafted(
        keyline, "air.csv", "Date;Time;NO2(GT);;\n30/03/2004;18:00:00;113;;\n31/03/2004;19:00:00;;;\n"
    )
    assert list(records[0]) == ["Date", "Time", "NO2(GT)"]
    time, step = (re.search(f"{lead}: (.*)", job)[1] for lead in ("adapt", "as in"))
    job = job.replace("time: Date", f"time: {time}")
    job = job.replace("steps: []", f"steps:\n      {step}\n      - map: {{at: $time}}")
    assert keyline.run(job).records == [{"at": "2004-03-30T18:00:00Z"}]


def test_a_document_with_an_element_on_each_line(keyline):
    job, _ = drafted(keyline, "map.geojson", '{"features":[{"id":1},\n{"id":2},\n{"id":3}],"bbox":[0,1]}')
    step = re.search("add the step `(.*)`", job)[1]
    assert keyline.run(job.replace("steps: []", f"steps: [{step}, map: item]")).records == [
        {"id": n} for n in (1, 2, 3)
    ]


def test_debezium_events_with_their_schema(keyline):
    columns = [
        {"field": "sku", "type": "int32"},
        {
            "field": "cost",
            "type": "bytes",
            "name": "org.apache.kafka.connect.data.Decimal",
            "parameters": {"scale": "2"},
        },
        {"field": "day", "type": "int32", "name": "io.debezium.time.Date"},
    ]
    schema = {"type": "struct", "fields": [{"field": name, "fields": columns} for name in ("before", "after")]}
    row = {"sku": 1, "cost": "B88=", "day": 1}
    events = [{"op": "c", "before": None, "after": row}, {"op": "d", "before": row, "after": None}]
    job, records = drafted(keyline, "in.jsonl", [{"schema": schema, "payload": event} for event in events])
    read = {"sku": 1, "cost": Decimal("19.99"), "day": "1970-01-02"}
    assert records == [{"op": "c", "before": None, "after": read}, {"op": "d", "before": read, "after": None}]
    assert entry(job, "key")[0] == "sku"


def test_debezium_rows_that_no_column_identifies_stay_events(keyline):
    events = [{"op": "c", "after": {"a": None, "b": n}} for n in range(2)]
    assert drafted(keyline, "in.jsonl", events)[1] == events


def test_an_avro_container(keyline):
    time = {"type": "long", "logicalType": "timestamp-millis"}
    schema = {"type": "record", "name": "r", "fields": [{"name": "at", "type": ["null", time]}]}
    data = io.BytesIO()
    fastavro.writer(data, schema, [{"at": dt.datetime(2026, 3, 1, tzinfo=dt.UTC)}, {"at": None}])
    assert drafted(keyline, "in.bin", data.getvalue())[1] == [{"at": "2026-03-01T00:00:00Z"}, {"at": None}]


def test_standard_input(keyline):
    job = keyline.call("init", "-", stdin=PLAIN).out
    assert exact(keyline.run(job, stdin=PLAIN).out) == SALES


def test_a_pipe_that_never_ends_is_sampled_and_later_records_do_not_stop_the_job(keyline):
    first = json_lines([{"n": 1, "at": "2026-03-01"}])
    with keyline.start("init", "-") as process:
        process.stdin.write(first.encode() + b'{"n":')
        process.stdin.flush()
        assert process.wait(TIMEOUT_SECONDS) == 0
        job = process.stdout.read().decode()
    assert "from a sample: the first 1 record" in job
    assert len(keyline.run(job, stdin=first + '{"n":0.5}\n{"n":2}\n').records) == 2
    assert len(keyline.rejects()) == 1


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("", "in", "it is empty"),
        ("{}\n", "in", "no JSON object in it has a field"),
        ("[]", "in", "no JSON object in it has a field"),
        ('[{"a":1}', "in", "in: the JSON array is never closed"),
        ("名前\n数\n".encode("shift_jis"), "in", "--encoding NAME"),
        (gzip.compress(b"a\n", mtime=0), "in", "gzip"),
        (b"PK\x03\x04", "in", "save the sheet as CSV"),
        (PLAIN.encode("utf-16le"), "in", "--encoding utf-16le"),
        (PLAIN, "in --encoding klingon", "is unknown"),
        (PLAIN, "in --kafka a=b", "for a topic"),
        (PLAIN, "in -", "one of several"),
        (PLAIN, "missing.csv", "no such file"),
        (PLAIN, ".", "this is a folder"),
    ],
)
def test_what_it_refuses(keyline, content, arguments, message):
    keyline.write("in", content)
    outcome = keyline.call("init", *arguments.split(), status=2)
    assert message in outcome.err
    assert outcome.out == ""


@pytest.mark.skipif(not PUBLIC_DATA.exists(), reason="needs the public data")
def test_public_weather_is_read_as_duckdb_reads_it(keyline):
    path = PUBLIC_DATA / "weather" / "weather.csv"
    job = keyline.call("init", path).out
    query = "select * replace (strftime(time_hour at time zone 'UTC', '%Y-%m-%dT%H:%M:%SZ') as time_hour)"
    expected = duckdb.execute(query + " from read_csv(?, nullstr = 'NA', sample_size = -1)", [str(path)]).fetchall()
    assert [tuple(record.values()) for record in keyline.run(job).records] == expected
    assert entry(job, "time")[0] == "time_hour"
