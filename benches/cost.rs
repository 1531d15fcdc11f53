//! The forecast's error on day 10, and the spike rule's catches and false alarms.
//!
//! `cargo bench --bench cost`. It simulates two years of 200 steady regions, whose weekends use 30% to 100%
//! of a weekday, with log-normal noise, and runs the real analysis on them.

use std::collections::BTreeSet;

use chrono::{Datelike, NaiveDate};
use polars::prelude::DataFrame;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use sharepulse::bench::{
    Analysis, Coverage, FactTable, History, Inputs, LAG_DAYS, Month, Region, RegionFactRow, RegionFacts, Result,
    RowDetail, View, Window, shifted,
};

const REGIONS: usize = 200;
/// A jump every so many days, in each region of the run that has them.
const JUMP_EVERY: usize = 45;

struct Simulated {
    span: Window,
    facts: RegionFacts,
    /// Each region's credits, day by day.
    credits: Vec<Vec<f64>>,
    jumps: BTreeSet<(String, NaiveDate)>,
}

impl History for Simulated {
    fn coverage(&self, view: View) -> Coverage {
        (view == View::Refresh).then_some(self.span).into_iter().collect()
    }

    fn months(&self, table: FactTable, window: Window) -> Vec<Month> {
        window.clip(self.span).months().filter(|_| table == FactTable::Refresh).collect()
    }

    fn rows(&self, table: FactTable, window: Window) -> Result<DataFrame> {
        if table == FactTable::Refresh {
            Ok(self.facts.facts(View::Refresh, window)?.leading().clone())
        } else {
            Ok(table.empty())
        }
    }
}

fn simulate(span: Window, noise: f64, has_jumps: bool) -> Result<Simulated> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut world = Simulated { span, facts: RegionFacts::default(), credits: Vec::new(), jumps: BTreeSet::new() };
    for number in 0..REGIONS {
        let (level, weekend, region) =
            (random.random_range(5.0..50.0), random.random_range(0.3..1.0), Region::parse(&format!("R{number:03}")));
        let mut credits = Vec::new();
        for (index, day) in span.days().enumerate() {
            let is_jump = has_jumps && (index + number) % JUMP_EVERY == 0;
            let usual = level
                * if day.weekday().number_from_monday() > 5 { weekend } else { 1.0 }
                * if is_jump { 3.0 } else { 1.0 };
            let [used, bytes] =
                [usual, usual * 1e10].map(|usual| usual * (noise * random.sample::<f64, _>(StandardNormal)).exp());
            // Only the credits jump, which is the harder case.
            let bytes = if is_jump { bytes / 3.0 } else { bytes };
            world.facts.add(
                View::Refresh,
                RegionFactRow {
                    day,
                    region: region.clone(),
                    group: "G".to_owned(),
                    text: String::new(),
                    figures: [Some(bytes), Some(used)],
                },
                RowDetail::default(),
            )?;
            world.jumps.extend(is_jump.then(|| (region.name().to_owned(), day)));
            credits.push(used);
        }
        world.credits.push(credits);
    }
    Ok(world)
}

/// The region and days of each spike in the 364 days that end on `last`.
fn spikes(world: &Simulated, last: NaiveDate) -> Result<Vec<(String, Window)>> {
    let mut spikes = Vec::new();
    for quarter in 0..4 {
        let events =
            Analysis::new(world, &Inputs::default(), shifted(last, LAG_DAYS - 91 * quarter)).costs()?.events.clone();
        spikes.extend(
            events.into_iter().filter(|event| event.excess().is_some()).map(|event| (event.region, event.days)),
        );
    }
    Ok(spikes)
}

fn main() -> Result<()> {
    let first = NaiveDate::from_yo_opt(2025, 1).unwrap_or_default();
    let (span, scored) = (Window::new(first, shifted(first, 740)), Window::ending(shifted(first, 729), 364));
    println!(
        "Daily noise   Forecast error: mean  95th percentile   Threefold jumps caught   False alarms a region-year"
    );
    println!(
        "Target                     under 10%                               at least 95%                    at most 1"
    );
    for noise in [0.05, 0.1, 0.15, 0.2, 0.3] {
        let (steady, jumping) = (simulate(span, noise, false)?, simulate(span, noise, true)?);
        let mut errors = Vec::new();
        for month in scored.months() {
            // On the 10th, seven days have settled.
            for region in &Analysis::new(&steady, &Inputs::default(), shifted(month.first_day(), 9)).costs()?.regions {
                let days = steady.credits[region.name[1..].parse::<usize>()?].iter().zip(span.days());
                let actual: f64 =
                    days.filter(|(_, day)| month.window().contains(*day)).map(|(credits, _)| credits).sum();
                errors.push(100.0 * (region.forecast.unwrap_or_default().used.credits / actual - 1.0).abs());
            }
        }
        errors.sort_by(f64::total_cmp);
        let found = spikes(&jumping, scored.last)?;
        let jumps: Vec<_> = jumping.jumps.iter().filter(|(_, day)| scored.contains(*day)).collect();
        let caught = jumps
            .iter()
            .filter(|(region, day)| found.iter().any(|(other, days)| other == region && days.contains(*day)))
            .count();
        println!(
            "{:>10.0}% {:>21.1}% {:>15.1}% {:>23.1}% {:>28.2}",
            100.0 * noise,
            errors.iter().sum::<f64>() / errors.len() as f64,
            errors[errors.len() * 95 / 100],
            100.0 * caught as f64 / jumps.len() as f64,
            spikes(&steady, scored.last)?.len() as f64 / REGIONS as f64,
        );
    }
    Ok(())
}
