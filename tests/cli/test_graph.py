"""`check --graph` draws each source, step and sink, and shows the job's text as it is."""

import html
import json
import re
import subprocess

import pytest

ODD = r"""note = 'a"b \N \ <i>&amp;</i> ] `x` #9; %%{init}%% $$ é' """.strip()
JOB = f"""
sources:
  bids: {{read: "${{FOLDER}}/bids.jsonl", schema: {{lot: int, note: string}}, key: lot}}
  lots: {{read: lots.jsonl, schema: {{lot: int, note: string}}, key: lot}}
streams:
  end:
    from: both
    steps:
      - filter: {json.dumps(ODD)}
      - lookup: node
        as: listed
  node: {{from: lots, steps: [latest]}}
  both: {{from: [bids, lots]}}
sinks:
  out: {{from: end, write: "-"}}
"""
FILTER, LOOKUP = f"filter: {ODD}", "lookup: node\nas: listed"
EDGES = {
    ("bids\n${FOLDER}/bids.jsonl", FILTER),
    ("lots\nlots.jsonl", FILTER),
    ("lots\nlots.jsonl", "latest"),
    (FILTER, LOOKUP),
    ("latest", LOOKUP),
    (LOOKUP, "out\nout.csv"),
}


def edges_of_dot(text):
    drawn = subprocess.run(["dot", "-Tjson"], input=text, capture_output=True, text=True, check=True)
    assert drawn.stderr == ""
    graph = json.loads(drawn.stdout)
    labels = {box["_gvid"]: "\n".join(op["text"] for op in box["_ldraw_"] if "text" in op) for box in graph["objects"]}
    return {(labels[edge["tail"]], labels[edge["head"]]) for edge in graph["edges"]}


def edges_of_mermaid(text):
    labels = {}
    for box, label in re.findall(r'^ +(n\d+)\(?\["((?:[^"<>&#`%$]|#\d+;|<br>)*)"\]\)?$', text, re.MULTILINE):
        labels[box] = html.unescape(re.sub(r"#(\d+);", r"&#\1;", label.replace("<br>", "\n")))
    return {(labels[tail], labels[head]) for tail, head in re.findall(r"(n\d+) --> (n\d+)", text)}


@pytest.mark.parametrize(("language", "read"), [("dot", edges_of_dot), ("mermaid", edges_of_mermaid)])
def test_the_graph(keyline, language, read):
    outcome = keyline.check(JOB, "--graph", language, "--sink", "out=out.csv", env={"FOLDER": "private"})
    assert read(outcome.out) == EDGES


def test_another_language_is_refused(keyline):
    assert "dot, mermaid" in keyline.check(JOB, "--graph", "svg", status=2).err
