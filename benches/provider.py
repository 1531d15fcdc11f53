"""A simulated provider with a roster, leavers and charges, and the means to time commands on it. Linux only."""

import argparse
import contextlib
import http.client
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

AS_OF = "2026-03-16"
# Accounts query on 90%, 30% or 10% of days, and one in ten stopped in the last half year. A hash stands in for a seed.
DAYS = """
    SELECT account, age, DATE '{as_of}' - age::INT AS day
    FROM range({consumers}) AS a(account), range(365 * {year} + 1, 365 * {year} + 366) AS d(age)
    WHERE hash(account, age) % 10 < [9, 3, 1][account % 3 + 1]
        AND NOT (account % 10 = 0 AND age < hash(account) % 180)"""
ACCESS = f"""
    SELECT md5(account || '-' || age) AS query_token, day AS query_date, 'SELECT' AS query_type,
        'REGION_' || account % 8 AS snowflake_region, 'L' || account % 5 AS listing_global_name,
        'A' || account AS consumer_account_locator, 'Company ' || account AS consumer_name,
        '[{{{{"objectName": "DB.S.V' || (account + age) % 6 || '", "columns": [{{{{"columnName": "ID"}}}}]}}}}]'
            AS share_objects_accessed
    FROM ({DAYS})"""
REFRESH = """
    SELECT 'REGION_' || region AS snowflake_region, DATE '{as_of}' - age::INT AS usage_date,
        'G' AS fulfillment_group_name, 1000000000 AS bytes_transferred, 1.5 AS credits_used,
        '["L0", "L1", "L2", "L3", "L4"]' AS listings
    FROM range(10) AS r(region), range(365 * {year} + 1, 365 * {year} + 366) AS d(age)"""
# Three of the five listings charge by the query, which makes about 90 charges a year for each consumer.
CHARGES = f"""
    SELECT day AS usage_date, 'REGION_' || account % 8 AS consumer_snowflake_region,
        'A' || account AS consumer_account_locator,
        'ORG' || account AS consumer_organization_name, 'ANALYTICS' AS consumer_account_name,
        'L' || account % 5 AS listing_global_name, 'L' || account % 5 AS listing_display_name,
        'VARIABLE' AS charge_type, 'USD' AS currency, 1 AS units,
        ((1 + hash(account, age, 1) % 5000) / 100)::DECIMAL(12, 2) AS gross_charge
    FROM ({DAYS}) WHERE account % 5 < 3"""
# The last fifty accounts are left for people to link.
ROSTER = """
    SELECT 'C' || account AS customer_id, 'Customer ' || account AS customer_name, 'A' || account AS consumer_account,
        'REGION_' || account % 8 AS consumer_region, 'owner' || account % 40 || '@example.com' AS owner,
        'Tier ' || account % 3 AS tier, 1000 * (1 + hash(account) % 500) AS annual_value,
        DATE '{as_of}' + (account % 365)::INT AS renewal_date
    FROM range({consumers} - 50) AS a(account)"""
CONFIG = """
state_dir = "state"
roster = { file = "roster.csv" }
pricing = { credit = 3, transfer_per_tb = 20 }
server = { listen = "127.0.0.1:0" }
"""
# A child's peak starts from that of the process that forked it, so a small one does the forking.
TIMER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=open(sys.argv[1], "w"))
sys.exit(status != 0)
"""


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def then(self, other: "Cost") -> "Cost":
        return Cost(
            self.seconds + other.seconds, self.cpu_seconds + other.cpu_seconds, max(self.megabytes, other.megabytes)
        )

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} s of CPU, {self.megabytes:,.0f} MB"


def timed(folder: Path, *command: str | Path, cores: int | None = None) -> Cost:
    """Runs a command in the folder, and leaves what it printed in the file `output`."""
    limit = (lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])) if cores else None
    with (folder / "output").open("w") as output, tempfile.NamedTemporaryFile("r") as figures:
        timer = [sys.executable, "-IS", "-c", TIMER, figures.name]
        subprocess.run([*timer, *command], stdout=output, cwd=folder, check=True, preexec_fn=limit)
        seconds, cpu_seconds, kilobytes = map(float, figures.read().split())
    return Cost(seconds, cpu_seconds, kilobytes * 1024 / 1e6)


def percentile(samples: list[float], share: float) -> float:
    return sorted(samples)[int(len(samples) * share)]


@dataclass
class Answer:
    status: int
    milliseconds: float
    body: bytes


@dataclass
class Daemon:
    address: str
    pid: int

    def request(self, path: str, form: str | None = None) -> Answer:
        start = time.perf_counter()
        with contextlib.closing(http.client.HTTPConnection(self.address)) as connection:
            connection.request("POST" if form else "GET", path, form, {"Accept": "text/html"})
            response = connection.getresponse()
            body = response.read()
        return Answer(response.status, 1000 * (time.perf_counter() - start), body)

    def get(self, path: str) -> Answer:
        answer = self.request(path)
        assert answer.status == 200, (path, answer.status, answer.body[-300:])
        return answer

    def post(self, path: str, form: str) -> Answer:
        answer = self.request(path, form)
        assert answer.status == 303, (path, answer.status, answer.body[-300:])
        return answer

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmRSS") -> float:
        """`VmHWM` is the peak."""
        return int(Path(f"/proc/{self.pid}/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6

    def memory(self) -> str:
        return f"The daemon holds {self.megabytes():.0f} MB, and has held at most {self.megabytes('VmHWM'):.0f} MB."

    def wait_until_idle(self) -> None:
        before = -1.0
        while (now := self.cpu_seconds()) - before > 0.05:
            before = now
            time.sleep(1)


@dataclass
class Provider:
    binary: Path
    folder: Path
    consumers: int
    years: int = 1

    def written(self, name: str, rows: str, year: int = 0) -> Path:
        """A file that is there already is kept."""
        path = self.folder / name
        if not path.exists():
            sql = rows.format(as_of=AS_OF, consumers=self.consumers, year=year)
            duckdb.sql(f"SET enable_progress_bar = false; COPY ({sql}) TO '{path}'")
        return path

    def import_history(self) -> Cost:
        """Into an empty store, a year at a time. It gives what the last year took."""
        self.folder.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(self.folder / "state", ignore_errors=True)
        (self.folder / "roster.csv").unlink(missing_ok=True)
        self.written("roster.csv", ROSTER)
        (self.folder / "sharepulse.toml").write_text(CONFIG)
        for year in reversed(range(self.years)):
            views = [("access", ACCESS), ("refresh", REFRESH), ("charges", CHARGES)]
            files = [self.written(f"{name}-{year}.parquet", rows, year) for name, rows in views]
            cost = timed(self.folder, self.binary, "--quiet", *([] if year else ["--as-of", AS_OF]), "import", *files)
        return cost

    @contextlib.contextmanager
    def put_back_afterwards(self) -> Iterator[None]:
        """The store, the roster and the config."""
        roster = (self.folder / "roster.csv").read_text()
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            copy = shutil.copytree(self.folder / "state", Path(scratch) / "state")
            yield
            shutil.rmtree(self.folder / "state")
            Path(copy).rename(self.folder / "state")
        (self.folder / "roster.csv").write_text(roster)
        (self.folder / "sharepulse.toml").write_text(CONFIG)

    def run(self, *args: str | Path) -> Cost:
        return timed(self.folder, self.binary, "--quiet", "--as-of", AS_OF, *args)

    def export(self, table: str, *args: str) -> list[dict[str, Any]]:
        self.run("export", table, "--format", "json", *args)
        return json.loads((self.folder / "output").read_text())

    def count(self, figure: str, view: str, condition: str = "true") -> Any:
        """What DuckDB finds in the files that were imported."""
        return duckdb.execute(f"SELECT {figure} FROM '{self.folder}/{view}-*.parquet' WHERE {condition}").fetchall()[0][
            0
        ]

    @contextlib.contextmanager
    def daemon(self) -> Iterator[Daemon]:
        """Once it has figures to serve."""
        log = self.folder / "log"
        with subprocess.Popen([self.binary, "--as-of", AS_OF, "run"], cwd=self.folder, stderr=log.open("w")) as process:
            try:
                while not (address := re.search(r"serving on http://(\S+)\n", log.read_text())):
                    assert process.poll() is None, log.read_text()
                    time.sleep(0.02)
                daemon = Daemon(address[1], process.pid)
                while daemon.request("/readyz").status != 200:
                    time.sleep(0.05)
                yield daemon
            finally:
                process.kill()


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--consumers", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the generated files for the next run")
    return parser


@contextlib.contextmanager
def simulated(args: argparse.Namespace, years: int = 1) -> Iterator[Provider]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)).resolve() / f"{args.consumers}-{years}"
        yield Provider(args.binary.resolve(), folder, args.consumers, years)
