//! `explain --object`: who would be hurt by dropping an object or a column.

use std::collections::BTreeMap;
use std::io::Write;

use super::output::log_warnings;
use crate::analysis::{Consumers, DataWindow, Impact, ObjectReader, RECENT_DAYS, Reliance, Year};
use crate::app::context::App;
use crate::domain::Window;
use crate::support::error::{Error, Result};
use crate::support::format::{self, counted, date, one_line};
use crate::support::stdout::stdout;

pub fn run(app: &App, object: &str, column: Option<&str>) -> Result<()> {
    let sources = app.sources()?;
    let analysis = sources.analysis();
    let consumers = analysis.consumers()?;
    log_warnings(&analysis);
    let no_usage =
        || Error::new("there is no usage to look in").hint("run `sharepulse collect` or `sharepulse import` first");
    let data_window = consumers.data_window.as_ref().ok_or_else(no_usage)?;
    let impact = Impact::of(object, column, analysis.histories()?, data_window)?;

    let mut out = stdout();
    let subject = impact
        .column
        .as_ref()
        .map_or_else(|| impact.object.clone(), |column| format!("Column {column} of {}", impact.object));
    let moved = moved(&impact, consumers, analysis.year()?);
    let conclusion = conclusion(&impact, &moved, data_window);
    writeln!(
        out,
        "{}\n\n{conclusion}. History runs from {} to {}.",
        one_line(&subject, 300),
        date(data_window.span.first),
        date(data_window.span.last)
    )?;
    reliance(&impact, consumers, moved)
        .into_iter()
        .chain(caveats(&impact, data_window))
        .try_for_each(|caveat| writeln!(out, "{}", one_line(&caveat, 2000)))?;
    write_readers(&mut out, &impact, consumers)
}

fn conclusion(impact: &Impact, moved: &Moved<'_>, data_window: &DataWindow) -> String {
    let staying = impact.readers.iter().filter(|reader| !moved.contains_key(reader.consumer.as_str()));
    let recent = staying.clone().filter(|reader| data_window.recent_days().contains(reader.last_read)).count();
    match staying.count() {
        0 if !moved.is_empty() => "All who were seen to read it have moved to another object".to_owned(),
        0 if impact.knows_dependents && impact.unseen_database.is_none() && impact.with_unseen_readers.is_empty() => {
            "Nobody was seen to read it".to_owned()
        }
        0 => "Nobody was seen to read it, but not every way to it is known".to_owned(),
        all if all == recent => {
            format!("Dropping it would hurt {} who read it in the last {RECENT_DAYS} days", counted(recent, "consumer"))
        }
        all => format!(
            "Dropping it would hurt {} who read it in the last {RECENT_DAYS} days. {} more read it only before",
            counted(recent, "consumer"),
            all - recent
        ),
    }
}

/// By their id, a sentence on each reader who has moved to a successor.
type Moved<'a> = BTreeMap<&'a str, String>;

fn moved<'a>(impact: &Impact, consumers: &'a Consumers, year: &'a Year) -> Moved<'a> {
    let of_object = year.objects.keys().filter(|(_, object)| impact.column.is_none() && *object == impact.short_name);
    let moved = of_object.flat_map(|names| ObjectReader::of_object(names, year, consumers)).filter_map(|reader| {
        match reader.reliance {
            Reliance::Moved(successor) => {
                Some((reader.consumer.id.as_str(), format!("{} has moved to {successor}.", reader.consumer.name)))
            }
            _ => None,
        }
    });
    moved.collect()
}

/// Those whom the day of their last read alone would misjudge, as the console's page counts them.
fn reliance(impact: &Impact, consumers: &Consumers, moved: Moved<'_>) -> Vec<String> {
    let readers = ObjectReader::of_impact(impact, consumers);
    let rare = readers
        .iter()
        .filter(|reader| reader.reliance == Reliance::Rare && !moved.contains_key(reader.consumer.id.as_str()))
        .count();
    let rare = (rare > 0).then(|| {
        format!(
            "Of the earlier readers, {} would miss it too, as they read it rarely and may come back.",
            counted(rare, "consumer")
        )
    });
    rare.into_iter().chain(moved.into_values()).collect()
}

/// What the list of readers includes, and what it may lack.
fn caveats(impact: &Impact, data_window: &DataWindow) -> Vec<String> {
    let mut caveats = Vec::new();
    if let Some(database) = &impact.unseen_database {
        caveats.push(format!(
            "The delivery checks have not seen it in a database {database}, so this is for its namesakes in every database."
        ));
    }
    let first = data_window.recent_days().first.min(data_window.span.first);
    let unread = data_window.unread(Window::new(first, data_window.settled));
    if unread > 0 {
        caveats.push(format!("A reader may be missing, as usage was never read for {}.", counted(unread, "day")));
    }
    if !impact.through.is_empty() {
        let column = if impact.column.is_some() { " Which of its columns they use is not known." } else { "" };
        caveats
            .push(format!("It is read by {}, whose readers are included.{column}", format::list(&impact.through, 10)));
    }
    for listing in &impact.with_unseen_readers {
        caveats.push(format!("Listing {listing} may have readers outside Snowflake, and who they are is not known."));
    }
    if !impact.knows_dependents {
        let why = "the delivery checks have not seen them all";
        caveats.push(format!("Readers of shared views that are built on it may be missing: {why}."));
    }
    if let Some(columns) = impact.other_columns.as_ref().filter(|columns| !columns.is_empty()) {
        caveats.push(format!("Check its spelling. The columns that were read are {}.", format::list(columns, 40)));
    }
    caveats
}

fn write_readers(out: &mut impl Write, impact: &Impact, consumers: &Consumers) -> Result<()> {
    if !impact.readers.is_empty() {
        writeln!(out, "\n{:<11} {:>10} {:>8}  {:<16} Consumer", "Last read", "Days of 28", "All days", "Status")?;
    }
    for consumer in &impact.readers {
        let Some(row) = consumers.by_id(&consumer.consumer) else { continue };
        let owner = row.owner().map(|owner| format!(", owner {owner}")).unwrap_or_default();
        let through = if impact.through.is_empty() {
            String::new()
        } else {
            format!(", through {}", format::list(&consumer.objects, 3))
        };
        let who = one_line(&format!("{} ({}){owner}{through}", format::clipped(&row.name, 80), row.id), 400);
        writeln!(
            out,
            "{}  {:>10} {:>8}  {:<16} {who}",
            consumer.last_read,
            consumer.days_28d,
            consumer.days,
            row.hidden_risk(&row.overall)
                .map_or_else(|| row.status().name().to_owned(), |_| format!("{}, at risk", row.status().name()))
        )?;
    }
    Ok(())
}
