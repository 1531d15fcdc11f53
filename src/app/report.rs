//! Issues the weekly report, or a period's: keeps it as it is, and queues it for its recipients.

use chrono::NaiveDate;

use super::context::App;
use super::job::Job;
use super::outbox::enqueue;
use crate::analysis::{Analysis, DataWindow, Review, Snapshot};
use crate::config::Topic;
use crate::domain::{CalendarPeriod, LAG_DAYS, Period, View, shifted};
use crate::facts::{History, ProviderHistory};
use crate::notify::{Envelope, Routes};
use crate::present::message::{Figure, Notification, NotificationKind};
use crate::present::{brief, headline, period, text};
use crate::report::{self, Data};
use crate::store::{IssuedReport, JobRecord, Store};
use crate::support::clock;
use crate::support::error::{Error, Result};

fn summary(snapshot: &Snapshot, issued_on: NaiveDate, data_window: &DataWindow) -> Notification {
    let subject = format!("Weekly listing report, {}", text::span(data_window.window(Period::Week)));
    let warnings = snapshot.notices.iter().filter(|notice| notice.is_warning());
    Notification {
        warnings: warnings.map(ToString::to_string).collect(),
        paragraphs: brief::sentences(snapshot).iter().map(ToString::to_string).collect(),
        figures: headline::tiles(snapshot).into_iter().map(Figure::from).collect(),
        report: Some(issued_on),
        ..Notification::new(
            Topic::Reports,
            NotificationKind::Report,
            subject,
            snapshot.today,
            Some(data_window.settled),
        )
    }
}

/// Freezes the report in the archive, and queues it for its recipients. A day has one issue.
pub fn issue_report(app: &App, analysis: &Analysis<'_>, data: Data, issued_on: NaiveDate) -> Result<()> {
    let snapshot = &Snapshot::of(analysis)?;
    let Some(data_window) = snapshot.data_windows().next() else {
        tracing::warn!("no report is issued, as there is no data yet");
        return Ok(());
    };
    let journal = app.store.journal()?;
    journal.remember(&analysis.inputs.roster, analysis.today)?;
    journal.issue(IssuedReport { issued_on, settled: data_window.settled }, &report::render(snapshot, data)?)?;
    let (summary, recipients) =
        (summary(snapshot, issued_on, data_window), Routes::new(analysis.inputs).of_topic(Topic::Reports));
    let envelopes =
        recipients.into_iter().map(|recipient| Envelope::new(recipient, &issued_on.to_string(), summary.clone()));
    enqueue(&journal, &envelopes.collect::<Result<Vec<_>>>()?)
}

/// With what has changed since its report was last sent.
pub(crate) fn review(store: &Store, analysis: &Analysis<'_>, period: CalendarPeriod) -> Result<Review> {
    let sent = store.existing_journal()?.map(|journal| journal.sent_figures(&period.to_string())).transpose()?;
    Review::of(period, analysis.histories()?, sent.flatten().as_ref())
}

/// Queues a period's report for those who hear of cost.
pub fn send_review(app: &App, analysis: &Analysis<'_>, review: &Review, data: Data) -> Result<()> {
    let recipients = Routes::new(analysis.inputs).of_topic(Topic::Cost);
    if recipients.is_empty() || !Routes::exist(&app.config) {
        return Err(Error::usage(format!("nobody is set to get the {}’s report", review.period.unit()))
            .hint("set `alerts.cost_to` and [email]"));
    }
    let (journal, period) = (app.store.journal()?, review.period.to_string());
    journal.remember(&analysis.inputs.roster, analysis.today)?;
    journal.keep_period_report(&period, &report::render_review(review, &app.config, data)?, &review.figures)?;
    let subject = format!("Listing report for {}", review.period.in_words());
    let summary = Notification {
        warnings: review.warnings.iter().map(ToString::to_string).collect(),
        paragraphs: period::sentences(review).iter().map(ToString::to_string).collect(),
        figures: period::tiles(review).into_iter().map(Figure::from).collect(),
        period: Some(period.clone()),
        ..Notification::new(Topic::Cost, NotificationKind::Report, subject, review.today, None)
    };
    let envelopes = recipients.into_iter().map(|recipient| Envelope::new(recipient, &period, summary.clone()));
    enqueue(&journal, &envelopes.collect::<Result<Vec<_>>>()?)
}

/// Whether all of a month's usage and cost have arrived, for every listed provider.
pub(crate) fn has_settled(history: &dyn History, month: CalendarPeriod, today: NaiveDate) -> bool {
    let settled_by = shifted(month.window().last, LAG_DAYS);
    // Nobody waits for a view that had stopped being read before the month before.
    let abandoned_before = month.previous().window().first;
    let is_ready = |provider: &ProviderHistory<'_>| {
        let last_days = [View::Access, View::Refresh].map(|view| provider.history.coverage(view).last());
        let mut awaited = last_days.iter().flatten().filter(|last| **last >= abandoned_before);
        last_days.iter().any(Option::is_some) && awaited.all(|last| *last >= settled_by)
    };
    today >= settled_by && ProviderHistory::all(history).iter().filter(|provider| !provider.is_retired).all(is_ready)
}

/// The scheduled ones: those of the periods that ended with the month before `today`. Each is sent once, however often
/// the job runs. If the month before that settled too late for its own turn, its reports go now too.
pub fn send_last_month(app: &App, data: Data, today: NaiveDate) -> Result<()> {
    let sources = app.sources()?;
    let analysis = sources.analysis();
    let journal = app.store.journal()?;
    let record_name = |period: CalendarPeriod| format!("{} {period}", Job::MonthReport.name());
    let was_sent = |period| journal.job(&record_name(period)).map(|record| record.last_success.is_some());
    let last_month = CalendarPeriod::month_of(today).previous();
    for &length in app.config.schedule.report_periods() {
        let latest = app.config.report.fiscal_year_start.period_of(length, today).previous();
        let is_due = |period: CalendarPeriod| match CalendarPeriod::month_of(period.window().last) {
            month if month == last_month.previous() => was_sent(period.previous()),
            month => Ok(month == last_month),
        };
        for period in [latest.previous(), latest] {
            let is_unread = |view| analysis.history.coverage(view).read_in(period.window()) == 0;
            if !is_due(period)? || was_sent(period)? {
                continue;
            } else if is_unread(View::Access) && is_unread(View::Refresh) {
                tracing::warn!("no report of {} is sent, as no day of it was read", period.in_words());
            } else {
                send_review(app, &analysis, &review(&app.store, &analysis, period)?, data)?;
                journal.record(&record_name(period), &JobRecord::success(clock::now()))?;
            }
        }
    }
    Ok(())
}
