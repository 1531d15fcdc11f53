//! The report's tables, all drawn by one template.

use askama::Template;

use super::chart;
use super::text::{left_out, name};
use crate::analysis::{ConsumerRow, Snapshot};
use crate::domain::{SignalKind, Status, consumer_path};
use crate::present::Tone;
use crate::support::format;

#[derive(Template)]
#[template(path = "report/grid.html")]
pub(crate) struct Grid {
    /// Each column's heading and CSS classes: `num` aligns right, and `wide` hides on a phone.
    columns: Vec<(&'static str, &'static str)>,
    rows: Vec<Vec<GridCell>>,
    left_out: Option<String>,
}

impl askama::filters::HtmlSafe for Grid {}

pub(crate) enum GridCell {
    Text(String),
    /// A name, with a detail under it.
    Named(String, String),
    /// The same, with the address that the name leads to.
    Link(String, String, String),
    /// A figure, and a bar of so many percent.
    Bar(String, u32),
    /// A label, and the CSS class of its tone.
    Pill(String, Tone),
    Spark(String),
}

impl Grid {
    /// The first `cap` items. `table` is the export that has the rest.
    pub fn of<T>(
        columns: &[(&'static str, &'static str)],
        items: &[T],
        cap: usize,
        table: &str,
        row: impl Fn(&T) -> Vec<GridCell>,
    ) -> Self {
        Self {
            columns: columns.to_vec(),
            rows: items.iter().take(cap).map(row).collect(),
            left_out: left_out(items.len(), cap, table),
        }
    }

    /// Every item, for a page that has no cap.
    pub fn all<T>(
        columns: &[(&'static str, &'static str)],
        items: impl IntoIterator<Item = T>,
        row: impl Fn(T) -> Vec<GridCell>,
    ) -> Self {
        Self { columns: columns.to_vec(), rows: items.into_iter().map(row).collect(), left_out: None }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }
}

impl GridCell {
    pub fn count(value: u64) -> Self {
        Self::Text(format::count(value))
    }

    /// A dash where the figure is unknown.
    pub fn maybe(text: Option<String>) -> Self {
        Self::Text(text.unwrap_or_else(|| "–".to_owned()))
    }

    pub fn named(main: &str, detail: &str) -> Self {
        Self::Named(name(main), name(detail))
    }

    pub fn link(main: &str, detail: &str, address: String) -> Self {
        Self::Link(name(main), name(detail), address)
    }

    /// A report is mailed and saved too, so it can link to the console only if that has a public address.
    pub fn consumer(id: &str, name: &str, detail: &str, snapshot: &Snapshot) -> Self {
        Self::consumer_under(snapshot.console_url.as_deref(), id, name, detail)
    }

    /// `root` is the console's address, if it has one.
    pub fn consumer_under(root: Option<&str>, id: &str, name: &str, detail: &str) -> Self {
        root.map_or_else(
            || Self::named(name, detail),
            |root| Self::link(name, detail, format!("{root}{}", consumer_path(id))),
        )
    }

    pub fn bar(text: String, value: f64, largest: f64) -> Self {
        Self::Bar(text, if value > 0.0 { (100.0 * value / largest).clamp(1.0, 100.0) as u32 } else { 0 })
    }

    pub fn pill((label, tone): (&str, Tone)) -> Self {
        Self::Pill(label.to_owned(), tone)
    }

    pub fn status(status: Status) -> Self {
        Self::Pill(label(status), tone(status))
    }

    pub fn standing(row: &ConsumerRow) -> Self {
        let (label, tone) = standing(row);
        Self::Pill(label, tone)
    }

    pub fn signal(kind: SignalKind) -> Self {
        Self::Pill(kind.label().to_owned(), signal_tone(kind))
    }

    pub fn spark(values: &[f64]) -> Self {
        Self::Spark(chart::sparkline(values))
    }
}

/// A consumer's status and its tone. One who is at risk is never shown as plainly active.
pub(crate) fn standing(row: &ConsumerRow) -> (String, Tone) {
    match row.hidden_risk() {
        Some(risk) => (format!("{}, {}", label(row.status), risk.label().to_lowercase()), Tone::Warn),
        None if row.moved => (format!("{}, moved", label(row.status)), Tone::Plain),
        None => (label(row.status), tone(row.status)),
    }
}

fn label(status: Status) -> String {
    format::capitalised(&status.name().replace('_', " "))
}

pub(crate) fn tone(status: Status) -> Tone {
    match status {
        Status::Active => Tone::Good,
        Status::Declining | Status::NeverActivated => Tone::Warn,
        Status::Dormant | Status::Uninstalled => Tone::Bad,
        Status::Onboarding | Status::Offboarded => Tone::Plain,
    }
}

pub(crate) fn signal_tone(kind: SignalKind) -> Tone {
    match kind {
        SignalKind::Expanding => Tone::Good,
        _ if kind.is_grave() => Tone::Bad,
        _ => Tone::Warn,
    }
}
