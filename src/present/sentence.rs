//! A sentence whose counts and names can lead into the console.

use std::fmt;

use askama::Template;

use super::text::name;
use crate::analysis::Consumer;
use crate::domain::{Total, consumer_path, list_path};
use crate::support::format;

#[derive(Clone, Default)]
pub struct Sentence(Vec<Phrase>);

#[derive(Clone)]
struct Phrase {
    text: String,
    /// From the console's root.
    path: Option<String>,
    is_name: bool,
}

/// Joins texts and sentences.
macro_rules! sentence {
    ($($part:expr),* $(,)?) => { [$($crate::present::Sentence::from($part)),*].into_iter().collect::<$crate::present::Sentence>() };
}
pub(super) use sentence;

impl Sentence {
    pub(super) fn link(text: String, path: String) -> Self {
        Self(vec![Phrase { text, path: Some(path), is_name: false }])
    }

    /// A number of consumers, which leads to their list.
    pub(super) fn count(count: impl TryInto<u64>, filters: &[(&str, &str)]) -> Self {
        Self::link(format::count(count.try_into().unwrap_or_default()), list_path(filters, Total::Consumers))
    }

    /// The same with its noun, as in `3 consumers`.
    pub(super) fn counted(count: impl TryInto<u64>, noun: &str, filters: &[(&str, &str)]) -> Self {
        let count: u64 = count.try_into().unwrap_or_default();
        let words = format::counted(count, noun);
        sentence![Self::count(count, filters), &words[format::count(count).len()..]]
    }

    /// The first three by name, and how many more there are.
    pub(super) fn names<'a>(consumers: impl IntoIterator<Item = &'a Consumer>) -> Self {
        let named = |consumer: &Consumer| {
            let text = format::clipped(&name(&consumer.name), 60);
            Self(vec![Phrase { text, path: Some(consumer_path(&consumer.id)), is_name: true }])
        };
        Self::list(consumers.into_iter().map(named), 3)
    }

    pub(super) fn list(items: impl Iterator<Item = Self>, shown: usize) -> Self {
        format::list_parts(items, shown).collect()
    }

    /// `root` is the console's address, if it has one.
    pub fn under(self, root: Option<&str>) -> SentenceHtml {
        SentenceHtml { phrases: self.0, root: root.map(str::to_owned) }
    }
}

#[derive(Template)]
#[template(path = "report/sentence.html")]
pub struct SentenceHtml {
    phrases: Vec<Phrase>,
    root: Option<String>,
}

impl askama::filters::HtmlSafe for SentenceHtml {}

impl From<String> for Sentence {
    fn from(text: String) -> Self {
        Self(vec![Phrase { text, path: None, is_name: false }])
    }
}

impl From<&str> for Sentence {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl FromIterator<Self> for Sentence {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }
}

impl fmt::Display for Sentence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|phrase| f.write_str(&phrase.text))
    }
}
