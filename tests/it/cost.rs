//! Amounts worked out by hand.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::alerts::{World, all_but, job};
use crate::support::*;

const TB: u64 = 1 << 40;
const RATES: &str = "[pricing]\ncredit = 3\ntransfer_per_tb = 20\nstorage_per_tb_month = 28\n";

/// So many terabytes each day, a quarter of them fail-safe.
pub fn storage_csv(region: &str, first: &str, last: &str, terabytes: u64, listing: &str) -> String {
    let header = "SNOWFLAKE_REGION,USAGE_DATE,DATABASE_NAME,AVERAGE_DATABASE_BYTES,AVERAGE_FAILSAFE_BYTES,LISTINGS";
    let row = |day: chrono::NaiveDate| {
        vec![
            region.to_owned(),
            day.to_string(),
            "DB".to_owned(),
            (terabytes * TB / 4 * 3).to_string(),
            (terabytes * TB / 4).to_string(),
            format!("[\"{listing}\"]"),
        ]
    };
    csv_of(header, days(first, last).map(row))
}

pub fn bill_csv(rows: &[[&str; 6]]) -> String {
    let header = "REGION,USAGE_DATE,SERVICE_TYPE,ESTIMATED_USAGE_IN_CURRENCY,CURRENCY,PROVIDER_ACCOUNT_LOCATOR,PROVIDER_ACCOUNT_REGION";
    csv_of(header, rows.iter().map(|row| [&row[..], &["AWS_US_WEST_2"]].concat()))
}

/// A refresh of one listing on each day up to 30 April, with the credits that the day's `MM-DD` gives and half a terabyte.
fn refreshes(region: &str, listing: &str, first: &str, credits: impl Fn(&str) -> u32) -> String {
    let rows: Vec<[String; 6]> = days(first, "2026-04-30")
        .map(|day| {
            [
                region,
                &day.to_string(),
                &format!("G_{listing}"),
                &(TB / 2).to_string(),
                &credits(&day.to_string()[5..]).to_string(),
                &format!("[\"{listing}\"]"),
            ]
            .map(str::to_owned)
        })
        .collect();
    refresh_csv(&rows.iter().map(|row| row.each_ref().map(String::as_str)).collect::<Vec<_>>())
}

/// Numbers to the cent.
fn rounded(sandbox: &Sandbox, table: &str, columns: &[&str]) -> Vec<String> {
    let mut rows = sandbox.table(table);
    for cell in rows.iter_mut().flat_map(|row| row.as_object_mut().unwrap().values_mut()).filter(|cell| cell.is_f64()) {
        *cell = format!("{:.2}", cell.as_f64().unwrap()).into();
    }
    pick(&rows, columns)
}

const PARTS: [&str; 5] = ["compute_cost_28d", "transfer_cost_28d", "storage_cost_28d", "cost_28d", "cost_complete"];

#[test]
fn a_month_boundary_a_rate_change_and_a_downward_restatement() {
    // The 28 days are 15 of February and 13 of March. 31 TB cost 31 a day in February, and 28 in March.
    let (storage, costs) =
        (storage_csv("R", "2026-01-01", "2026-03-16", 31, "L1"), refreshes("R", "L1", "2026-01-01", |_| 2));
    let standin = Standin::new();
    [(STORAGE, &storage), (REFRESH, &costs)].into_iter().for_each(|(view, csv)| standin.load(view, csv));
    let (sandbox, collected) = (Sandbox::importing(RATES, &[&storage, &costs]), standin.sandbox(RATES));
    collected.run(&["collect"]).ok();
    assert_eq!(collected.stored_files(), sandbox.stored_files());
    assert_eq!(rounded(&sandbox, "regions", &PARTS), ["168.00 280.00 829.00 1277.00 true"]);
    // A day of March is 6 + 10 + 28.
    assert_eq!(rounded(&sandbox, "regions", &["cost_mtd", "forecast"]), ["572.00 1364.00"]);

    // 15 days at 3, 9 at 2, and from the 10th the region's own 1.
    let changes = "[[pricing.changes]]\nfrom = 2026-03-01\ncredit = 2\n[[pricing.regions.r.changes]]\nfrom = '2026-03-10'\ncredit = 1";
    sandbox.write("sharepulse.toml", format!("{RATES}{changes}"));
    assert_eq!(rounded(&sandbox, "regions", &["compute_cost_28d"]), ["134.00"]);
    assert_eq!(
        rounded(&sandbox, "showback", &["month", "compute_cost", "storage_cost"]),
        ["2026-01 186.00 868.00", "2026-02 168.00 868.00", "2026-03 44.00 364.00"]
    );

    sandbox
        .import(&[&refreshes("R", "L1", "2026-01-01", |day| if day.starts_with("02") { 1 } else { 2 })])
        .ok()
        .never_says("kept");
    assert_eq!(rounded(&sandbox, "regions", &["compute_cost_28d"]), ["89.00"]);
}

#[test]
fn list_prices_need_an_edition_and_a_home_and_yield_to_own_rates() {
    let files = ["AWS_EU_WEST_2", "GCP_US_CENTRAL1", "AWS_MOON_1"].map(|region| {
        [
            refresh_csv(&[[region, "2026-03-01", "G", &TB.to_string(), "10", "[]"]]),
            storage_csv(region, "2026-02-01", "2026-02-28", 28, "L1"),
        ]
    });
    let sandbox = Sandbox::importing("", &files.iter().flatten().map(String::as_str).collect::<Vec<_>>());
    let priced = |config: &str| {
        sandbox.write("sharepulse.toml", format!("[pricing]\n{config}"));
        let mut rows = rounded(
            &sandbox,
            "regions",
            &["region", "compute_cost_28d", "compute_rates", "transfer_cost_28d", "storage_cost_28d", "storage_rates"],
        );
        rows.sort();
        rows
    };
    let listed = "edition = 'Business Critical'\nhome_region = 'aws_us_west_2'\n";
    let expected = [
        "AWS_EU_WEST_2 54.00 list 20.00 360.00 list",
        "AWS_MOON_1 null null 20.00 null null",
        "GCP_US_CENTRAL1 10.00 configured 90.00 300.00 list",
    ];
    assert_eq!(priced(&format!("{listed}regions.gcp_us_central1.credit = 1")), expected);
    assert_eq!(
        priced("edition = 'standard'\nhome_region = 'GCP_US_EAST4'")[0],
        "AWS_EU_WEST_2 27.00 list 120.00 360.00 list"
    );
    for config in ["edition = 'standard'".to_owned(), format!("{listed}currency = 'EUR'")] {
        assert_eq!(priced(&config)[0], "AWS_EU_WEST_2 null null null null null");
        sandbox.run(&["report"]).ok().says("List prices are not used");
    }
}

#[test]
fn snowflakes_own_figure_is_compared_where_it_can_be_read() {
    let standin = Standin::with_example();
    standin.load(
        BILLING,
        &bill_csv(&[
            ["AWS_US_EAST_1", "2026-03-12", "REPLICATION", "31.5", "USD", "HL00001"],
            ["AWS_US_EAST_1", "2026-03-12", "DATA_TRANSFER", "10", "USD", "HL00001"],
            ["AWS_US_EAST_1", "2026-03-14", "REPLICATION", "15", "USD", "HL00001"],
            ["AWS_US_EAST_1", "2026-01-01", "REPLICATION", "999", "USD", "SIBLING"],
            ["AWS_US_EAST_1", "2026-03-12", "REPLICATION", "999", "USD", "SIBLING"],
            ["GCP_US_CENTRAL1", "2026-03-01", "REPLICATION", "6", "EUR", "HL00001"],
        ]),
    );
    let sandbox = standin.sandbox(&format!("{PRICING}[cost]\ncheck = true"));
    standin.fault("denied", 99, "organization_usage");
    sandbox.run(&["collect"]).ok();
    sandbox.run(&["doctor"]).ok().says("ORGANIZATION_BILLING_VIEWER");
    assert_eq!(sandbox.columns("cost-check", &["status"]), ["not checked"; 3]);
    crate::example::assert_expected(&sandbox);

    standin.reset();
    sandbox.run(&["collect"]).ok();
    let expected = [
        "2026-03 checked 40.00 41.50 -1.50 0.00 our estimate lacks storage",
        "2026-03 not checked 11.00 null null null Snowflake's figure is in another currency",
        "2026-02 not checked 41.00 null null null Snowflake has no figure for this region and month",
    ];
    assert_eq!(
        rounded(
            &sandbox,
            "cost-check",
            &["month", "status", "estimate", "snowflake", "difference", "transfer_difference", "note"]
        ),
        expected
    );
    sandbox.run(&["report"]).ok().says("−$1.50 (−3.6%)");
}

#[test]
fn consumers_share_by_active_days_and_the_home_region_bears_nothing() {
    let queries = [
        daily("2026-03-01", "2026-03-03", "A"),
        vec![
            query("2026-03-01", "B"),
            query("2026-01-01", "HOME").on("L2").from("AWS_US_WEST_2"),
            query("2026-03-01", "HOME").from("AWS_US_WEST_2"),
        ],
    ];
    let rows = [("G1", "12", r#"["L1", "L2", "Who knows"]"#), ("G2", "1", "[]")]
        .map(|(group, credits, listings)| ["AWS_US_EAST_1", "2026-03-01", group, "0", credits, listings]);
    let sandbox = Sandbox::importing("pricing.credit = 2", &[&access_csv(&queries.concat()), &refresh_csv(&rows)]);
    let expected = [
        "L2 idle 8.00",
        "Who knows unattributed 8.00",
        "L1 PUBLIC.AWS_US_EAST_1.A 6.00",
        "L1 PUBLIC.AWS_US_EAST_1.B 2.00",
        "unattributed unattributed 2.00",
    ];
    for table in ["consumer-cost", "showback"] {
        assert_eq!(rounded(&sandbox, table, &["product", "consumer", "cost"]), expected);
    }
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(5), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn the_parts_sum_to_the_total_at_every_level(
        costs in proptest::collection::btree_map((select(vec!["R1", "R2", "R3"]), 1..14u32, 0..3u8), (0..50u32, 0..4u64, subsequence(vec!["L1", "L2", "L3", "Title"], 0..4)), 5..40),
        readers in proptest::collection::vec((select(vec!["R1", "R2", "HOME"]), 1..14u32, 0..4u8, select(vec!["L1", "L2"])), 0..30),
    ) {
        let rows: Vec<[String; 6]> = costs.iter().map(|((region, day, group), (credits, terabytes, listings))| {
            [region.to_string(), format!("2026-03-{day:02}"), group.to_string(), (terabytes * TB).to_string(), credits.to_string(), serde_json::json!(listings).to_string()]
        }).collect();
        // Nobody ever reads R3, so all of its weights are zero.
        let queries = readers.iter().map(|(region, day, account, listing)| query(format!("2026-03-{day:02}"), &format!("A{account}")).from(region).on(listing));
        let queries: Vec<Query> = queries.chain([query("2026-01-01", "OLD")]).collect();
        let refreshes = refresh_csv(&rows.iter().map(|row| row.each_ref().map(String::as_str)).collect::<Vec<_>>());
        let sandbox = Sandbox::importing(RATES, &[&access_csv(&queries), &refreshes, &storage_csv("R3", "2026-03-01", "2026-03-13", 31, "L3")]);

        let mut expected = BTreeMap::from([("R3".to_owned(), 13.0 * 28.0)]);
        for ((region, ..), (credits, terabytes, _)) in &costs {
            *expected.entry(region.to_string()).or_default() += f64::from(3 * credits) + 20.0 * *terabytes as f64;
        }
        for (table, column) in [("regions", "cost_28d"), ("group-cost", "cost_28d"), ("product-cost", "cost_28d"), ("consumer-cost", "cost"), ("showback", "cost"), ("daily-cost", "cost")] {
            let mut sums: BTreeMap<String, f64> = BTreeMap::new();
            sandbox.table(table).iter().for_each(|row: &Value| *sums.entry(row["region"].as_str().unwrap().to_owned()).or_default() += row[column].as_f64().unwrap());
            prop_assert!(sums.keys().eq(expected.keys()) && sums.iter().all(|(region, sum)| (sum - expected[region]).abs() < 1e-6), "{table}: {sums:?}, not {expected:?}");
        }
    }
}

#[test]
fn a_first_fill_is_labelled_and_is_neither_a_spike_nor_forecast_to_recur() {
    let files = [
        refreshes("OLD", "L1", "2026-01-01", |day| if day == "03-10" { 30 } else { 10 }),
        refreshes("OLD", "L2", "2026-02-01", |day| if day == "02-01" { 500 } else { 20 }),
        refreshes("NEW", "L1", "2026-03-05", |day| if day == "03-05" { 100 } else { 2 }),
        refreshes("SMALL", "L1", "2026-01-01", |day| if day == "03-09" { 2 } else { 1 }),
        refreshes("JUMP", "L1", "2026-01-01", |day| if ["03-09", "03-10"].contains(&day) { 30 } else { 10 }),
    ];
    let sandbox =
        Sandbox::importing("pricing.credit = 1\ncost.spike_min_credits = 5", &files.each_ref().map(String::as_str));
    let expected = [
        "2026-03-09 JUMP spike G_L1 credits 40.00",
        "2026-03-05 NEW new_region null null null",
        "2026-03-05 NEW first_fill G_L1 null 100.00",
        "2026-02-01 OLD first_fill G_L2 null 500.00",
    ];
    assert_eq!(rounded(&sandbox, "cost-events", &["date", "region", "event", "group", "moved", "cost"]), expected);
    // NEW: the fill and 26 days at 2. JUMP: 31 days at 10, and the spike once.
    let forecasts = rounded(&sandbox, "regions", &["region", "forecast"]);
    assert!(
        ["NEW 152.00", "JUMP 350.00"].iter().all(|forecast| forecasts.contains(&(*forecast).to_owned())),
        "{forecasts:?}"
    );
}

#[test]
fn forecasts_and_savings_follow_what_is_still_running_at_todays_rates() {
    let only = |csv: String, keep: fn(&str) -> bool| {
        csv.lines()
            .enumerate()
            .filter(|(index, line)| *index == 0 || keep(line))
            .map(|(_, line)| format!("{line}\n"))
            .collect::<String>()
    };
    let failed_try = refresh_csv(&[["RETRIED", "2026-02-20", "G_L1", "0", "0.01", "[]"]]);
    let files = [
        access_csv(&job("A", "2026-03-15")),
        only(refreshes("STOPPED", "L1", "2026-01-01", |_| 20), |line| line < "STOPPED,2026-02-26"),
        storage_csv("STOPPED", "2026-01-01", "2026-03-11", 1, "L1"),
        only(refreshes("MONTHLY", "L1", "2026-01-01", |_| 100), |line| line.contains("-01,")),
        refreshes("RISEN", "L1", "2026-01-01", |day| if day < "03-01" { 10 } else { 40 }),
        refreshes("RETRIED", "L1", "2026-02-22", |day| if day == "02-22" { 300 } else { 1 }),
        failed_try,
    ];
    let sandbox = Sandbox::importing(
        "[pricing]\ncredit = 3\nstorage_per_tb_month = 31\nchanges = [{ from = 2026-03-01, credit = 1 }]",
        &files.each_ref().map(String::as_str),
    );
    let mut forecasts = rounded(&sandbox, "regions", &["region", "forecast"]);
    forecasts.sort();
    // The storage export lacks the 12th and the 13th, which are forecast like the days to come.
    assert_eq!(forecasts, ["MONTHLY 100.00", "RETRIED 31.00", "RISEN 1240.00", "STOPPED 31.00"]);
    sandbox
        .run(&["report"])
        .ok()
        .says("has no row after 11 Mar 2026")
        .says("first fill of G_L1 on 22 Feb 2026: 300 credits");
    // 40 a day, and for 30.4375 days at today's rate; 100 on each first of a month; and a terabyte.
    assert_eq!(
        rounded(&sandbox, "savings", &["region", "monthly_saving"]),
        ["RISEN 1217.50", "MONTHLY 100.00", "STOPPED 31.00"]
    );
}

#[test]
fn budgets_spikes_and_new_regions_go_once_to_their_own_recipients() {
    let world =
        World::new(&all_but(&[]), "cost_to = ['finops@example.com']\n[pricing]\ncredit = 1\n[cost]\nbudget = 400");
    let old = refreshes("OLD", "L1", "2026-01-01", |day| if ("03-05"..="03-08").contains(&day) { 40 } else { 10 });
    world.sandbox.import(&[&old, &refreshes("NEW", "L1", "2026-04-10", |_| 1)]).ok();
    let mail = world
        .after_baseline()
        .notify(&["03-08", "03-09", "03-11", "03-30", "03-31", "04-01", "04-02", "04-10", "04-11"]);
    // The month is 310 and the spike's 120. It passes 400 on the 29th, which settles on 1 April.
    let expected = [
        "03-08 finops Cost spike: OLD",
        "03-11 finops Forecast over budget: all regions",
        "04-01 finops Over budget: all regions",
        "04-10 finops New region: NEW",
    ];
    assert_eq!(mail, expected);
}

#[test]
fn savings_are_ranked_by_money_with_evidence_and_a_true_step() {
    let elsewhere = vec![
        query("2026-01-11", "GONE").from("GCP_X"),
        query("2026-03-02", "RARE").from("AZURE_Y"),
        query("2026-01-05", "A").on("L2"),
    ];
    let files = [
        access_csv(&[job("A", "2026-03-15"), elsewhere].concat()),
        refreshes("GCP_X", "L1", "2026-01-01", |_| 5),
        refreshes("AZURE_Y", "L1", "2026-01-01", |day| if day == "03-01" { 1 } else { 2 }),
        refreshes("AWS_US_EAST_1", "L1", "2026-01-01", |_| 9),
        refreshes("AWS_US_EAST_1", "L2", "2026-01-01", |_| 3),
    ];
    let sandbox = Sandbox::importing("pricing.credit = 3", &files.each_ref().map(String::as_str));
    // A month is 30.4375 days. The rarely read one could skip 27 of 28 refreshes, of at most 1 credit of overhead each.
    let expected = [
        "456.56 false GCP_X cost at least $420 in 28 days. Its only consumer last queried 61 days before the settled day.",
        "273.94 false What serves only L2 in AWS_US_EAST_1 cost at least $252 in 28 days, and nobody there queried it.",
        "88.05 true L1 was refreshed in AZURE_Y on 28 of 28 days, and read there on 1 day.",
    ];
    assert_eq!(rounded(&sandbox, "savings", &["monthly_saving", "at_most", "evidence"]), expected);
    sandbox
        .run(&["report"])
        .ok()
        .says("Unpublishing stops no cost")
        .says("saves only the overhead")
        .says("such as refreshing dynamic tables");
}

#[test]
fn a_lasting_rise_is_a_new_level_with_all_of_its_cost_and_default_to_hears_of_it() {
    // From 20 February, 25 credits and 1.5 TB a day in place of 10 and 1. Only the credits pass the test.
    let rows = days("2025-12-01", "2026-03-16").map(|day| {
        let (bytes, credits) =
            if day.to_string().as_str() < "2026-02-20" { ("1099511627776", "10") } else { ("1649267441664", "25") };
        ["R", &day.to_string(), "G", bytes, credits, "[]"].map(str::to_owned).to_vec()
    });
    let file =
        csv_of("SNOWFLAKE_REGION,USAGE_DATE,FULFILLMENT_GROUP_NAME,BYTES_TRANSFERRED,CREDITS_USED,LISTINGS", rows);
    let mut sandbox = Sandbox::importing("", &[&file]);
    let mut inbox = Inbox::start(&sandbox, "plain");
    let mail = format!("[email]\nsmtp = 'smtp://127.0.0.1:{}'\nfrom = 'p@example.com'", inbox.port);
    sandbox.write("sharepulse.toml", format!("alerts.default_to = ['csm@example.com']\n{PRICING}{mail}"));

    // Each day costs 15 × 3 + 0.5 × 20 = 55 more, and 22 days have settled.
    let event = sandbox.table("cost-events").remove(0);
    assert_eq!(
        pick(std::slice::from_ref(&event), &["date", "last_date", "moved", "new_level"]),
        ["2026-02-20 2026-03-13 credits true"]
    );
    assert_eq!(["cost", "monthly_cost"].map(|column| event[column].as_f64().unwrap().round()), [1210.0, 1674.0]);
    for day in ["2026-02-23", "2026-02-26", "2026-03-02", "2026-03-09", "2026-03-16"] {
        sandbox.on(day).run(&["notify"]).ok();
    }
    let mail = inbox.take();
    assert_eq!(pick(&mail, &["to", "subject"]), ["csm@example.com Cost spike: R", "csm@example.com New cost level: R"]);
    assert!(mail[1]["text"].as_str().unwrap().contains("about $1,674 more a month"));
}
