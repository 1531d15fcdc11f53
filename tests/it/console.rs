//! The console over HTTP: its lists, its forms, and who may use them. `browser` does people's jobs in Chromium.

use reqwest::blocking::{Client, RequestBuilder, Response};
use scraper::{Html, Selector};

use crate::alerts::{World, all_but, job};
use crate::support::*;

const ROSTER: &str = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,NAME,OWNER,TIER,ARR,RENEWAL\n\
    acme,A,AWS_US_EAST_1,Acme,Pat Doe <east@example.com>,Gold,9000,2026-04-01\n\
    b/ö?#%,B,AWS_US_EAST_1,<i>Bölt</i>,west@example.com,Silver,50000,2027-01-01\n\
    cove,C,AWS_US_EAST_1,Cove,,Gold,700,2026-05-20\n\
    dune,D,AWS_US_EAST_1,Dune,east@example.com,Silver,,\n";
const BOLT: &str = "/consumers/b~2F%C3%B6%3F%23%25";

struct Console {
    world: World,
    daemon: Running,
}

/// Acme and Bölt have gone quiet. Dune read OLD until February. `server` goes under `[server]`.
fn world(server: &str) -> World {
    let old = daily("2026-01-05", "2026-02-02", "D")
        .into_iter()
        .map(|query| query.clone().reading("DB.PUBLISH.OLD").token(&format!("old{}", query.date)));
    let queries = [all_but(&[job("A", "2026-03-05"), job("B", "2026-02-10")]), old.collect()].concat();
    let mut world = World::new(&queries, &format!("[server]\nlisten = '127.0.0.1:0'\n{server}"));
    world.sandbox.write("roster.csv", ROSTER);
    world.sandbox.write("secret", "open-sesame");
    world.sandbox.write("token", "only-reads");
    world.sandbox.on("2026-03-16");
    world
}

impl Console {
    fn new(server: &str) -> Self {
        let world = world(server);
        Self { daemon: Running::start(&world.sandbox, &["run"]).ready(), world }
    }

    fn texts(&self, path: &str, css: &str) -> Vec<String> {
        texts(&self.daemon.get(path), css)
    }

    fn post(&self, path: &str, form: &[(&str, &str)]) -> RequestBuilder {
        let url = self.daemon.request(path).build().unwrap().url().clone();
        Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap().post(url).form(form)
    }

    fn note(&self, form: &[(&str, &str)]) -> Response {
        self.post("/consumers/acme/notes", form).send().unwrap()
    }

    fn notes(&self, columns: &[&str]) -> Vec<String> {
        self.world.sandbox.columns("notes", columns)
    }
}

pub fn texts(page: &str, css: &str) -> Vec<String> {
    Html::parse_document(page)
        .select(&Selector::parse(css).unwrap())
        .map(|found| found.text().collect::<String>().trim().to_owned())
        .collect()
}

fn status(request: RequestBuilder) -> u16 {
    request.send().unwrap().status().as_u16()
}

#[test]
fn consumers_are_searched_filtered_sorted_and_downloaded_by_the_url() {
    let console = Console::new("");
    for (query, names) in [
        ("", &["<i>Bölt</i>", "Acme", "Cove", "Dune"][..]),
        ("q=B%C3%96LT", &["<i>Bölt</i>"]),
        ("q=aws_us_east_1.c", &["Cove"]),
        ("owner=EAST@example.com", &["Acme", "Dune"]),
        ("owner=Pat+Doe&status=dormant", &["Acme"]),
        ("owner=none&status=", &["Cove"]),
        ("signal=dormant&tier=gold", &["Acme"]),
        ("renewal=90&sort=renewal_date&order=desc", &["Cove", "Acme"]),
        ("sort=annual_value&order=asc&product=L1&region=AWS_US_EAST_1", &["Cove", "Acme", "<i>Bölt</i>", "Dune"]),
        ("sort=annual_value", &["<i>Bölt</i>", "Acme", "Cove", "Dune"]),
        ("product=L2", &[]),
    ] {
        assert_eq!(console.texts(&format!("/consumers?{query}"), ".list bdi"), names, "{query}");
        let csv = console.daemon.get(&format!("/consumers.csv?{query}"));
        let downloaded: Vec<_> =
            csv::Reader::from_reader(csv.as_bytes()).records().map(|row| row.unwrap()[1].to_owned()).collect();
        assert_eq!(downloaded, names, "{query}");
    }
    for query in ["sort=x", "renewal=soon", "status=dormnt", "signal=quiet"] {
        assert_eq!(console.daemon.status(&format!("/consumers?{query}")), 400, "{query}");
    }
    assert_eq!(console.texts("/worklist?owner=nobody", ".empty b"), ["This owner has no consumer."]);
    assert_eq!(console.texts("/products/L1", "#slowed tbody a"), ["Acme", "<i>Bölt</i>"]);
}

#[test]
fn a_long_list_has_pages_that_lose_nobody() {
    let queries: Vec<_> = (0..230).map(|number| query("2026-03-10", &format!("A{number:03}"))).collect();
    let sandbox = Sandbox::importing("server.listen = '127.0.0.1:0'", &[&access_csv(&queries)]);
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let pages =
        ["1", "2", "3"].map(|page| texts(&daemon.get(&format!("/consumers?sort=name&page={page}")), ".list bdi"));
    assert_eq!(pages.each_ref().map(Vec::len), [100, 100, 30]);
    assert!(pages.concat().is_sorted_by(|one, next| one < next));
    assert!(daemon.get("/consumers?sort=name&page=2").contains("href=\"?sort=name&#38;page=3\""));
}

#[test]
fn every_link_leads_to_a_page_with_the_navigation_also_under_a_path() {
    let console = Console::new("public_url = 'https://pulse.example.com/pulse'");
    let start = console.daemon.request("/pulse/").build().unwrap().url().clone();
    let (mut waiting, mut seen) = (vec![start.clone()], std::collections::BTreeSet::from([start.path().to_owned()]));
    while let Some(url) = waiting.pop() {
        let response = http().get(url.clone()).send().unwrap();
        assert!(response.status().is_success() && url.path().starts_with("/pulse/"), "{url}");
        let is_download = response.headers().contains_key("content-disposition");
        if is_download
            || !response.headers()["content-type"].to_str().unwrap().contains("html")
            || url.path().contains("/report")
        {
            continue;
        }
        let page = Html::parse_document(&response.text().unwrap());
        assert!(page.select(&Selector::parse("form[role=search]").unwrap()).next().is_some(), "{url}");
        let links = Selector::parse("a[href]").unwrap();
        let linked = page.select(&links).map(|link| url.join(link.attr("href").unwrap()).unwrap());
        waiting.extend(linked.filter(|linked| seen.insert(linked.path().to_owned())));
    }
    assert!(
        seen.contains(&format!("/pulse{BOLT}")) && seen.contains("/pulse/products/L1/objects/PUBLISH.OLD"),
        "{seen:?}"
    );
    for path in ["/nowhere/at/all", "/consumers/nobody", "/products/L9", "/reports/2020-01-01"] {
        let response = console.daemon.request(path).send().unwrap();
        assert_eq!(
            (response.status().as_u16(), texts(&response.text().unwrap(), "h1")),
            (404, vec!["Not found".to_owned()])
        );
    }
}

#[test]
fn an_object_that_nobody_reads_now_is_listed_with_its_last_read_and_its_readers() {
    let console = Console::new("");
    let objects = console.world.sandbox.columns("objects", &["object", "consumers_28d", "last_read"]);
    assert_eq!(objects, ["PUBLISH.EVENTS 3 2026-03-16", "PUBLISH.OLD 0 2026-02-02"]);
    assert_eq!(console.texts("/objects?show=unread", "tbody bdi"), ["PUBLISH.OLD"]);
    // It was read on each of the 29 days from 5 January to 2 February.
    let page = console.daemon.get("/products/L1/objects/PUBLISH.OLD");
    assert_eq!(
        texts(&page, "main > section:first-of-type tbody td"),
        ["Duneeast@example.com", "Active", "–", "0", "29", "2 Feb 2026"]
    );
    assert!(page.contains("1 consumer read it in the last 120 days"));
}

#[test]
fn a_months_cost_sums_to_the_same_by_region_product_and_consumer() {
    let config = format!(
        "server.listen = '127.0.0.1:0'\n{PRICING}[cost]\nregion_budgets = {{ AWS_US_EAST_1 = 5, GCP_US_CENTRAL1 = 40 }}"
    );
    let sandbox = Sandbox::importing(&config, &[&example("access_history.csv"), &example("refresh_daily.csv")]);
    let daemon = Running::start(&sandbox, &["run"]).ready();
    // 7 credits at 3, and a terabyte at 20.
    let february = daemon.get("/cost?month=2026-02");
    assert_eq!(texts(&february, ".tile .value")[0], "≥ $41.00");
    assert_eq!(texts(&february, ".pair .bar b"), ["≥ $41.00", "≥ $41.00"]);
    let warns = |page: &str, start: &str| texts(page, "main > .callout").iter().any(|text| text.starts_with(start));
    assert!(warns(&daemon.get("/cost"), "Over budget. AWS_US_EAST_1"));
    assert!(warns(&february, "Over budget in February 2026. GCP_US_CENTRAL1 cost at least $41.00"));
    assert!(!warns(&february, "Over budget. "));
    assert_eq!(["/cost?month=2019-01", "/cost?month=March"].map(|path| daemon.status(path)), [404, 400]);
    assert!(daemon.get("/delivery").contains("The delivery checks are off"));
}

#[test]
fn a_note_shows_at_once_is_recorded_once_and_stays_text() {
    let console = Console::new("");
    assert_eq!(console.texts("/worklist", ".who bdi"), ["<i>Bölt</i>", "Acme"]);
    let text = "=1+1 <script>alert(1)</script>\r\nSecond line";
    let form = [("text", text), ("outcome", "contacted"), ("follow_up", ""), ("author", "Pat Doe")];
    let responses = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| console.note(&form))).map(|click| click.join().unwrap())
    });
    assert!(responses.iter().all(|response| response.status() == 303
        && response.headers()["location"] == "../../consumers/acme?saved=note&about=acme"));
    assert_eq!(console.texts("/consumers/acme", ".note .text"), [text.replace('\r', "")]);
    assert!(console.texts("/consumers/acme", ".note small")[0].starts_with("Pat Doe (self-declared)"));
    assert_eq!(console.texts("/worklist", ".who bdi"), ["<i>Bölt</i>"]);
    assert!(console.daemon.get("/export/notes.csv").contains("\"'=1+1 <script>"));
    assert_eq!(
        console.notes(&["author", "outcome", "signals", "author_verified"]),
        ["Pat Doe contacted dormant, renewal_due false"]
    );
    assert!(!console.daemon.get("/report?consumer=acme").contains("Second line"));

    // The name is remembered, and the worklist starts with that person's own.
    let cookie = responses[0].headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned();
    let own = console.daemon.request("/worklist").header("cookie", cookie).send().unwrap().text().unwrap();
    assert!(own.contains("Your worklist") && own.contains("Nothing to do."));
}

#[test]
fn a_bad_note_is_refused_with_its_cause_and_its_text_is_given_back() {
    let console = Console::new("");
    let (long, huge) = ("é".repeat(4_001), "x".repeat(1_049_000));
    for (form, code, cause) in [
        (&[("text", " ")][..], 400, "The note is empty"),
        (&[("text", "Kept"), ("outcome", "won")], 400, "one of contacted"),
        (&[("text", "Kept"), ("follow_up", "2026-03-15")], 400, "is in the past"),
        (&[("text", "Kept"), ("follow_up", "26-3-20")], 400, "is not a date"),
        (&[("text", &long)], 400, "4,001 characters"),
        (&[("text", &huge)], 413, "at most 4000 characters"),
    ] {
        let response = console.note(form);
        assert_eq!(response.status(), code);
        let page = response.text().unwrap();
        assert!(page.contains(cause) && (form[0].1 != "Kept" || texts(&page, "main code") == ["Kept"]), "{cause}");
    }
    assert_eq!(status(console.post("/consumers/nobody/notes", &[("text", "Hello")])), 404);
    assert_eq!(console.daemon.status("/consumers/acme/notes?text=Hello"), 405);
    assert_eq!(console.notes(&["text"]), [""; 0]);
    assert_eq!(console.note(&[("text", &"😀".repeat(4_000))]).status(), 303);
}

#[test]
fn a_post_needs_no_form_unless_it_has_a_body_and_any_name_survives_its_cookie() {
    let console = Console::new("");
    let client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
    let unsnooze = || client.post(format!("http://{}{BOLT}/unsnooze", console.daemon.address));
    let unlabelled = unsnooze().body("author=Kim");
    assert_eq!([unsnooze(), unlabelled, unsnooze().json(&["Kim"])].map(status), [303, 303, 415]);

    let name = "Zoë; 100% = Kim";
    let response = console.note(&[("text", "First"), ("author", name)]);
    let set_cookie = response.headers()["set-cookie"].to_str().unwrap();
    for attribute in ["; HttpOnly", "; SameSite=Lax", "; Path=/", "; Max-Age=31536000"] {
        assert!(set_cookie.contains(attribute), "{set_cookie}");
    }
    let cookies = format!("other=1; {}", set_cookie.split(';').next().unwrap());
    assert_eq!(status(console.post("/consumers/acme/notes", &[("text", "Second")]).header("cookie", cookies)), 303);
    assert_eq!(console.notes(&["author"]), [name; 2]);
}

#[test]
fn a_snooze_and_its_end_are_on_the_timeline_with_the_alert() {
    let console = Console::new("");
    let snooze = |reason| {
        status(
            console.post(&format!("{BOLT}/snooze"), &[("until", "2026-04-01"), ("reason", reason), ("author", "Kim")]),
        )
    };
    eventually("the baseline", || {
        console.texts(BOLT, ".timeline b").contains(&"Alert raised: Gone quiet".to_owned()).then_some(())
    });
    assert_eq!([snooze("First"), snooze("First"), snooze("Second")], [303; 3]);
    assert_eq!(console.texts("/worklist?owner=west@example.com", ".empty b"), ["Nothing to do."]);
    assert_eq!(status(console.post(&format!("{BOLT}/unsnooze"), &[])), 303);
    assert_eq!(console.texts("/worklist?owner=west@example.com", ".who bdi"), ["<i>Bölt</i>"]);
    assert_eq!(
        console.texts(BOLT, ".timeline .action b"),
        [
            "Snooze ended early",
            "Snoozed through 1 Apr 2026",
            "Snoozed through 1 Apr 2026",
            "Alert raised: Gone quiet",
            "Seen on the roster"
        ]
    );
    assert_eq!(console.texts(BOLT, ".timeline .action .text")[..2], ["Second", "First"]);
}

#[test]
fn a_post_from_another_site_is_refused() {
    let console = Console::new("public_url = 'https://pulse.example.com'");
    let own = console.daemon.request("/").build().unwrap().url().origin().ascii_serialization();
    for (header, value, code) in [
        ("sec-fetch-site", "cross-site", 403),
        ("sec-fetch-site", "same-site", 403),
        ("origin", "https://other.example.com", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
        ("sec-fetch-site", "same-origin", 303),
        ("origin", &own, 303),
        ("origin", "https://pulse.example.com", 303),
    ] {
        assert_eq!(
            status(console.post("/consumers/acme/notes", &[("text", value)]).header(header, value)),
            code,
            "{value}"
        );
    }
    assert_eq!(console.notes(&["text"]).len(), 3);
    let response = console.daemon.request("/").send().unwrap();
    assert!(response.headers()["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
}

#[test]
fn a_bearer_token_only_reads_and_only_a_trusted_proxy_names_the_author() {
    let with_proxy = |peer: &str| {
        Console::new(&format!(
            "secret_file = 'secret'\nread_token_file = 'token'\nidentity_header = 'X-Forwarded-Email'\ntrusted_proxies = ['{peer}']"
        ))
    };
    let (trusted, other) = (with_proxy("127.0.0.0/8"), with_proxy("192.0.2.1"));
    let note =
        |console: &Console| console.post("/consumers/acme/notes", &[("text", "Hello"), ("author", "Someone Else")]);
    let named = |request: RequestBuilder| request.header("x-forwarded-email", "east@example.com");
    assert_eq!(
        [
            note(&trusted),
            note(&trusted).bearer_auth("open-sesame"),
            note(&trusted).basic_auth("pat", Some("only-reads")),
            named(named(note(&trusted))),
            named(note(&trusted))
        ]
        .map(status),
        [401, 403, 403, 400, 303]
    );
    assert_eq!(trusted.notes(&["author", "author_verified"]), ["east@example.com true"]);
    assert_eq!(
        texts(&named(trusted.daemon.request("/worklist")).send().unwrap().text().unwrap(), ".who bdi"),
        ["Acme"]
    );
    assert_eq!(status(trusted.daemon.request("/metrics").bearer_auth("only-reads")), 200);
    // A page that has pointed its own name at this machine can send any header.
    assert_eq!(status(named(trusted.daemon.request("/")).header("host", "rebound.example.com")), 401);

    assert_eq!(
        [named(note(&other)), named(note(&other)).basic_auth("pat", Some("open-sesame"))].map(status),
        [401, 303]
    );
    assert_eq!(other.notes(&["author", "author_verified"]), ["Someone Else false"]);
    world("identity_header = 'X-Forwarded-Email'").sandbox.run(&["run"]).exits(2).says("need each other");
}

#[test]
fn a_follow_up_is_in_the_digest_once_with_the_last_note_and_a_link() {
    let mut world = world("public_url = 'https://pulse.example.com/pulse/'");
    assert_eq!(world.notify(&["03-16"]).len(), 2);
    world
        .sandbox
        .run(&[
            "note",
            "Acme",
            "Back next week",
            "--outcome",
            "expected-pause",
            "--follow-up",
            "2026-03-23",
            "--author",
            "Pat",
        ])
        .ok();
    world.sandbox.run(&["note", "B", "Never used it", "--outcome", "lost"]).ok();
    assert_eq!(world.notify(&["03-22"]), ["03-22 csm Renewal due: Cove"]);
    let mail = world.mail_on("03-23");
    assert_eq!(pick(&mail, &["to", "subject"]), ["east@example.com Follow-up due: Acme"]);
    for wanted in [
        "The follow-up that the last note asked for is due.",
        "Last note: 16 Mar 2026, Pat (self-declared), expected pause: Back next week",
        "https://pulse.example.com/pulse/consumers/acme",
    ] {
        assert!(mail[0]["text"].as_str().unwrap().contains(wanted), "{}", mail[0]["text"]);
    }
    assert!(mail[0]["html"].as_str().unwrap().contains("href=\"https://pulse.example.com/pulse/consumers/acme\""));
    assert_eq!(world.notify(&["03-24"]), [""; 0]);

    let counted = "the outcome of 3 signals: 2 expected pause and 1 lost.";
    assert!(world.sandbox.run(&["backtest"]).ok().stdout.contains(counted));
    let report = world.sandbox.run(&["report"]).ok().stdout;
    assert!(report.contains(counted) && report.contains("href=\"https://pulse.example.com/pulse/consumers/acme\""));
    assert_eq!(world.sandbox.on("2026-03-15").table("notes").len(), 0);
}

#[test]
fn every_kind_of_webhook_links_to_the_consumer() {
    let (hook, mut world) = (Hook::start(), world("public_url = 'https://pulse.example.com'"));
    let webhooks = ["slack", "teams", "json"]
        .map(|format| format!("[[alerts.webhooks]]\nformat = '{format}'\nurl = '{}'\n", hook.url));
    world.sandbox.write("sharepulse.toml", world.sandbox.read("sharepulse.toml") + &webhooks.concat());
    world.mail_on("03-16");
    let (posts, url) = (hook.take(), format!("https://pulse.example.com{BOLT}"));
    assert!(posts.len() == 3 && posts.iter().all(|post| post.to_string().contains(&url)), "{posts:?}");
    let entries = posts.iter().find_map(|post| post["entries"].as_array()).unwrap();
    assert_eq!(pick(entries, &["kind", "product", "url"])[0], format!("dormant null {url}"));
}

#[test]
fn a_note_survives_a_kill_a_backup_and_a_restore_of_an_older_backup() {
    let console = Console::new("");
    assert_eq!(console.note(&[("text", "Before the backup")]).status(), 303);
    console.daemon.signal("KILL");
    let sandbox = &console.world.sandbox;
    sandbox.run(&["backup", "backup.tar"]).ok();
    sandbox.run(&["note", "acme", "After it"]).ok();
    sandbox.run(&["restore", "--replace", "backup.tar"]).ok();
    assert_eq!(console.notes(&["text"]), ["Before the backup", "After it"]);
    std::fs::remove_dir_all(sandbox.path("state")).unwrap();
    sandbox.run(&["restore", "backup.tar"]).ok();
    assert_eq!(console.notes(&["text"]), ["Before the backup"]);
}

#[test]
fn a_note_is_taken_while_a_collection_waits_for_snowflake() {
    let standin = Standin::with_example();
    let sandbox = standin.sandbox("[server]\nlisten = '127.0.0.1:0'");
    sandbox.import(&[&example("access_history.csv")]).ok();
    standin.fault("hang", 1, "query_date >= ");
    let daemon = Running::start(&sandbox, &["run"]).ready();
    eventually("the read to begin", || {
        standin.statements().iter().any(|sql| sql.contains("query_date >= ")).then_some(())
    });
    let path = format!("/consumers/{}", sandbox.columns("consumers", &["consumer"])[0]);
    let url = daemon.request(&format!("{path}/notes")).build().unwrap().url().clone();
    let page = http().post(url).form(&[("text", "During the collection")]).send().unwrap().text().unwrap();
    assert_eq!(texts(&page, ".note .text"), ["During the collection"]);
    assert_eq!(daemon.metric("last_success_timestamp_seconds{job_name=\"collect\"}"), None);
}

#[test]
fn the_demo_has_invented_notes_and_reports_that_link_to_their_neighbours() {
    let mut sandbox = Sandbox::new("");
    sandbox.on("2026-11-20");
    let daemon = Running::start(&sandbox, &["demo", "--serve", "--listen", "127.0.0.1:0"]).ready();
    assert!(texts(&daemon.get("/consumers/C025"), ".note .text")[0].starts_with("Invented: "));
    assert!(daemon.get("/worklist").contains("Follow-up due"));
    assert!(daemon.get("/reports/2026-11-06").contains("rel=\"next\" href=\"../reports/2026-11-13\""));
    assert!(daemon.get("/reports/2026-11-13").contains("rel=\"prev\" href=\"../reports/2026-11-06\""));
    assert!(texts(&daemon.get("/delivery"), ".affected a").contains(&"Cindervale Retail".to_owned()));
}

#[test]
fn follow_ups_snoozes_and_links_follow_an_account_into_the_roster() {
    let mut world = world("");
    let (header, dune) = (ROSTER.lines().next().unwrap(), ROSTER.lines().last().unwrap());
    world.sandbox.write("roster.csv", format!("{header}\n{dune}\n"));
    world.sandbox.run(&["note", "A", "Call again", "--follow-up", "2026-03-20", "--author", "Pat"]).ok();
    for account in ["B", "C"] {
        world.sandbox.run(&["snooze", account, "--until", "2026-04-20", "--reason", "Migrating"]).ok();
    }
    // C becomes the second account of Dune.
    world.sandbox.write(
        "roster.csv",
        ROSTER.replace("cove,C,AWS_US_EAST_1,Cove,,Gold,700,2026-05-20", &dune.replace(",D,", ",C,")),
    );
    world.sandbox.on("2026-03-20");
    let console = Console { daemon: Running::start(&world.sandbox, &["run"]).ready(), world };

    // Bölt's snooze stays, but their first owner has not seen the signal.
    assert_eq!(console.texts("/worklist", ".who bdi"), ["<i>Bölt</i>", "Acme"]);
    assert_eq!(console.texts("/worklist", ".why .pill"), ["Gone quiet", "Follow-up due"]);
    assert_eq!(
        console.texts("/consumers/PUBLIC.AWS_US_EAST_1.A", "#follow-up b"),
        ["Pat set a follow-up for 20 Mar 2026."]
    );
    assert_eq!(console.daemon.status(&BOLT.replace("~2F", "%2F")), 200);
    assert_eq!([BOLT, "/consumers/dune"].map(|page| console.texts(page, ".snoozed").len()), [1, 0]);
    assert_eq!(status(console.post(&format!("{BOLT}/unsnooze"), &[])), 303);
    assert_eq!(console.texts(BOLT, ".snoozed").len(), 0);

    console.note(&[("text", "Later"), ("follow_up", "2026-04-01")]);
    assert_eq!(
        console.texts("/consumers/acme", ".note b"),
        ["Note, with a follow-up on 1 Apr 2026", "Note, with a follow-up on 20 Mar 2026 (ended)"]
    );
}

#[test]
fn a_signal_that_was_dealt_with_gets_no_reminder() {
    let mut world = World::new(&all_but(&[job("A", "2026-03-05"), job("B", "2026-03-05")]), "remind_after_days = 14")
        .after_baseline();
    assert_eq!(world.notify(&["03-13"]).len(), 2);
    world.sandbox.run(&["note", "Acme", "They have left", "--outcome", "lost"]).ok();
    world.sandbox.run(&["note", "Bolt", "Only a remark"]).ok();
    assert_eq!(world.notify(&["03-27"]), ["03-27 west Reminder: Bolt"]);
}
