//! No verdict on a part of the facts: each sum of money is right, a marked bound, or not known with its cause.
//!
//! Unless a test says otherwise, the east uses 2 credits a day at 3 and stores nothing, so February costs 168.

use crate::cost::storage_csv;
use crate::support::*;

const EAST: &str = "AWS_US_EAST_1";
const LONDON: &str = "AWS_EU_WEST_2";
const FIRST: &str = "2026-01-01";
const TB: &str = "1099511627776";
const RATES: &str = "[pricing]\ncredit = 3\ntransfer_per_tb = 20\nstorage_per_tb_month = 31\n";
const TWO: &str = "[[providers]]\nname = 'us'\n[[providers]]\nname = 'eu'\n";
const VERDICT: [&str; 4] = ["margin", "margin_bound", "pays_for_itself", "not_known_because"];

fn refreshes(region: &str, listing: &str, (first, last): (&str, &str), bytes: &str) -> String {
    let dates: Vec<String> = days(first, last).map(|day| day.to_string()).collect();
    let listings = format!("[\"{listing}\"]");
    refresh_csv(&dates.iter().map(|day| [region, day, "G", bytes, "2", &listings]).collect::<Vec<_>>())
}

/// Usage by AA1, refreshes and so many stored terabytes, for each day up to `last`.
fn facts(region: &str, listing: &str, last: &str, terabytes: u64) -> [String; 3] {
    [
        access_csv(&moved_to(daily(FIRST, last, "AA1"), listing, region)),
        refreshes(region, listing, (FIRST, last), "0"),
        storage_csv(region, FIRST, last, terabytes, listing),
    ]
}

/// The files cover only the days that they span.
fn import(sandbox: &mut Sandbox, files: &[String], flags: &[&str]) {
    let as_of = std::mem::take(&mut sandbox.as_of);
    sandbox.import_with(&files.iter().map(String::as_str).collect::<Vec<_>>(), flags).ok();
    sandbox.as_of = as_of;
}

/// AA1 is the customer `acme`.
fn with_acme(config: &str, annual_value: &str, files: &[String]) -> Sandbox {
    let mut sandbox = Sandbox::new(&format!("{config}\n[roster]\nfile = 'roster.csv'\n"));
    let roster = format!("CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,ANNUAL_VALUE\nacme,AA1,{EAST},{annual_value}\n");
    sandbox.write("roster.csv", roster);
    import(&mut sandbox, files, &[]);
    sandbox
}

fn acme_in(sandbox: &Sandbox, month: &str, columns: &[&str]) -> String {
    let mut rows = sandbox.table("margin");
    rows.retain(|row| row["month"] == month && row["consumer"] == "acme");
    pick(&rows, columns).concat()
}

/// AA1's charges, each with its day, its type and its amount. They are read from 1 January to 16 March.
fn charges(rows: &[[&str; 3]]) -> String {
    let rows = [&[[FIRST, "SAMPLE", "0"], [AS_OF, "SAMPLE", "0"]], rows].concat();
    charges_csv(
        &rows.iter().map(|&[day, kind, amount]| [day, EAST, "AA1", "L1", kind, amount, "USD"]).collect::<Vec<_>>(),
    )
}

fn whole_with(more: String) -> Vec<String> {
    [&facts(EAST, "L1", AS_OF, 0)[..], &[more]].concat()
}

#[test]
fn a_customer_pays_for_itself_only_when_all_of_the_cost_is_known() {
    let whole = facts(EAST, "L1", AS_OF, 0);
    let february = |config: &str, files: &[String]| acme_in(&with_acme(config, "12000", files), "2026-02", &VERDICT);
    assert_eq!(february(RATES, &whole), "832.0 exact true null");
    assert_eq!(february(&RATES.replace("credit = 3", ""), &whole), "1000.0 at_most null compute has no rate");
    assert_eq!(february(RATES, &whole[..2]), "832.0 at_most null storage was not read on every day");

    let mut late = whole.clone();
    late[1] = refreshes(EAST, "L1", ("2026-02-11", AS_OF), "0");
    assert_eq!(february(RATES, &late), "892.0 at_most null refreshes were not read on every day");
    let mut blank = whole.clone();
    blank[1] = blank[1].replace("2026-02-11,G,0,2", "2026-02-11,G,0,");
    assert_eq!(february(RATES, &blank), "838.0 at_most null a refresh has no figure for credits");
}

#[test]
fn a_running_month_or_quarter_can_prove_a_loss_and_never_a_gain() {
    // 13 days of March have settled, and cost 78. They earn 13/31 of a twelfth.
    let whole = facts(EAST, "L1", AS_OF, 0);
    let (rich, poor) = (with_acme(RATES, "12000", &whole), with_acme(RATES, "120", &whole));
    assert_eq!(acme_in(&rich, "2026-03", &VERDICT), "341.35 exact null some days have not settled");
    assert_eq!(acme_in(&poor, "2026-03", &VERDICT), "-73.81 exact false null");
    // This one loses so far, and the rest of its 100 would make that up.
    assert_eq!(
        acme_in(&with_acme(RATES, "1200", &whole), "2026-03", &VERDICT),
        "-36.06 exact null some days have not settled"
    );
    for period in ["2026-03", "2026-Q1"] {
        rich.run(&["report", "--period", period]).ok().says("Some days have not settled").never_says(">Yes<");
    }
    rich.run(&["report", "--period", "2026-02"]).ok().says(">Yes<").says("▼ $18.00").never_says("≥").never_says("≤");
}

#[test]
fn a_charge_for_several_months_is_spread_and_one_of_unknown_length_proves_no_later_loss() {
    let files = whole_with(charges(&[["2026-01-05", "FIXED", "1200"], ["2026-02-05", "VARIABLE", "4"]]));
    let why = "null a charge may pay for several months";
    let sandbox = with_acme(RATES, "1200", &files);
    // January costs 186, and its twelfth is 100.
    assert_eq!(acme_in(&sandbox, "2026-01", &VERDICT), "-86.0 exact false null");
    assert_eq!(acme_in(&sandbox, "2026-02", &VERDICT), "-64.0 exact false null");
    assert_eq!(acme_in(&with_acme(RATES, "", &files), "2026-02", &VERDICT), format!("-164.0 exact {why}"));
    let monthly = whole_with(charges(&[["2026-01-05", "FIXED", "100"], ["2026-02-05", "FIXED", "100"]]));
    assert_eq!(acme_in(&with_acme(RATES, "", &monthly), "2026-02", &VERDICT), "-68.0 exact false null");
}

#[test]
fn charges_that_are_unread_or_have_no_amount_prove_no_loss() {
    let february = |charges| acme_in(&with_acme(RATES, "", &whole_with(charges)), "2026-02", &VERDICT);
    let blank = |amount| charges(&[["2026-02-05", "FIXED", ""], ["2026-02-06", "VARIABLE", amount]]);
    assert_eq!(february(blank("8")), "-160.0 at_least null a charge has no amount");
    assert_eq!(february(blank("200")), "32.0 at_least true null");
    let early = charges_csv(&[FIRST, "2026-02-05"].map(|day| [day, EAST, "AA1", "L1", "VARIABLE", "8", "USD"]));
    assert_eq!(february(early), "-160.0 at_least null charges were not read on every day");
}

#[test]
fn the_cost_of_days_without_usage_is_nobodys_and_a_consumers_share_is_a_lower_bound() {
    let mut files = facts(EAST, "L1", AS_OF, 0);
    files[0] = access_csv(&daily("2026-02-19", AS_OF, "AA1"));
    let sandbox = with_acme(RATES, "1200", &files);
    // Ten days of 28 earn 35.71 and cost 60. Both may be higher.
    assert_eq!(acme_in(&sandbox, "2026-02", &VERDICT[..3]), "-24.29 null null");
    // The 28 days begin on 14 February.
    assert_eq!(
        sandbox.columns("consumer-cost", &["consumer", "cost", "cost_complete"]),
        ["acme 138.0 false", "unattributed 30.0 true"]
    );
    assert_eq!(
        sandbox.columns("regions", &["cost_28d", "cost_complete", "cost_per_active_consumer_28d"]),
        ["168.0 true null"]
    );
}

#[test]
fn the_headline_names_the_revenue_of_every_currency() {
    let other = charges_csv(&[FIRST, "2026-02-05", AS_OF].map(|day| [day, EAST, "ZZ9", "L1", "FIXED", "1290", "USD"]));
    let sandbox = with_acme(RATES, "€24000", &whole_with(other));
    sandbox
        .run(&["report", "--period", "2026-02"])
        .ok()
        .says(r#"<p class="value">$1,290 and €2,000</p>"#)
        .says("Some revenue is in another currency");
    sandbox.run(&["report", "--period", "2026-02", "--out", "february.xlsx"]).ok();
    let summary = crate::periods::sheets(&sandbox, "february.xlsx")("Summary");
    let expected = ["s Revenue in USD|n 1290|n 1290", "s Revenue in EUR|n 2000|n 2000", "s Margin|n None|n None"];
    assert_eq!(summary[7..10], expected);
}

#[test]
fn a_weekly_sum_that_lacks_a_part_is_marked_and_its_change_says_what_it_is_of() {
    let whole = facts(EAST, "L1", AS_OF, 0);
    with_acme(RATES, "", &whole).run(&["report"]).ok().says(r#""value">$42.00<"#).never_says("≥");
    with_acme(RATES, "", &whole[..2])
        .run(&["report"])
        .ok()
        .says(r#""value">≥ $42.00<"#)
        .says("from ≥ $42.00, in compute and transfer")
        .says("cost at least $168, as storage was not read on every day")
        .never_says(r#""value">$168"#);
}

/// `us` serves the east and `eu` London, each with one stored terabyte. `eu` was read up to `eu_until`, if at all.
fn two_providers(config: &str, eu_until: Option<&str>) -> Sandbox {
    let mut sandbox = Sandbox::new(&format!("{config}{RATES}{TWO}"));
    import(&mut sandbox, &facts(EAST, "L1", AS_OF, 1), &["--provider", "us"]);
    if let Some(last) = eu_until {
        import(&mut sandbox, &facts(LONDON, "L2", last, 1), &["--provider", "eu"]);
    }
    sandbox
}

#[test]
fn a_budget_is_within_only_if_every_provider_that_may_count_was_read() {
    let standings = |overall: u32, eu_until| {
        let budgets = format!("[cost]\nbudget = {overall}\nregion_budgets = {{ {LONDON} = 900, {EAST} = 900 }}\n");
        two_providers(&budgets, eu_until).columns("budgets", &["standing"]).join(" ")
    };
    assert_eq!(standings(900, Some(AS_OF)), "within within within");
    assert_eq!(standings(900, None), "null null null");
    assert_eq!(standings(50, None), "over null null");
    // London comes before the east, which `eu` does not serve.
    for lagging in ["2026-03-14", "2026-03-05", "2026-01-20"] {
        assert_eq!(standings(900, Some(lagging)), "null null within", "{lagging}");
    }
    two_providers("[cost]\nbudget = 900\n", None)
        .run(&["report"])
        .ok()
        .says("A provider was never read")
        .never_says("Within budget");

    let mut late = facts(EAST, "L1", AS_OF, 0);
    late[1] = refreshes(EAST, "L1", ("2026-03-04", AS_OF), "0");
    let sandbox = with_acme(&format!("{RATES}[cost]\nbudget = 900"), "", &late);
    assert_eq!(sandbox.columns("budgets", &["cost_mtd", "cost_complete", "standing"]), ["60.0 false null"]);
}

#[test]
fn a_provider_that_lags_changes_nothing_in_a_region_that_it_does_not_serve() {
    for eu_until in [AS_OF, "2026-03-05", "2026-01-20"] {
        let mut regions = two_providers("", Some(eu_until)).table("regions");
        regions.retain(|row| row["region"] == EAST);
        // A day of March is 6 for compute and 1 for storage.
        let columns = ["cost_mtd", "forecast", "cost_complete", "forecast_complete", "unread_days_28d"];
        assert_eq!(pick(&regions, &columns), ["91.0 217.0 true true 0"], "{eu_until}");
    }
}

#[test]
fn each_providers_sum_is_marked_by_its_own_unread_days() {
    let sandbox = two_providers("[server]\nlisten = '127.0.0.1:0'\n", Some("2026-03-05"));
    let daemon = Running::start(&sandbox, &["run"]).ready();
    let page = daemon.get("/cost?month=2026-03");
    let providers = page.split(r#"id="providers""#).nth(1).unwrap().split("</section>").next().unwrap();
    assert!(
        providers.contains("≥ $35.00") && providers.contains("$91.00") && !providers.contains("≥ $91"),
        "{providers}"
    );
    assert!(page.contains("≥ $126"));
    assert_eq!(daemon.metric(r#"cost_complete_overall{window="mtd"}"#), Some(0.0));
    // The east's February is whole, although London's was never read after 20 January.
    two_providers("", Some("2026-01-20"))
        .run(&["report", "--period", "2026-02"])
        .ok()
        .says(">$199.00<")
        .says(r#""value">≥ $199<"#)
        .never_says(">$0.00<");
}

#[test]
fn transfer_has_the_list_price_from_its_own_providers_region_or_none() {
    let config = format!("[pricing]\nedition = 'enterprise'\nhome_region = 'AWS_US_WEST_2'\n{TWO}");
    let mut sandbox = Sandbox::new(&config);
    for (provider, listing) in [("us", "L1"), ("eu", "L2")] {
        import(&mut sandbox, &[refreshes(EAST, listing, (FIRST, AS_OF), TB)], &["--provider", provider]);
    }
    let transfer = || sandbox.columns("provider-cost", &["provider", "transfer_cost_28d"]);
    assert_eq!(transfer(), ["us 560.0", "eu null"]);
    sandbox.run(&["report"]).ok().says("Provider eu’s transfer is unpriced");
    // A terabyte costs 20 within AWS from Oregon, and 140 from Sydney.
    sandbox.write("sharepulse.toml", config + "home_region = 'AWS_AP_SOUTHEAST_2'");
    assert_eq!(transfer(), ["us 560.0", "eu 3920.0"]);
    // Each day of March has 4 credits at 3, and 160 for transfer.
    assert_eq!(sandbox.columns("regions", &["transfer_cost_28d", "forecast"]), ["4480.0 5332.0"]);
}

#[test]
fn a_months_report_waits_until_the_month_has_settled_and_is_then_sent_once() {
    let mut sandbox = Sandbox::new("");
    let mut inbox = Inbox::start(&sandbox, "plain");
    let mail = format!("[email]\nsmtp = 'smtp://127.0.0.1:{}'\nfrom = 'pulse@example.com'\n", inbox.port);
    let schedule = "[alerts]\ncost_to = ['finops@example.com']\n[schedule]\nmonth_report = '* * * * *'\n";
    sandbox.write("sharepulse.toml", format!("{RATES}{mail}{schedule}"));
    let mut reports_on = |today: &str, read_until: &str| {
        import(sandbox.on(today), &facts(EAST, "L1", read_until, 0), &[]);
        sandbox.run(&["run", "--once"]).ok();
        // The next run finds the job due again, as it would be a minute later.
        let state = rusqlite::Connection::open(sandbox.path("state/manifest.sqlite")).unwrap();
        state.execute("UPDATE jobs SET done_through = NULL WHERE name = 'month_report'", []).unwrap();
        let subjects = pick(&inbox.take(), &["subject"]).into_iter();
        subjects.filter_map(|subject| Some(subject.strip_prefix("Listing report for ")?.to_owned())).collect::<Vec<_>>()
    };
    assert!(reports_on("2026-02-01", "2026-02-01").is_empty());
    assert!(reports_on("2026-02-10", "2026-02-02").is_empty());
    assert_eq!(reports_on("2026-02-11", "2026-02-03"), ["January 2026"]);
    assert!(reports_on("2026-02-12", "2026-02-12").is_empty());
    // Nothing was read during March, so February missed its turn.
    assert_eq!(reports_on("2026-04-03", "2026-04-03"), ["February 2026", "March 2026"]);
}
