//! `notify` and `backtest`.

use std::io::Write;

use itertools::Itertools;

use super::args;
use super::args::BacktestArgs;
use crate::alerts::backtest::Backtest;
use crate::app::checklist::{Checklist, Diagnosis};
use crate::app::context::App;
use crate::app::job::Job;
use crate::app::outbox::Refusals;
use crate::app::{backtest, notify};
use crate::domain::SignalKind;
use crate::notify::Routes;
use crate::present::{notes, renewals};
use crate::support::error::{Error, Result};
use crate::support::format::{self, counted};
use crate::support::stdout::stdout;
use crate::support::unix_signals::UnixSignals;

pub fn notify(app: &App, args: &args::NotifyArgs) -> Result<()> {
    if args.dry_run {
        return dry_run(app);
    }
    if !Routes::exist(&app.config) {
        return Err(Error::usage("the config gives no way to send alerts")
            .hint("add [email] or [[alerts.webhooks]]; `notify --dry-run` works without"));
    }
    let stop = UnixSignals::listen()?.stop;
    if args.test {
        return test(app, &stop);
    }
    if notify::run(app, if args.drop_refused { Refusals::Drop } else { Refusals::Keep }, &stop)? == 0 {
        tracing::info!("there is nothing new to send");
    }
    Job::Notify.record_manual_success(app)
}

fn test(app: &App, stop: &tokio_util::sync::CancellationToken) -> Result<()> {
    let mut checks = Checklist::default();
    for (recipient, outcome) in notify::test(app, stop)? {
        let accepted = || Diagnosis::Fine("the test message was accepted; check that it arrived".to_owned());
        checks.show(&recipient.to_string(), outcome.map(|()| accepted()));
    }
    checks.finish()
}

fn dry_run(app: &App) -> Result<()> {
    let envelopes = notify::preview(app)?;
    for envelope in &envelopes {
        writeln!(stdout(), "To: {}\nSubject: {}\n", envelope.recipient, envelope.notification.text(usize::MAX)?)?;
    }
    tracing::info!("would send {}; nothing was changed", counted(envelopes.len(), "message"));
    Ok(())
}

pub fn backtest(app: &App, args: &BacktestArgs) -> Result<()> {
    let result = backtest::run(app, args.since)?;
    let text = if args.json { serde_json::to_string_pretty(&result)? } else { written(&result) };
    Ok(writeln!(stdout(), "{text}")?)
}

fn written(result: &Backtest) -> String {
    let came_back = result.alerts.iter().filter(|alert| alert.came_back.is_some()).count();
    let mut lines = vec![
        format!(
            "Replayed {} to {} as a live collector would have seen it, two days late.",
            result.first_day, result.last_day
        ),
        format!(
            "These settings would have sent {}, and {came_back} of those consumers came back.",
            counted(result.alerts.len(), "alert")
        ),
        format!(
            "Besides: {} in the first day's baseline, {} and {}, over {:.1} consumer-years.",
            result.in_baseline,
            counted(result.incidents, "incident"),
            counted(result.reminders, "reminder"),
            result.consumer_years,
        ),
    ];
    if result.leads > 0 {
        lines.push(format!(
            "Besides, {} about prospects would have gone out, which the table leaves out.",
            counted(result.leads, "alert")
        ));
    }
    lines.extend(notes::outcomes(&result.outcomes));
    if let Some(score) = &result.renewals {
        lines.push("\nRenewals of these days, with these settings:".to_owned());
        lines.extend(renewals::score(score, &result.currency).into_iter().chain([renewals::NO_CAUSE.to_owned()]));
    }
    if !result.alerts.is_empty() {
        lines.push(format!("\n{:<16} {:>7} {:>10}", "Signal", "Alerts", "Came back"));
        for &kind in SignalKind::ALL {
            let alerts = result.alerts.iter().filter(|alert| alert.kind == kind).collect_vec();
            lines.push(format!(
                "{:<16} {:>7} {:>10}",
                kind.name(),
                alerts.len(),
                alerts.iter().filter(|alert| alert.came_back.is_some()).count()
            ));
        }
        lines.push(format!("\n{:<11} {:<16} {:>11}  {:<11} Consumer", "Date", "Signal", "Silent days", "Came back"));
    }
    lines.extend(result.alerts.iter().map(|alert| {
        let [silent, back] =
            [alert.silent_days.map(|days| days.to_string()), alert.came_back.map(|day| day.to_string())]
                .map(|text| text.unwrap_or_else(|| "-".to_owned()));
        format!(
            "{}  {:<16} {silent:>11}  {back:<11} {}",
            alert.date,
            alert.kind.name(),
            format::one_line(&alert.name, 60)
        )
    }));
    lines.extend(super::trade_off::lines(&result.trade_off));
    lines.join("\n")
}
