//! Takes a consumer's names out of notes, waiting messages and archived reports.

use std::collections::BTreeSet;

use regex::{Captures, Regex};

use super::names::{Author, Names};
use super::subject::Subject;
use crate::app::directory::Directory;
use crate::domain::consumer_path;
use crate::facts::Forgotten;
use crate::notify::Envelope;
use crate::present::message::NotificationKind;
use crate::roster::Roster;
use crate::store::{Redactor, Store};
use crate::support::error::Result;

const MARK: &str = "[forgotten]";

/// A name in a report's table or list, with the link around it and the detail after it.
const NAMED_CELL: &str =
    r#"(?:<a href="(?<link>[^"]*)">)?<bdi[^>]*>(?<name>[^<]*)</bdi>(?:</a>)?(?:<small>(?<detail>[^<]*)</small>)?"#;
/// The parts of a report that never hold a consumer's name, whatever words they have.
const OWN_WORDS: &str = r#"<style>.*?</style>|<h2[ >].*?</h2>|<thead>.*?</thead>|<span class="pill[^>]*>[^<]*</span>|<p class="left-out">[^<]*</p>"#;

pub(super) struct NameRedactor {
    pub names: Names,
    /// Whether a person's text loses the mentions that are not sure, too.
    pub takes_unsure: bool,
    forgotten: Forgotten,
    ids: BTreeSet<String>,
    reused_ids: BTreeSet<String>,
    html_parts: Regex,
    attributes: Regex,
}

impl NameRedactor {
    /// `known` is the redactor of the store that this one is a copy of.
    pub fn new(store: &Store, directory: &Directory, forgotten: &Forgotten, known: Option<&Self>) -> Result<Self> {
        let subject = Subject::find(directory, forgotten);
        let mut theirs = subject.words();
        theirs.extend(known.into_iter().flat_map(|known| known.names.theirs.iter().cloned()));
        let mut archived = archived_names(store, &subject.ids)?;
        for other in subject.others(directory) {
            archived.remove(other);
        }
        theirs.extend(archived);
        let known_others = known.into_iter().flat_map(|known| known.names.others.iter().map(String::as_str));
        Ok(Self {
            names: Names::new(theirs, subject.others(directory).chain(known_others)),
            takes_unsure: known.is_some_and(|known| known.takes_unsure),
            forgotten: forgotten.clone(),
            html_parts: Regex::new(&format!("(?s)(?<own>{OWN_WORDS})|{NAMED_CELL}|(?<tag><[^>]*>)|[^<]+"))?,
            attributes: Regex::new(r#" (title|aria-label)="([^"]*)""#)?,
            ids: subject.ids,
            reused_ids: subject.reused_ids,
        })
    }

    pub fn add_name<'a>(&mut self, name: &str, others: impl Iterator<Item = &'a str>) {
        let mut theirs = std::mem::take(&mut self.names.theirs);
        theirs.insert(name.to_owned());
        self.names = Names::new(theirs, others);
    }

    fn replaced(&self, text: &str, author: Author) -> String {
        let mut redacted = text.to_owned();
        for found in self.names.find(text, author).into_iter().rev() {
            // The mark itself may hold their name.
            let is_marked =
                text[..found.range.start].ends_with('[') && text[found.range.start..].starts_with(&MARK[1..]);
            if !is_marked && (found.is_sure || (self.takes_unsure && author == Author::Person)) {
                redacted.replace_range(found.range, MARK);
            }
        }
        redacted
    }

    /// Another consumer's name stays whole, also where it holds theirs.
    fn named_cell(&self, cell: &Captures<'_>) -> String {
        let (is_theirs, is_anothers) = self.names.whose(&cell["name"]);
        let detail = cell.name("detail").map(|detail| detail.as_str()).unwrap_or_default();
        let is_their_id = self.ids.contains(&unescaped(&cell["name"]));
        if !(is_theirs || is_their_id) || (is_anothers && !has_id(cell, &self.ids)) {
            let redacted = self.replaced(detail, Author::Sharepulse);
            return cell[0].replace(&format!("<small>{detail}</small>"), &format!("<small>{redacted}</small>"));
        }
        match detail.is_empty() || self.ids.contains(&unescaped(detail)) {
            true => format!("<bdi>{MARK}</bdi>"),
            false => format!("<bdi>{MARK}</bdi><small>{}</small>", self.replaced(detail, Author::Sharepulse)),
        }
    }
}

fn unescaped(html: &str) -> String {
    [("&#60;", "<"), ("&#62;", ">"), ("&#34;", "\""), ("&#39;", "'"), ("&#38;", "&")]
        .into_iter()
        .fold(html.to_owned(), |text, (entity, letter)| text.replace(entity, letter))
}

/// Whether a named cell links to one of these consumers, or shows their id.
fn has_id(cell: &Captures<'_>, ids: &BTreeSet<String>) -> bool {
    let links_to =
        |id: &String| cell.name("link").is_some_and(|link| link.as_str().ends_with(&format!("/{}", consumer_path(id))));
    ids.iter().any(links_to) || cell.name("detail").is_some_and(|detail| ids.contains(&unescaped(detail.as_str())))
}

/// What the archived reports call these consumers. A store from before format 5 knows their former names from nothing else.
fn archived_names(store: &Store, ids: &BTreeSet<String>) -> Result<BTreeSet<String>> {
    let (cells, mut names) = (Regex::new(NAMED_CELL)?, BTreeSet::new());
    if let Some(journal) = store.existing_journal()? {
        journal.read_reports(|html| {
            names.extend(
                cells.captures_iter(html).filter(|cell| has_id(cell, ids)).map(|cell| unescaped(&cell["name"])),
            );
        })?;
    }
    Ok(names)
}

impl Redactor for NameRedactor {
    fn for_copy(&self, copy: &Store, forgotten: &Forgotten) -> Result<Box<dyn Redactor>> {
        Ok(Box::new(Self::new(copy, &Directory::of(copy, &Roster::default())?, forgotten, Some(self))?))
    }

    fn is_theirs(&self, id: &str) -> bool {
        self.ids.contains(id) || (self.forgotten.has_consumer(id) && !self.reused_ids.contains(id))
    }

    fn may_name_them(&self, text: &str) -> bool {
        !self.names.find(text, Author::Person).is_empty()
    }

    fn text(&self, text: &str) -> String {
        self.replaced(text, Author::Person)
    }

    /// The markup and the report's own words stay as they are, even for a customer who is called Table or Active.
    fn html(&self, html: &str) -> String {
        let attribute =
            |found: &Captures<'_>| format!(" {}=\"{}\"", &found[1], self.replaced(&found[2], Author::Sharepulse));
        let part = |part: &Captures<'_>| match &part[0] {
            own if part.name("own").is_some() => own.to_owned(),
            _ if part.name("name").is_some() => self.named_cell(part),
            tag if part.name("tag").is_some() => self.attributes.replace_all(tag, attribute).into_owned(),
            text => self.replaced(text, Author::Sharepulse),
        };
        self.html_parts.replace_all(html, part).into_owned()
    }

    fn message(&self, json: &str) -> Result<Option<String>> {
        let Ok(mut envelope) = serde_json::from_str::<Envelope>(json) else { return Ok(Some(self.text(json))) };
        let (before, notification) = (serde_json::to_string(&envelope)?, &mut envelope.notification);
        let removed = notification.entries.extract_if(.., |entry| self.is_theirs(&entry.consumer)).count();
        notification.total_entries = notification.total_entries.saturating_sub(removed);
        if removed > 0
            && notification.entries.is_empty()
            && matches!(notification.kind, NotificationKind::Digest | NotificationKind::Baseline)
        {
            return Ok(None);
        }
        for entry in &mut notification.entries {
            // A reason or a fact may quote a note.
            entry
                .facts
                .iter_mut()
                .map(|(_, text)| text)
                .chain([&mut entry.reason])
                .for_each(|text| *text = self.text(text));
        }
        let general = [&mut notification.subject]
            .into_iter()
            .chain(&mut notification.warnings)
            .chain(&mut notification.paragraphs);
        general.for_each(|text| *text = self.replaced(text, Author::Sharepulse));
        let after = serde_json::to_string(&envelope)?;
        Ok(Some(if after == before { json.to_owned() } else { after }))
    }
}
