//! The report's tables, all drawn by one template.

use askama::Template;
use chrono::NaiveDate;

use super::chart;
use super::text::left_out;
use crate::analysis::{Amount, Consumer, Snapshot, Use};
use crate::domain::{SignalKind, consumer_path};
use crate::present::amounts::AmountText;
use crate::present::text::name;
use crate::present::{Tone, signals, status};
use crate::support::format;

const UNKNOWN: &str = "–";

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
    /// A figure, with the address of what is behind it.
    Figure(String, String),
    /// A figure, a bar of so many percent, and where the figure leads.
    Bar(String, u32, Option<String>),
    /// A label, and the CSS class of its tone.
    Pill(String, Tone),
    Spark(String),
    Buttons(Vec<Button>),
}

/// It submits the form of a console's page that has the id `edit`.
pub(crate) struct Button {
    pub label: &'static str,
    pub name: &'static str,
    pub value: String,
    /// What it acts on, for those who cannot see its row.
    pub about: String,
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
        Self::Text(text.unwrap_or_else(|| UNKNOWN.to_owned()))
    }

    pub fn named(main: &str, detail: &str) -> Self {
        Self::Named(name(main), name(detail))
    }

    pub fn link(main: &str, detail: &str, address: String) -> Self {
        Self::Link(name(main), name(detail), address)
    }

    /// A report is mailed and saved too, so it can link to the console only if that has a public address.
    pub fn consumer(consumer: &Consumer, detail: &str, snapshot: &Snapshot) -> Self {
        Self::consumer_under(snapshot.console_url.as_deref(), &consumer.id, &consumer.name, detail)
    }

    /// `root` is the console's address, if it has one.
    pub fn consumer_under(root: Option<&str>, id: &str, name: &str, detail: &str) -> Self {
        root.map_or_else(
            || Self::named(name, detail),
            |root| Self::link(name, detail, format!("{root}{}", consumer_path(id))),
        )
    }

    pub fn bar(text: String, value: f64, largest: f64) -> Self {
        Self::Bar(text, if value > 0.0 { (100.0 * value / largest).clamp(1.0, 100.0) as u32 } else { 0 }, None)
    }

    /// The same as a link, if there is a console to link to. An unknown figure leads nowhere.
    #[must_use]
    pub fn leading_to(self, root: Option<&str>, path: &str) -> Self {
        let Some(address) = root.map(|root| format!("{root}{path}")) else { return self };
        match self {
            Self::Text(text) if text != UNKNOWN => Self::Figure(text, address),
            Self::Named(name, detail) => Self::Link(name, detail, address),
            Self::Bar(text, percent, _) => Self::Bar(text, percent, Some(address)),
            other => other,
        }
    }

    pub fn pill((label, tone): (&str, Tone)) -> Self {
        Self::Pill(label.to_owned(), tone)
    }

    pub fn money(amount: Amount, currency: &str) -> Self {
        Self::Text(amount.money_in_full(currency))
    }

    pub fn date(day: Option<NaiveDate>) -> Self {
        Self::maybe(day.map(format::date))
    }

    pub fn standing(consumer: &Consumer, usage: &Use) -> Self {
        let (label, tone) = status::standing(consumer, usage);
        Self::Pill(label, tone)
    }

    pub fn signal(kind: SignalKind) -> Self {
        Self::pill((signals::label(kind), signals::tone(kind)))
    }

    pub fn spark(values: &[f64]) -> Self {
        Self::Spark(chart::sparkline(values))
    }
}
