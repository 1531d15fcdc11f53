//! The delivery checks: what failed, what could not be seen, and how fresh each region is.

use chrono::TimeDelta;
use itertools::Itertools;

use super::grid::{Grid, GridCell};
use super::text::left_out;
use crate::analysis::{CheckOutcome, Finding, Snapshot};
use crate::domain::Check;
use crate::present::Tone;
use crate::present::delivery::{affected, evidence, message};
use crate::support::format::{self, one_line};

/// Of each check's failures, and of the gaps.
const LISTED: usize = 8;
const REGIONS: usize = 60;

pub(crate) struct DeliverySection {
    pub checked: Option<String>,
    /// Each outcome's count, its name and its tone.
    pub tally: [(String, &'static str, Tone); 3],
    pub failures: Vec<Failures>,
    /// Why, which checks, and the grant.
    pub gaps: Vec<(String, String, Option<String>)>,
    pub gaps_left_out: Option<String>,
    pub freshness: Grid,
    pub results: Grid,
}

/// All that failed one check.
pub(crate) struct Failures {
    pub title: &'static str,
    pub stops_delivery: bool,
    pub count: String,
    pub shown: Vec<FailedCheck>,
    pub left_out: Option<String>,
}

pub(crate) struct FailedCheck {
    pub evidence: String,
    pub affected: Option<String>,
    pub sql: Option<String>,
    pub message: Option<String>,
}

impl DeliverySection {
    /// Nothing if the checks are off.
    pub fn of(snapshot: &Snapshot) -> Option<Self> {
        let delivery = Some(&snapshot.delivery).filter(|delivery| !delivery.findings.is_empty())?;
        let text =
            |text: &Option<String>| text.as_ref().map(|text| text.lines().map(|line| one_line(line, 2000)).join("\n"));
        let of = |check: Check, outcome| delivery.with(outcome).filter(move |finding| finding.check == check);
        let failure = |finding: &Finding| FailedCheck {
            evidence: one_line(&evidence(finding), 800),
            affected: affected(finding, &snapshot.consumers, 5),
            sql: text(&finding.sql),
            message: text(&message(finding)),
        };
        let failures = Check::ALL.into_iter().filter_map(|check| {
            let count = Some(of(check, CheckOutcome::Fail).count()).filter(|count| *count > 0)?;
            Some(Failures {
                title: check.title(),
                stops_delivery: check.stops_delivery(),
                count: format::count(count),
                shown: of(check, CheckOutcome::Fail).take(LISTED).map(failure).collect(),
                left_out: left_out(count, LISTED, "delivery-checks"),
            })
        });
        let gaps =
            delivery.with(CheckOutcome::NotChecked).into_group_map_by(|finding| (evidence(finding), &finding.sql));
        let gap = |((why, grant), findings): (&(String, &Option<String>), &Vec<&Finding>)| {
            (
                one_line(why, 800),
                format::list(findings.iter().map(|finding| finding.check.name()).unique(), 4),
                text(grant),
            )
        };
        let checks =
            Check::ALL.into_iter().filter(|&check| delivery.findings.iter().any(|finding| finding.check == check));
        let tally = |outcome, name, tone| (format::count(delivery.with(outcome).count()), name, tone);
        Some(Self {
            checked: delivery.checked_at.map(format::instant),
            tally: [
                tally(CheckOutcome::Fail, "failed", Tone::Bad),
                tally(CheckOutcome::NotChecked, "not checked", Tone::Plain),
                tally(CheckOutcome::Pass, "passed", Tone::Good),
            ],
            failures: failures.collect(),
            gaps: gaps.iter().sorted_by_key(|(key, _)| *key).take(LISTED).map(gap).collect(),
            gaps_left_out: left_out(gaps.len(), LISTED, "delivery-checks"),
            freshness: freshness(snapshot),
            results: Grid::of(
                &[("Looks for", ""), ("Failed", "num"), ("Not checked", "num"), ("Passed", "num")],
                &checks.collect_vec(),
                Check::ALL.len(),
                "delivery-checks",
                |&check| {
                    let counts = CheckOutcome::ALL.map(|outcome| GridCell::count(of(check, outcome).count() as u64));
                    [GridCell::named(check.title(), check.name())].into_iter().chain(counts).collect()
                },
            ),
        })
    }
}

fn freshness(snapshot: &Snapshot) -> Grid {
    let written = |minutes: u64| {
        if minutes == 0 { "none".to_owned() } else { format::duration(TimeDelta::minutes(minutes as i64)) }
    };
    let columns = [
        ("Region", ""),
        ("Table lag", "num wide"),
        ("+ Refresh interval", "num wide"),
        ("= Expected", "num"),
        ("Age, at least", "num"),
    ];
    Grid::of(&columns, &snapshot.delivery.freshness, REGIONS, "freshness", |row| {
        let age = match (row.age_minutes(), row.expected_minutes()) {
            (None, _) => GridCell::Pill("Not known".to_owned(), Tone::Plain),
            (Some(0), Some(0)) => GridCell::Pill("Live".to_owned(), Tone::Good),
            (Some(age), None) => GridCell::Pill(written(age), Tone::Plain),
            (Some(age), Some(expected)) => {
                GridCell::Pill(written(age), if age > expected { Tone::Warn } else { Tone::Good })
            }
        };
        let figures = [row.target_lag_minutes, row.refresh_interval_minutes, row.expected_minutes()]
            .map(|minutes| GridCell::maybe(minutes.map(written)));
        [GridCell::named(&row.region, &format!("{} · {}", row.product, row.listing))]
            .into_iter()
            .chain(figures)
            .chain([age])
            .collect()
    })
}
