//! The daemon's account of itself.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, Utc};

use super::names::*;
use super::recorder::MetricSet;
use crate::support::error::Error;

/// Where a failure happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Config,
    SignIn,
    Collect,
    Snapshot,
    Report,
    Notify,
    Publish,
}

impl Stage {
    const ALL: [Self; 7] =
        [Self::Config, Self::SignIn, Self::Collect, Self::Snapshot, Self::Report, Self::Notify, Self::Publish];

    fn name(self) -> &'static str {
        match self {
            Self::Config => "config",
            Self::SignIn => "sign_in",
            Self::Collect => "collect",
            Self::Snapshot => "snapshot",
            Self::Report => "report",
            Self::Notify => "notify",
            Self::Publish => "publish",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Health {
    pub jobs: BTreeMap<&'static str, JobHealth>,
    /// The job that is running now.
    pub running: Option<&'static str>,
    pub statements: u64,
    pub rows: u64,
    pub outbox: u32,
    pub snapshot_at: Option<DateTime<Utc>>,
    failures: BTreeMap<Stage, u64>,
}

#[derive(Clone, Debug, Default)]
pub struct JobHealth {
    pub last_success: Option<DateTime<Utc>>,
    pub next_run: Option<DateTime<Utc>>,
    pub consecutive_failures: u32,
    pub last_duration: Option<Duration>,
    pub last_error: Option<String>,
    pub successes: u64,
    pub failures: u64,
}

impl Health {
    /// Logs a failure and counts it, so that neither can be done without the other.
    pub fn fail(&mut self, stage: Stage, error: &Error) {
        tracing::error!(stage = stage.name(), hint = error.advice(), "{error}");
        *self.failures.entry(stage).or_default() += 1;
    }

    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    pub fn render(&self) -> String {
        let sheet = MetricSet::new();
        let seconds = |instant: Option<DateTime<Utc>>| instant.map(|instant| instant.timestamp() as f64);
        for (&name, job) in &self.jobs {
            sheet.set(&LAST_SUCCESS, &[name], seconds(job.last_success));
            sheet.set(&NEXT_RUN, &[name], seconds(job.next_run));
            sheet.set(&FAILING, &[name], f64::from(job.consecutive_failures));
            sheet.set(&DURATION, &[name], job.last_duration.map(|duration| duration.as_secs_f64()));
            sheet.set(&RUNS, &[name, "success"], job.successes as f64);
            sheet.set(&RUNS, &[name, "failure"], job.failures as f64);
        }
        // A counter starts at 0, or `increase` would miss its first step.
        for stage in Stage::ALL {
            sheet.set(&FAILURES, &[stage.name()], self.failures.get(&stage).copied().unwrap_or(0) as f64);
        }
        sheet.set(&STATEMENTS, &[], self.statements as f64);
        sheet.set(&ROWS, &[], self.rows as f64);
        sheet.set(&OUTBOX, &[], f64::from(self.outbox));
        sheet.set(&SNAPSHOT, &[], seconds(self.snapshot_at));
        sheet.set(&BUILD, &[env!("CARGO_PKG_VERSION")], 1.0);
        sheet.render()
    }
}
