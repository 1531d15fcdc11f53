"""Customers with one account, whose use falls, grows, moves or stops.

Most are steady but noisy: their days vary, their weeks drift, they take holidays, and some are busy at each month's
end. Any signal about one of those is a false one.
"""

import collections
import csv
import dataclasses
import datetime as dt
import math
import pathlib
import random
import statistics

from story_provider import (
    ACCESS_HEADINGS,
    CONFIG,
    FIRST,
    LAST,
    PLACE,
    REGION,
    SCORED_YEARS,
    Alerts,
    Provider,
    is_holiday,
    poisson,
)

# Each story, with the kind that tells it.
STORIES = {
    "falls by 90%": "volume_drop",
    "grows fivefold": "expanding",
    "drops a product": "product_dropped",
    "takes up a product": "expanding",
    "cancels": "cancelled",
    "lets a trial run out": "trial_ending",
    "moves account": "moved",
    "stops": "dormant",
}
NEW_KINDS = set(STORIES.values()) - {"dormant"}


@dataclasses.dataclass
class Customer:
    number: int
    habit: str
    level: float
    story: str | None
    starts: dt.date

    @property
    def name(self) -> str:
        return f"{self.habit} {self.number}" + (f", who {self.story}" if self.story else "")


def expected_queries(customer: Customer, rng: random.Random) -> dict[dt.date, float]:
    """The mean of each day's queries, before any story."""
    daily_noise, weekly_noise = rng.uniform(0.1, 0.7), rng.uniform(0.05, 0.3)
    is_busy_at_month_end, run_day = rng.random() < 0.2, rng.randrange(5)
    is_person = customer.habit in ("team", "analyst")
    away = {FIRST + dt.timedelta(rng.randrange(550) // 7 * 7 + 2) for _ in range(2) if customer.habit == "analyst"}
    means, drift = {}, 0.0
    for offset in range((LAST - FIRST).days + 1):
        day = FIRST + dt.timedelta(offset)
        if day.weekday() == 0:
            drift = 0.5 * drift + rng.gauss(0, weekly_noise * math.sqrt(0.75))
        is_off = day.weekday() > 4 or is_holiday(day) or any(0 <= (day - start).days < 12 for start in away)
        chance = {"job": 0.99, "team": 0.95, "analyst": 0.6, "weekly": float(day.weekday() == run_day)}[customer.habit]
        if not (is_person and is_off) and rng.random() < chance:
            noise = math.exp(drift + rng.gauss(0, daily_noise) - daily_noise**2 / 2)
            means[day] = customer.level * noise * (3 if is_busy_at_month_end and day.day >= 27 else 1)
    return means


def write_provider(folder: pathlib.Path, customers: list[Customer], rng: random.Random) -> None:
    with open(folder / "access.csv", "w", newline="") as access, open(folder / "events.csv", "w", newline="") as log:
        rows, events = csv.writer(access), csv.writer(log)
        rows.writerow(ACCESS_HEADINGS)
        events.writerow(["EVENT_DATE", "EVENT_TYPE", *PLACE])
        for customer in customers:
            story, number = customer.story, customer.number
            if story in ("cancels", "lets a trial run out"):
                kind = "CANCEL PURCHASE" if story == "cancels" else "TRIAL"
                events.writerow([customer.starts, kind, REGION, "INSIGHTS", f"A{number}"])
            has_two = story in ("drops a product", "takes up a product") or (not story and number % 3 == 0)
            for listing in ["INSIGHTS", "BENCHMARKS"][: 1 + has_two]:
                for day, mean in expected_queries(customer, rng).items():
                    before, after = {
                        ("falls by 90%", "INSIGHTS"): (1, 0.1),
                        ("grows fivefold", "INSIGHTS"): (1, 5),
                        ("drops a product", "BENCHMARKS"): (1, 0),
                        ("takes up a product", "BENCHMARKS"): (0, 1),
                        ("lets a trial run out", "INSIGHTS"): (0, 1),
                        ("stops", "INSIGHTS"): (1, 0),
                    }.get((story or "", listing), (1, 1))
                    has_begun = day >= customer.starts
                    account = "B" if has_begun and story == "moves account" else "A"
                    for query in range(poisson(mean * (after if has_begun else before), rng)):
                        token = f"{number}-{listing[0]}-{day:%y%j}-{query}"
                        rows.writerow([token, day, REGION, listing, f"{account}{number}", f"ORG{number}", account])
    with open(folder / "roster.csv", "w", newline="") as file:
        roster = csv.writer(file)
        roster.writerow(["CUSTOMER_ID", "CONSUMER_ACCOUNT", "CONSUMER_REGION", "NAME", "START", "ARR", "RENEWAL"])
        for customer in customers:
            start = customer.starts if customer.story == "lets a trial run out" else FIRST
            terms = [round(rng.lognormvariate(10.5, 1), -3), LAST + dt.timedelta(rng.randrange(365))]
            roster.writerow([f"C{customer.number}", f"A{customer.number}", REGION, customer.name, start, *terms])
    (folder / "sharepulse.toml").write_text(CONFIG)


def cast(count: int, rng: random.Random) -> list[Customer]:
    customers = []
    for number in range(count):
        story = list(STORIES)[number % len(STORIES)] if number < count // 5 else None
        habit = rng.choice(["job", "team"] if story else ["job", "job", "team", "team", "analyst", "weekly"])
        starts = LAST - dt.timedelta(rng.randrange(45, 105))
        customers.append(Customer(number, habit, rng.uniform(8 if story else 2, 30), story, starts))
    return customers


def report(customers: list[Customer], alerts: Alerts) -> None:
    print(f"{'Story':<22}{'Planted':>8}{'Told':>6}{'Median days':>13}{'Slowest':>9}  Also told")
    for story, kind in STORIES.items():
        delays: list[int] = []
        others: collections.Counter[str] = collections.Counter()
        planted = [customer for customer in customers if customer.story == story]
        for customer in planted:
            told = alerts[f"C{customer.number}"]
            since = [((day - customer.starts).days, what) for day, what in told if day >= customer.starts]
            delays += [days for days, what in since if what == kind][:1]
            others.update(what for _, what in since if what != kind)
        median = statistics.median(delays or [math.nan])
        figures = f"{len(planted):>8}{len(delays):>6}{median:>13.0f}{max(delays, default=0):>9}"
        print(f"{story:<22}{figures}  {dict(others) or ''}")
    steady = [customer for customer in customers if not customer.story]
    years = len(steady) * SCORED_YEARS
    false = collections.Counter(
        (kind, customer.habit) for customer in steady for _, kind in alerts[f"C{customer.number}"]
    )
    new = sum(count for (kind, _), count in false.items() if kind in NEW_KINDS)
    print(f"\nSteady customers, over {years:.0f} consumer-years: {100 * new / years:.1f} new signals per 100.")
    for (kind, habit), count in sorted(false.items()):
        print(f"  {kind:<16}{habit:<9}{count:>5}")


def measure(provider: Provider, count: int, rng: random.Random) -> None:
    customers = cast(count, rng)
    write_provider(provider.folder, customers, rng)
    provider.run(LAST, "import", "access.csv", "events.csv")
    report(customers, provider.backtest()[0])
