"""A free listing beside a paid one: who of its users becomes a lead, and whether leaving it is taken for a risk.

The config does not say which listing is free. `backtest` only counts leads, so they are read from `export signals`
on every 28th day, which misses one that opens and closes between two of those.
"""

import collections
import datetime as dt
import json
import math
import random

from story_provider import FIRST, FREE, LAST, PAID, SCORED_FROM, Account, Provider, Queries, day_between, use

PROSPECTS = {"visitor": 80, "occasional": 15, "heavy": 3, "heavy, then leaves": 2}
CUSTOMERS = ["paid only", "paid only", "keeps the free one", "drops the free one"]


def free_use(role: str, rng: random.Random) -> Queries:
    first = day_between(FIRST, LAST - dt.timedelta(0 if role == "visitor" else 60), rng)
    if role == "visitor":
        days = [first, first + dt.timedelta(rng.randint(1, 10))][: rng.randint(1, 2)]
        return {day: math.ceil(rng.lognormvariate(1.2, 1.1)) for day in days if day <= LAST}
    if role == "occasional":
        return use("occasional", rng.uniform(1, 6), rng, first, first + dt.timedelta(rng.randint(60, 500)))
    habit, level = rng.choice(["daily job", "weekday job", "team", "heavy developer"]), rng.uniform(8, 40)
    if role == "heavy":
        return use(habit, level, rng, first)
    first = day_between(SCORED_FROM, LAST - dt.timedelta(150), rng)
    return use(habit, level, rng, first, first + dt.timedelta(rng.randint(60, 120)))


def customer_use(role: str, rng: random.Random) -> dict[str, Queries]:
    habit = rng.choice(["daily job", "weekday job", "team"])
    queries = {PAID: use(habit, rng.uniform(3, 15), rng)}
    if role != "paid only":
        last = day_between(SCORED_FROM, LAST - dt.timedelta(60), rng) if role == "drops the free one" else LAST
        queries[FREE] = use(habit, rng.uniform(3, 30), rng, last=last)
    return queries


def measure(provider: Provider, count: int, rng: random.Random) -> None:
    """Four prospects for each of `count`, and a fifth as many customers."""
    roles = rng.choices(list(PROSPECTS), list(PROSPECTS.values()), k=4 * count)
    accounts = [Account(f"P{n}", f"P{n}", "MAIN", role, {FREE: free_use(role, rng)}) for n, role in enumerate(roles)]
    renewals = {}
    for number in range(count // 5):
        name, role = f"C{number}", CUSTOMERS[number % len(CUSTOMERS)]
        accounts.append(Account(name, name, "MAIN", role, customer_use(role, rng)))
        renewals[name] = LAST + dt.timedelta(200)
    provider.load(accounts, renewals)
    role_of = {account.locator: account.role for account in accounts}

    def locator(consumer: str) -> str:
        return consumer.rsplit(".", 1)[-1]

    leads, risks = set(), set()
    for ago in range(0, (LAST - SCORED_FROM).days + 1, 28):
        for signal in json.loads(provider.run(LAST - dt.timedelta(ago), "export", "signals", "--format", "json")):
            if signal["kind"] == "lead":
                leads.add(locator(signal["consumer"]))
            if signal["is_risk"]:
                risks.add(locator(signal["consumer"]))
    alerts, told_leads = provider.backtest()
    told: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for consumer, of_consumer in alerts.items():
        told[role_of[locator(consumer)]].update(kind for _, kind in of_consumer)
    print(f"{'Who':<22}{'Planted':>8}{'Ever a lead':>13}{'Ever a risk':>13}  Alerts of the replay")
    for role in dict.fromkeys([*PROSPECTS, *CUSTOMERS]):
        group = {account.locator for account in accounts if account.role == role}
        print(f"{role:<22}{len(group):>8}{len(group & leads):>13}{len(group & risks):>13}  {dict(told[role]) or ''}")
    print(f"The replay told {told_leads} leads.")
