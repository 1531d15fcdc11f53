//! `forget`: says what would go, and with `--yes` erases it.

use std::io::Write;
use std::path::PathBuf;

use crate::app::context::App;
use crate::app::forget::Erasure;
use crate::config::{List, RosterSettings};
use crate::store::Trace;
use crate::support::error::{Context, Result};
use crate::support::format::{self, counted, one_line};
use crate::support::stdout::stdout;
use crate::support::unix_signals::UnixSignals;

pub fn run(app: &App, wanted: &str, every_mention: bool, is_confirmed: bool) -> Result<()> {
    let erasure = Erasure::plan(app, wanted, every_mention)?;
    let (removed, mut unreached) = (removed(app, &erasure)?, unreached(app)?);
    if is_confirmed {
        let uncleaned = erasure.carry_out(app, &UnixSignals::listen()?.stop);
        for (copy, error) in uncleaned.context(|| "cannot finish forgetting; run it again once the cause is mended")? {
            unreached.push(format!("{}, which stays as it is until you delete it: {error}", copy.display()));
        }
    }
    let who = erasure.consumer.as_ref().map(|(id, name)| format!("{} ({})", one_line(name, 120), one_line(id, 120)));
    let heading = match (who, is_confirmed) {
        (Some(who), false) => format!("Forgetting {who} would remove:"),
        (Some(who), true) => format!("{who} is forgotten. This was removed:"),
        (None, _) => "They were forgotten before. Whatever was left behind goes too:".to_owned(),
    };
    let changed = if is_confirmed { "is now [forgotten]" } else { "would become [forgotten]" };
    let sections = [
        (heading, removed),
        (format!("In these texts about others, what stands between «» {changed}:"), passages(&erasure, true)),
        (
            "These may mean something else, and stay. --every-mention replaces them too:".to_owned(),
            passages(&erasure, false),
        ),
        (
            "These stay, as they may be another company's. Forget each by its id if it is not:".to_owned(),
            doubtful(&erasure),
        ),
        ("sharepulse cannot reach:".to_owned(), unreached),
    ];
    let mut out = stdout();
    for (index, (heading, lines)) in sections.into_iter().enumerate() {
        if index == 0 || !lines.is_empty() {
            writeln!(out, "{heading}\n{}", lines.iter().map(|line| format!("  {line}\n")).collect::<String>())?;
        }
    }
    let last = if is_confirmed {
        "Later collections and imports leave them out."
    } else {
        "Nothing was changed. Add --yes to do it; it cannot be undone."
    };
    Ok(writeln!(out, "Every region's cost stays as it is. {last}")?)
}

fn files(paths: &[PathBuf]) -> Option<String> {
    (!paths.is_empty()).then(|| format::list(paths.iter().map(|path| path.display().to_string()), 10))
}

/// `2 accounts: A and B`, unless there are none.
fn listed<'a>(noun: &str, items: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let items: Vec<String> = items.into_iter().map(|item| one_line(item, 120)).collect();
    (!items.is_empty()).then(|| format!("{}: {}", counted(items.len(), noun), format::list(&items, 10)))
}

fn removed(app: &App, erasure: &Erasure) -> Result<Vec<String>> {
    let ids = erasure.ids.iter().filter(|id| !erasure.accounts.contains(*id));
    let called = [listed("account", &erasure.accounts), listed("id", ids), listed("name", &erasure.names)];
    let rows = erasure.rows.iter().map(|(view, rows)| format!("{} of {}", counted(*rows, "daily row"), view.subject()));
    let traces = erasure.traces.iter().map(|(kind, &count)| match kind {
        Trace::Record("record of alerts") => "what alerts remember of them".to_owned(),
        Trace::Record(noun) => counted(count, noun),
        Trace::Mention => format!("their name from {}", counted(count, "other record")),
        Trace::Message => format!("their part of {}", counted(count, "waiting message")),
        Trace::Report => format!("their name from {}", counted(count, "archived report")),
    });
    let copies = files(&app.store.kept_files()?.copies).map(|copies| format!("the same from {copies}"));
    let published =
        app.config.publish.schema.iter().map(|schema| format!("their rows in {schema}, at the next `publish`"));
    Ok(called.into_iter().flatten().chain(rows).chain(traces).chain(copies).chain(published).collect())
}

fn passages(erasure: &Erasure, are_replaced: bool) -> Vec<String> {
    let passages = erasure.passages.iter().filter(|passage| passage.is_replaced == are_replaced);
    passages
        .map(|passage| {
            let [before, mention, after] = &passage.text;
            format!("{}: {}", one_line(&passage.record, 160), one_line(&format!("{before}«{mention}»{after}"), 400))
        })
        .collect()
}

fn doubtful(erasure: &Erasure) -> Vec<String> {
    let lines = [
        erasure.namesakes.as_ref().map(|namesakes| format!("{namesakes}, of the same name")),
        listed("account", &erasure.former_accounts)
            .map(|accounts| format!("{accounts}, which an earlier roster gave them")),
        listed("id", &erasure.unplaced_ids)
            .map(|ids| format!("the notes and timelines of {ids}, whose accounts are not known")),
    ];
    lines.into_iter().flatten().collect()
}

fn unreached(app: &App) -> Result<Vec<String>> {
    let source = |list: &RosterSettings| {
        let noun = list.list().noun();
        let source = match &list.file {
            Some(file) => format!("the {noun}, {}", file.display()),
            None if list.query.is_some() || list.list() == List::Roster => format!("the source of the {noun}"),
            None => return None,
        };
        Some(format!("{source}: take their rows out of it, though sharepulse ignores them from now on"))
    };
    let always = [
        "backups elsewhere: make a new one, and delete the older ones".to_owned(),
        "mail and chat messages that were sent, downloaded reports, logs, and what Prometheus has scraped".to_owned(),
    ];
    let others = files(&app.store.kept_files()?.others)
        .map(|files| format!("{files}, which sharepulse did not put in its state directory"));
    Ok(app.config.lists().into_iter().filter_map(source).chain(always).chain(others).collect())
}
