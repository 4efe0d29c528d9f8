"""Every example in the README and the manual does what its page says, and every link leads somewhere."""

import re

import pytest

from cli.manual import PAGES, blocks, play, with_free_ports
from cli.runner import ROOT

# The commands beside the figures say how to measure them again, which takes too long for a test.
MANUAL = [page for page in PAGES if page.name != "benchmarks.md"]
EXAMPLES = {
    path: path.read_text() for path in (ROOT / "examples").rglob("*") if path.suffix in (".cpp", ".hpp", ".yaml")
}


def is_in_session(block):
    return not block.marks.keys() & {"run-by", "from"} and (block.language == "console" or bool(block.marks))


def examples_on(page):
    """Each block that is not part of the page's session, with the blocks of JSON that follow it if it is YAML."""
    found = []
    owner = None
    for block in blocks(page):
        if block.language == "json" and not block.marks and owner is not None:
            owner.append(block)
            continue
        owner = [] if block.language == "yaml" and not block.marks else None
        if not is_in_session(block):
            found.append(pytest.param(block, [] if owner is None else owner, id=block.place))
    return found


def example_with(text):
    return next((path for path, whole in EXAMPLES.items() if " ".join(text.split()) in " ".join(whole.split())), None)


@pytest.mark.parametrize(("block", "data"), [example for page in MANUAL for example in examples_on(page)])
def test_an_example(keyline, block, data):
    if "run-by" in block.marks:
        assert (ROOT / block.marks["run-by"]).exists()
    elif "from" in block.marks:
        source = "".join((ROOT / block.marks["from"]).read_text().split())
        assert [part for part in "".join(block.text.split()).split("//...") if part not in source] == []
    elif block.is_job and len(data) == 2:
        assert keyline.run(block.text, stdin=data[0].text).out == data[1].text
    elif example := example_with(block.text):
        for written in data:
            assert (example.parent / "expected" / f"{example.stem}.txt").read_text().startswith(written.text)
    else:
        assert block.is_job and not data, "nothing runs this block; CONTRIBUTING.md says how to have it run"
        keyline.check(block.text, env=dict.fromkeys(re.findall(r"\$\{(\w+)\}", block.text), "x"))
        if "\ntests:" in block.text:
            keyline.call("test", "job.yaml")


@pytest.mark.release_only
@pytest.mark.parametrize(
    "page", [page for page in MANUAL if any(map(is_in_session, blocks(page)))], ids=lambda p: p.name
)
def test_a_session(tmp_path, page):
    differences = play(filter(is_in_session, blocks(page, with_free_ports(page.read_text()))), tmp_path)
    assert not differences, "\n".join(differences)


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose_of(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_index_has_every_page():
    index = (ROOT / "docs/README.md").read_text()
    assert {page.name for page in (ROOT / "docs").glob("*.md") if f"]({page.name})" not in index} == {"README.md"}
