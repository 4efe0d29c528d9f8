"""The files of workload F: makes its input and digests its output, both with DuckDB's command-line program."""

import json
from importlib.resources import files
from pathlib import Path
from string import Template

from . import process
from .workloads import Work

# The bids span five minutes whatever their number, so 10 million lines put a third of a million in each window.
MAKE_BIDS = """
CREATE MACRO draw(line, field, bound) AS (hash(($seed::BIGINT << 40) + line * 8 + field) % bound::UBIGINT)::BIGINT;
COPY (
    SELECT 1000 + draw(line, 0, $auctions) AS auction,
           draw(line, 1, 1000000) AS bidder,
           draw(line, 2, 100000) AS price,
           'channel-' || draw(line, 3, 100) AS channel,
           'https://example.com/items/' || draw(line, 4, 1000000) AS url,
           epoch_ms(TIMESTAMP '2026-01-01') + line * 300000 // $lines AS date_time
    FROM range($lines) AS lines(line)
) TO $output (FORMAT json);
"""

DIGEST = """
SELECT count(*) AS outputs, coalesce(sum(hash(result::VARCHAR)), 0) AS checksum
FROM read_json($results, format = 'newline_delimited',
               columns = {auction: 'BIGINT', window_start: 'TIMESTAMP', bids: 'BIGINT', highest: 'BIGINT'}) AS result;
"""


def duckdb(script: str, **values: int | Path) -> process.Finished:
    """Runs `script`, with each `$name` replaced by its value."""
    literals = {
        name: "'{}'".format(str(value).replace("'", "''")) if isinstance(value, Path) else value
        for name, value in values.items()
    }
    # The package's own entry point would add Python's start-up to DuckDB's time.
    program = str(files("duckdb_cli") / "duckdb")
    return process.run([program, "-no-init", "-json", "-c", Template(script).substitute(literals)])


def bids(work: Work, folder: Path) -> Path:
    """The input for `work`, made on first use."""
    path = folder / f"bids-{work.records}-lines-{work.keys}-auctions-seed-{work.seed}.jsonl"
    if not path.exists():
        partial = path.with_suffix(".partial")
        duckdb(MAKE_BIDS, seed=work.seed, auctions=work.keys, lines=work.records, output=partial)
        partial.rename(path)
    return path


def digest(results: Path) -> tuple[int, int]:
    """The number of rows in a file, or a folder of files, and a checksum that ignores their order and spelling."""
    (row,) = json.loads(duckdb(DIGEST, results=results / "*" if results.is_dir() else results).stdout)
    return int(row["outputs"]), int(row["checksum"])
