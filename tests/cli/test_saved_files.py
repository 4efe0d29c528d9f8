"""Data and job files as people save them: each gives the clean file's result, or a message that names the cause."""

import unicodedata

import pytest

from cli.runner import simple_job

SCHEMA = "{store: string, unit price: 'decimal(10,2)', at: timestamp}"
CLEAN = "store,unit price,at\nMálaga,-1234.50,2026-03-14 15:00\n"
RECORDS = [{"store": "Málaga", "unit price": -1234.5, "at": "2026-03-14T15:00:00Z"}]
JOB = simple_job(SCHEMA, "- filter: store = 'Málaga'", read="in.csv")


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("store", "\ufeffstore"),
        ("\n", "\r"),
        ("\n", "\r\n\r\n"),
        (",", "\t"),
        ("store,", "sep=,\nSales in March\n,,\nSTORE,"),
        ("unit price", "\u00a0Unit\u00a0Price\u200b"),
        ("at\n", "ａｔ\n"),
        ("15:00", "3:00\u202fPM"),
        ("2026-03-14", "2026/3/14"),
    ],
)
def test_data_that_reads_as_the_clean_file_does(keyline, old, new):
    keyline.write("in.csv", CLEAN.replace(old, new))
    outcome = keyline.run(JOB, "--quiet")
    assert (outcome.records, outcome.err) == (RECORDS, "")


@pytest.mark.parametrize("env", [{"LC_ALL": "C"}, {"LANG": "de_DE.UTF-8", "LC_ALL": "tr_TR"}, {"TZ": "Asia/Tokyo"}])
def test_the_environment_plays_no_part(keyline, env):
    keyline.write("in.csv", CLEAN)
    assert keyline.run(JOB, env=env).records == RECORDS
    assert keyline.call("init", "in.csv", env=env).out == keyline.call("init", "in.csv").out


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-1234.50", '"-1234,50"', 'decimal_mark: ","'),
        ("-1234.50", '"-1,234.50"', "groups thousands"),
        ("-1234.50", "-1'234.50", "between its thousands"),
        ("-1234.50", "-1\u00a0234.50", "no-break"),
        ("-1234.50", "\u22121234.50", "typographic minus"),
        ("-1234.50", "(1234.50)", "brackets"),
        ("-1234.50", "1234.50-", "at the end"),
        ("-1234.50", "€5", "currency"),
        ("-1234.50", "5 kg", "a unit"),
        ("-1234.50", "１２", "full-width"),
        ("-1234.50", "#DIV/0!", "spreadsheet's error"),
        ("2026-03-14", "14.03.2026", "timestamp('%d.%m.%Y %H:%M')"),
        ("2026-03-14", "14 March 2026", "timestamp('%d %b %Y %H:%M')"),
        ("2026-03-14", "03/04/2026", "timestamp('%d/%m/%Y %H:%M') or timestamp('%m/%d/%Y %H:%M')"),
        ("2026-03-14 15:00", "3/14/26 3:00 PM", "timestamp('%m/%d/%y %I:%M %p')"),
        ("2026-03-14 15:00", "46095.625", "spreadsheet's count of days"),
        ("15:00\n", "15:00\nTotal,5\n", "a row of totals"),
        ("15:00\n", "15:00\n* before tax\n", "a note"),
        (",2026-03-14 15:00", "", "short_rows: true"),
    ],
)
def test_data_that_is_refused_with_its_cause(keyline, old, new, message):
    keyline.write("in.csv", CLEAN.replace(old, new))
    assert message in keyline.run(JOB, status=1).err


@pytest.mark.parametrize(
    ("format", "content", "message"),
    [
        ("text", "a\rb\r", "carriage return"),
        ("{type: regex, pattern: '(?P<line>.)'}", "a\rb\r", "carriage return"),
        ("text", "é\n".encode("windows-1252"), "encoding: windows-1252"),
        ("csv", "line\né\n".encode("utf-16"), "encoding: utf-16"),
        ("json", "{“line”: “a”}\n", "curly quotes"),
        ("json", '{"line":"a"}\n\ufeff{"line":"b"}\n', "byte-order mark"),
        ("json", '{"line":"a",}\n', "comma after the last"),
        ("json", '// rows\n{"line":"a"}\n', "no comments"),
    ],
)
def test_every_reader_names_the_cause(keyline, format, content, message):
    job = simple_job("{line: string}", source="format: " + format)
    assert message in keyline.run(job, records=content, status=1).err


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (CLEAN + "Total,-1234.50,\n,,\n", "in.csv:3: the last row looks like a row of totals"),
        (CLEAN + '"Source: our books",,\n', "in.csv:3: the last row looks like a note"),
        (CLEAN.replace("\nM", "\nTotal,1,\nM"), ""),
        (decomposed(CLEAN), "in.csv:2: an accent is a character of its own"),
    ],
)
def test_what_is_valid_but_suspect_is_reported(keyline, content, warning):
    keyline.write("in.csv", content)
    said = keyline.run(JOB, "--quiet").err
    assert warning in said if warning else said == ""


def test_decomposed_accents_can_be_joined(keyline):
    keyline.write("in.csv", decomposed(CLEAN))
    assert len(keyline.run(JOB.replace("store =", "nfc_normalize(store) =")).records) == 1
    assert "job.yaml:9: an accent is a character of its own" in keyline.check(decomposed(JOB)).err


@pytest.mark.parametrize(
    "job", ["\ufeff" + JOB, JOB.replace("\n", "\r\n"), JOB.replace("\n", "\r"), "# “Voilà”\u00a0:\u00a0fin\n" + JOB]
)
def test_jobs_that_read_as_the_clean_one_does(keyline, job):
    keyline.write("in.csv", CLEAN)
    assert keyline.run(job).records == RECORDS


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (JOB.encode("utf-16"), "save the job as UTF-8"),
        (JOB.encode("windows-1252"), "save the job as UTF-8"),
        (JOB.replace('"-"', "“-”"), "curly quote"),
        (JOB.replace("'Málaga'", "‘Málaga’"), "curly quote"),
        (JOB.replace("    from", "\u00a0   from"), "no-break"),
        (JOB.replace("from: in", "from:\u00a0in"), "no-break"),
        (JOB.replace("from: in", "from: in\u00a0"), "no-break"),
        (JOB.replace("store =", "store\u00a0="), "no-break"),
        (JOB.replace("    from", "\tfrom"), "not tabs"),
        (f"```yaml\n{JOB}```\n", "code fence"),
        ("# to come\n", "is empty"),
    ],
)
def test_jobs_that_are_refused_with_their_cause(keyline, job, message):
    assert message in keyline.check(job, status=2).err
