//! Seeded contracts and charges, against a calculation that goes through them one day at a time.

use chrono::{Datelike, Days, Months, NaiveDate};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::contracts::{CONFIG, HEADER};
use crate::support::*;

const TODAY: &str = "2024-06-18";
const SETTLED: &str = "2024-06-15";
const FIRST: &str = "2023-08-01";
const PRODUCTS: [&str; 3] = ["", "L1", "L2"];
const REGIONS: [&str; 2] = ["AWS_US_EAST_1", "AWS_EU_WEST_1"];

struct Contract {
    first: NaiveDate,
    last: NaiveDate,
    value: f64,
    product: &'static str,
}

#[derive(Default)]
struct Customer {
    contracts: Vec<Contract>,
    /// Each with its day, its product and its amount. A refund is negative.
    charges: Vec<(NaiveDate, &'static str, f64)>,
    /// Whether they paid for the year of their only contract on its first day.
    has_paid_ahead: bool,
}

fn day(text: &str) -> NaiveDate {
    text.parse().unwrap()
}

fn customer(random: &mut ChaCha8Rng) -> Customer {
    let mut customer = Customer { has_paid_ahead: random.random_bool(0.2), ..Customer::default() };
    let cents = |random: &mut ChaCha8Rng, range| f64::from(random.random_range::<i32, _>(range)) / 100.0;
    for _ in 0..if customer.has_paid_ahead { 1 } else { random.random_range(1..5) } {
        let first = match random.random_range(0..6) {
            _ if customer.has_paid_ahead => day(FIRST) + Days::new(random.random_range(0..170)),
            0 => day("2024-02-29"),
            _ => day("2022-06-01") + Days::new(random.random_range(0..760)),
        };
        let is_a_year = customer.has_paid_ahead || random.random_bool(0.5);
        let last = if is_a_year {
            first + Months::new(12) - Days::new(1)
        } else {
            first + Days::new(random.random_range(0..600))
        };
        let product = PRODUCTS[random.random_range(0..if customer.has_paid_ahead { 2 } else { 3 })];
        customer.contracts.push(Contract { first, last, value: cents(random, 100_000..9_000_000), product });
    }
    for _ in 0..random.random_range(0..12) {
        let on = day(FIRST) + Days::new(random.random_range(0..322));
        customer.charges.push((on, PRODUCTS[random.random_range(1..3)], cents(random, -100_000..600_000)));
    }
    customer
}

fn share_of_its_month(day: NaiveDate) -> f64 {
    1.0 / f64::from(day.num_days_in_month())
}

impl Customer {
    fn value_on(&self, day: NaiveDate) -> f64 {
        self.contracts.iter().filter(|one| one.first <= day && day <= one.last).map(|one| one.value).sum()
    }

    fn revenue(&self, month: &str) -> f64 {
        let own_days = days(FIRST, SETTLED).filter(|day| day.to_string().starts_with(month)).collect_vec();
        let earned = |one: &Contract| -> f64 {
            own_days.iter().filter(|day| (one.first..=one.last).contains(day)).map(|day| share_of_its_month(*day)).sum()
        };
        let agreed = |product| -> Option<f64> {
            let own = self.contracts.iter().filter(|one| one.product == product && earned(one) > 0.0);
            own.map(|one| one.value / 12.0 * earned(one)).sum1()
        };
        let charged = |product| -> f64 {
            let own = self.charges.iter().filter(|charge| charge.1 == product && own_days.contains(&charge.0));
            let ahead = self.contracts.iter().filter(|_| self.has_paid_ahead && product == "L1").map(|one| {
                let whole: f64 = one.first.iter_days().take_while(|day| *day <= one.last).map(share_of_its_month).sum();
                one.value * earned(one) / whole
            });
            own.map(|charge| charge.2).chain(ahead).sum()
        };
        let beyond = |product| agreed(product).map_or(charged(product), |agreed| (charged(product) - agreed).max(0.0));
        let rest = beyond("L1") + beyond("L2");
        agreed("L1").unwrap_or(0.0) + agreed("L2").unwrap_or(0.0) + agreed("").map_or(rest, |agreed| agreed.max(rest))
    }
}

fn imported(customers: &[Customer], random: &mut ChaCha8Rng) -> Sandbox {
    let (mut roster, mut contracts) =
        ("CUSTOMER_ID,CONSUMER_ACCOUNT,CONSUMER_REGION,TIER\n".to_owned(), HEADER.to_owned());
    let (mut queries, mut charges) = (Vec::new(), Vec::new());
    for (number, customer) in customers.iter().enumerate() {
        let (locator, region) = (format!("A{number}"), REGIONS[number % 2]);
        roster += &format!("c{number},{locator},{region},T{}\n", number % 3);
        for Contract { first, last, value, product } in &customer.contracts {
            contracts += &format!("c{number},{first},{last},{value:.2},{product}\n");
        }
        let ahead = customer
            .contracts
            .iter()
            .filter(|_| customer.has_paid_ahead)
            .map(|one| (one.first, "L1", "FIXED", one.value));
        for (day, product, kind, amount) in
            ahead.chain(customer.charges.iter().map(|&(day, product, amount)| (day, product, "VARIABLE", amount)))
        {
            charges.push(
                [&day.to_string(), region, &locator, product, kind, &format!("{amount:.2}"), "USD"].map(str::to_owned),
            );
        }
        for (day, listing) in days(FIRST, TODAY)
            .cartesian_product(["L1", "L2"])
            .filter(|(day, _)| day.day() == 1 || random.random_bool(0.1))
        {
            queries.push(query(day, &locator).on(listing).from(region).token(&format!("{locator}{listing}{day}")));
        }
    }
    let mut sandbox = Sandbox::new(CONFIG);
    sandbox.write("roster.csv", roster);
    sandbox.write("contracts.csv", contracts);
    let charges = charges.iter().map(|row| row.each_ref().map(String::as_str)).collect_vec();
    sandbox.on(TODAY).import_with(&[&access_csv(&queries), &charges_csv(&charges)], &["--assume-quiet"]).ok();
    sandbox
}

fn number(row: &Value, column: &str) -> f64 {
    row[column].as_f64().unwrap_or(0.0)
}

fn cents(rows: &[Value], month: &str, column: &str) -> i64 {
    rows.iter().filter(|row| row["month"] == month).map(|row| (100.0 * number(row, column)).round() as i64).sum()
}

fn check_revenue(sandbox: &Sandbox, customers: &[Customer]) {
    let tables = ["margin", "product-margin", "region-margin", "provider-margin"].map(|name| sandbox.table(name));
    for month in days(FIRST, SETTLED).map(|day| day.to_string()[..7].to_owned()).dedup() {
        for (index, customer) in customers.iter().enumerate() {
            let own = tables[0].iter().find(|row| row["month"] == month && row["consumer"] == format!("c{index}"));
            let (found, expected) = (own.map_or(0.0, |row| number(row, "revenue")), customer.revenue(&month));
            // Up to three contracts' months are each rounded to the cent.
            assert!((found - expected).abs() < 0.016, "c{index} in {month}: {found}, not {expected}");
        }
        assert!(tables.iter().map(|rows| cents(rows, &month, "revenue")).all_equal(), "{month}");
    }
}

fn check_bridge(sandbox: &Sandbox, customers: &[Customer]) {
    let (bridge, by_group) = (sandbox.table("revenue-bridge"), sandbox.table("revenue-bridge-by"));
    assert!(bridge.len() >= 24 && bridge.last().unwrap()["month"] == TODAY[..7]);
    for row in &bridge {
        let month = row["month"].as_str().unwrap();
        let first = day(&format!("{month}-01"));
        let closes = (first + Months::new(1) - Days::new(1)).min(day(TODAY));
        let earlier =
            if closes == day(TODAY) { closes - Months::new(12) } else { first - Months::new(11) - Days::new(1) };
        let values = customers
            .iter()
            .map(|one| [first - Days::new(1), closes, earlier].map(|day| one.value_on(day)))
            .collect_vec();
        let sum =
            |of: fn(f64, f64, f64) -> f64| values.iter().map(|&[before, now, then]| of(before, now, then)).sum::<f64>();
        let base = sum(|_, _, then| then);
        for (column, expected) in [
            ("opening", sum(|before, _, _| before)),
            ("new", sum(|before, now, _| if before == 0.0 { now } else { 0.0 })),
            ("expansion", sum(|before, now, _| if before > 0.0 { (now - before).max(0.0) } else { 0.0 })),
            ("contraction", sum(|before, now, _| if now > 0.0 { (before - now).max(0.0) } else { 0.0 })),
            ("churn", sum(|before, now, _| if now == 0.0 { before } else { 0.0 })),
            ("closing", sum(|_, now, _| now)),
            ("customers_lost", sum(|before, now, _| f64::from(before > 0.0 && now == 0.0))),
            ("net_retention_12m", sum(|_, now, then| if then > 0.0 { now } else { 0.0 }) / base.max(1.0)),
            ("gross_retention_12m", sum(|_, now, then| now.min(then)) / base.max(1.0)),
        ] {
            assert!((number(row, column) - expected).abs() < 1e-6, "{column} in {month}: {row}, not {expected}");
        }
        assert_eq!(row["net_retention_12m"].is_null(), base == 0.0);
        for (by, column) in ["product", "tier", "owner"].into_iter().cartesian_product(["opening", "closing"]) {
            let parts = by_group.iter().filter(|row| row["by"] == by).cloned().collect_vec();
            assert_eq!(cents(&parts, month, column), cents(&bridge, month, column), "{column} by {by} in {month}");
        }
    }
}

#[test]
fn every_total_is_that_of_the_days() {
    for seed in 1..=3 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let customers = (0..40).map(|_| customer(&mut random)).collect_vec();
        let sandbox = imported(&customers, &mut random);
        check_revenue(&sandbox, &customers);
        check_bridge(&sandbox, &customers);
    }
}
