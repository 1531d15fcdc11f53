"""People's jobs in the console, done in Chromium against the demo.

SHAREPULSE_BINARY names the program. The tests share one demo, so each that writes has a consumer of its own.
"""

import csv
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
import unittest
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import Browser, Locator, Page, Route, expect, sync_playwright

TODAY = "2026-11-20"
WEST, EAST = "success-west@example.com", "success-east@example.com"
PATIENCE_MS = 20_000
WIDTHS = (320, 768, 1280)
PAGES = {
    "overview": "/",
    "worklist": "/worklist",
    "consumers": "/consumers",
    "consumer": "/consumers/C015",
    "unlinked customer": "/consumers/C045",
    "leads": "/leads",
    "links": "/links",
    "search for two to link": "/links?account=oakhaven&customer=oakhaven",
    "products": "/products",
    "product": "/products/Product%20Insights",
    "objects": "/objects",
    "object": "/products/Product%20Insights/objects/PUBLISH.V_API_ERRORS",
    "cost": "/cost",
    "region": "/cost/regions/AWS_US_EAST_1",
    "a week's cost": "/cost/days?from=2026-11-11&to=2026-11-17",
    "revenue": "/revenue",
    "renewals": "/renewals",
    "split": "/consumers?split=owner&q=a",
    "month": "/periods",
    "quarter": "/periods/2026-Q4",
    "delivery": "/delivery",
    "status": "/status",
    "reports": "/reports",
    "report": "/reports/2026-11-13",
    "served report": "/report",
    "customer's report": "/report?consumer=C015",
    "not found": "/no-such-page",
}
SERIOUS_FINDINGS = """async options => {
    const { violations } = await axe.run({ ...options, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) => nodes
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`));
}"""

console: str
browser: Browser


def setUpModule() -> None:
    global console, browser
    binary, chromium = os.environ.get("SHAREPULSE_BINARY"), shutil.which("chromium")
    if not binary:
        raise RuntimeError("set SHAREPULSE_BINARY to the path of sharepulse, or run `tests/run browser`")
    if not chromium:
        raise RuntimeError("there is no `chromium` on PATH; tests/run installs it")
    console = start_demo(Path(binary).resolve())
    playwright = unittest.enterModuleContext(sync_playwright())
    browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
    unittest.addModuleCleanup(browser.close)
    expect.set_options(timeout=PATIENCE_MS)


def start_demo(binary: Path) -> str:
    """Returns its address. It is stopped after the last test."""
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    log = folder / "log"
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SHAREPULSE_")}
    with log.open("w") as output:
        demo = subprocess.Popen(
            [str(binary), "--as-of", TODAY, "demo", "--serve", "--listen", "127.0.0.1:0"],
            cwd=folder,
            env=inherited | {"TMPDIR": str(folder)},
            stdout=output,
            stderr=output,
        )
    unittest.addModuleCleanup(demo.wait)
    unittest.addModuleCleanup(demo.kill)
    deadline = time.monotonic() + 180
    while demo.poll() is None and time.monotonic() < deadline:
        serving = re.search(r"serving on (http://\S+)\s", log.read_text())
        if serving and is_ready(serving[1]):
            return serving[1]
        time.sleep(0.1)
    raise RuntimeError(f"the demo did not start:\n{log.read_text()}")


def is_ready(address: str) -> bool:
    """The demo listens before it has figures to show."""
    with closing(HTTPConnection(address.removeprefix("http://"))) as connection:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200


def dollars(text: str) -> float:
    return float(text.strip().removeprefix("$").replace(",", ""))


class Jobs(unittest.TestCase):
    """With JavaScript off, each in a browser that has never seen the console."""

    def setUp(self) -> None:
        context = self.enterContext(browser.new_context(java_script_enabled=False))
        context.set_default_timeout(PATIENCE_MS)
        self.page = context.new_page()
        self.page.goto(console)

    def link(self, name: str) -> Locator:
        return self.page.get_by_role("link", name=name, exact=True)

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, name: str) -> Locator:
        return self.page.get_by_role("combobox", name=name).or_(self.page.get_by_role("textbox", name=name)).first

    def card(self, heading: str) -> Locator:
        return self.page.locator("section").filter(has=self.page.get_by_role("heading", name=heading))

    def timeline(self, text: str) -> Locator:
        return self.card("Timeline").get_by_role("listitem").filter(has_text=text)

    def follow(self, control: Locator) -> None:
        with self.page.expect_navigation():
            control.click()

    def save(self, control: Locator, result: Locator) -> None:
        """On a busy machine, the console says that the page does not show an edit yet. Then a person reloads it."""
        self.follow(control)
        deadline = time.monotonic() + 3 * PATIENCE_MS / 1000
        while "saved=late" in self.page.url and not result.count() and time.monotonic() < deadline:
            self.page.wait_for_timeout(500)
            self.page.reload()
        expect(result).to_have_count(1)

    def go_to(self, section: str) -> None:
        self.follow(self.page.get_by_role("navigation", name="Pages", exact=True).get_by_text(section, exact=True))

    def search(self, text: str) -> None:
        self.page.get_by_role("searchbox", name="Find a consumer").fill(text)
        self.follow(self.button("Search"))

    def tab_to(self, control: Locator) -> None:
        focused = control.and_(self.page.locator(":focus"))
        for _ in range(30):
            self.page.keyboard.press("Tab")
            if focused.count():
                expect(control).not_to_have_css("outline-style", "none")
                return
        self.fail(f"30 presses of Tab did not reach {control}")

    def press_enter_on(self, control: Locator) -> None:
        self.tab_to(control)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def test_a_csm_records_a_call_and_it_leaves_the_worklist(self) -> None:
        self.go_to("Worklist")
        self.field("Owner").select_option(WEST)
        self.follow(self.button("Show"))
        expect(self.page.locator(".work li").filter(has_not_text=WEST)).to_have_count(0)
        first = self.page.locator(".work a").first
        name = first.inner_text()
        self.follow(first)
        expect(self.page.locator("h1")).to_contain_text(name)

        said = "Called Dana: <b>jobs</b> are paused & will be back in December."
        self.field("What did you learn?").fill(said)
        self.field("Outcome").select_option(label="Expected pause")
        self.page.get_by_label("Follow up on").fill("2026-12-04")
        self.field("Your name").fill(WEST)
        self.follow(self.button("Save the note"))
        expect(self.timeline(said)).to_contain_text("Expected pause, with a follow-up on 4 Dec 2026")
        expect(self.timeline(said)).to_contain_text(f"{WEST} (self-declared)")

        # The console now knows who this is.
        self.go_to("Worklist")
        expect(self.page.locator("h1")).to_contain_text("Your worklist")
        expect(self.page.locator(".work li").first).to_contain_text(WEST)
        expect(self.link(name)).to_have_count(0)

    def test_a_csm_records_a_call_by_keyboard_alone(self) -> None:
        keyboard = self.page.keyboard
        self.press_enter_on(self.link("Worklist"))
        self.tab_to(self.field("Owner"))
        keyboard.type("success-e")
        self.press_enter_on(self.button("Show"))
        self.tab_to(self.link("Skip to the content"))
        keyboard.press("Enter")
        first = self.page.locator(".work a").first
        name = first.inner_text()
        self.press_enter_on(first)

        self.tab_to(self.field("What did you learn?"))
        keyboard.type("Left a message.")
        self.tab_to(self.field("Outcome"))
        keyboard.type("Cont")
        self.tab_to(self.page.get_by_label("Follow up on"))
        # The same day, whether the browser asks for the month or the day first.
        keyboard.type("12122026")
        self.tab_to(self.field("Your name"))
        keyboard.type(EAST)
        self.press_enter_on(self.button("Save the note"))
        expect(self.timeline("Left a message.")).to_contain_text("Contacted, with a follow-up on 12 Dec 2026")

        self.press_enter_on(self.link("Worklist"))
        expect(self.page.locator(".work li").first).to_contain_text(EAST)
        expect(self.link(name)).to_have_count(0)

    def test_a_double_click_records_once(self) -> None:
        self.page.goto(f"{console}/consumers/C030")
        self.field("What did you learn?").fill("Said only once.")
        self.field("Your name").fill("Sam")
        answers: list[int] = []

        def withhold_the_first_answer(route: Route) -> None:
            # Else the page could change before the second click, and only one form would be sent.
            answer = route.fetch(max_redirects=0)
            answers.append(answer.status)
            if len(answers) > 1:
                route.fulfill(response=answer)

        self.page.route("**/notes", withhold_the_first_answer)
        self.button("Save the note").hover()
        for click in (1, 2):
            with self.page.expect_request("**/notes"):
                self.page.mouse.down(click_count=click)
                self.page.mouse.up(click_count=click)
            deadline = time.monotonic() + PATIENCE_MS / 1000
            while len(answers) < click and time.monotonic() < deadline:
                self.page.wait_for_timeout(10)
        self.assertEqual(answers, [303, 303])
        expect(self.timeline("Said only once.")).to_have_count(1)

    def test_a_snooze_takes_a_consumer_off_the_worklist_until_it_is_ended(self) -> None:
        name = "Tidewick Robotics"
        self.go_to("Worklist")
        self.follow(self.link(name).first)
        address = self.page.url
        self.field("What did you learn?").fill("They are moving to a new warehouse.")
        self.page.get_by_label("Snooze alerts through").fill("2026-12-15")
        self.field("Your name").fill("Sam")
        self.follow(self.button("Save the note"))
        expect(self.page.locator(".snoozed")).to_contain_text("Snoozed through 15 Dec 2026")
        self.go_to("Worklist")
        expect(self.link(name)).to_have_count(0)

        self.page.goto(address)
        self.follow(self.button("End the snooze"))
        expect(self.page.locator(".snoozed")).to_have_count(0)
        expect(self.timeline("They are moving to a new warehouse.")).to_have_count(2)
        self.go_to("Worklist")
        expect(self.link(name).first).to_be_visible()

    def test_a_csm_works_down_the_list_and_withdraws_a_mistake(self) -> None:
        self.go_to("Worklist")
        rows = self.page.locator(".work li")
        name, following = (rows.nth(place).locator(".who").inner_text() for place in (-2, -1))
        address = rows.nth(-2).get_by_role("link").first.evaluate("link => link.href")
        rows.nth(-2).get_by_text("Note or snooze").click()
        self.field("What did you learn?").fill("Meant for someone else.")
        self.field("Outcome").select_option(label="Lost")
        self.field("Your name").fill("Sam")
        self.follow(self.button("Save, and go to the next"))
        expect(self.page.get_by_role("status")).to_contain_text(f"The note on {name} is recorded.")
        expect(rows.filter(has=self.page.locator("details[open]"))).to_contain_text(following)
        expect(self.link(name)).to_have_count(0)
        self.follow(self.page.get_by_role("link", name="Handled"))
        expect(self.link(name)).to_have_count(1)

        self.page.goto(address)
        self.timeline("Meant for someone else.").get_by_text("Withdraw or move", exact=True).click()
        self.follow(self.button("Withdraw or move it"))
        expect(self.timeline("Meant for someone else.")).to_contain_text("Withdrawn by Sam")
        self.go_to("Worklist")
        expect(self.link(name)).to_have_count(1)

    def test_each_linked_figure_equals_its_list(self) -> None:
        figures = {}
        for kind in ("overview", "products", "product", "month", "quarter", "served report", "split", "region"):
            self.page.goto(console + PAGES[kind])
            links = self.page.locator("a[href*='#total-']")
            found = links.evaluate_all("all => all.map(link => [link.href, link.textContent])")
            self.assertTrue(found, kind)
            figures |= dict(found)
        for address, figure in figures.items():
            with self.subTest(address):
                listed = self.page.request.get(address).text()
                total = re.search(rf'id="{address.split("#")[1]}">([^<]*)<', listed)
                self.assertEqual(total and total[1], figure.replace("At least ", "≥ "))

    def test_a_column_has_its_readers_and_they_can_be_downloaded(self) -> None:
        self.page.goto(console + PAGES["object"])
        self.follow(self.page.locator("#columns tbody a").first)
        names = self.page.locator("#readers tbody a").all_inner_texts()
        with self.page.expect_download() as download:
            self.link("Download as CSV").click()
        with download.value.path().open(newline="", encoding="utf-8-sig") as file:
            self.assertEqual([row["name"] for row in csv.DictReader(file)], names)
        self.assertTrue(names)

    def test_a_locator_in_lower_case_finds_its_consumer(self) -> None:
        self.search("dm14955")
        expect(self.page.locator("tbody tr")).to_have_count(1)
        self.follow(self.link("Quillford Retail"))
        expect(self.card("Accounts")).to_contain_text("DM14955")
        self.search("zz00000")
        expect(self.page.get_by_text("Nobody matches.")).to_be_visible()

    def test_the_download_is_the_list_as_filtered_and_sorted(self) -> None:
        self.go_to("Consumers")
        self.field("Owner").select_option(WEST)
        self.field("Tier").select_option("Growth")
        self.follow(self.button("Filter"))
        self.follow(self.link("Annual value"))
        shown = self.page.locator("tbody tr a").all_inner_texts()
        with self.page.expect_download() as download:
            self.button("Download as CSV").click()
        with download.value.path().open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))

        self.assertEqual([row["name"] for row in rows], shown)
        self.assertEqual({(row["owner"], row["tier"]) for row in rows}, {(WEST, "Growth")})
        values = [float(row["annual_value"]) for row in rows if row["annual_value"]]
        self.assertGreater(len(set(values)), 1)
        self.assertEqual(values, sorted(values, reverse=True))

    def test_a_product_manager_finds_the_least_used_object_and_who_would_miss_it(self) -> None:
        self.go_to("Objects")
        self.field("Show").select_option(label="Least used first")
        self.follow(self.button("Filter"))
        reach = [int(text) for text in self.page.locator("td.bar").all_inner_texts()]
        self.assertEqual(reach, sorted(reach))
        least = self.page.locator("tbody a").first
        name = least.inner_text()
        self.follow(least)
        expect(self.page.locator("h1")).to_contain_text(name)

        readers = self.card("Who would miss it").locator("tbody tr")
        self.assertGreaterEqual(readers.count(), reach[0])
        self.follow(readers.get_by_role("link").first)
        expect(self.card("Objects")).to_contain_text(name)

    def test_a_finops_analyst_reads_last_months_cost_and_the_budget(self) -> None:
        self.go_to("Cost")
        expect(self.page.locator("main > :first-child")).to_contain_text("AWS_US_EAST_1 is forecast to pass its budget")
        expect(self.card("budgets")).to_contain_text("within its budget of $2,400 for November 2026")
        self.field("Month").select_option(label="October 2026")
        self.follow(self.button("Show"))
        expect(self.page.locator("h1")).to_contain_text("Cost in October 2026 1 Oct to 31 Oct 2026")

        total = dollars(self.page.locator(".tile").filter(has_text="Total").locator(".value").inner_text())
        self.assertGreater(total, 0)
        for split in ("By region", "By product"):
            parts = self.card(split).locator("td.bar").all_inner_texts()
            self.assertAlmostEqual(sum(map(dollars, parts)), total, delta=1, msg=split)

    def test_an_operator_links_accounts_to_customers_and_undoes_a_mistake(self) -> None:
        suggested = self.page.locator("#suggestions tbody tr")
        unlinked = self.page.locator("#customers tbody tr")
        changes = self.page.locator("#changes tbody tr")
        self.go_to("Links")
        expect(unlinked).to_have_count(3)
        self.field("Your name").fill("Sam")
        linked = changes.first.filter(has_text="JUNIPERROWMEDIA.MAIN (DM54539) was linked to Juniper Row Media, Inc.")
        self.save(self.button("Link: JUNIPERROWMEDIA.MAIN and Juniper Row Media, Inc."), linked)
        expect(changes.first).to_contain_text("Sam (self-declared)")

        # The console now knows who this is.
        self.save(self.button("Link the 2 sure ones"), changes.filter(has_text="linked to Cindervale Energy"))
        expect(suggested.get_by_text("Sure", exact=True)).to_have_count(0)
        expect(changes.filter(has_text="was linked to")).to_have_count(3)
        expect(unlinked).to_contain_text("Oakhaven Retail Group")

        def search_and_link(customer: str) -> None:
            self.page.get_by_role("searchbox", name="Account", exact=True).fill("dm64435")
            self.page.get_by_role("searchbox", name="Customer", exact=True).fill("oakhaven")
            self.follow(self.button("Find"))
            expect(self.page.get_by_role("radio", name="OAKHAVENRETAIL.MAIN")).to_be_checked()
            self.page.get_by_role("group", name="Customer").get_by_role("radio", name=customer).check()
            said = f"OAKHAVENRETAIL.MAIN (DM64435) was linked to {customer}"
            self.save(self.button("Link these two"), changes.first.filter(has_text=said))

        search_and_link("Oakhaven Health")
        expect(suggested.filter(has_text="OAKHAVENRETAIL.MAIN")).to_have_count(0)
        self.save(changes.first.get_by_role("button", name="Undo"), changes.first.filter(has_text="Sam undid it"))
        expect(suggested.filter(has_text="Oakhaven Retail Group")).to_have_count(1)
        search_and_link("Oakhaven Retail Group")
        expect(self.page.locator("#customers")).to_contain_text("Every current customer has an account.")

        with self.page.expect_download() as download:
            self.link("Download for the CRM").click()
        with download.value.path().open(newline="", encoding="utf-8-sig") as file:
            links = {row["customer_id"]: row["consumer_account"] for row in csv.DictReader(file)}
        self.assertEqual(links, {"C016": "DM96597", "C037": "DM54539", "C042": "DM60724", "C045": "DM64435"})

    def test_a_new_owner_finds_the_customer_on_their_worklist(self) -> None:
        name, owner = "Zephyrcombe Labs", "robin@example.com"
        self.go_to("Worklist")
        self.follow(self.link(name).first)
        self.page.get_by_text("Change the owner").click()
        form = self.page.locator("form").filter(has=self.button("Assign"))
        form.get_by_label("Owner").fill(owner)
        form.get_by_label("Your name").fill("Sam")
        assigned = self.timeline(f"{name} was assigned to {owner}")
        self.save(self.button("Assign"), assigned)
        expect(assigned).to_contain_text("Sam (self-declared)")

        self.go_to("Worklist")
        self.field("Owner").select_option(owner)
        self.follow(self.button("Show"))
        expect(self.page.locator(".work li")).to_have_count(1)
        expect(self.page.locator(".work li")).to_contain_text(name)

        self.follow(self.link(name))
        self.save(assigned.get_by_role("button", name="Undo"), self.timeline("Sam undid it"))
        self.go_to("Worklist")
        expect(self.page.locator(".work li").filter(has_text=name)).to_contain_text(EAST)

    def test_a_form_on_another_origin_is_refused(self) -> None:
        form = f"""<form method="post" action="{console}/consumers/C031/notes">
            <input name="text" value="Sent from elsewhere."><input name="author" value="Sam"><button>Send</button>"""

        class Elsewhere(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.end_headers()
                self.wfile.write(form.encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        # To a browser, the first is the same site on another port, and the second is another site.
        for host in ("127.0.0.1", "localhost"):
            with self.subTest(host):
                self.page.goto(f"http://{host}:{server.server_port}/")
                with self.page.expect_navigation() as answer:
                    self.button("Send").click()
                self.assertEqual(answer.value.status, 403)
                expect(self.page.locator("body")).to_contain_text("sent from another site")
        self.page.goto(f"{console}/consumers/C031")
        expect(self.card("Timeline")).not_to_contain_text("Sent from elsewhere.")


class EveryPage(unittest.TestCase):
    """With JavaScript on, as axe needs it."""

    maxDiff = None

    def test_it_fits_the_screen_and_has_no_serious_finding_from_axe(self) -> None:
        page = self.enterContext(browser.new_context()).new_page()
        for kind, path in PAGES.items():
            answer = page.goto(console + path)
            self.assertEqual(answer and answer.status, 404 if kind == "not found" else 200, kind)
            folded = page.locator("#act details, #accounts details, #appendix")
            folded.evaluate_all("all => all.forEach(one => one.open = true)")
            page.evaluate(AXE_SCRIPT)
            for width in WIDTHS:
                page.set_viewport_size({"width": width, "height": 800})
                with self.subTest(kind, width=width):
                    overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
                    self.assertEqual(page.evaluate(overflow), 0, "the page scrolls sideways")
                with self.subTest(kind, width=width):
                    self.assertEqual(self.findings(page), [])

    def test_a_filter_and_a_period_apply_when_they_are_chosen(self) -> None:
        page = self.enterContext(browser.new_context()).new_page()
        for path, label, value in (("/consumers", "Tier", "Growth"), ("/cost", "Month", "2026-09")):
            page.goto(console + path)
            with page.expect_navigation():
                page.get_by_role("combobox", name=label).select_option(value)
            self.assertIn(f"{label.lower()}={value}", page.url)

    def test_the_weekly_report_prints_on_two_pages(self) -> None:
        page = self.enterContext(browser.new_context()).new_page()
        page.goto(console + PAGES["served report"])
        for paper in ("A4", "Letter"):
            self.assertEqual(len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))), 2, paper)

    def findings(self, page: Page) -> list[str]:
        page.emulate_media(color_scheme="light")
        light = page.evaluate(SERIOUS_FINDINGS, {})
        # Only colours differ in the dark.
        page.emulate_media(color_scheme="dark")
        dark = page.evaluate(SERIOUS_FINDINGS, {"runOnly": ["color-contrast", "link-in-text-block"]})
        return [f"light: {finding}" for finding in light] + [f"dark: {finding}" for finding in dark]


if __name__ == "__main__":
    unittest.main()
