"""Customers with several accounts: production stops or migrates, while development accounts come and go.

Half of the customers name their accounts tellingly, as PROD and DEV, and half neutrally. Of the healthy ones, 70%
have development accounts, 20% a second production region, and half a subscription in the change log. Any risk of a
healthy customer is a false alarm.
"""

import collections
import dataclasses
import datetime as dt
import math
import random
import statistics
from collections.abc import Iterator

from story_provider import (
    FIRST,
    LAST,
    PAID,
    REGION,
    SCORED_FROM,
    SCORED_YEARS,
    Account,
    Alerts,
    Provider,
    Queries,
    day_between,
    poisson,
    use,
)

NAMINGS = ("telling", "neutral")
# An assumption, as no real account names are public.
TELLING_SHARE = 0.7
PRODUCTION_NAMES = ["PROD", "PRODUCTION", "ACME_PROD", "PRD", "DWH_PROD"]
DEVELOPMENT_NAMES = ["DEV", "ACME_DEV", "TEST", "SANDBOX", "STAGING", "QA", "UAT", "NONPROD", "POC"]
NEUTRAL_NAMES = ["ANALYTICS", "DATA", "MAIN", "FINANCE", "RESEARCH", "EDW", "MARKETING", "PLATFORM"]
PRODUCTION_HABITS = {"daily job": 45, "weekday job": 15, "weekly job": 10, "team": 30}
DEVELOPMENT_HABITS = {"light developer": 40, "heavy developer": 30, "nightly CI": 15, "CI on merges": 15}
PLANS = {"none": 50, "renews": 30, "never allowed": 15, "turned on later": 5}
STOPS = {f"{habit} stops": habit for habit in PRODUCTION_HABITS}
MIGRATES, TURNS_OFF = "production migrates", "turns renewal off"
STORIES = dict.fromkeys([*STOPS, MIGRATES], "account_stopped") | {TURNS_OFF: "not_renewing"}
PLAN_HEADINGS = [
    "EVENT_DATE",
    "LISTING_GLOBAL_NAME",
    "CONSUMER_ACCOUNT_LOCATOR",
    "CONSUMER_SNOWFLAKE_REGION",
    "PURCHASE_STATE",
    "CURRENT_PRICING_PLAN_START_ON",
    "ACCESS_END_ON",
    "IS_CONSUMER_AUTO_RENEWAL_ENABLED",
]
YEAR = dt.timedelta(365)


@dataclasses.dataclass
class Customer:
    id: str
    naming: str
    story: str | None
    starts: dt.date
    renewal: dt.date
    plan: str
    has_development: bool
    accounts: list[Account] = dataclasses.field(default_factory=list)

    def add(self, role: str, queries: Queries, rng: random.Random, region: str = REGION) -> None:
        if self.naming == "telling":
            name = rng.choice(DEVELOPMENT_NAMES if role in DEVELOPMENT_HABITS else PRODUCTION_NAMES)
        else:
            name = rng.choice([rng.choice(NEUTRAL_NAMES), f"AB{rng.randrange(10_000, 100_000)}"])
        if any(account.name == name for account in self.accounts):
            name += f"_{len(self.accounts)}"
        self.accounts.append(Account(f"{self.id}A{len(self.accounts)}", self.id, name, role, {PAID: queries}, region))


def pick(weights: dict[str, int], rng: random.Random) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def development_habit(rng: random.Random) -> tuple[str, float]:
    """Its level is drawn apart from production's, so a development account is sometimes the busier one."""
    habit = pick(DEVELOPMENT_HABITS, rng)
    return habit, rng.uniform(1, 4) if habit == "light developer" else rng.lognormvariate(math.log(6), 0.7)


def add_projects(customer: Customer, rng: random.Random) -> None:
    """1.5 projects a year, of a median 45 days; one in ten lasts over half a year. Half reuse the last account."""
    earliest, account = FIRST - YEAR, None
    for _ in range(poisson(1.5 * (LAST - earliest) / YEAR, rng)):
        first = day_between(earliest, LAST, rng)
        last = first + dt.timedelta(round(rng.lognormvariate(math.log(45), 1.1)))
        habit, level = development_habit(rng)
        if account and rng.random() < 0.5:
            account.queries[PAID] |= use(account.role, level, rng, first, last)
        else:
            customer.add(habit, use(habit, level, rng, first, last), rng)
            account = customer.accounts[-1]


def add_accounts(customer: Customer, rng: random.Random) -> None:
    story = customer.story or ""
    habit, level = STOPS.get(story) or pick(PRODUCTION_HABITS, rng), rng.lognormvariate(math.log(10), 0.7)
    ends = customer.starts - dt.timedelta(1) if story in STOPS or story == MIGRATES else LAST
    customer.add(habit, use(habit, level, rng, last=ends), rng)
    if story == MIGRATES:
        # From a month of running both, to a week of running neither.
        customer.add(habit, use(habit, level, rng, customer.starts + dt.timedelta(rng.randint(-30, 7))), rng)
    if not story and rng.random() < 0.2:
        habit = pick(PRODUCTION_HABITS, rng)
        customer.add(habit, use(habit, level * rng.uniform(0.2, 1), rng), rng, "AWS_EU_WEST_1")
    if customer.has_development:
        if story in STOPS or rng.random() < 0.3:
            habit, level = development_habit(rng)
            customer.add(habit, use(habit, level, rng), rng)
        add_projects(customer, rng)


def cast(count: int, rng: random.Random) -> list[Customer]:
    """`count` customers with a story, and three times as many healthy ones."""
    customers = []
    for number in range(4 * count):
        story = list(STORIES)[number // 2 % len(STORIES)] if number < count else None
        starts = day_between(SCORED_FROM + dt.timedelta(14), LAST - dt.timedelta(60), rng)
        renewal = day_between(LAST + dt.timedelta(1), LAST + YEAR, rng)
        plan = "renews" if story == TURNS_OFF else pick(PLANS, rng)
        if story == TURNS_OFF:
            renewal = day_between(LAST + dt.timedelta(1), starts + YEAR - dt.timedelta(1), rng)
        has_development = story in STOPS or rng.random() < 0.7
        customer = Customer(f"C{number}", NAMINGS[number % 2], story, starts, renewal, plan, has_development)
        add_accounts(customer, rng)
        customers.append(customer)
    return customers


def plan_rows(customer: Customer) -> Iterator[list[object]]:
    """A row as each yearly term begins, and one when auto-renewal is switched."""
    if customer.plan == "none":
        return
    switches = customer.story == TURNS_OFF or customer.plan == "turned on later"
    for start in (customer.renewal - 2 * YEAR, customer.renewal - YEAR):
        is_switched_now = switches and start < customer.starts < start + YEAR
        for day in [start, customer.starts] if is_switched_now else [start]:
            renews = (customer.plan == "renews") != (switches and day >= customer.starts)
            if day >= FIRST:
                yield [day, PAID, customer.accounts[0].locator, REGION, "PURCHASED", start, start + YEAR, renews]


def report_stories(customers: list[Customer], alerts: Alerts) -> None:
    headings = f"{'Planted':>8}{'Told':>6}{'By day 14':>11}{'Median days':>13}{'Slowest':>9}"
    print(f"{'Story':<21}{'Names':<8}{headings}  Told instead")
    for story, kind in STORIES.items():
        for naming in NAMINGS:
            planted = [customer for customer in customers if (customer.story, customer.naming) == (story, naming)]
            delays: list[int] = []
            instead: collections.Counter[str] = collections.Counter()
            for customer in planted:
                since = [((day - customer.starts).days, what) for day, what in alerts[customer.id]]
                since = [(days, what) for days, what in since if 0 <= days <= 60 and what != "renewal_due"]
                told = [days for days, what in since if what == kind]
                delays += told[:1]
                instead.update([] if told else [what for _, what in since[:1]])
            counts = f"{len(planted):>8}{len(delays):>6}{sum(days <= 14 for days in delays):>11}"
            times = f"{statistics.median(delays):>13.0f}{max(delays):>9}" if delays else " " * 22
            print(f"{story:<21}{naming:<8}{counts}{times}  {dict(instead) or ''}")
    print("Alerts count for 60 days from a story's start. A migration loses nothing, so its alerts are false ones.")


def report_healthy(customers: list[Customer], alerts: Alerts) -> None:
    healthy = [customer for customer in customers if not customer.story]
    print(f"\n{'Healthy customers':<36}{'Years':>6}{'account_stopped':>17}{'not_renewing':>14}{'Per 100 years':>15}")
    groups = {"all": [False, True], "with development": [True], "without": [False]}
    for label, wanted in groups.items():
        rates = []
        for naming in NAMINGS:
            group = [one for one in healthy if one.naming == naming and one.has_development in wanted]
            kinds = collections.Counter(kind for customer in group for _, kind in alerts[customer.id])
            years, stopped, ending = len(group) * SCORED_YEARS, kinds["account_stopped"], kinds["not_renewing"]
            rates.append(100 * (stopped + ending) / years if years else math.nan)
            print(f"{f'{label}, {naming}':<36}{years:>6.0f}{stopped:>17}{ending:>14}{rates[-1]:>15.2f}")
        mixed = TELLING_SHARE * rates[0] + (1 - TELLING_SHARE) * rates[1]
        print(f"{f'{label}, {TELLING_SHARE:.0%} telling':<73}{mixed:>15.2f}")
    others = collections.Counter(kind for customer in healthy for _, kind in alerts[customer.id])
    print("Their alerts of every kind:", dict(others.most_common()))


def measure(provider: Provider, count: int, rng: random.Random) -> None:
    customers = cast(count, rng)
    accounts = [account for customer in customers for account in customer.accounts]
    provider.load(accounts, {customer.id: customer.renewal for customer in customers})
    provider.write("plans.csv", PLAN_HEADINGS, (row for customer in customers for row in plan_rows(customer)))
    provider.run(LAST, "import", "plans.csv")
    alerts, _ = provider.backtest()
    report_stories(customers, alerts)
    report_healthy(customers, alerts)
