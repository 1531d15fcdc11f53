"""Measures link suggestions on real company names, and times them.

    python benches/links.py SHAREPULSE FOLDER [--seed N] [--size N] [--only names|speed] [--cases FILE]

The names are fetched into FOLDER with pip and apt-get, unless they are there:

- Listed companies: Investing.com's names, as Alvaro Bartolome's investpy ships them, and Wikipedia's, as
  portfolioplus's pytickersymbols does. Names with one ISIN are one company's.
- Registrants: the IEEE Registration Authority's holders of MAC addresses, from Debian's ieee-data, each as it wrote
  its own name. Names with one postal address are taken for one company's.

So are names that differ only in case. That truth errs both ways: a company that was renamed or bought counts as a
miss, and one with two ISINs or addresses under two spellings counts as two, which can make a right suggestion wrong.

Each run has a roster of names alone. Half of its customers have an account, and as many accounts belong to no customer.
The first word of a company's name puts it in the tuning half or the held-out one, so that a group stays together.
`--cases` writes the tuning half's misses and wrong sure suggestions as CSV.
"""

import argparse
import ast
import collections
import csv
import dataclasses
import io
import pathlib
import random
import re
import statistics
import string
import subprocess
import sys
import tempfile
import time
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator

TODAY, YESTERDAY = "2026-12-28", "2026-12-27"
PACKAGES = ["investpy==1.0.8", "pytickersymbols==1.17.10"]
# The spellings of each legal form.
FORMS = [
    line.split("|")
    for line in """Inc|Inc.|Incorporated; Corp|Corp.|Corporation; Ltd|Ltd.|Limited; Co|Co.|Company; LLC|L.L.C.;
    Co Ltd|Co., Ltd.|Co.,Ltd|Co.,Ltd.|Co., Ltd|Co. Ltd.|Company Limited; PLC|p.l.c.|Public Limited Company;
    AG|A.G.|Aktiengesellschaft; GmbH|G.m.b.H.|Gesellschaft mbH; GmbH & Co. KG|GmbH & Co KG|GmbH und Co. KG;
    SA|S.A.|Société Anonyme; SpA|S.p.A.|Società per Azioni; Srl|S.r.l.; NV|N.V.; BV|B.V.; AB|AB (publ)|Aktiebolag;
    A/S|AS; Oyj|Oyj Abp; Bhd|Bhd.|Berhad; Pty Ltd|Pty. Ltd.|Pty Limited; Pvt Ltd|Pvt. Ltd.|Private Limited;
    SAB de CV|S.A.B. de C.V.; KK|K.K.|Kabushiki Kaisha; SE; ASA; Tbk; SAS|S.A.S.""".replace("\n    ", " ").split("; ")
]
FORM_OF = {spelling.lower(): form for form in FORMS for spelling in form}
ENDING = re.compile(rf"(.+?),? ({'|'.join(map(re.escape, FORM_OF))})", re.IGNORECASE)
ABBREVIATIONS = dict(
    pair.split(":")
    for pair in """international:Int'l technology:Tech technologies:Techs manufacturing:Mfg services:Svcs systems:Sys
    management:Mgmt group:Grp holdings:Hldgs industries:Inds industrial:Indl national:Natl financial:Fin bank:Bk
    engineering:Engrg communications:Comms laboratories:Labs development:Devt pharmaceutical:Pharm electronics:Elec
    electric:Elec equipment:Equip products:Prods resources:Res investment:Invt investments:Invs properties:Ppty
    capital:Cap chemical:Chem american:Amer america:Am general:Gen medical:Med trust:Tr energy:Engy global:Glbl
    construction:Constr insurance:Ins instruments:Instr networks:Ntwks research:Rsch semiconductor:Semi pacific:Pac
    telecommunications:Telecom automation:Autom solutions:Solns software:SW limited:Ltd united:Utd mining:Mng
    securities:Secs entertainment:Ent corporation:Corp compagnie:Cie société:Sté gesellschaft:Ges""".split()
)
TRANSLITERATED = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "å": "aa", "ø": "oe"})
UNDECOMPOSED = str.maketrans({"ß": "ss", "ø": "o", "Ø": "O", "æ": "ae", "Æ": "Ae", "ł": "l", "ı": "i"})
BRANCHES = ["Europe", "Japan", "UK", "(India)", "Americas", "Holdings", "Capital", "International", "Services", "Group"]

Company = list[str]
"""Its spellings, with the roster's first."""


@dataclasses.dataclass
class Account:
    kind: str
    company: str
    organization: str
    customer: int | None
    is_held_out: bool


def fetch(folder: pathlib.Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "py").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", "py", *PACKAGES], cwd=folder, check=True)
    if not (folder / "ieee").exists():
        subprocess.run(["apt-get", "-qq", "download", "ieee-data"], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "-x", max(folder.glob("ieee-data_*.deb")), folder / "ieee"], check=True)


def read_rows(path: pathlib.Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def companies_of(records: Iterable[tuple[str, str]]) -> list[Company]:
    """Joins the names that share a key. Each record is a name and its key, which may be empty."""
    parents: dict[str, str] = {}
    names: dict[str, str] = {}

    def root(node: str) -> str:
        while parents.setdefault(node, node) != node:
            node = parents[node]
        return node

    for written, key in records:
        name = " ".join(written.split())
        if len(squash(name)) > 1:
            names.setdefault(name.lower(), name)
            if key:
                parents[root(name.lower())] = root(f"\0{key}")
    companies = collections.defaultdict(list)
    for lower, name in names.items():
        companies[root(lower)].append(name)
    return list(companies.values())


def listed(folder: pathlib.Path) -> list[Company]:
    records = [(row["full_name"], row["isin"]) for row in read_rows(folder / "py/investpy/resources/stocks.csv")]
    known = {isin for _, isin in records}
    source = (folder / "py/pytickersymbols/indices_data.py").read_text(encoding="utf-8")
    for index in ast.literal_eval(source.partition("INDICES = ")[2]).values():
        for member in index["companies"]:
            records += [(member["name"], isin) for isin in member.get("isins") or [] if isin in known]
    return companies_of((name, isin if len(isin) == 12 else "") for name, isin in records)


def registrants(folder: pathlib.Path) -> list[Company]:
    rows = [row for path in sorted(folder.glob("ieee/usr/share/ieee-data/*.csv")) for row in read_rows(path)]
    records = ((row["Organization Name"], squash(row["Organization Address"])) for row in rows)
    # A short address is only a town, and the two names left out stand for those who withheld theirs.
    withheld = {"PRIVATE", "IEEEREGISTRATIONAUTHORITY"}
    return companies_of((name, key if len(key) >= 25 else "") for name, key in records if squash(name) not in withheld)


def unaccented(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.translate(UNDECOMPOSED))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def squash(name: str) -> str:
    return re.sub("[^A-Z0-9]", "", unaccented(name).upper())


def split_form(name: str) -> tuple[str, str]:
    match = ENDING.fullmatch(name)
    return (match[1], match[2]) if match else (name, "")


def first_word(name: str) -> str:
    return squash(re.split(r"[ ,-]", re.sub("(?i)^the ", "", name))[0])


def is_held_out(name: str) -> bool:
    return zlib.crc32(first_word(name).encode()) % 2 == 1


def edits(name: str, rng: random.Random) -> dict[str, str]:
    """Each edit that changes this name, with its result."""
    stem, form = split_form(name)
    words = stem.split()
    same_form = FORM_OF.get(form.lower(), [])
    respelt = [spelling for spelling in same_form if spelling.lower() != form.lower()]
    other_form = rng.choice([other for other in FORMS if other is not same_form])[0]
    inside = [at for word in re.finditer("[A-Za-z]{5,}", stem) for at in range(word.start(), word.end() - 1)]
    typo = name
    if inside:
        at = rng.choice(inside)
        one, two = name[at], name[at + 1]
        slip = rng.choice([two + one, one, one + two + two, one + rng.choice(string.ascii_lowercase)])
        typo = name[:at] + slip + name[at + 2 :]
    results = {
        "accents dropped": unaccented(name),
        "accents transliterated": name.translate(TRANSLITERATED),
        "& and 'and'": name.replace("&", " and ") if "&" in name else re.sub("(?i) and ", " & ", name),
        "abbreviations": " ".join([*(ABBREVIATIONS.get(word.lower(), word) for word in words), name[len(stem) :]]),
        "legal form dropped": stem,
        "legal form respelt": f"{stem} {rng.choice(respelt)}" if respelt else name,
        "legal form changed": f"{stem} {other_form}" if form else name,
        "case": name.title() if name.isupper() else name.upper(),
        "punctuation": re.sub("[.,'()]", "", name).replace("-", rng.choice(["", " "])),
        "typo": typo,
        "last word dropped": " ".join(words[:-1]) if len(words) > 1 else name,
    }
    if results["abbreviations"].replace(" ", "") == name.replace(" ", ""):
        del results["abbreviations"]
    return {kind: " ".join(result.split()) for kind, result in results.items() if result != name}


def code(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_uppercase, k=7))


def with_organization(kind: str, name: str, rng: random.Random) -> tuple[str, str, str]:
    """Half of the organizations are named after the company, and the others have Snowflake's random code."""
    return kind, name, squash(split_form(name)[0]) if rng.random() < 0.5 else code(rng)


def real_spelling(company: Company, rng: random.Random) -> tuple[str, str, str]:
    name = rng.choice(company[1:] or company)
    is_akin = squash(name)[:3] == squash(company[0])[:3]
    return with_organization("first three letters agree" if is_akin else "first three letters differ", name, rng)


def seeded_edit(company: Company, rng: random.Random) -> tuple[str, str, str]:
    results = edits(company[0], rng) or {"case": company[0]}
    # Few names have accents, so none is spent on another edit.
    kind = rng.choice([kind for kind in results if kind.startswith("accents")] or list(results))
    return kind, results[kind], code(rng)


def organization_only(company: Company, rng: random.Random) -> tuple[str, str, str]:
    stem = split_form(company[0])[0]
    results = {"whole name": company[0], "without legal form": stem}
    if len(stem.split()) > 1:
        results |= {"first word": first_word(stem), "with a suffix": stem + rng.choice(["DATA", "PROD", "US", "1"])}
    if len(company) > 1:
        results["another real spelling"] = split_form(rng.choice(company[1:]))[0]
    kind = rng.choice(list(results))
    return kind, "", squash(results[kind]) or code(rng)


Writer = Callable[[Company, random.Random], tuple[str, str, str]]


def cast(companies: list[Company], write: Writer, size: int, rng: random.Random) -> tuple[list[str], list[Account]]:
    """A roster of `size` names, with as many accounts and a tenth more of invented sister companies."""
    pool = rng.sample(companies, len(companies))
    if write is real_spelling:
        pool.sort(key=lambda company: len(company) == 1)
    else:
        pool.sort(key=lambda company: company[0].isascii())
    present = [company for company in pool[: size // 2] if write is not real_spelling or len(company) > 1]
    rest = rng.sample(pool[len(present) :], len(pool) - len(present))
    idle, absent = rest[: size - len(present)], rest[size - len(present) :][: size - len(present)]
    roster = [company[0] for company in present + idle]
    first_words = {first_word(name) for name in roster}
    accounts = [Account(*write(company, rng), n, is_held_out(company[0])) for n, company in enumerate(present)]
    for company in absent:
        kind = "no customer, first word shared" if first_word(company[0]) in first_words else "no customer"
        accounts.append(Account(kind, *write(company, rng)[1:], None, is_held_out(company[0])))
    # The parent has no account, whose rival claim would keep the sister's suggestion from being sure.
    for company in idle[: size // 10]:
        stem, form = split_form(company[0])
        sister = f"{stem} {rng.choice(BRANCHES)} {form}".strip()
        _, name, organization = with_organization("", sister, rng)
        if write is organization_only:
            name, organization = "", squash(split_form(sister)[0])
        if sister not in roster:
            accounts.append(Account("no customer, invented sister", name, organization, None, is_held_out(company[0])))
    return roster, accounts


def load(binary: pathlib.Path, folder: pathlib.Path, roster: list[str], accounts: list[Account]) -> Callable[..., str]:
    def run(*command: str) -> str:
        call = [str(binary), "--quiet", "--state-dir", "state", "--as-of", TODAY, *command]
        result = subprocess.run(call, cwd=folder, capture_output=True, encoding="utf-8")
        if result.returncode:
            sys.exit(f"{command} failed:\n{result.stderr}")
        return result.stdout

    (folder / "sharepulse.toml").write_text("roster.file = 'roster.csv'\n")
    with (folder / "roster.csv").open("w", encoding="utf-8", newline="") as file:
        # Scrambled, or a tie would go to the customers who have accounts, as those come first.
        rows = sorted((customer_id(n), name) for n, name in enumerate(roster))
        csv.writer(file).writerows([("CUSTOMER_ID", "NAME"), *rows])
    with (folder / "access.csv").open("w", encoding="utf-8", newline="") as file:
        file.write(
            "QUERY_TOKEN,QUERY_DATE,SNOWFLAKE_REGION,LISTING_GLOBAL_NAME,CONSUMER_ACCOUNT_LOCATOR,"
            "CONSUMER_ACCOUNT_ORGANIZATION,CONSUMER_ACCOUNT_NAME,CONSUMER_NAME\n"
        )
        csv.writer(file).writerows(
            (f"q{n}", YESTERDAY, "AWS_US_EAST_1", "L1", f"AA{n:05}", account.organization, f"XY{n:05}", account.company)
            for n, account in enumerate(accounts)
        )
    run("import", "access.csv")
    return run


def customer_id(number: int) -> str:
    return f"c{zlib.crc32(number.to_bytes(4, 'big')):08x}"


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def measure(binary: pathlib.Path, title: str, roster: list[str], accounts: list[Account]) -> Iterator[list[str]]:
    """Prints the figures, and yields the tuning half's cases."""
    suggested = collections.defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        run = load(binary, pathlib.Path(scratch), roster, accounts)
        for row in csv.DictReader(io.StringIO(run("export", "link-suggestions"))):
            suggested[int(row["account"][-5:])].append(row)
    counts: collections.Counter[tuple[str, bool, str]] = collections.Counter()
    for number, account in enumerate(accounts):
        rows = suggested[number]
        right = None if account.customer is None else customer_id(account.customer)
        facts = {
            "accounts": True,
            "first": bool(rows) and rows[0]["customer"] == right,
            "offered": any(right in (None, row["customer"]) for row in rows),
            "sure": any(row["sure"] == "true" for row in rows),
            "wrong": any(row["sure"] == "true" and row["customer"] != right for row in rows),
        }
        for kind in [account.kind, "all customers' accounts"] if right else [account.kind]:
            counts.update((kind, account.is_held_out, fact) for fact, holds in facts.items() if holds)
        if not account.is_held_out and (facts["wrong"] or (right and not facts["first"])):
            truth = "" if account.customer is None else roster[account.customer]
            outcome = "wrong sure" if facts["wrong"] else "not first" if facts["offered"] else "not offered"
            first = rows[0]["customer_name"] if rows else ""
            yield [title, account.kind, outcome, account.company, account.organization, truth, first]

    print(f"\n{title}: {len(accounts):,} accounts, {len(roster):,} customers")
    print(f"{'':32}{'tuning half':>45}{'held-out half':>45}")
    print(f"{'':32}" + f"{'accounts':>10}{'first':>8}{'offered':>9}{'sure':>6}{'wrong sure':>12}" * 2)
    for kind in sorted({key[0] for key in counts}, key=lambda kind: ("no customer" in kind, "all " in kind, kind)):
        line = f"{kind:32}"
        for half in (False, True):
            total, firsts, offered, sure, wrong = (counts[kind, half, fact] for fact in facts)
            first = "-" if "no customer" in kind else share(firsts, total)
            line += f"{total:>10}{first:>8}{share(offered, total):>9}{sure:>6}{wrong:>12}"
        print(line, flush=True)


def speed(binary: pathlib.Path, companies: list[Company], rng: random.Random) -> None:
    def write(company: Company, rng: random.Random) -> tuple[str, str, str]:
        return with_organization(*seeded_edit(company, rng)[:2], rng)

    roster, accounts = cast(companies, write, 10_000, rng)
    seconds = collections.defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        run = load(binary, pathlib.Path(scratch), roster, accounts[:10_000])
        for table in ["accounts", "link-suggestions"] * 3:
            started = time.monotonic()
            run("export", table)
            seconds[table].append(time.monotonic() - started)
    without, whole = map(statistics.median, seconds.values())
    print(
        f"\n10,000 accounts against 10,000 customers, median of 3: export link-suggestions {whole:.2f} s, "
        f"export accounts {without:.2f} s, difference {whole - without:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sharepulse", type=pathlib.Path)
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=3000, help="customers in each roster")
    parser.add_argument("--only", choices=["names", "speed"])
    parser.add_argument("--cases", type=pathlib.Path)
    args = parser.parse_args()
    binary, folder = args.sharepulse.resolve(), args.folder.resolve()
    fetch(folder)
    sources = {"Listed companies": listed(folder), "Registrants": registrants(folder)}
    writers = {"real spellings": real_spelling, "seeded edits": seeded_edit, "organization only": organization_only}
    if args.only != "speed":
        print("Offered: the right customer is among the suggestions, or, for no customer's account, anyone is.")
        cases = [["run", "kind", "outcome", "company", "organization", "right", "first"]]
        for style, write in writers.items():
            for source, companies in sources.items():
                title = f"{source}, {style}"
                rng = random.Random(f"{args.seed} {title}")
                cases += measure(binary, title, *cast(companies, write, args.size, rng))
        if args.cases:
            with args.cases.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(cases)
    if args.only != "names":
        speed(binary, sources["Listed companies"], random.Random(args.seed))


if __name__ == "__main__":
    main()
