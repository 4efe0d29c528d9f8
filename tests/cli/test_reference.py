"""The tables of the reference have all that the runner's own description has, and nothing else."""

import json
import re

import pytest

from cli.help_pages import help_text, listed, page, terms
from cli.manual import PAGES
from cli.runner import ROOT

pytestmark = pytest.mark.release_only


def rows(heading, pages=PAGES):
    """The cells of all tables whose heading starts so."""
    text = "\n".join(path.read_text() for path in pages)
    tables = re.findall(rf"^\| {re.escape(heading)} \|.*\n\|[-:|]+\n((?:\|.*\n)+)", text, re.MULTILINE)
    return [[cell.replace(r"\|", "|") for cell in line[2:-2].split(" | ")] for line in "".join(tables).splitlines()]


def code_in(cell):
    return re.findall(r"`([^`]+)`", cell)


def first_words(table):
    return {re.match(r"[\w-]*", code)[0] for row in table for code in code_in(row[0])} - {""}


def entries_in(schema):
    if isinstance(schema, list):
        return {name for part in schema for name in entries_in(part)}
    if not isinstance(schema, dict):
        return set()
    entries = schema.get("properties", {})
    return set(entries) | entries_in([*entries.values(), *(part for part in schema.values() if part is not entries)])


def test_commands_and_their_options():
    reference = [ROOT / "docs/job-file.md"]
    usages = {code_in(row[0])[0] for row in rows("Command", reference)} - {"keyline --version"}
    pages = [page(command, "command") for command in listed("commands")]
    bare = re.compile(r" \[OPTIONS\]|[][]")
    assert {bare.sub("", usage) for usage in usages} == {bare.sub("", one["Usage"].strip()) for one in pages}
    options = {code for row in rows("Option", reference) for code in code_in(row[0]) if code.startswith("--")}
    assert options == {option for one in pages for option in terms(one.get("Options", ""))}


def test_entries(keyline):
    described = entries_in(json.loads(keyline.call("schema").out))
    tabled = first_words(
        rows("Entry") + rows("Step") + rows("Option", [ROOT / "docs/job-file.md", ROOT / "docs/formats.md"])
    )
    assert {name for name in tabled if not name.startswith("--")} <= described
    mentioned = {
        word
        for path in PAGES
        for code in code_in(path.read_text().replace("```", ""))
        for word in re.findall(r"\w+", code)
    }
    assert described <= mentioned


def test_steps():
    table = rows("Step | Does", [ROOT / "docs/job-file.md"])
    assert set(listed("steps")) <= first_words(table)


def test_formats_and_their_options():
    table = rows("Format | Default for")
    documented = {name: set(code_in(row[-1])) for row in table for name in code_in(row[0])}
    described = {
        name: page(name, "format").get(f"Options, in `{{type: {name}, ...}}`", "") for name in listed("formats")
    }
    assert documented == {name: {term.split(":")[0] for term in terms(options)} for name, options in described.items()}


def test_types():
    for reference in ("job-file.md", "formats.md"):
        documented = first_words(rows("Type | Holds", [ROOT / "docs" / reference])) - {"types", "T"}
        assert documented == set(listed("types")) - {"list", "record"}


def test_functions():
    documented = {code_in(row[0])[0]: row for row in rows("Name | Takes and gives")}
    kinds = {name: kind for kind in ("function", "aggregate") for name in listed(f"{kind}s")}
    assert documented.keys() == kinds.keys()
    for name, (names, forms, summary, example) in documented.items():
        sections = page(name, kinds[name])
        assert code_in(names)[1:] == sections.get("Also called", "").replace(",", " ").split()
        assert code_in(forms) == terms(sections["Takes and gives"])
        assert f"({kinds[name]}): {summary} Takes" in " ".join(help_text(name).split())
        assert f"  {example.strip('`')}\n" in sections.values()
