"""Each layer of src/ includes only itself and the layers above it, and the public headers none of them."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
LEVELS = [
    ["base"],
    ["runtime", "row"],
    ["state", "expr", "format"],
    ["dataflow"],
    ["checkpoint", "connector"],
    ["io"],
    ["job"],
    ["cli"],
]
LEVEL_OF = {layer: level for level, layers in enumerate(LEVELS) for layer in layers}


def includes(path):
    without_raw_strings = re.sub(r'\bR"\(.*?\)"', "", path.read_text(), flags=re.DOTALL)
    return re.findall(r'^#include ([<"])([^>"]+)', without_raw_strings, re.MULTILINE)


def test_a_layer_includes_only_those_above_it():
    files = list((ROOT / "src").rglob("*.[ch]pp"))
    assert {path.relative_to(ROOT / "src").parts[0] for path in files} == set(LEVEL_OF)
    for path in files:
        layer = path.relative_to(ROOT / "src").parts[0]
        for used in (name.split("/")[0] for mark, name in includes(path) if mark == '"'):
            assert used == layer or LEVEL_OF[used] < LEVEL_OF[layer], f"{path} includes {used}"


def test_public_headers_include_only_the_standard_library_and_pfr():
    headers = list((ROOT / "include").rglob("*.hpp"))
    assert headers
    for path in headers:
        for mark, name in includes(path):
            assert mark == "<" and re.fullmatch(r"[a-z_]+|keyline/.*|boost/pfr.*", name), f"{path} includes {name}"
