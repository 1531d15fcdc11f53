//! `explain`: the evidence on one consumer, and what alerts make of it.

use std::io::Write;

use itertools::Itertools;

use crate::alerts::{Routes, decide};
use crate::analysis::{ConsumerDetail, ConsumerRow, Severity, Snapshot, WeekOfUse};
use crate::app::context::{Analysis, App};
use crate::app::{find, records};
use crate::domain::{AlertKind, Note, Status};
use crate::support::error::Result;
use crate::support::format::{self, counted, date};
use crate::support::stdout::stdout;

pub fn run(app: &App, wanted: &str) -> Result<()> {
    let analysis = app.analyse()?;
    let row = find::consumer(&analysis.snapshot, wanted)?;
    let mut out = stdout();
    writeln!(out, "{} ({})\n", format::one_line(&row.name, 200), format::one_line(&row.consumer, 200))?;
    let sections = [
        standing(row, &analysis.snapshot),
        usage(row, &analysis)?,
        context(row, &analysis.snapshot),
        alerting(row, &analysis, app)?,
    ];
    for (label, lines) in sections.into_iter().flatten() {
        for (index, line) in lines.iter().enumerate() {
            writeln!(out, "{:<13}{}", if index == 0 { label } else { "" }, format::one_line(line, 900))?;
        }
    }
    Ok(())
}

type Sections = Vec<(&'static str, Vec<String>)>;

fn status(row: &ConsumerRow) -> String {
    let risk = row.hidden_risk().map(|risk| format!(", at risk ({})", risk.name())).unwrap_or_default();
    format!("{}{risk}. {}", row.status.name(), row.reason)
}

fn standing(row: &ConsumerRow, snapshot: &Snapshot) -> Sections {
    let assessment = snapshot.alert_input.case(&row.consumer).and_then(|case| case.verdict);
    let due = assessment
        .and_then(|assessment| assessment.due_on)
        .filter(|_| matches!(row.status, Status::Active | Status::Declining));
    let due = due.map(|due| format!("Without another query, they are dormant once {} has settled.", date(due)));
    let signals = snapshot.signals.of(&row.consumer).map(|signal| {
        let place = format!("{}, priority {} of {}.", signal.kind.name(), signal.priority, snapshot.signals.rows.len());
        if row.reason.contains(&signal.reason) { place } else { format!("{place} {}", signal.reason) }
    });
    vec![
        ("Status", vec![status(row)]),
        ("Signals", signals.collect()),
        ("Delivery", row.delivery_fault.iter().map(|fault| format!("Failing. {fault}")).collect()),
        ("Rule", assessment.map(|assessment| assessment.rule()).into_iter().chain(due).collect()),
    ]
}

fn usage(row: &ConsumerRow, analysis: &Analysis) -> Result<Sections> {
    let Some(data_window) = &analysis.snapshot.usage else { return Ok(Vec::new()) };
    let detail = ConsumerDetail::of(&row.consumer, analysis.daily(), data_window)?;
    let seen = row.first_seen.zip(row.last_seen).zip(row.silent_days).map(|((first, last), silent)| {
        format!("First on {}, last on {}; {} since.", date(first), date(last), counted(silent, "silent day"))
    });
    let users = row.users_28d.map(|users| format!(", {}", counted(users, "distinct user"))).unwrap_or_default();
    let by_week = |figure: fn(&WeekOfUse) -> u64, weeks: usize| {
        detail
            .weeks
            .iter()
            .tail(weeks)
            .map(|week| if week.is_read { figure(week).to_string() } else { "?".to_owned() })
            .join(" ")
    };
    let weeks = vec![
        format!("{} (active days, oldest first)", by_week(|week| week.active_days, 26)),
        format!("{} (queries, oldest first)", by_week(|week| week.queries, 13)),
    ];
    let products = analysis.snapshot.adoption_of(&row.consumer).iter();
    let objects = detail.objects.iter().take(8);
    Ok(vec![
        ("Seen", seen.into_iter().collect()),
        ("Settled day", vec![date(data_window.settled)]),
        (
            "28 days",
            vec![format!(
                "{}, {}{users}",
                counted(row.active_days_28d, "active day"),
                counted(row.queries_28d, "query")
            )],
        ),
        ("By week", weeks),
        ("Products", products.map(|used| format!("{}: {}", used.product, status(&used.standing))).collect()),
        (
            "Objects",
            objects
                .map(|used| format!("{}: {}, last in {}", used.object, counted(used.queries, "query"), used.month))
                .collect(),
        ),
    ])
}

fn context(row: &ConsumerRow, snapshot: &Snapshot) -> Sections {
    let accounts = snapshot.accounts.iter().filter(|account| account.consumer == row.consumer).map(|account| {
        let entitled =
            account.entitled.map_or("", |is_active| if is_active { ", entitled" } else { ", no longer entitled" });
        let seen =
            account.last_seen.map_or_else(|| "no query".to_owned(), |day| format!("last query on {}", date(day)));
        format!("{}: {seen}{entitled}", account.account)
    });
    let roster = [
        row.owner.as_ref().map(|owner| format!("Owner {owner}")),
        row.tier.as_ref().map(|tier| format!("tier {tier}")),
        row.annual_value.map(|value| format!("{} a year", snapshot.signals.money(value))),
        row.renewal_date.map(|day| format!("renewal on {}", date(day))),
    ];
    let warnings = snapshot.notices.iter().filter(|notice| notice.severity == Severity::Warning);
    vec![
        ("Accounts", accounts.collect()),
        ("Roster", Some(roster.into_iter().flatten().join(", ")).filter(|text| !text.is_empty()).into_iter().collect()),
        ("Warning", warnings.map(|notice| notice.text.clone()).collect()),
    ]
}

fn alerting(row: &ConsumerRow, analysis: &Analysis, app: &App) -> Result<Sections> {
    let Analysis { inputs, snapshot, .. } = analysis;
    let (mut state, routes) = (app.alert_state()?, Routes::new(inputs));
    let last_run = state.last_run;
    let plan = decide(&mut state, &snapshot.alert_input, inputs, &|consumer| !routes.of_consumer(consumer).is_empty());
    let journal = app.store.existing_journal()?;
    let snoozes = records::snoozes(&app.store, inputs.roster.as_ref(), snapshot.today)?;
    let waiting = journal.map(|journal| journal.pending_count()).transpose()?.unwrap_or(0);

    let others = plan.signals_of(&row.consumer);
    // That their status raises no alert would only confuse, beside a signal that does.
    let of_status =
        plan.status_decisions.get(&row.consumer).filter(|_| others.is_empty() || AlertKind::of(row.status).is_some());
    let others = others.iter().map(|one| format!("{}: {}", one.signal.kind.name(), one.decision.in_words()));
    let mut lines = of_status.map(|decision| decision.in_words()).into_iter().chain(others).collect_vec();
    lines.push(
        last_run.map_or_else(
            || "`notify` has never run.".to_owned(),
            |day| format!("`notify` last ran for {}.", date(day)),
        ),
    );
    lines.extend((waiting > 0).then(|| format!("Not yet delivered: {} in the outbox.", counted(waiting, "message"))));
    let recipients = match Routes::exist(&inputs.config) {
        true => routes.of_consumer(&row.consumer).iter().map(ToString::to_string).collect(),
        false => vec!["Nobody: the config has no [email] and no webhook.".to_owned()],
    };
    let snoozes = snoozes.into_iter().filter(|snooze| snooze.consumer == row.consumer);
    Ok(vec![
        ("Alert", lines),
        ("Goes to", recipients),
        (
            "Notes",
            inputs.notes.iter().filter(|note| note.consumer == row.consumer).tail(5).map(Note::in_words).collect(),
        ),
        ("Snoozed", snoozes.map(|snooze| format!("Through {}: {}", date(snooze.until), snooze.reason)).collect()),
    ])
}
