//! Working from the console's lists: a product's own figures, several rows at once, withdrawn notes, and an object's readers.

use reqwest::blocking::Client;

use crate::console::texts;
use crate::support::*;

const CONFIG: &str = "roster.file = 'roster.csv'\nserver.listen = '127.0.0.1:0'\n";
const ROSTER: &str = "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,NAME,OWNER,ANNUAL_VALUE
a,A,AWS_US_EAST_1,L’Été,Pat Doe <pat@example.com>,100
b,B,AWS_US_EAST_1,Team 10,pat doe,20
c,C,AWS_US_EAST_1,Team 2,PAT@example.com,3
";

fn imported(queries: &[Query]) -> Sandbox {
    let queries: Vec<_> =
        queries.iter().zip(0..).map(|(query, number)| query.clone().token(&format!("t{number}"))).collect();
    let sandbox = Sandbox::new(CONFIG);
    sandbox.write("roster.csv", ROSTER);
    sandbox.import(&[&access_csv(&queries)]).ok();
    sandbox
}

/// A and B have gone quiet. C reads L1 every day, and read L2 on three days.
fn with_two_quiet() -> Sandbox {
    let other = daily("2026-03-01", "2026-03-03", "C").into_iter().map(|query| query.on("L2")).collect();
    let jobs = [("A", "2026-03-01"), ("B", "2026-03-01"), ("C", AS_OF)]
        .map(|(locator, last)| daily("2026-01-01", last, locator));
    imported(&[jobs.concat(), other].concat())
}

#[test]
fn a_list_has_its_products_figures_and_finds_and_sorts_names_as_people_do() {
    let sandbox = with_two_quiet();
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let list = |query: &str, css| texts(&daemon.get(&format!("/consumers?{query}")), css);
    assert_eq!(list("product=L2", "#total-consumers, #total-queries"), ["1", "3"]);
    // February has 28 days, on each of which all three queried.
    assert_eq!(list("period=2026-02", "#total-queries"), ["84"]);
    assert_eq!(list("sort=name", "#list tbody bdi"), ["L’Été", "Team 2", "Team 10"]);
    assert_eq!(list("q=l'ete", "#list tbody bdi"), ["L’Été"]);
    assert_eq!(list("split=owner", "#split tbody td")[..3], ["Pat Doe", "3", "$123"]);
    let saved = |accept| daemon.request("/consumers.csv").header("accept", accept).send().unwrap().bytes().unwrap();
    assert!(saved("text/html").starts_with(b"\xef\xbb\xbfconsumer,") && saved("*/*").starts_with(b"consumer,"));
}

#[test]
fn several_rows_are_snoozed_at_once_and_the_brief_calls_neither() {
    let sandbox = with_two_quiet();
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let url = daemon.request("/worklist").build().unwrap().url().clone();
    let snooze = |until| {
        let form = [("id", "a"), ("id", "b"), ("do", "snooze"), ("until", until), ("reason", "Holiday")];
        Client::builder().no_proxy().build().unwrap().post(url.clone()).form(&form).send().unwrap().text().unwrap()
    };
    assert!(texts(&daemon.get("/"), ".summary li")[0].ends_with("Call L’Été and Team 10 first."));
    assert!(snooze("2062-04-01").contains("more than 3 years ahead"));
    assert_eq!(texts(&snooze("2026-04-01"), ".tabs a")[2], "Snoozed (2)");
    assert!(texts(&daemon.get("/"), ".summary li")[0].ends_with("Each of those is handled or snoozed."));
}

#[test]
fn a_note_is_moved_and_withdrawn_and_stays_on_record() {
    let sandbox = with_two_quiet();
    let last_id = || sandbox.table("notes").into_iter().find(|note| note["withdrawn"] == false).unwrap()["id"].clone();
    let first_call = || texts(&sandbox.run(&["report"]).ok().stdout, "#calls tbody bdi");
    sandbox.run(&["note", "a", "They have left", "--outcome", "lost"]).ok();
    assert_eq!(first_call(), ["Team 10"]);
    sandbox.run(&["note", "b", "--move", last_id().as_str().unwrap()]).ok();
    assert_eq!(first_call(), ["L’Été"]);
    sandbox.run(&["note", "--withdraw", last_id().as_str().unwrap()]).ok();
    assert_eq!(first_call(), ["L’Été", "Team 10"]);
    assert_eq!(sandbox.columns("notes", &["consumer", "withdrawn"]), ["a true", "b true"]);
    sandbox.run(&["note", "--withdraw", "0000000"]).exits(2).says("no note has the id");
}

#[test]
fn a_rare_reader_would_miss_an_object_and_one_who_moved_is_listed_apart() {
    let reading =
        |queries: Vec<Query>, object: &str| queries.into_iter().map(|query| query.reading(object)).collect::<Vec<_>>();
    let sandbox = imported(
        &[
            reading(daily("2025-04-01", "2026-01-10", "A"), "DB.PUBLISH.OLD"),
            reading(daily("2026-01-08", AS_OF, "A"), "DB.PUBLISH.NEW"),
            reading(vec![query("2025-04-10", "B"), query("2025-10-10", "B")], "DB.PUBLISH.OLD"),
            reading(vec![query("2026-03-15", "C")], "DB.PUBLISH.FRESH"),
        ]
        .concat(),
    );
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let page = daemon.get("/products/L1/objects/PUBLISH.OLD");
    assert_eq!(texts(&page, "#moved tbody bdi"), ["L’Été", "PUBLISH.NEW"]);
    assert!(
        page.contains("missed by 1 consumer who may come back") && page.contains("for this product is $20."),
        "{page}"
    );
    sandbox
        .run(&["explain", "--object", "PUBLISH.OLD"])
        .ok()
        .says("would hurt 0 consumers who read it in the last 120 days. 1 more")
        .says("Of the earlier readers, 1 consumer would miss it too")
        .says("L’Été has moved to PUBLISH.NEW.");
    assert_eq!(texts(&daemon.get("/objects?show=unread"), "tbody bdi"), ["PUBLISH.OLD"]);
    assert_eq!(texts(&daemon.get("/objects?show=new"), "tbody bdi"), ["PUBLISH.NEW", "PUBLISH.FRESH"]);
}

#[test]
fn an_empty_site_leads_through_the_set_up_and_status_names_a_denied_view() {
    let empty = Sandbox::new("server.listen = '127.0.0.1:0'");
    let daemon = Running::start(&empty, &["run"]);
    eventually("the four steps", || (texts(&daemon.get("/"), "#setup li").len() == 4).then_some(()));
    assert_eq!(daemon.status("/periods"), 200);

    let standin = Standin::with_example();
    standin.fault("denied", 99, "listing_telemetry_daily");
    let sandbox = standin.sandbox("[server]\nlisten = '127.0.0.1:0'");
    sandbox.run(&["collect"]).ok();
    let rows = texts(&Running::start(&sandbox, &["run"]).ready().get("/status"), "#views tbody tr");
    let skipped: Vec<_> = rows.iter().filter(|row| row.contains("Skipped:")).collect();
    assert!(
        skipped.len() == 1 && skipped[0].contains("LISTING_TELEMETRY_DAILY") && skipped[0].contains("GRANT"),
        "{rows:?}"
    );
}

/// The total of the list that a link with this text leads to.
fn behind(daemon: &Running, page: &str, css: &str) -> Vec<(String, String)> {
    let page = daemon.request(page).header("accept", "text/html").send().unwrap().text().unwrap();
    let links = scraper::Html::parse_document(&page);
    let total = |link: scraper::ElementRef<'_>| {
        let (path, id) = link.attr("href").unwrap().trim_start_matches(['.', '/']).split_once('#').unwrap();
        (link.text().collect(), texts(&daemon.get(&format!("/{path}")), &format!("#{id}")).remove(0))
    };
    links.select(&scraper::Selector::parse(&format!("{css} a[href*='#total-']")).unwrap()).map(total).collect()
}

#[test]
fn a_past_week_a_cohort_and_a_step_of_the_funnel_lead_to_their_consumers() {
    let reading = |query: Query| query.reading("DB.S.V");
    let late = daily("2026-02-10", "2026-02-11", "B").into_iter().map(reading).collect();
    let sandbox = imported(&[daily("2026-01-01", AS_OF, "A"), late].concat());
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let names = |query: &str| texts(&daemon.get(&format!("/consumers?{query}")), "#list tbody bdi");
    assert_eq!(names("period=2026-02-13&movement=first_seen"), ["Team 10"]);
    assert_eq!(names("period=2026-02-20&movement=lapsed"), ["Team 10"]);
    assert_eq!(names("cohort=start"), ["L’Été"]);
    assert_eq!(names("cohort=2026-02"), ["Team 10"]);
    assert_eq!(names("roster=customers&step=habitual"), ["L’Été"]);
    assert_eq!(names("period=2026-02&product=L1&object=S.V&column=ID"), ["Team 10"]);
    assert!(names("period=2026-01&object=S.V").is_empty());
    assert_eq!(daemon.status("/consumers?period=2026-03-20"), 404);

    for (page, css) in [
        ("/report", "#summary"),
        ("/report", "#trend"),
        ("/report", "#activation"),
        ("/report", "#cohorts"),
        ("/periods/2026-02", "main"),
    ] {
        let links = behind(&daemon, page, css);
        assert!(links.len() > 1 && links.iter().all(|(figure, total)| figure == total), "{page} {css}: {links:?}");
    }
}

#[test]
fn several_rows_are_assigned_at_once() {
    let sandbox = with_two_quiet();
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let form = [("id", "a"), ("id", "b"), ("do", "assign"), ("owner", "sam@example.com")];
    Client::builder()
        .no_proxy()
        .build()
        .unwrap()
        .post(format!("http://{}/worklist", daemon.address))
        .form(&form)
        .send()
        .unwrap();
    assert_eq!(sandbox.columns("consumers", &["owner"]), ["sam@example.com", "sam@example.com", "PAT@example.com"]);
    sandbox.run(&["snooze", "a", "--until", "2062-04-01", "--reason", "Away"]).exits(2).says("more than 3 years ahead");
}

#[test]
fn a_restart_with_a_bad_roster_serves_the_last_good_one_without_those_who_were_forgotten() {
    let sandbox = with_two_quiet();
    Running::start(&sandbox, &["run"]).ready().stop();
    sandbox.run(&["forget", "b", "--yes"]).ok().never_says("last-roster");
    assert!(!sandbox.read("state/last-roster.json").contains("Team 10"));
    sandbox.write("roster.csv", "CUSTOMER_ID,CONSUMER_ACCOUNT,ANNUAL_VALUE\na,A,much\n");
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let page = eventually("the banner", || {
        Some(daemon.get("/consumers?sort=name")).filter(|page| page.contains("last good roster"))
    });
    assert_eq!(texts(&page, "#list tbody bdi, #total-annual-value"), ["$103", "L’Été", "Team 2"]);
}

#[test]
fn the_last_good_roster_loses_the_contracts_and_the_names_of_only_those_who_were_forgotten() {
    let sandbox = with_two_quiet();
    sandbox.write("sharepulse.toml", format!("{CONFIG}contracts.file = 'contracts.csv'"));
    sandbox.write(
        "roster.csv",
        "CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,ORGANIZATION\nbee,B,AWS_US_EAST_1,BEEORG\nc,C,AWS_US_EAST_1,\n",
    );
    let contracts = "BEE,Bee Ltd,2025-06-01,5000\nc\0,Sea Ltd,2025-06-01,300\nunlisted,Other Ltd,2025-06-01,40\n";
    sandbox.write("contracts.csv", format!("CUSTOMER_ID,NAME,START_DATE,ANNUAL_VALUE\n{contracts}"));
    Running::start(&sandbox, &["run"]).ready().stop();
    assert!(sandbox.read("state/last-roster.json").contains("Bee Ltd"));
    sandbox.run(&["forget", "bee", "--yes"]).ok();
    let kept = sandbox.read("state/last-roster.json");
    assert!(!kept.to_lowercase().contains("bee"), "{kept}");
    sandbox.write("contracts.csv", "CUSTOMER_ID\n");
    let page = Running::start(&sandbox, &["run"]).ready().get("/consumers?segment=customer&roster=customers");
    assert_eq!(texts(&page, "#total-consumers, #total-annual-value"), ["2", "$340"]);
}

#[test]
fn a_past_month_has_its_own_budget_and_its_spike_and_a_week_its_cost() {
    let config = |budget| format!("server.listen = '127.0.0.1:0'\ncost.budget = {budget}\n{PRICING}");
    let all: Vec<String> = days("2025-07-01", AS_OF).map(|day| day.to_string()).collect();
    let rows: Vec<_> =
        all.iter().map(|day| ["R", day, "G", "0", if day == "2025-09-10" { "50" } else { "1" }, "[]"]).collect();
    let mut sandbox = Sandbox::new(&config(100));
    sandbox.on("2025-09-30").import(&[&refresh_csv(&rows)]).ok();
    Running::start(&sandbox, &["run"]).ready().stop();
    sandbox.write("sharepulse.toml", config(500));
    sandbox.on(AS_OF).import(&[&refresh_csv(&rows)]).ok();
    let daemon = Running::start(&sandbox, &["run"]).ready();
    // 29 days of one credit and one of fifty, at 3 dollars.
    let september = daemon.get("/cost?month=2025-09");
    assert!(
        september.contains("$237 in that month, and its budget was $100.") && september.contains("10 Sep 2025"),
        "{september}"
    );
    assert!(september.contains(">≥ $93.00<") && september.contains(">≥ $237.00<"), "storage was never read");
    assert!(daemon.get("/cost?month=2025-10").contains("its budget then is not known. Today it is $500."));
    assert!(daemon.get("/").contains("cost/days?from=2026-03-07&#38;to=2026-03-13"));
    assert_eq!(texts(&daemon.get("/cost/days?from=2026-03-07&to=2026-03-13"), ".tile .value"), ["≥ $21.00"]);
}

#[test]
fn an_empty_site_shows_its_first_collection_while_that_runs() {
    let standin = Standin::with_example();
    standin.fault("hang", 1, ACCESS);
    let sandbox = standin.sandbox("[server]\nlisten = '127.0.0.1:0'");
    let daemon = Running::start(&sandbox, &["run"]);
    let page = eventually("the collection to show", || {
        Some(daemon.get("/")).filter(|page| page.contains("http-equiv=\"refresh\""))
    });
    assert!(page.contains(ACCESS) && page.contains("Not read yet") && !page.contains("sharepulse collect"), "{page}");
    assert_eq!(daemon.status("/periods"), 200);
}
