"""The time and the size of each page of the console, alone and while a whole team works.

    cargo build --release
    "$(tests/install)/venv/bin/python" benches/console.py target/release/sharepulse

The team is twenty people who each open a page a second, beside scrapes and a collection every two minutes.
"""

import random
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from provider import CONFIG, Daemon, Provider, options, percentile, simulated
from standins import standin

from daemon import make_collection_due

NOTES = 2_000
PEOPLE = 20
COLLECT_EVERY_SECONDS = 120


def pages(consumers: int, rng: random.Random) -> dict[str, Callable[[], str]]:
    """Each kind of page, with a way to pick one of that kind."""
    sorts = ["name", "status", "owner", "annual_value", "last_seen"]

    def an_object() -> str:
        return f"/products/L{rng.randrange(5)}/objects/S.V{rng.randrange(6)}"

    return {
        "Overview": lambda: "/",
        "Worklist": lambda: "/worklist?owner=" + rng.choice(["", f"owner{rng.randrange(40)}@example.com"]),
        "Consumers, sorted": lambda: f"/consumers?sort={rng.choice(sorts)}&page={rng.randrange(1, 100)}",
        "Consumers, searched": lambda: f"/consumers?q=customer+{rng.randrange(1000)}&product=L{rng.randrange(5)}",
        "Consumers of a past month": lambda: (
            f"/consumers?period=2025-{rng.randrange(5, 13):02}&movement=lapsed&split=owner"
        ),
        "Consumers who read an object": lambda: f"/consumers?object=S.V{rng.randrange(6)}&product=L{rng.randrange(5)}",
        "A consumer": lambda: f"/consumers/C{rng.randrange(consumers - 50)}",
        "The customer's version": lambda: f"/report?consumer=C{rng.randrange(consumers - 50)}",
        "Renewals": lambda: "/renewals",
        "Revenue": lambda: "/revenue",
        "Leads and links": lambda: rng.choice(["/leads", "/links"]),
        "Products": lambda: rng.choice(["/products", "/products/L1", "/objects"]),
        "An object": an_object,
        "A column": lambda: an_object() + "/columns/ID",
        "Cost": lambda: rng.choice(["/cost", "/cost/regions/REGION_1"]) + f"?month=2025-{rng.randrange(4, 13):02}",
        "A period that was opened before": lambda: "/periods/2026-02",
        "Delivery, reports, status": lambda: rng.choice(["/delivery", "/reports", "/status"]),
        "The weekly report": lambda: "/report",
    }


def one_at_a_time(daemon: Daemon, consumers: int, requests: int) -> None:
    rng = random.Random(1)
    for number in range(NOTES):
        daemon.post(
            f"/consumers/C{rng.randrange(consumers - 50)}/notes", f"text=Call+number+{number}&outcome=contacted"
        )
    daemon.get("/periods/2026-02")
    daemon.wait_until_idle()
    print(f"{'Page':<34}{'Median ms':>10}{'p95 ms':>8}{'Most ms':>9}{'Most kB':>9}")
    for name, pick in pages(consumers, rng).items():
        answers = [daemon.get(pick()) for _ in range(requests)]
        times, size = [answer.milliseconds for answer in answers], max(len(answer.body) for answer in answers)
        median, p95 = percentile(times, 0.5), percentile(times, 0.95)
        print(f"{name:<34}{median:>10.1f}{p95:>8.1f}{max(times):>9.1f}{size / 1000:>9.0f}")
    print(f"The daemon holds {daemon.megabytes():.0f} MB.", flush=True)


def work(daemon: Daemon, consumers: int, person: int, end: float) -> tuple[list[float], list[str]]:
    """The times of one person's pages, and their notes. One step in twenty is a note, and one in 2,000 a new owner."""
    rng = random.Random(person)
    kinds = list(pages(consumers, rng).values())
    times: list[float] = []
    notes: list[str] = []
    while time.monotonic() < end:
        time.sleep(rng.uniform(0, 2))
        consumer, chance = f"/consumers/C{rng.randrange(consumers - 50)}", rng.random()
        if chance < 1 / 2000:
            daemon.post(f"{consumer}/owner", "owner=new@example.com")
        elif chance < 1 / 20:
            notes.append(f"person-{person}-note-{len(notes)}")
            daemon.post(f"{consumer}/notes", f"text={notes[-1]}&outcome=contacted")
        else:
            times.append(daemon.get(rng.choice(kinds)()).milliseconds)
    return times, notes


def whole_team(provider: Provider, daemon: Daemon, minutes: float) -> None:
    end = time.monotonic() + 60 * minutes
    scrapes: list[float] = []
    with ThreadPoolExecutor(PEOPLE) as pool:
        people = [pool.submit(work, daemon, provider.consumers, person, end) for person in range(PEOPLE)]
        while time.monotonic() < end:
            if len(scrapes) % COLLECT_EVERY_SECONDS == 10:
                make_collection_due(provider.folder / "state")
            scrapes.append(daemon.get("/metrics").milliseconds)
            time.sleep(1)
    times = [one for person in people for one in person.result()[0]]
    notes = [one for person in people for one in person.result()[1]]
    assert sorted(row["text"] for row in provider.export("notes") if row["text"].startswith("person-")) == sorted(notes)
    runs = dict(
        re.findall(r'runs_total\{job_name="collect",outcome="(\w+)"\} (\d+)', daemon.get("/metrics").body.decode())
    )
    assert runs["failure"] == "0", runs
    median, p95 = percentile(times, 0.5), percentile(times, 0.95)
    print(f"{len(times):,} pages: median {median:.0f} ms, p95 {p95:.0f} ms, slowest {max(times):.0f} ms")
    print(f"{len(scrapes)} scrapes: p95 {percentile(scrapes, 0.95):.0f} ms")
    print(f"{runs['success']} collections succeeded, and all {len(notes)} notes are stored.")
    print(daemon.memory())


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--requests", type=int, default=50)
    parser.add_argument("--minutes", type=float, default=10, help="how long the team works")
    args = parser.parse_args()
    with simulated(args) as provider:
        provider.import_history()
        with provider.daemon() as daemon:
            one_at_a_time(daemon, args.consumers, args.requests)
        if not args.minutes:
            return
        views = {"LISTING_ACCESS_HISTORY": "access", "LISTING_AUTO_FULFILLMENT_REFRESH_DAILY": "refresh"}
        with standin({view: provider.folder / f"{name}-0.parquet" for view, name in views.items()}) as url:
            (provider.folder / "token").write_text("token")
            account = f'snowflake = {{ account = "bench", user = "bench", token_file = "token", url = "{url}" }}'
            (provider.folder / "sharepulse.toml").write_text(
                f'{CONFIG}{account}\nschedule = {{ collect = "0 0 29 2 *" }}'
            )
            provider.run("collect")
            with provider.daemon() as daemon:
                daemon.wait_until_idle()
                whole_team(provider, daemon, args.minutes)


if __name__ == "__main__":
    main()
