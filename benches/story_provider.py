"""What every cast of stories.py shares: the calendar, an invented provider's files, and their replay."""

import collections
import csv
import dataclasses
import datetime as dt
import json
import math
import pathlib
import random
import subprocess
from collections.abc import Iterable, Iterator

FIRST, LAST = dt.date(2025, 3, 1), dt.date(2026, 8, 31)
SCORED_FROM = dt.date(2025, 9, 1)
SCORED_YEARS = ((LAST - SCORED_FROM).days + 1) / 365.25
HOLIDAY_WEEK = dt.date(2026, 4, 6)
REGION = "AWS_US_EAST_1"
PAID, FREE = "INSIGHTS", "SAMPLE"
PLACE = ["SNOWFLAKE_REGION", "LISTING_GLOBAL_NAME", "CONSUMER_ACCOUNT_LOCATOR"]
ACCESS_HEADINGS = ["QUERY_TOKEN", "QUERY_DATE", *PLACE, "CONSUMER_ACCOUNT_ORGANIZATION", "CONSUMER_ACCOUNT_NAME"]
CONFIG = 'state_dir = "state"\nroster.file = "roster.csv"\n'
# Each habit's chance of querying on a weekday and on a day of the weekend, and whether it takes holidays.
HABITS = {
    "daily job": (0.98, 0.98, False),
    "weekday job": (0.98, 0.0, False),
    "weekly job": (0.98, 0.0, False),
    "team": (0.95, 0.03, True),
    "light developer": (0.3, 0.02, True),
    "heavy developer": (0.85, 0.05, True),
    "nightly CI": (0.95, 0.95, False),
    "CI on merges": (0.75, 0.03, True),
    "occasional": (0.06, 0.01, True),
}

Queries = dict[dt.date, int]
Alerts = dict[str, list[tuple[dt.date, str]]]


@dataclasses.dataclass
class Account:
    locator: str
    organization: str
    name: str
    role: str
    queries: dict[str, Queries]
    region: str = REGION


@dataclasses.dataclass
class Provider:
    """A folder with one provider's files and store."""

    sharepulse: pathlib.Path
    folder: pathlib.Path

    def run(self, day: dt.date, *command: str) -> str:
        call = [str(self.sharepulse.resolve()), "--quiet", "--as-of", str(day), *command]
        return subprocess.run(call, cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    def write(self, name: str, headings: list[str], rows: Iterable[Iterable[object]]) -> None:
        with open(self.folder / name, "w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(headings)
            writer.writerows(rows)

    def load(self, accounts: list[Account], renewals: dict[str, dt.date]) -> None:
        """Imports the queries. The organizations in `renewals` are the customers, each under its own name."""
        self.write("access.csv", ACCESS_HEADINGS, access_rows(accounts))
        roster = ([name, name, FIRST, 40_000, renewal] for name, renewal in renewals.items())
        self.write("roster.csv", ["CUSTOMER_ID", "ORGANIZATION", "START", "ARR", "RENEWAL"], roster)
        (self.folder / "sharepulse.toml").write_text(CONFIG)
        self.run(LAST, "import", "access.csv")

    def backtest(self) -> tuple[Alerts, int]:
        """Each consumer's alerts and the number of leads, without the first day's signals, which are a baseline."""
        text = self.run(LAST, "backtest", "--json", "--since", str(SCORED_FROM))
        (self.folder / "backtest.json").write_text(text)
        result = json.loads(text)
        alerts: Alerts = collections.defaultdict(list)
        for alert in result["alerts"]:
            alerts[alert["consumer"]].append((dt.date.fromisoformat(alert["date"]), alert["kind"]))
        return alerts, result["leads"]


def access_rows(accounts: list[Account]) -> Iterator[list[str]]:
    for account in accounts:
        for listing, queries in account.queries.items():
            place = [account.region, listing, account.locator, account.organization, account.name]
            for day, count in queries.items():
                token, date = f"{account.locator}-{listing}-{day:%y%j}", str(day)
                yield from ([f"{token}-{query}", date, *place] for query in range(count))


def poisson(mean: float, rng: random.Random) -> int:
    if mean > 30:
        return max(0, round(rng.gauss(mean, math.sqrt(mean))))
    count, product = 0, rng.random()
    while product > math.exp(-mean):
        count, product = count + 1, product * rng.random()
    return count


def day_between(first: dt.date, last: dt.date, rng: random.Random) -> dt.date:
    return first + dt.timedelta(rng.randint(0, (last - first).days))


def is_holiday(day: dt.date) -> bool:
    return (day.month, day.day) >= (12, 24) or (day.month, day.day) == (1, 1) or 0 <= (day - HOLIDAY_WEEK).days < 5


def use(habit: str, level: float, rng: random.Random, first: dt.date = FIRST, last: dt.date = LAST) -> Queries:
    """The queries on each active day, which number about `level`.

    A job breaks about twice a year, for one to four days. One person is away about three times a year, for one to
    three weeks.
    """
    on_weekdays, at_weekends, takes_holidays = HABITS[habit]
    is_one_person = takes_holidays and habit != "team"
    breaks_a_year, lengths = (3, [7, 7, 14, 14, 21]) if is_one_person else (0 if takes_holidays else 2, [1, 2, 3, 4])
    noise, run_day = rng.uniform(0.3, 0.8) if takes_holidays else rng.uniform(0.05, 0.3), rng.randrange(5)
    queries, back_on = {}, first
    for offset in range((min(last, LAST) - first).days + 1):
        day = first + dt.timedelta(offset)
        if rng.random() < breaks_a_year / 365:
            back_on = day + dt.timedelta(rng.choice(lengths))
        is_off = (takes_holidays and is_holiday(day)) or (habit == "weekly job" and day.weekday() != run_day)
        chance = on_weekdays if day.weekday() < 5 else at_weekends
        if day >= max(back_on, FIRST) and not is_off and rng.random() < chance:
            queries[day] = max(1, poisson(level * rng.lognormvariate(-(noise**2) / 2, noise), rng))
    return queries
