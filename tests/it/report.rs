use scraper::{Html, Selector};

use crate::example;
use crate::support::*;

pub fn texts(page: &Html, selector: &str) -> Vec<String> {
    let text = |element: scraper::ElementRef<'_>| {
        element.text().collect::<Vec<_>>().join(" ").split_whitespace().collect::<Vec<_>>().join(" ")
    };
    page.select(&Selector::parse(selector).unwrap()).map(text).collect()
}

#[test]
fn the_example_reads_as_its_figures_say() {
    let page = Html::parse_document(&example::imported().run(&["report"]).ok().stdout);
    assert_eq!(texts(&page, ".period"), ["7 Mar to 13 Mar 2026"]);
    let sentences = [
        "2 consumers were active in the week to 13 Mar 2026, 1 more than the week before, with 3 active days in all.",
        "1 consumer was seen for the first time (CIRRUS.PROD), none returned after a week or more away, and none lapsed from the week before.",
        "Nobody went quiet this week; of 4 in all, 1 is dormant and 0 are declining.",
        "GZT1Z0A1 reached 2 consumers in 28 days, and 2 of them read PUBLISH.V_EVENTS.",
        "In the 28 days to 13 Mar 2026, fulfillment cost at least $51.00, as storage was not read on every day; at least $11.00 went to GCP_US_CENTRAL1, where nobody queried.",
    ];
    assert_eq!(texts(&page, "#summary li"), sentences);
    assert_eq!(texts(&page, "#headline .value"), ["2", "3", "0", "3", "≥ $40.00"]);
    assert_eq!(
        texts(&page, "#cost .grid tbody tr")[0],
        "GCP_US_CENTRAL1 Rates: configured for compute and transfer Idle 2.00 256 GB – $6.00 $5.00 not read ≥ $11.00 –"
    );
}

#[test]
fn names_stay_text_and_the_page_asks_for_nothing() {
    let name = r#"</title></svg><script>alert(1)</script><img src=x onerror="x">{{ 7*7 }}"#;
    let queries = days("2026-02-01", "2026-03-13")
        .map(|day| query(day, "A").named(name).on(name).reading(&format!("D.S.{}", name.replace('"', ""))));
    let refreshes = refresh_csv(&[[name, "2026-03-01", name, "1", "1", &serde_json::json!([name]).to_string()]]);
    let sandbox = Sandbox::importing(
        &format!("report.company = '{name}'"),
        &[&access_csv(&queries.collect::<Vec<_>>()), &refreshes],
    );
    let html = sandbox.run(&["report"]).ok().stdout;
    let page = Html::parse_document(&html);

    assert_eq!(texts(&page, ".strip bdi"), [name]);
    assert!(
        texts(&page, "script, img, iframe, [src], [onerror], [href]:not([href^='#']):not([href^='data:'])").is_empty()
    );
    assert!(!html.contains("url(") && !html.contains("@import"));
}

#[test]
fn a_report_of_25000_consumers_is_under_5_mb_and_says_what_it_left_out() {
    let consumer = |n: u32| {
        query(format!("2026-03-{:02}", 1 + n % 13), &format!("A{n}")).named(&format!("{n} {}", "&".repeat(300)))
    };
    let sandbox = Sandbox::importing("", &[&access_csv(&(0..25_000).map(consumer).collect::<Vec<_>>())]);
    let html = sandbox.run(&["report"]).ok().says("of 25,000 consumers").never_says("sharepulse export").stdout;
    assert_eq!(
        texts(&Html::parse_document(&html), "#consumers details .left-out"),
        [
            "24,900 more of 25,000 are left out. On the sharepulse site, open Consumers, or download “consumers” under Status."
        ]
    );
    assert!(html.len() < 5_000_000, "{} bytes", html.len());
}

#[test]
fn rows_of_nulls_and_a_single_day_make_a_report() {
    let nulls = Query { date: AS_OF.to_owned(), ..Query::default() };
    for queries in [vec![nulls], vec![query(AS_OF, "A")], vec![query("2026-03-13", "A")]] {
        let sandbox =
            Sandbox::importing(PRICING, &[&access_csv(&queries), &refresh_csv(&[["", "2026-03-13", "", "", "", ""]])]);
        sandbox.run(&["report"]).ok().says("Definitions").never_says("NaN").never_says("inf%");
    }
}

#[test]
fn the_demo_is_labelled_repeatable_and_leaves_the_real_store_alone() {
    let sandbox = Sandbox::new("this is not TOML");
    let [first, second] = ["a", "b"].map(|out| {
        sandbox.run(&["demo", "--out", out]).ok();
        sandbox.read(&format!("{out}/report.html"))
    });
    assert!(first == second && !sandbox.path("state").exists() && !sandbox.path("home").exists());
    let page = Html::parse_document(&first);
    assert_eq!(texts(&page, ".invented"), ["Demo: all data is invented"]);
    assert_eq!(texts(&page, ".callout strong"), ["GCP_US_CENTRAL1 is idle."]);
    assert!(texts(&page, ".group h3").contains(&"Went quiet 2".to_owned()));
}

#[test]
fn the_demo_is_small_keeps_main_figures_on_a_phone_and_names_the_lapsed_once() {
    let sandbox = Sandbox::new("");
    sandbox.run(&["demo", "--out", "demo"]).ok();
    let html = sandbox.read("demo/report.html");
    assert!(html.len() < 300_000, "{} bytes", html.len());
    let page = Html::parse_document(&html);

    let (hidden, kept) = (texts(&page, "th.wide"), texts(&page, "th:not(.wide)"));
    for heading in ["Annual value", "Estimate", "Our estimate", "Difference"].map(str::to_owned) {
        assert!(kept.contains(&heading) && !hidden.contains(&heading), "{heading}");
    }

    let named = texts(&page, ".group:last-child bdi");
    let others = texts(&page, ".group:not(:last-child) bdi");
    assert!(named.iter().all(|name| !others.contains(name)), "{named:?} and {others:?}");
    assert_eq!(texts(&page, ".group:last-child h3"), [format!("Lapsed {}", texts(&page, "#trend .sum b")[3])]);
    assert!(texts(&page, ".group:last-child .left-out")[0].contains("under “Went quiet”"));
    assert_eq!(texts(&page, ".values").len(), texts(&page, ".chart").len());
}

#[test]
fn a_lapsed_consumer_who_went_quiet_is_counted_twice_and_named_once() {
    let daily = |account, last| days("2025-12-01", last).map(move |day| query(day, account).named(account));
    let queries = daily("STAYS", AS_OF).chain(daily("STOPS", "2026-03-04")).collect::<Vec<_>>();
    let page = Html::parse_document(&Sandbox::importing("", &[&access_csv(&queries)]).run(&["report"]).ok().stdout);
    assert_eq!(texts(&page, ".group h3")[2..], ["Went quiet 1", "Lapsed 1"]);
    assert_eq!(texts(&page, ".group bdi").len(), 1);
    assert!(texts(&page, ".group:last-child li").is_empty());
    assert_eq!(texts(&page, ".group .left-out"), ["The count includes 1 under “Went quiet”, not named again here."]);
}

#[test]
fn a_chart_has_its_values_as_a_table_with_the_newest_week_first() {
    let page = Html::parse_document(&example::imported().run(&["report"]).ok().stdout);
    assert_eq!(
        texts(&page, "#trend .values thead"),
        ["Week ending Consumers", "Week ending Days", "Week ending First seen Returned Lapsed"]
    );
    assert_eq!(
        texts(&page, "#trend .values tbody tr:first-child"),
        ["13 Mar 2026 2", "13 Mar 2026 3", "13 Mar 2026 1 0 0"]
    );
}
