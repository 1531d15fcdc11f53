//! `backtest`: the stored history through the real alert decision, a day at a time.

use chrono::NaiveDate;

use super::context::App;
use crate::alerts::backtest::{self, Backtest};
use crate::analysis::{Analysis, Inputs};
use crate::domain::{Window, shifted};
use crate::support::error::{Error, Result};

/// A backtest starts once there is this much history to learn rhythms from.
const LEARNING_DAYS: i64 = 28;

pub fn run(app: &App, since: Option<NaiveDate>) -> Result<Backtest> {
    let history = app.store.read()?;
    let inputs = Inputs { snoozes: Default::default(), held: Default::default(), ..app.inputs(&history)? };
    let analysis = Analysis::new(&history, &inputs, app.today());
    let replay = analysis.replay()?.ok_or_else(|| {
        Error::new("there is no usage to replay").hint("run `sharepulse collect` or `sharepulse import` first")
    })?;
    let days = Window::new(since.unwrap_or(shifted(replay.days().first, LEARNING_DAYS)), replay.days().last)
        .clip(replay.days());
    if days.is_empty() {
        return Err(Error::new(format!("history covers {}, which leaves no day to replay", replay.days()))
            .hint("an earlier --since starts sooner"));
    }
    Ok(backtest::run(&replay, analysis.renewals_without_warnings()?, &inputs, days))
}
