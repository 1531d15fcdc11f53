//! `explain`: the evidence on one consumer, and what alerts make of it.

use std::io::Write;

use itertools::Itertools;

use crate::alerts::{self, SuppressionReason};
use crate::analysis::{Analysis, Consumer, Use};
use crate::app::context::App;
use crate::app::{find, open_signals, records};
use crate::domain::Month;
use crate::notify::Routes;
use crate::present::consumer::TeamView;
use crate::present::customer::WeekOfUse;
use crate::present::{decisions, delivery, notes, reasons};
use crate::support::error::{Error, Result};
use crate::support::format::{self, counted, date};
use crate::support::stdout::stdout;

/// Each has a label and some lines.
type Sections = Vec<(&'static str, Vec<String>)>;

pub fn run(app: &App, wanted: &str) -> Result<()> {
    let sources = app.sources()?;
    let analysis = sources.analysis();
    let consumer = find::consumer(analysis.consumers()?, &sources.inputs.roster, wanted)?;
    open_signals::keep(&app.store, sources.fingerprint, &analysis);
    let view =
        TeamView::of(&consumer.id, analysis.consumers()?, analysis.year()?, analysis.delivery()?, analysis.today);
    let view = view.ok_or_else(|| Error::new("there is no usage to show yet"))?;
    let warnings = analysis.notices().iter().filter(|notice| notice.is_warning()).map(ToString::to_string).collect();
    let sections = [
        standing(&view),
        usage(&view),
        accounts(&view),
        vec![("Warning", warnings)],
        alerting(consumer, &analysis, app)?,
    ];

    let mut out = stdout();
    writeln!(out, "{} ({})\n", format::one_line(&consumer.name, 200), format::one_line(&consumer.id, 200))?;
    for (label, lines) in sections.into_iter().flatten() {
        for (index, line) in lines.iter().enumerate() {
            writeln!(out, "{:<13}{}", if index == 0 { label } else { "" }, format::one_line(line, 900))?;
        }
    }
    Ok(())
}

fn status(consumer: &Consumer, usage: &Use) -> String {
    let risk = consumer.hidden_risk(usage).map(|risk| format!(", at risk ({})", risk.name())).unwrap_or_default();
    format!("{}{risk}. {}", usage.status().name(), reasons::of_use(consumer, usage))
}

fn standing(view: &TeamView<'_>) -> Sections {
    let signals = view.signals.iter().map(|(signal, reason)| {
        let rank = format!("{}, priority {} of {}.", signal.kind.name(), signal.priority, view.all_signals);
        if view.consumer.is_explained_by(*signal) { rank } else { format!("{rank} {reason}") }
    });
    vec![
        ("Status", vec![status(view.consumer, &view.consumer.overall)]),
        ("Segment", vec![view.consumer.segment.name().to_owned()]),
        ("Signals", signals.collect()),
        ("Delivery", view.faults.iter().map(|fault| format!("Failing. {}", delivery::evidence(fault))).collect()),
        ("Rule", view.rule.clone()),
    ]
}

fn usage(view: &TeamView<'_>) -> Sections {
    let overall = &view.consumer.overall;
    let seen =
        overall.detail.first_seen.zip(overall.last_seen).zip(overall.silent_days()).map(|((first, last), silent)| {
            format!("First on {}, last on {}; {} since.", date(first), date(last), counted(silent, "silent day"))
        });
    let lately = overall.four_weeks.now;
    let users = overall.detail.users.map(|users| format!(", {}", counted(users, "distinct user"))).unwrap_or_default();
    let by_week = |figure: fn(&WeekOfUse) -> Option<u32>, weeks: usize| {
        view.usage
            .weeks
            .iter()
            .tail(weeks)
            .map(|week| figure(week).map_or_else(|| "?".to_owned(), |count| count.to_string()))
            .join(" ")
    };
    let weeks = vec![
        format!("{} (active days, oldest first)", by_week(|week| week.active_days, 26)),
        format!("{} (queries, oldest first)", by_week(|week| week.queries, 13)),
    ];
    let products = view.consumer.products.iter();
    let products = products
        .map(|usage| format!("{}: {}", usage.product.as_deref().unwrap_or_default(), status(view.consumer, usage)));
    let objects = view.usage.objects.iter().take(8).map(|object| {
        format!("{}: {}, last in {}", object.name, counted(object.reads.queries, "query"), Month::of(object.reads.last))
    });
    vec![
        ("Seen", seen.into_iter().collect()),
        ("Settled day", vec![date(view.usage.four_weeks.last)]),
        (
            "28 days",
            vec![format!("{}, {}{users}", counted(lately.days, "active day"), counted(lately.queries, "query"))],
        ),
        ("By week", weeks),
        ("Products", products.collect()),
        ("Objects", objects.collect()),
    ]
}

fn accounts(view: &TeamView<'_>) -> Sections {
    let Consumer { accounts, customer, .. } = view.consumer;
    let accounts = accounts.iter().map(|account| {
        let entitled =
            account.entitled.map_or("", |is_active| if is_active { ", entitled" } else { ", no longer entitled" });
        let seen =
            account.last_seen.map_or_else(|| "no query".to_owned(), |day| format!("last query on {}", date(day)));
        format!("{}: {seen}{entitled}", account.account)
    });
    let roster = [
        customer.owner.as_ref().map(|owner| format!("Owner {owner}")),
        customer.tier.as_ref().map(|tier| format!("tier {tier}")),
        view.annual_value.as_ref().map(|value| format!("{value} a year")),
        customer.renewal.map(|day| format!("renewal on {}", date(day))),
    ];
    let roster = Some(roster.into_iter().flatten().join(", ")).filter(|text| !text.is_empty());
    vec![("Accounts", accounts.collect()), ("Roster", roster.into_iter().collect())]
}

fn alerting(consumer: &Consumer, analysis: &Analysis<'_>, app: &App) -> Result<Sections> {
    let inputs = analysis.inputs;
    let alert_input = analysis.alert_input()?;
    let routes = Routes::new(inputs);
    let mut state = records::alert_state(&app.store, &analysis.inputs.roster)?;
    let last_run = match state.last_run {
        Some(day) => format!("`notify` last ran for {}.", date(day)),
        None => "`notify` has never run.".to_owned(),
    };
    let plan =
        alerts::decide(&mut state, alert_input, inputs, &|id| !routes.of_consumer(id, consumer.segment).is_empty());
    let mut lines = plan
        .of(&consumer.id)
        .iter()
        .sorted_by_key(|decided| !decided.kind.is_status())
        .map(decisions::in_words)
        .collect_vec();
    if lines.is_empty() {
        let exemption =
            alert_input.consumer(&consumer.id).and_then(|judged| alerts::why_no_signal_counts(judged, &state, inputs));
        let why =
            if plan.is_stale { SuppressionReason::Stale } else { exemption.unwrap_or(SuppressionReason::NoTrouble) };
        lines.push(decisions::why_not(why));
    }
    lines.push(last_run);
    let waiting = app.store.existing_journal()?.map(|journal| journal.pending_count()).transpose()?.unwrap_or(0);
    if waiting > 0 {
        lines.push(format!("Not yet delivered: {} in the outbox.", counted(waiting, "message")));
    }
    let recipients = match Routes::exist(&inputs.config) {
        true => routes.of_consumer(&consumer.id, consumer.segment).iter().map(ToString::to_string).collect(),
        false => vec!["Nobody: the config has no [email] and no webhook.".to_owned()],
    };
    Ok(vec![
        ("Alert", lines),
        ("Goes to", recipients),
        (
            "Notes",
            inputs.notes.iter().filter(|note| note.consumer == consumer.id).tail(5).map(notes::summary).collect(),
        ),
        (
            "Snoozed",
            inputs
                .snoozes
                .get(&consumer.id)
                .into_iter()
                .filter(|snooze| snooze.until >= app.today())
                .map(|snooze| format!("Through {}: {}", date(snooze.until), snooze.reason))
                .collect(),
        ),
    ])
}
