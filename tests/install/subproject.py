"""The last commit builds as a Meson subproject from a git URL. That takes minutes, so only `tools/test subproject` runs it."""

import re
import shutil
import subprocess

from cli.runner import ROOT
from install.programs import PROGRAM, check_program, output

PAGE = (ROOT / "docs/installing.md").read_text()


def block(language):
    return re.search(f"```{language}[^\n]*\n(.*?)```", PAGE, re.DOTALL)[1]


def test_a_program_builds_with_keyline_as_a_subproject(tmp_path):
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects/keyline.wrap").write_text(re.sub("url = .*", f"url = {ROOT.as_uri()}", block("ini")))
    (tmp_path / "meson.build").write_text(block("meson"))
    shutil.copy(PROGRAM, tmp_path / "main.cpp")
    build = tmp_path / "build"
    quick = ["-Dunity=subprojects", "-Dunity_size=1000", "-Ddebug=false", "--force-fallback-for=keyline"]
    assert "slower without optimisation" in output("meson", "setup", build, tmp_path, *quick, "-Dcpp_std=c++17")

    # The subproject keeps its own standard, and the parent is told of its.
    output("ninja", "-C", build, "subprojects/keyline/libkeyline.a")
    refused = subprocess.run(["ninja", "-C", build], check=False, stdout=subprocess.PIPE, text=True)
    assert refused.returncode != 0 and "keyline needs C++20" in refused.stdout

    output("meson", "configure", build, "-Dcpp_std=c++20")
    output("ninja", "-C", build)
    check_program(build / "program")
    assert [path.name for path in (build / "subprojects/keyline").glob("*keyline*") if path.is_file()] == [
        "libkeyline.a"
    ]
    assert not (build / "subprojects/keyline/tests").exists()
    assert output("meson", "introspect", "--installed", build).strip() == "{}"
