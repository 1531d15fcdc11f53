"""What each action of a team takes on a large provider, in reports: its CPU time over that of `sharepulse report`.

    cargo build --release
    "$(tests/install)/venv/bin/python" benches/team.py target/release/sharepulse

Each result is checked against DuckDB's count of the imported files.
"""

import contextlib
import dataclasses
import gzip
import io
import json
import re
import sqlite3
import statistics
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import ClassVar

import duckdb
import openpyxl
from provider import AS_OF, CONFIG, Cost, Daemon, Provider, options, simulated

REPEATS = 5
PEOPLE = 20
SETTLED = "2026-03-13"
QUARTER = "query_date BETWEEN '2025-10-01' AND '2025-12-31'"
JOBS = """
schedule = {{ report = "0 0 * * *", month_report = "0 0 * * *" }}
alerts.webhooks = [{{ url = "http://127.0.0.1:{port}", format = "json", send = ["digests", "reports", "cost"] }}]
"""


class Webhook(BaseHTTPRequestHandler):
    kinds: ClassVar[list[str]] = []

    def do_POST(self) -> None:
        self.kinds.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["kind"])
        self.send_response_only(204)
        self.end_headers()


def tile(page: bytes, label: str) -> int:
    found = re.search(rf'{label}</h\d>\s*<p class="value">(?:<a[^>]*>)?([\d,]+)', page.decode())
    assert found, label
    return int(found[1].replace(",", ""))


@dataclasses.dataclass
class Team:
    provider: Provider
    report: Cost

    def say(self, work: str, cpu_seconds: float, more: str = "") -> None:
        print(f"{work}: {cpu_seconds / self.report.cpu_seconds:.2f} reports{more and '; ' + more}", flush=True)

    def measure(self, work: str, run: Callable[[int], Cost], repeats: int = REPEATS) -> None:
        """Each run is set against a report just before it, as the machine's speed drifts. It tells the median."""
        pairs = [(self.provider.run("report"), run(number)) for number in range(repeats)]
        report, cost = sorted(pairs, key=lambda pair: pair[1].cpu_seconds / pair[0].cpu_seconds)[repeats // 2]
        print(f"{work}: {cost.cpu_seconds / report.cpu_seconds:.2f} reports; {cost}", flush=True)

    def shell(self) -> None:
        run, noted = self.provider.run, []

        def note(number: int, consumer: str) -> Cost:
            noted.append(number)
            return run("note", consumer.format(number), f"Called {number}", "--outcome", "contacted")

        def first_to_look(number: int) -> Cost:
            (self.provider.folder / "state/open-signals.json").unlink()
            return note(number, "C{}")

        self.measure("`note` by id", lambda n: note(10 + 10 * n, "C{}"))
        self.measure("`note` by name", lambda n: note(110 + 10 * n, "Customer {}"))
        self.measure("`note` before any other command has found the signals", lambda n: first_to_look(200 + 10 * n))
        snooze = ["--until", "2026-04-01", "--reason", "Holiday"]
        self.measure("`snooze` by name", lambda n: run("snooze", f"Customer {n}", *snooze))
        notes = {row["text"]: row["signals"] or "" for row in self.provider.export("notes")}
        signals = self.provider.export("signals")
        for number in noted:
            kinds = (row["kind"] for row in signals if row["consumer"] == f"C{number}")
            assert notes[f"Called {number}"] == ", ".join(kinds)
        assert any(notes.values())
        assert sum(row["snoozed_until"] == "2026-04-01" for row in self.provider.export("consumers")) == REPEATS

    def jobs(self) -> None:
        """A first start with alerts, the weekly report and the month's report all due."""
        with HTTPServer(("127.0.0.1", 0), Webhook) as webhook:
            threading.Thread(target=webhook.serve_forever, daemon=True).start()
            (self.provider.folder / "sharepulse.toml").write_text(CONFIG + JOBS.format(port=webhook.server_port))
            with self.provider.daemon() as daemon:
                while "baseline" not in Webhook.kinds or Webhook.kinds.count("report") < 2:
                    assert "ERROR" not in (log := (self.provider.folder / "log").read_text()), log
                    time.sleep(0.2)
                daemon.wait_until_idle()
                print("After alerts and both reports:", daemon.memory())
            webhook.shutdown()

    def backtest(self) -> None:
        self.measure("`backtest`", lambda _: self.provider.run("backtest", "--json"))
        alerts = json.loads((self.provider.folder / "output").read_text())["alerts"]
        # Every daily job that stopped for good, in time to be seen, must have been told.
        is_leaver = f"""consumer_account_locator IN (
            SELECT consumer_account_locator AS locator FROM '{self.provider.folder}/access-*.parquet'
            GROUP BY locator HAVING locator[2:]::INT % 30 = 0 AND max(query_date) < DATE '{AS_OF}' - 45)"""
        leavers = self.provider.count("list(DISTINCT consumer_account_locator[2:])", "access", is_leaver)
        told = {alert["consumer"].split(".A")[-1].lstrip("C") for alert in alerts if alert["kind"] == "dormant"}
        assert leavers and set(leavers) <= told

    def forget(self) -> None:
        self.measure("`forget --yes`", lambda _: self.provider.run("forget", "C3", "--yes"), repeats=1)
        left = self.provider.count("count(*)", "access", "consumer_account_locator <> 'A3'")
        assert sum(row["queries"] for row in self.provider.export("daily-activity")) == left

    def forget_beside_notes(self) -> None:
        self.provider.run("report", "--out", "report.html")
        html = gzip.compress((self.provider.folder / "report.html").read_bytes())
        days = [(str(date.fromisoformat(AS_OF) - timedelta(weeks=1 + week)), SETTLED, html) for week in range(500)]
        with contextlib.closing(sqlite3.connect(self.provider.folder / "state/manifest.sqlite")) as db, db:
            db.executemany("INSERT INTO reports VALUES (?, ?, ?)", days)
        # The report names the one whose signal comes first.
        named = self.provider.export("signals")[0]["consumer"]
        with self.provider.daemon() as daemon, ThreadPoolExecutor() as pool:
            daemon.wait_until_idle()
            forgetting = pool.submit(self.provider.run, "forget", named, "--yes")
            waits: list[float] = []
            while not forgetting.done():
                waits.append(daemon.post("/consumers/C1/notes", f"text=Beside+{len(waits)}").milliseconds)
                time.sleep(0.1)
        assert "500 archived reports" in (self.provider.folder / "output").read_text()
        assert sum(row["text"].startswith("Beside") for row in self.provider.export("notes")) == len(waits)
        print(f"`forget` with 500 archived reports: {forgetting.result()}")
        print(f"The slowest of {len(waits)} notes beside it took {max(waits):.0f} ms.")

    def console(self) -> None:
        start = time.perf_counter()
        with self.provider.daemon() as daemon:
            print(f"The daemon is ready after {time.perf_counter() - start:.1f} s.")
            daemon.wait_until_idle()
            self.notes(daemon)
            self.quarter(daemon)
            for path in [
                "/",
                "/consumers",
                "/consumers/C5",
                "/consumers.csv",
                "/cost",
                "/renewals",
                "/report",
                "/links",
            ]:
                daemon.get(path)
            daemon.wait_until_idle()
            print("After those pages:", daemon.memory())
            self.edits(daemon)
            print("After those edits:", daemon.memory())

    def notes(self, daemon: Daemon) -> None:
        before = daemon.cpu_seconds()
        for number in range(PEOPLE):
            daemon.post(f"/consumers/C{number + 20}/notes", f"text=Posted+{number}&outcome=contacted")
            time.sleep(0.2)
        daemon.wait_until_idle()
        self.say("A note in the console", (daemon.cpu_seconds() - before) / PEOPLE)
        assert daemon.get("/export/notes.csv").body.count(b"Posted ") == PEOPLE

    def edits(self, daemon: Daemon) -> None:
        roster = self.provider.folder / "roster.csv"
        account = f"A{self.provider.consumers - 1}"
        edits: list[tuple[str, Callable[[], object], str]] = [
            ("A link", lambda: daemon.post("/links", f"account={account}&customer=C7"), account),
            ("An owner", lambda: daemon.post("/consumers/C7/owner", "owner=new@example.com"), "new@example.com"),
            (
                "A roster edit",
                lambda: roster.write_text(roster.read_text().replace("Customer 7,", "Renamed,")),
                "Renamed",
            ),
        ]
        for name, edit, shown in edits:
            assert shown.encode() not in daemon.get("/consumers/C7").body
            start = time.perf_counter()
            edit()
            while shown.encode() not in daemon.get("/consumers/C7").body:
                time.sleep(0.05)
            print(f"{name} shows after {time.perf_counter() - start:.1f} s.")
            daemon.wait_until_idle()
        # The link has made one consumer of two accounts.
        active = self.provider.count("count(DISTINCT consumer_account_locator)", "access", QUARTER) - 1
        assert tile(daemon.get("/periods/2025-Q4").body, "Active consumers") == active

    def quarter(self, daemon: Daemon) -> None:
        active = self.provider.count("count(DISTINCT consumer_account_locator)", "access", QUARTER)
        for path in ["/periods/2025-Q4", "/periods/2025-Q4.xlsx"]:
            before, others = daemon.cpu_seconds(), []
            with ThreadPoolExecutor(PEOPLE) as pool:
                opened = [pool.submit(daemon.get, path) for _ in range(PEOPLE)]
                while not all(one.done() for one in opened):
                    others.append(daemon.get("/worklist").milliseconds)
                    time.sleep(0.1)
            slowest = max(one.result().milliseconds for one in opened)
            more = (
                f"the slowest took {slowest:.0f} ms, and the worklist meanwhile at most {max(others, default=0):.0f} ms"
            )
            self.say(f"Twenty people open {path}", daemon.cpu_seconds() - before, more)
            body = opened[-1].result().body
            if path.endswith(".xlsx"):
                assert openpyxl.load_workbook(io.BytesIO(body), read_only=True).sheetnames
            else:
                assert tile(body, "Active consumers") == active
                assert tile(body, "Queries") == self.provider.count("count(*)", "access", QUARTER)


def month_page(provider: Provider) -> float:
    """The median of the first views of some months, in milliseconds."""
    times = []
    with provider.daemon() as daemon:
        daemon.wait_until_idle()
        for month in ["2025-10", "2025-11", "2025-12", "2026-01", "2026-02"]:
            answer = daemon.get(f"/periods/{month}")
            assert tile(answer.body, "Queries") == provider.count(
                "count(*)", "access", f"strftime(query_date, '%Y-%m') = '{month}'"
            )
            times.append(answer.milliseconds)
        print(f"With {provider.years} years, a month's page takes {statistics.median(times):.0f} ms.", daemon.memory())
    return statistics.median(times)


PARTS = ["shell", "console", "jobs", "backtest", "forget", "forget_beside_notes"]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", nargs="*", choices=[*PARTS, "years"], default=[*PARTS, "years"])
    args = parser.parse_args()
    with simulated(args) as provider:
        imported = provider.import_history()
        stored = duckdb.execute(
            f"SELECT count(*), round(sum(amount), 2) FROM '{provider.folder}/state/facts/charges-*.parquet'"
        ).fetchall()
        assert stored == [provider.count("(count(*), sum(gross_charge)::DOUBLE)", "charges")]
        queries, charges = (provider.count("count(*)", view) for view in ["access", "charges"])
        print(f"`import` of {queries:,} queries and {charges:,} charges: {imported}")
        reports = sorted((provider.run("report") for _ in range(REPEATS)), key=lambda cost: cost.cpu_seconds)
        team = Team(provider, reports[REPEATS // 2])
        print(f"`report`: {team.report}", flush=True)
        for part in filter(args.only.__contains__, PARTS):
            with provider.put_back_afterwards():
                getattr(team, part)()
        if "years" in args.only:
            with simulated(args, years=10) as decade:
                decade.import_history()
                print(f"That is {month_page(decade) / month_page(provider):.1f} times as long.")


if __name__ == "__main__":
    main()
