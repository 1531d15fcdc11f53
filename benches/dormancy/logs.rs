//! Scores the rule on real logs of activity, as `--as-of` would judge each day.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use chrono::NaiveDate;
use flate2::read::GzDecoder;
use itertools::Itertools;
use sharepulse::bench::{Error, Result, Window, shifted};

use crate::calibration::Calibration;
use crate::replay::{self, GONE_DAYS, Judged};

/// A silence is scored if so many active days came before it.
const FEWEST_ACTIVE_DAYS: usize = 10;
/// Fewer departures than this give no delay and no ratio.
const FEWEST_DEPARTURES: usize = 15;

pub fn run(folder: &Path, with_slices: bool) -> Result<()> {
    let paths: Vec<_> = folder.read_dir()?.map_ok(|entry| entry.path()).try_collect()?;
    println!("\nFalse alarms are per 100 entity-years; delays are days from the last query.");
    println!(
        "{:<28} {:>10} {:>12} {:>10} {:>6}  Error of chance_gone",
        "Log", "Departures", "False alarms", "Mean delay", "Ratio"
    );
    for path in paths.iter().sorted() {
        let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".csv.gz")) else { continue };
        let entities = read(path)?;
        let (first, last) =
            entities.iter().flatten().copied().minmax().into_option().ok_or_else(|| Error::new("a log is empty"))?;
        score(&entities, Window::new(first, last))?.print(name);
        for length in [365, 730].into_iter().filter(|_| with_slices) {
            let slices = first.iter_days().skip(length - 1).step_by(length).take_while(|end| *end <= last);
            for slice in slices.map(|end| Window::ending(end, length as i64)) {
                score(&entities, slice)?.print(&format!("  {slice}"));
            }
        }
    }
    Ok(())
}

/// Each entity's active days, ascending.
fn read(path: &Path) -> Result<Vec<Vec<NaiveDate>>> {
    let mut entities: BTreeMap<String, Vec<NaiveDate>> = BTreeMap::new();
    for row in csv::Reader::from_reader(GzDecoder::new(File::open(path)?)).deserialize() {
        let (entity, day, _count): (String, NaiveDate, String) = row?;
        entities.entry(entity).or_default().push(day);
    }
    Ok(entities.into_values().map(|days| days.into_iter().sorted().dedup().collect()).collect())
}

#[derive(Default)]
struct Score {
    /// The days from one query to the next, for the silences that were no departure.
    pauses: Vec<i64>,
    false_alarms: usize,
    delays: Vec<i64>,
    each_day: Calibration,
    at_alert: Calibration,
}

/// The days from an entity's active day to their next, or past the log's end. Nothing if that silence is not scored.
fn scored_gap(days: &[NaiveDate], index: usize, span: Window) -> Option<i64> {
    let next = days.get(index + 1).copied().unwrap_or(shifted(span.last, 1));
    (index + 1 >= FEWEST_ACTIVE_DAYS && shifted(days[index], GONE_DAYS) <= span.last)
        .then(|| (next - days[index]).num_days())
}

fn score(entities: &[Vec<NaiveDate>], span: Window) -> Result<Score> {
    let within = |days: &Vec<NaiveDate>| days.iter().copied().filter(|day| span.contains(*day)).collect_vec();
    let entities = entities.iter().map(within).filter(|days| !days.is_empty()).collect_vec();
    let (mut score, mut first_dormant) = (Score::default(), BTreeMap::new());
    let consumers = entities.iter().map(Vec::as_slice).collect_vec();
    replay::each_day(&consumers, span, span, |Judged { consumer, today, assessment }| {
        let index = entities[consumer].partition_point(|day| *day < assessment.last_seen);
        let age = (today - assessment.last_seen).num_days();
        // `--as-of` differs from a replay only in seeing the last two days' rows, which end a silence.
        let Some(gap) = scored_gap(&entities[consumer], index, span).filter(|gap| age < *gap) else { return };
        score.each_day.add(assessment.chance_gone(), gap > GONE_DAYS);
        if assessment.is_dormant {
            first_dormant.entry((consumer, index)).or_insert_with(|| {
                score.at_alert.add(assessment.chance_gone(), gap > GONE_DAYS);
                age
            });
        }
    })?;
    for (consumer, days) in entities.iter().enumerate() {
        for (index, gap) in (0..days.len()).filter_map(|index| Some((index, scored_gap(days, index, span)?))) {
            let delay = first_dormant.get(&(consumer, index));
            if gap > GONE_DAYS {
                score.delays.push(delay.map_or(GONE_DAYS, |delay| GONE_DAYS.min(*delay)));
            } else {
                score.pauses.push(gap);
                score.false_alarms += usize::from(delay.is_some());
            }
        }
    }
    Ok(score)
}

impl Score {
    /// Those of a fixed limit with that delay, in proportion between the two whole numbers of days around it.
    fn fixed_false_alarms(&self, delay: f64) -> f64 {
        let after = |days: f64| self.pauses.iter().filter(|gap| **gap as f64 > days).count() as f64;
        after(delay.floor()) * (1.0 - delay.fract()) + after(delay.floor() + 1.0) * delay.fract()
    }

    fn print(&self, name: &str) {
        let years = self.pauses.iter().sum::<i64>() as f64 / 365.25;
        let (false_alarms, departures) = (self.false_alarms as f64, self.delays.len());
        let delay = self.delays.iter().sum::<i64>() as f64 / departures as f64;
        let [delay, ratio] = match departures >= FEWEST_DEPARTURES {
            true => [format!("{delay:.1}"), format!("{:.2}", false_alarms / self.fixed_false_alarms(delay))],
            false => ["-", "-"].map(str::to_owned),
        };
        println!(
            "{name:<28} {departures:>10} {:>12.1} {delay:>10} {ratio:>6}  on silent days {}; at the alert {}",
            100.0 * false_alarms / years,
            self.each_day.error(),
            self.at_alert.error()
        );
    }
}
