//! False alarms, days to detect and the accuracy of `chance_gone`, for the dormancy rule and for fixed limits.
//!
//! `cargo bench --bench dormancy -- [SEED...] [FOLDER [--slices]]`. Each seed is a simulated cohort. The folder
//! holds real logs, as `entity,date,count` in `*.csv.gz`. Both go through the replay that `backtest` uses.

mod calibration;
mod cohort;
mod logs;
mod replay;

use std::path::Path;

use sharepulse::bench::Result;

fn main() -> Result<()> {
    let (flags, values): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument.starts_with("--"));
    if values.is_empty() {
        return cohort::run(1);
    }
    values.iter().try_for_each(|value| match value.parse() {
        Ok(seed) => cohort::run(seed),
        Err(_) => logs::run(Path::new(value), flags.iter().any(|flag| flag == "--slices")),
    })
}
