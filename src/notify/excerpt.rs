//! Cuts a notification down to what a channel has room for.

use askama::Template;

use crate::present::Tone;
use crate::present::message::{Entry, Notification, NotificationKind};
use crate::support::error::Result;
use crate::support::format;

/// The most entries that a person is shown.
const SHOWN: usize = 40;

/// As much of a notification as a channel has room for.
pub(super) struct Excerpt<'a> {
    pub notification: &'a Notification,
    pub warnings: &'a [String],
    pub paragraphs: &'a [String],
    pub entries: &'a [Entry],
    /// Says what is missing, and where to find it.
    pub left_out: Option<String>,
}

#[derive(Template)]
#[template(path = "notification/mail.html")]
struct Html<'a>(&'a Excerpt<'a>);

#[derive(Template)]
#[template(path = "notification/plain.txt")]
struct PlainText<'a>(&'a Excerpt<'a>);

impl Notification {
    /// As plain text and as HTML, with as many entries as fit both into `bytes`.
    pub fn text_and_html(&self, bytes: usize) -> Result<(String, String)> {
        self.fitted(
            |excerpt| Ok((excerpt.text()?, Html(excerpt).render()?)),
            |(text, html)| text.len() + html.len() <= bytes,
        )
    }

    pub fn text(&self, bytes: usize) -> Result<String> {
        self.fitted(|excerpt| excerpt.text(), |text| text.len() <= bytes)
    }

    /// Renders less and less until it fits: first fewer entries, then fewer paragraphs and warnings.
    pub(super) fn fitted<T>(&self, render: impl Fn(&Excerpt<'_>) -> Result<T>, fits: impl Fn(&T) -> bool) -> Result<T> {
        let mut excerpt = Excerpt {
            notification: self,
            warnings: &self.warnings,
            paragraphs: &self.paragraphs,
            entries: &self.entries[..self.entries.len().min(SHOWN)],
            left_out: None,
        };
        loop {
            excerpt.left_out = excerpt.describe_left_out();
            let rendered = render(&excerpt)?;
            if fits(&rendered) || !excerpt.shorten() {
                return Ok(rendered);
            }
        }
    }
}

impl Excerpt<'_> {
    pub fn text(&self) -> Result<String> {
        Ok(PlainText(self).render()?)
    }

    /// False if there is nothing left to take out.
    fn shorten(&mut self) -> bool {
        self.entries.split_off_last().is_some()
            || self.paragraphs.split_off_last().is_some()
            || self.warnings.split_off_last().is_some()
    }

    fn describe_left_out(&self) -> Option<String> {
        let notification = self.notification;
        let more = notification.total_entries.saturating_sub(self.entries.len()) + notification.paragraphs.len()
            - self.paragraphs.len();
        let place = match notification.kind {
            NotificationKind::Delivery => "The page Delivery and `sharepulse export delivery-checks` list them",
            NotificationKind::Cost => "The page Cost and `sharepulse export cost-events` list them",
            NotificationKind::Report | NotificationKind::Incident => "The report has the rest",
            _ => "Your worklist and `sharepulse export signals` list them",
        };
        (more > 0).then(|| format!("And {} more. {place}.", format::count(more)))
    }

    pub fn footer(&self) -> String {
        let lag = "Snowflake reports up to two days late, so later days are not judged.";
        self.notification
            .settled
            .map(|settled| format!("Settled day: {}. {lag}", format::date(settled)))
            .unwrap_or_default()
    }
}

impl Entry {
    /// Its text and its background. Mail clients drop style sheets, so colours go inline.
    fn colours(&self) -> (&'static str, &'static str) {
        match self.tone {
            Tone::Good => ("#05603f", "#dff4ea"),
            Tone::Bad => ("#a03500", "#fde7db"),
            Tone::Warn => ("#7a4b00", "#fdf0d5"),
            Tone::Plain => ("#465264", "#e9edf2"),
        }
    }
}
