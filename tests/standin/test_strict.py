"""Each refusal, beside a statement that is accepted. Run with `python -m unittest` in this folder."""

import json
import logging
import tempfile
import threading
import unittest
import urllib.request
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any
from unittest import mock

import standin
import strict

SOURCES = Path(__file__).parents[2] / "src"
ACCESS = "snowflake.data_sharing_usage.listing_access_history"
FORMATS = {"DATE_INPUT_FORMAT": "DD/MM/YYYY", "TIMESTAMP_INPUT_FORMAT": "DD/MM/YYYY HH24:MI"}


class Refusals(unittest.TestCase):
    url: str

    @classmethod
    def setUpClass(cls) -> None:
        logging.disable()
        standin.Handler.warehouse = standin.Warehouse(chunk_rows=20_000)
        server = ThreadingHTTPServer(("127.0.0.1", 0), standin.Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cls.addClassCleanup(server.server_close)
        cls.addClassCleanup(server.shutdown)
        cls.url = f"http://127.0.0.1:{server.server_port}"

    def setUp(self) -> None:
        self.token = ""
        self.call("/_test/reset", {})
        self.sign_in()

    def call(self, path: str, body: standin.Json | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Authorization": f'Snowflake Token="{self.token}"'})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)

    def sign_in(self, options: str = "", **parameters: Any) -> None:
        login = self.call(f"/session/v1/login-request?{options}", {"data": {"SESSION_PARAMETERS": parameters}})
        self.token = login["data"]["token"]

    def query(self, sql: str, *values: str) -> Any:
        bindings = {str(place): {"type": "TEXT", "value": value} for place, value in enumerate(values, 1)}
        return self.call("/queries/v1/query-request", {"sqlText": sql, "bindings": bindings})

    def accepted(self, sql: str, *values: str) -> Any:
        answer = self.query(sql, *values)
        self.assertTrue(answer["success"], f"{sql}: {answer.get('message')}")
        return answer["data"]["rowset"]

    def refused(self, code: str, sql: str, *values: str) -> None:
        answer = self.query(sql, *values)
        self.assertEqual((answer["success"], answer.get("code")), (False, code), f"{sql}: {answer.get('message')}")

    def answer(self, command: str, names: list[str]) -> None:
        self.call("/_test/answer", {"match": f"^{command}$", "columns": ["name"], "rows": [[name] for name in names]})

    def test_a_delimiter_is_a_literal(self) -> None:
        sql = "SELECT LISTAGG(x, {}) WITHIN GROUP (ORDER BY x) AS y FROM (SELECT 'a' AS x UNION SELECT 'b')"
        self.refused("001015", sql.format("CHR(31)"))
        self.refused("001015", sql.format("x"))
        self.assertEqual(self.accepted(sql.format(r"'\x1f'")), [["a\x1fb"]])

    def test_text_needs_its_format_where_the_account_has_one(self) -> None:
        day, time = "2026-03-16", "2026-03-16 09:30:00.250"
        cells = "FROM TABLE(FLATTEN(input => PARSE_JSON(?))) AS d"
        self.accepted("CREATE TABLE IF NOT EXISTS scratch.public.dated (due DATE)")
        cases: list[tuple[str, ...]] = [
            ("100040", f"SELECT CAST('{day}' AS DATE)"),
            ("100040", f"SELECT TO_DATE('{day}')"),
            ("100040", "SELECT CAST(? AS DATE)", day),
            ("100040", f"SELECT CAST(d.value::VARCHAR AS DATE) {cells}", json.dumps([day])),
            ("100040", f"SELECT CAST(query_token AS DATE) FROM {ACCESS}"),
            ("100040", f"SELECT 1 FROM {ACCESS} WHERE query_date >= '{day}'"),
            ("100040", f"SELECT 1 FROM {ACCESS} WHERE query_date IN ('{day}')"),
            ("100040", f"SELECT 1 FROM {ACCESS} WHERE query_date BETWEEN ? AND ?", day, day),
            ("100040", "INSERT INTO scratch.public.dated (due) VALUES (?)", day),
            ("100035", f"SELECT '{time}'::TIMESTAMP_NTZ"),
            ("100035", f"SELECT CAST(d.value[0]::VARCHAR AS TIMESTAMP_NTZ) {cells}", json.dumps([[time]])),
        ]
        self.call("/_test/parameters", FORMATS)
        for code, *statement in cases:
            self.refused(code, *statement)
        self.refused("100035", "SELECT TO_TIMESTAMP_NTZ(?)", time)
        self.accepted(f"SELECT CAST(query_date AS DATE) FROM {ACCESS} WHERE query_date > TO_DATE(?, 'YYYY-MM-DD')", day)
        self.accepted(f"SELECT TO_TIMESTAMP_NTZ('{time}', 'YYYY-MM-DD HH24:MI:SS.FF3')")

        self.sign_in(DATE_INPUT_FORMAT="AUTO")
        self.accepted(*cases[0][1:])
        self.refused(*cases[-1])
        self.sign_in(DATE_INPUT_FORMAT="AUTO", timestamp_input_format="auto")
        for _, *statement in cases:
            self.accepted(*statement)

    def test_a_reset_forgets_the_parameters(self) -> None:
        self.call("/_test/parameters", FORMATS)
        self.setUp()
        self.accepted("SELECT CAST('2026-03-16' AS DATE)")

    def test_a_long_show_needs_a_limit(self) -> None:
        self.answer("SHOW LISTINGS", [f"L{number:05}" for number in range(10_000)])
        self.assertEqual(len(self.accepted("SHOW LISTINGS")), 10_000)
        self.answer("SHOW LISTINGS", [f"L{number:05}" for number in range(10_001)])
        self.refused("090153", "SHOW LISTINGS")
        self.refused("090153", "SHOW LISTINGS LIMIT 10001")
        self.refused("090153", "SHOW LISTINGS LIMIT 0")
        self.assertEqual(len(self.accepted("SHOW LISTINGS LIMIT 10000")), 10_000)
        self.assertEqual(self.accepted("SHOW LISTINGS LIMIT 10000 FROM 'L09999'"), [["L10000"]])

    def test_a_page_begins_after_its_name(self) -> None:
        show = 'SHOW VIEWS IN SCHEMA D."a LIMIT 1"'
        self.answer(show, ["a", "B'\\", "AB", "A"])
        self.assertEqual(self.accepted(f"{show} LIMIT 2"), [["A"], ["AB"]])
        self.assertEqual(self.accepted(f"{show} LIMIT 2 FROM 'A'"), [["AB"], ["B'\\"]])
        self.assertEqual(self.accepted(rf"{show} LIMIT 2 FROM 'B''\\'"), [["a"]])
        self.assertEqual(self.accepted(f"{show} LIMIT 2 FROM 'a'"), [])
        self.refused("001003", f"{show} FROM 'A'")
        self.refused("001003", f"{show} LIMIT 2 OFFSET 2")

    def test_grants_have_no_second_page(self) -> None:
        self.answer("SHOW GRANTS TO SHARE S", ["A", "B"])
        self.refused("001003", "SHOW GRANTS TO SHARE S LIMIT 1 FROM 'A'")
        self.assertEqual(self.accepted("SHOW GRANTS TO SHARE S LIMIT 1"), [["A"]])

    def test_reserved_words_need_quotes(self) -> None:
        for sql in ("SELECT 1 AS {}", "SELECT 1 FROM (SELECT 1) AS {}", "CREATE TABLE scratch.public.t ({} INT)"):
            self.refused("001003", sql.format("increment"))
            self.accepted(sql.format('"INCREMENT"'))
        self.refused("001003", "SELECT COUNT(*) AS rows")

    def test_names_need_a_database(self) -> None:
        self.accepted("CREATE TABLE scratch.public.near (x INT)")
        self.refused("090105", "SELECT x FROM near")
        self.refused("090105", "DELETE FROM public.near")
        self.refused("090105", "CREATE TEMPORARY TABLE far (x INT)")
        self.refused("090105", "SELECT 1 FROM TABLE(information_schema.listing_refresh_history(LISTING_NAME => 'A'))")
        self.accepted("WITH far AS (SELECT x FROM scratch.public.near) SELECT x FROM far")
        self.sign_in("databaseName=SCRATCH")
        self.accepted("SELECT x FROM near")

    def test_a_request_is_one_statement(self) -> None:
        self.refused("000008", "SELECT 1; SELECT 2")
        self.accepted("SELECT ';' AS x;")
        self.call("/_test/parameters", {"MULTI_STATEMENT_COUNT": 2})
        self.refused("000008", "SELECT 1")
        self.sign_in(MULTI_STATEMENT_COUNT=1)
        self.accepted("SELECT 1")

    def test_each_question_mark_is_bound(self) -> None:
        self.refused("002049", "SELECT ? AS a, ? AS b", "x")
        self.accepted("-- why?\nSELECT ? AS a, '?' AS b", "x")

    def test_patterns_are_posix(self) -> None:
        self.refused("100048", "SELECT REGEXP_SUBSTR('ab', '(?:a)b')")
        self.accepted(r"SELECT REGEXP_SUBSTR('ab', '\\(?[(?a]b')")

    def test_lists_have_a_limit(self) -> None:
        with mock.patch.object(strict, "MOST_LISTED", 2):
            self.refused("001795", "SELECT * FROM (VALUES (1), (2), (3))")
            self.refused("001795", "SELECT 1 IN (1, 2, 3)")
            self.accepted("SELECT 1 IN (1, 2)")

    def test_an_account_may_fold_quoted_names(self) -> None:
        self.answer('DESCRIBE LISTING "Mixed"', ["Mixed"])
        self.call("/_test/parameters", {"QUOTED_IDENTIFIERS_IGNORE_CASE": True})
        self.refused("002003", 'DESCRIBE LISTING "Mixed"')
        self.accepted('SELECT 1 AS "Mixed"')
        self.sign_in(QUOTED_IDENTIFIERS_IGNORE_CASE=False)
        self.accepted('DESCRIBE LISTING "Mixed"')

    def test_an_account_may_cut_results_short(self) -> None:
        self.call("/_test/parameters", {"ROWS_PER_RESULTSET": 1})
        self.assertEqual(len(self.accepted("SELECT 1 UNION SELECT 2")), 1)
        self.sign_in(ROWS_PER_RESULTSET=0)
        self.assertEqual(len(self.accepted("SELECT 1 UNION SELECT 2")), 2)

    def test_a_chunk_is_limited_in_size_and_in_rows(self) -> None:
        session = strict.Session({}, {"CLIENT_RESULT_CHUNK_SIZE": 1}, False)
        rows: list[strict.Row] = [["x" * size] for size in (400_000, 400_000, 400_000, 2_000_000, 1, 1, 1, 1)]
        self.assertEqual([len(chunk) for chunk in session.chunks(rows, 3)], [2, 1, 1, 3, 1])
        self.assertEqual(session.chunks([], 3), [[]])

    def test_the_log_names_each_listing_whose_refreshes_were_asked_for(self) -> None:
        sql = (SOURCES / "source/snowflake/sql/listing_refreshes.sql").read_text()
        self.accepted(sql.replace("{arguments}", "LISTING_NAME => 'ORDERS'"))
        self.call("/_test/fault", {"kind": "denied"})
        self.refused("002003", sql.replace("{arguments}", "LISTING_NAME => '\"it''s\"'"))
        self.assertEqual(self.call("/_test/log")["listing_refreshes"], ["ORDERS", '"it\'s"'])

    def test_a_view_is_loaded_in_its_own_schema(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "grants.csv")
            path.write_text("SHARE_NAME,OBJECT_NAME\nS,T\n")
            self.call("/_test/load", {"view": "GRANTS_TO_SHARES", "path": str(path)})
        self.assertEqual(self.accepted("SELECT object_name FROM snowflake.account_usage.grants_to_shares"), [["T"]])

    def test_the_dated_reads_need_no_parameter(self) -> None:
        self.call("/_test/parameters", FORMATS)
        names = {"first_day": "2026-03-09", "day_after": "2026-03-16", "view": ACCESS, "date_column": "query_date"}
        names |= {"name": "LISTING_ACCESS_HISTORY", "views": "1"}
        reads = [path.read_text() for path in (SOURCES / "source").rglob("*.sql")]
        reads = [sql for sql in reads if "{day_after}" in sql]
        self.assertTrue(reads)
        for sql in reads:
            self.accepted(sql.format(**names), *["AB12345"] * sql.count("= ?"))
