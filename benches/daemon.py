"""Scrape latency and resident memory of the daemon, over many real collections from the stand-in.

Linux only, as it reads /proc. Run it with the Python that tests/install sets up:

    cargo build --release
    "$(tests/install)/venv/bin/python" benches/daemon.py target/release/sharepulse
"""

import argparse
import contextlib
import datetime as dt
import http.client
import re
import sqlite3
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import duckdb
from provider import ACCESS, AS_OF, REFRESH
from standins import standin

CONFIG = """
snowflake = {{ account = "bench", user = "bench", token_file = "token", url = "{url}" }}
pricing = {{ credit = 3, transfer_per_tb = 20 }}
schedule = {{ collect = "0 0 29 2 *" }}
server = {{ listen = "127.0.0.1:0" }}
metrics = {{ per_consumer = true }}
"""


def views(folder: Path, consumers: int) -> dict[str, Path]:
    paths = {}
    for view, rows in [("LISTING_ACCESS_HISTORY", ACCESS), ("LISTING_AUTO_FULFILLMENT_REFRESH_DAILY", REFRESH)]:
        paths[view] = folder / f"{view}.parquet"
        duckdb.sql(f"COPY ({rows.format(as_of=AS_OF, consumers=consumers, year=0)}) TO '{paths[view]}'")
    return paths


class Scraper:
    def __init__(self, address: str) -> None:
        self.connection = http.client.HTTPConnection(address)

    def scrape(self) -> tuple[float, int]:
        """Milliseconds for one scrape, and the collections that have succeeded."""
        start = time.perf_counter()
        self.connection.request("GET", "/metrics")
        body = self.connection.getresponse().read()
        elapsed = (time.perf_counter() - start) * 1000
        done = re.search(rb'runs_total\{job_name="collect",outcome="success"\} (\d+)', body)
        time.sleep(0.02)
        return elapsed, int(done[1]) if done else 0


def make_collection_due(state: Path) -> None:
    """A schedule cannot run more often than once a minute, so this marks the last run as not having been one."""
    with contextlib.closing(sqlite3.connect(state / "manifest.sqlite", timeout=30)) as db, db:
        now = dt.datetime.now(dt.UTC).isoformat(" ")
        db.execute("UPDATE jobs SET done_through = NULL, last_success = ? WHERE name = 'collect'", [now])


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) * 1024 / 1e6


def measure(pid: int, scraper: Scraper, state: Path, cycles: int) -> None:
    busy, idle, memory = [], [], []
    for cycle in range(1, cycles + 1):
        while (sample := scraper.scrape())[1] < cycle:
            busy.append(sample[0])
        idle += [scraper.scrape()[0] for _ in range(20)]
        memory.append(resident_mb(pid))
        if cycle < cycles:
            make_collection_due(state)
    for name, samples in [("between cycles", idle), ("during a collection", busy)]:
        median, p99 = statistics.median(samples), statistics.quantiles(samples, n=100)[98]
        print(f"scrape {name}: median {median:.2f} ms, p99 {p99:.2f} ms, of {len(samples)}")
    tenth = max(cycles // 10, 1)
    first, last = statistics.median(memory[:tenth]), statistics.median(memory[-tenth:])
    print(f"resident between cycles: at most {max(memory):.0f} MB")
    print(f"median of the first {tenth} cycles: {first:.0f} MB; of the last {tenth}: {last:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--consumers", type=int, default=5000)
    parser.add_argument("--cycles", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, standin(views(folder := Path(name), args.consumers)) as url:
        (folder / "token").write_text("token")
        (folder / "sharepulse.toml").write_text(CONFIG.format(url=url))
        log = folder / "log"
        command = [str(args.binary.resolve()), "--state-dir", "state", "--as-of", AS_OF, "run"]
        with subprocess.Popen(command, cwd=folder, stderr=log.open("w")) as daemon:
            try:
                while not (address := re.search(r"serving on http://(\S+)\n", log.read_text())):
                    assert daemon.poll() is None, log.read_text()
                    time.sleep(0.1)
                measure(daemon.pid, Scraper(address[1]), folder / "state", args.cycles)
            finally:
                daemon.terminate()


if __name__ == "__main__":
    main()
