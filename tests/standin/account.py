"""Shares and warehouses, which fakesnow does not have."""

import re

NAME = r'(?:\w+|"(?:[^"]|"")+")'


class Account:
    def __init__(self) -> None:
        self.shares: dict[str, set[str]] = {}
        self.warehouses: dict[str, dict[str, str]] = {}

    def run(self, sql: str) -> tuple[list[str], list[list[str | None]]] | None:
        """The columns and rows of a statement about either, or None for any other statement."""
        sql = re.sub(r"^\s*--.*$", "", sql, flags=re.M).strip()
        if found := re.fullmatch(rf"ALTER SHARE ({NAME}) (ADD|REMOVE) ACCOUNTS = (.+)", sql):
            readers, named = self.shares.get(found[1], set()), set(re.split(r"\s*,\s*", found[3].upper()))
            self.shares[found[1]] = readers | named if found[2] == "ADD" else readers - named
        elif found := re.fullmatch(rf"SHOW GRANTS OF SHARE ({NAME})", sql):
            return ["account"], [[account] for account in sorted(self.shares.get(found[1], ()))]
        elif found := re.fullmatch(rf"CREATE WAREHOUSE IF NOT EXISTS ({NAME})(.*)", sql, re.S):
            self.warehouses.setdefault(found[1], new_warehouse(dict(re.findall(r"(\w+) = '?(\w+)", found[2]))))
        elif sql == "SHOW WAREHOUSES":
            rows: list[list[str | None]] = [[name, *settings.values()] for name, settings in self.warehouses.items()]
            return ["name", *new_warehouse({})], rows
        else:
            return None
        return ["status"], [["Statement executed successfully."]]


def new_warehouse(given: dict[str, str]) -> dict[str, str]:
    """Since bundle 2026_03, the default is Gen2, which comes with query acceleration."""
    generation = given.get("GENERATION", "2")
    acceleration = given.get("ENABLE_QUERY_ACCELERATION", str(generation == "2"))
    return {"generation": generation, "enable_query_acceleration": acceleration.lower()}
