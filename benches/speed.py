"""Whole processes, timed beside DuckDB in one run. Linux only. Run it with the Python that tests/install sets up:

    cargo build --release
    "$(tests/install)/venv/bin/python" benches/speed.py target/release/sharepulse

The usual size needs about 16 GB of disk and 11 GB of memory, and about 40 minutes on two cores.
"""

import argparse
import csv
import json
import os
import shutil
import statistics
import sys
import tempfile
import urllib.request
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path

import duckdb
from generate import AS_OF, busy_year, gzipped_parts, long_history, wide_tables
from provider import Cost, timed
from standins import standin

ROLL_UP = """
import sys, duckdb
duckdb.sql("SET enable_progress_bar = false")
keys = "query_date, snowflake_region, consumer_account_locator, listing_global_name, share_objects_accessed"
duckdb.sql(f"CREATE TABLE daily AS SELECT {keys}, count(DISTINCT query_token) FROM '{sys.argv[1]}' GROUP BY ALL")
"""
# Over the last 28 settled days. Each distinct text is parsed only once, which favours DuckDB.
COUNT_BY_COLUMN = """
import sys, duckdb
duckdb.sql("SET enable_progress_bar = false")
shape = '[{"objectName": "TEXT", "columns": [{"columnName": "TEXT"}]}]'
duckdb.sql(f'''
    COPY (
        WITH texts AS (SELECT DISTINCT share_objects_accessed AS text FROM '{sys.argv[1]}'),
        objects AS (SELECT hash(text) AS id, unnest(from_json(text, '{shape}')) AS object FROM texts),
        columns AS (SELECT id, object.objectName AS object, unnest(object.columns).columnName AS name FROM objects)
        SELECT object, name, count(DISTINCT consumer_account_locator) AS consumers,
            count(DISTINCT query_token) AS queries
        FROM '{sys.argv[1]}' JOIN columns ON id = hash(share_objects_accessed)
        WHERE query_date BETWEEN DATE '{sys.argv[2]}' - 30 AND DATE '{sys.argv[2]}' - 3 GROUP BY ALL
    ) TO 'columns.csv' ''')
"""


def typical(costs: list[Cost]) -> Cost:
    """The median times, and the highest peak."""
    seconds, cpu_seconds, megabytes = zip(*map(astuple, costs), strict=True)
    return Cost(statistics.median(seconds), statistics.median(cpu_seconds), max(megabytes))


def verdict(target: str, is_met: bool) -> str:
    return f"[{target}: {'met' if is_met else 'MISSED'}]"


@dataclass
class Bench:
    binary: Path
    folder: Path
    rows: int
    seed: int
    repeats: int

    def sharepulse(self, *args: str | Path, cores: int | None = None) -> Cost:
        return timed(self.folder, self.binary, "--quiet", "--state-dir", "state", "--as-of", AS_OF, *args, cores=cores)

    def import_and_report(self, *files: Path, cores: int | None = None) -> Cost:
        shutil.rmtree(self.folder / "state", ignore_errors=True)
        imported = self.sharepulse("import", *files, cores=cores)
        return imported.then(self.sharepulse("report", "--out", "report.html", cores=cores))

    def in_turn(self, *runs: Callable[[], Cost]) -> list[Cost]:
        rounds = [[run() for run in runs] for _ in range(self.repeats)]
        return [typical(list(costs)) for costs in zip(*rounds, strict=True)]

    def stored_queries(self) -> int:
        self.sharepulse("export", "daily-activity")
        with (self.folder / "output").open() as output:
            return sum(int(row["queries"]) for row in csv.DictReader(output))

    def beside_duckdb(self, file: Path, target: float) -> None:
        source = file / "*.csv.gz" if file.is_dir() else file
        runs = [lambda: self.import_and_report(file), lambda: timed(self.folder, sys.executable, "-c", ROLL_UP, source)]
        if file.suffix != ".parquet":
            runs += [lambda: self.import_and_report(file, cores=1), lambda: self.import_and_report(file, cores=2)]
        ours, theirs, *by_cores = self.in_turn(*runs)
        tokens = duckdb.execute(f"SELECT count(DISTINCT query_token) FROM '{source}'").fetchall()
        assert tokens == [(self.stored_queries(),)]
        ratio, size = (
            ours.seconds / theirs.seconds,
            sum(part.stat().st_size for part in source.parent.glob(source.name)),
        )
        print(f"{file.name}, {size / 1e6:,.0f} MB: ours {ours}; DuckDB {theirs}")
        print(f"  {ratio:.2f} of DuckDB's time", verdict(f"at most {target}", ratio <= target))
        if by_cores:
            one, two = by_cores
            gain = one.seconds / two.seconds
            print(f"  one core {one}; two {two}: {gain:.2f} times as fast", verdict("at least 1.6", gain >= 1.6))

    def year(self, suffix: str = "parquet", is_brief: bool = False) -> Path:
        return busy_year(self.folder, self.rows, 500, self.seed, suffix, is_brief)

    def wide(self) -> None:
        config = self.folder / "wide.toml"
        config.write_text('[[alerts.webhooks]]\nname = "chat"\nformat = "json"\nurl = "http://127.0.0.1:9/never-called"\n')

        def ours(file: Path) -> Cost:
            return self.import_and_report(file).then(self.sharepulse("--config", config, "notify", "--dry-run"))

        month, year = (wide_tables(self.folder, days, self.seed) for days in (30, 365))
        large, small, theirs = self.in_turn(
            lambda: ours(year),
            lambda: ours(month),
            lambda: timed(self.folder, sys.executable, "-c", COUNT_BY_COLUMN, month, AS_OF),
        )
        self.sharepulse("export", "columns")
        with (self.folder / "output").open() as stored, (self.folder / "columns.csv").open() as counted:
            found = {
                (f"HELIO.{row['object']}", row["column"], row["consumers_28d"], row["queries_28d"])
                for row in csv.DictReader(stored)
            }
            assert found == set(map(tuple, list(csv.reader(counted))[1:]))
        ratio, growth = small.seconds / theirs.seconds, large.seconds / small.seconds
        print(f"wide, 30 days, {len(found):,} columns: import, report and notify {small}; DuckDB {theirs}")
        print(
            f"  {ratio:.2f} of DuckDB's time",
            verdict("under 1", ratio < 1),
            verdict("under 500 MB", small.megabytes < 500),
        )
        print(f"wide, a year: {large}")
        print(
            f"  {growth:.1f} times as long",
            verdict("at most 12.2", growth <= 365 / 30),
            verdict("under 600 MB", large.megabytes < 600),
        )

    def scale(self) -> None:
        files = [busy_year(self.folder, rows, 500, self.seed) for rows in (self.rows, 10 * self.rows)]
        small, large = (typical([self.import_and_report(file) for _ in range(self.repeats)]) for file in files)
        # Every 21st row repeats the token before it.
        assert self.stored_queries() == 10 * self.rows - 10 * self.rows // 21
        growth = large.seconds / small.seconds
        print(f"parquet, {10 * self.rows:,} rows: import and report {large}; a tenth of it {small}")
        print(
            f"  {growth:.1f} times as long",
            verdict("at most 11", growth <= 11),
            verdict("under 2 GB", large.megabytes < 2000),
        )

    def store(self) -> None:
        self.import_and_report(*long_history(self.folder, 5000, 3 * 365, self.seed))
        for command, limit in [(["report"], 2), (["export", "consumers"], 1)]:
            cost = typical([self.sharepulse(*command) for _ in range(self.repeats)])
            print(
                f"5,000 consumers, three years: {' '.join(command)} {cost}",
                verdict(f"under {limit} s", cost.seconds < limit),
            )

    def collect(self, url: str) -> Cost:
        (self.folder / "token").write_text("token")
        config = self.folder / "bench.toml"
        config.write_text(f'snowflake = {{ account = "b", user = "b", token_file = "token", url = "{url}" }}')
        return self.sharepulse("--config", config, "collect")

    def wide_collect(self) -> None:
        file, facts = wide_tables(self.folder, 30, self.seed), self.folder / "state" / "facts"
        self.import_and_report(file)
        imported = sorted(facts.iterdir())
        shutil.rmtree(facts.parent)
        with standin({"LISTING_ACCESS_HISTORY": file}) as url:
            peak = self.collect(url).megabytes
        # Each file is named for its contents.
        assert sorted(facts.iterdir()) == imported
        print(f"wide, 30 days: collect {peak:,.0f} MB", verdict("under 500 MB", peak < 500))

    def warehouse(self) -> None:
        rows = self.rows // 5 * 21 // 20
        with standin({"LISTING_ACCESS_HISTORY": busy_year(self.folder, rows, 10, self.seed)}) as url:
            shutil.rmtree(self.folder / "state", ignore_errors=True)
            logs = []
            for _ in range(2):
                self.collect(url)
                logs.append(json.load(urllib.request.urlopen(f"{url}/_test/log")))
                urllib.request.urlopen(f"{url}/_test/reset", b"{}")
        queries, moved = self.stored_queries(), sum(statement["rows"] for statement in logs[0]["statements"])
        assert queries == rows - rows // 21
        print(
            f"backfill of {queries:,} queries: {moved:,} rows, {moved / queries:.2%}",
            verdict("at most 5%", 20 * moved <= queries),
        )
        logins, statements = len(logs[1]["logins"]), len(logs[1]["statements"])
        print(
            f"daily collection: {logins} login, {statements} statements",
            verdict("1 and 12", logins == 1 and statements <= 12),
        )


PARTS: dict[str, Callable[[Bench], None]] = {
    "parquet": lambda bench: bench.beside_duckdb(bench.year(), 0.35),
    "brief": lambda bench: bench.beside_duckdb(bench.year(is_brief=True), 0.35),
    "csv": lambda bench: bench.beside_duckdb(bench.year("csv"), 0.35),
    "parts": lambda bench: bench.beside_duckdb(gzipped_parts(bench.year(), 16), 0.35),
    "wide": Bench.wide,
    "wide-collect": Bench.wide_collect,
    "scale": Bench.scale,
    "store": Bench.store,
    "warehouse": Bench.warehouse,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the generated files for the next run")
    args = parser.parse_args()
    print(f"{os.cpu_count()} cores, DuckDB {duckdb.__version__}, the median of {args.repeats} runs")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for part in args.only:
            PARTS[part](Bench(args.binary.resolve(), folder, args.rows, args.seed, args.repeats))


if __name__ == "__main__":
    main()
