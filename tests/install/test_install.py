"""The package, unpacked outside the checkout, runs jobs and has all that programs need to use the libraries."""

import os
import re
import shlex
import shutil

import pytest

from cli.projects import build_runner, compiler
from cli.runner import BINARY, ROOT
from install.programs import PROGRAM, check_program, output

pytestmark = pytest.mark.xdist_group("install")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return output(ROOT / "tools/package", BINARY.parent, tmp_path_factory.mktemp("package")).strip()


@pytest.fixture(scope="module")
def prefix(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    output("dpkg-deb", "--extract", package, folder)
    return folder / "usr"


def test_the_package_names_what_it_needs(package):
    depends = output("dpkg-deb", "--field", package, "Depends")
    for name in ("libc6", "libsimdjson", "librdkafka", "libcurl4", "tzdata"):
        assert name in depends
    recommends = output("dpkg-deb", "--field", package, "Recommends")
    for name in ("librocksdb-dev", "libmimalloc-dev", "libboost"):
        assert name in recommends
    listing = output("dpkg-deb", "--contents", package)
    assert not re.search(r"^.{8}w|^d.{6}-", listing, re.MULTILINE), "all may read, and only root may write"
    for name in ("man1/keyline.1.gz", "bash-completion/completions/", "doc/keyline/copyright", "job.schema.json"):
        assert name in listing


@pytest.mark.parametrize(
    "emulator", [[], ["qemu-x86_64", "-cpu", "qemu64,-pni,-cx16,-lahf-lm"]], ids=["here", "on a plain x86-64"]
)
def test_the_package_runs_the_job_in_the_readme(prefix, tmp_path, emulator):
    if emulator and os.uname().machine != "x86_64":
        pytest.skip("the package is for another architecture")
    shutil.copytree(ROOT / "examples/data", tmp_path / "data")
    (tmp_path / "job.yaml").write_text(re.search("```yaml\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1])
    written = output(*emulator, prefix / "bin/keyline", "run", "job.yaml", "--state", "state", cwd=tmp_path)
    assert written == (ROOT / "examples/expected/store-revenue.txt").read_text()


@pytest.mark.parametrize("installed", [False, True])
def test_a_program_builds_with_pkg_config(prefix, tmp_path, installed):
    search = next(prefix.rglob("pkgconfig")) if installed else BINARY.parent / "meson-uninstalled"
    flags = output("pkg-config", "--cflags", "--libs", "keyline", env=os.environ | {"PKG_CONFIG_PATH": search})
    assert (str(prefix) in flags) == installed and "/usr/local" not in flags
    output(
        *compiler(), "-std=c++20", ROOT / "examples/store_totals.cpp", *shlex.split(flags), "-o", tmp_path / "program"
    )

    # Only store 0 has sales of no cents, so all others reach 10,000 sales.
    expected = {f"{store} {sum(i % 500 for i in range(store, 1_000_000, 100))}" for store in range(1, 100)}
    assert set(output(tmp_path / "program", cwd=tmp_path).splitlines()) == expected


def test_a_program_builds_with_cmake(prefix, tmp_path):
    lists = re.search("```cmake[^\n]*\n(.*?)```", (ROOT / "docs/installing.md").read_text(), re.DOTALL)[1]
    (tmp_path / "CMakeLists.txt").write_text(lists)
    shutil.copy(PROGRAM, tmp_path / "main.cpp")
    environment = os.environ | {"CXX": compiler()[-1]}
    output("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path, env=environment)
    output("cmake", "--build", tmp_path / "build")
    check_program(tmp_path / "build/program")


def test_the_example_of_functions_builds_against_the_package(prefix, tmp_path):
    job = ROOT / "examples/functions/credits.yaml"
    runner = build_runner(prefix / "bin/keyline", job, job.parent / "functions.cpp", tmp_path)
    assert str(prefix) in (tmp_path / "build/compile_commands.json").read_text()
    assert output(runner, "run", job) == (ROOT / "examples/expected/credits.txt").read_text()
