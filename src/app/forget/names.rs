//! Finds a consumer's names in running text, and tells a sure mention from one that may mean something else.
//!
//! A name such as Quillon is theirs wherever it stands, however it is spelt. One such as Next is theirs only where
//! it is written as a name, and a name that another consumer has too is never surely theirs.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use itertools::Itertools;

use super::words::{Word, words};
use crate::support::format::{clipped, one_line};

/// The lengths to which pages and messages cut a name.
const CUTS: [usize; 3] = [60, 80, 120];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    /// A person writes a name in any letter case, and may leave out its legal form.
    Person,
    /// sharepulse writes a name as it has it.
    Sharepulse,
}

#[derive(Debug)]
pub(super) struct Occurrence {
    pub range: Range<usize>,
    pub is_sure: bool,
}

struct Spelling {
    words: Vec<Word>,
    is_theirs: bool,
    /// Whether only a person would write it so.
    is_informal: bool,
}

pub(super) struct Names {
    pub theirs: BTreeSet<String>,
    /// Those names of others that hold a word of theirs.
    pub others: BTreeSet<String>,
    by_first_word: HashMap<String, Vec<Spelling>>,
}

fn spellings(name: &str, is_theirs: bool) -> Vec<Spelling> {
    let cut = CUTS.into_iter().flat_map(|limit| [one_line(name, limit), clipped(name, limit)]);
    let formal = cut.chain([name.to_owned()]).unique().map(|text| (words(&text), false));
    let mut short = words(name);
    while short.len() > 1 && short.last().is_some_and(|word| word.is_legal_form() || word.folded == "and") {
        short.pop();
    }
    let informal = [short, words(&name.replace(['\'', '’'], ""))].map(|words| (words, true));
    let all = formal.chain(informal).filter(|(words, _)| !words.iter().all(Word::is_figure));
    all.map(|(words, is_informal)| Spelling { words, is_theirs, is_informal }).collect()
}

impl Names {
    pub fn new<'a>(theirs: BTreeSet<String>, others: impl Iterator<Item = &'a str>) -> Self {
        let own = theirs.iter().flat_map(|name| spellings(name, true)).collect_vec();
        // Every account has the word PUBLIC, so only a name with all the words of one of theirs can hold it.
        let may_hold_theirs = |other: &&str| {
            let folded = match other.is_ascii() {
                true => other.to_ascii_lowercase().replace('&', "and"),
                false => words(other).into_iter().map(|word| word.folded).join(" "),
            };
            own.iter().any(|spelling| spelling.words.iter().rev().all(|word| folded.contains(&word.folded)))
        };
        let others: BTreeSet<String> = others.filter(may_hold_theirs).map(str::to_owned).collect();
        let all = own.into_iter().chain(others.iter().flat_map(|name| spellings(name, false)));
        let by_first_word = all.into_group_map_by(|spelling| spelling.words[0].folded.clone());
        Self { theirs, others, by_first_word }
    }

    /// In the order of the text. Of names that start at one word, the longest counts.
    pub fn find(&self, text: &str, author: Author) -> Vec<Occurrence> {
        let (words, mut found, mut start) = (words(text), Vec::new(), 0);
        while start < words.len() {
            let longest = self.starting(&words[start..], text, author);
            let span = start..start + longest.first().map_or(1, |spelling| spelling.words.len());
            if let Some(is_sure) = (Place { text, words: &words, span: span.clone(), author }).is_sure(&longest) {
                found.push(Occurrence { range: words[start].range.start..words[span.end - 1].range.end, is_sure });
            }
            start = span.end;
        }
        found
    }

    /// For a place that holds only a name: whether that is theirs, and whether it is another's too.
    pub fn whose(&self, name: &str) -> (bool, bool) {
        let words = words(name);
        let mut exact = self.starting(&words, name, Author::Sharepulse);
        exact.retain(|spelling| {
            spelling.words.len() == words.len() && spelling.is_written_as(&words, Author::Sharepulse)
        });
        (exact.iter().any(|spelling| spelling.is_theirs), exact.iter().any(|spelling| !spelling.is_theirs))
    }

    /// The longest spellings with which these words of the text start.
    fn starting(&self, words: &[Word], text: &str, author: Author) -> Vec<&Spelling> {
        let is_there = |spelling: &&Spelling| {
            let Some(words) = words.get(..spelling.words.len()) else { return false };
            (author == Author::Person || !spelling.is_informal)
                && words.iter().zip(&spelling.words).all(|(word, own)| word.folded == own.folded)
                && words.array_windows().all(|[one, next]| !text[one.range.end..next.range.start].contains("\n\n"))
        };
        let candidates = words.first().and_then(|word| self.by_first_word.get(&word.folded));
        candidates.into_iter().flatten().filter(is_there).max_set_by_key(|spelling| spelling.words.len())
    }
}

impl Spelling {
    /// With the same accents and, from sharepulse, in the same letter case.
    fn is_written_as(&self, words: &[Word], author: Author) -> bool {
        self.words.iter().zip(words).all(|(own, word)| match author {
            Author::Person => own.written.to_lowercase() == word.written.to_lowercase(),
            Author::Sharepulse => own.written == word.written,
        })
    }
}

/// Some words of a text.
struct Place<'a> {
    text: &'a str,
    words: &'a [Word],
    span: Range<usize>,
    author: Author,
}

impl Place<'_> {
    /// Whether these words surely name them. `None` if they surely do not.
    fn is_sure(&self, spellings: &[&Spelling]) -> Option<bool> {
        let words = &self.words[self.span.clone()];
        let exact = spellings.iter().filter(|spelling| spelling.is_written_as(words, self.author)).collect_vec();
        // Accents tell Peña from Pena, if both are consumers.
        let meant = if exact.is_empty() && self.author == Author::Person { spellings.iter().collect() } else { exact };
        let own = meant.iter().find(|spelling| spelling.is_theirs)?;
        if meant.iter().any(|spelling| !spelling.is_theirs) {
            return Some(false);
        }
        Some(match words {
            [only] if only.is_day_or_month() => false,
            _ if words.iter().all(Word::is_ordinary) => self.is_written_as_a_name(own),
            [_] if self.author == Author::Person => !self.is_in_a_longer_name(),
            _ => true,
        })
    }

    /// For one word, as Morgan is in "JP Morgan" and in "Morgan Okafor".
    fn is_in_a_longer_name(&self) -> bool {
        let index = self.span.start;
        let is_joined = |left: usize| &self.text[self.words[left].range.end..self.words[left + 1].range.start] == " ";
        let is_surname = |word: &Word| {
            word.is_capitalised()
                && !(word.is_in_capitals() || word.is_ordinary() || word.is_day_or_month() || word.is_legal_form())
        };
        let follows_a_name = index > 0
            && is_joined(index - 1)
            && self.words[index - 1].is_capitalised()
            && !self.starts_a_sentence(index - 1);
        self.words[index].is_capitalised()
            && (follows_a_name || self.words.get(index + 1).is_some_and(|next| is_joined(index) && is_surname(next)))
    }

    fn is_written_as_a_name(&self, name: &Spelling) -> bool {
        let words = &self.words[self.span.clone()];
        let keeps_capitals = words
            .iter()
            .zip(&name.words)
            .all(|(word, own)| word.is_capitalised() || !own.is_capitalised() || own.is_in_capitals());
        match words {
            _ if !keeps_capitals || !name.words.iter().any(Word::is_capitalised) => false,
            // Q1 is a quarter, and NEXT may be a heading.
            [only] if !only.written.chars().all(char::is_alphabetic) || only.written.len() == 1 => false,
            [only] if only.is_in_capitals() && !name.words[0].is_in_capitals() => false,
            [only] => only.is_capitalised() && self.stands_alone_as_a_name(),
            [first, rest @ ..] => {
                rest.iter().any(Word::is_capitalised)
                    || (first.is_capitalised() && !self.starts_a_sentence(self.span.start))
            }
            [] => false,
        }
    }

    /// For one capitalised word. The start of a sentence explains the capital, and so does a longer name around it.
    fn stands_alone_as_a_name(&self) -> bool {
        let index = self.span.start;
        let joins = |left: usize| {
            let gap = &self.text[self.words[left].range.end..self.words[left + 1].range.start];
            matches!(gap, " " | "_" | "-" | ".")
        };
        let after = &self.text[self.words[index].range.end..];
        let next = self.words.get(index + 1).filter(|next| next.is_capitalised());
        if ["'s", "’s"].iter().any(|ending| after.starts_with(ending))
            || next.is_some_and(|next| joins(index) && next.is_legal_form())
        {
            return true;
        }
        let continues_a_name = index > 0
            && joins(index - 1)
            && self.words[index - 1].is_capitalised()
            && !self.starts_a_sentence(index - 1);
        if continues_a_name || (next.is_some_and(|next| next.written != "I") && joins(index)) {
            return false;
        }
        // As in "Gone quiet: Next and Dune", and in "Next (AA1) is entitled".
        let is_listed = self.before(index).ends_with(':')
            && (after.is_empty() || after.starts_with(" and ") || (after.starts_with(", ") && next.is_some()));
        !self.starts_a_sentence(index) || is_listed || (self.author == Author::Sharepulse && after.starts_with(" ("))
    }

    fn before(&self, index: usize) -> &str {
        self.text[..self.words[index].range.start].trim_end_matches([' ', '\t', '"', '“', '‘', '\''])
    }

    fn starts_a_sentence(&self, index: usize) -> bool {
        !self.before(index).ends_with(|last: char| last.is_alphanumeric() || ",(&".contains(last))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text with each sure mention as `#`, and each unsure one as `?`.
    fn marked(theirs: &[&str], others: &[&str], text: &str) -> String {
        let names = Names::new(theirs.iter().map(|&name| name.to_owned()).collect(), others.iter().copied());
        let mut text = text.to_owned();
        for found in names.find(&text, Author::Person).into_iter().rev() {
            text.replace_range(found.range, if found.is_sure { "#" } else { "?" });
        }
        text
    }

    #[test]
    fn a_name_is_found_however_it_is_spelt_but_not_within_another_word() {
        for (name, text, expected) in [
            ("Acme", "ACME's job, acme, Acmeology. Acme left.", "#'s job, #, Acmeology. # left."),
            ("O'Dwyer Marine", "O’Dwyer  Marine, ODwyer Marine, O'Dwyer\u{a0}Marine", "#, #, #"),
            ("Éco", "E\u{301}co, ÉCO, Leur déco, écoles", "#, #, Leur déco, écoles"),
            ("Müller & Söhne GmbH", "Muller and Sohne, MÜLLER &#38; SÖHNE GMBH", "#, #"),
            ("Quillon", "Ｑｕｉｌｌｏｎ, Quil\u{ad}lon", "#, #"),
            ("Straßer", "STRASSER", "#"),
            ("山田商事", "山田商事に電話、山田さん", "#に電話、山田さん"),
            ("12", "12 seats", "12 seats"),
            ("4711093", "CRM 4711093", "CRM #"),
        ] {
            assert_eq!(marked(&[name], &[], text), expected);
        }
    }

    #[test]
    fn an_ordinary_word_is_sure_only_where_it_is_written_as_a_name() {
        for (name, text, expected) in [
            ("Next", "Call them next week. Next step: a demo. NEXT STEPS", "Call them ? week. ? step: a demo. ? STEPS"),
            (
                "Next",
                "Referred by Next, who like us. Next's team. Next Ltd paid",
                "Referred by #, who like us. #'s team. # Ltd paid",
            ),
            ("Next", "See you Next Tuesday at Cloud Next", "See you ? Tuesday at Cloud ?"),
            ("Next", "Gone quiet: Next and Dune", "Gone quiet: # and Dune"),
            ("Open Data", "They like open data. Open Data left", "They like ?. # left"),
            ("Monday", "Call them on Monday", "Call them on ?"),
            ("Churn Ltd", "High churn risk at Churn Ltd", "High ? risk at #"),
            ("120000", "The quote is 120000", "The quote is 120000"),
            ("Morgan", "Met JP Morgan and Morgan Okafor, not Morgan", "Met JP ? and ? Okafor, not #"),
            ("Q1", "Renews in Q1", "Renews in ?"),
            ("stays", "It stays so", "It ? so"),
        ] {
            assert_eq!(marked(&[name], &[], text), expected);
        }
    }

    #[test]
    fn the_name_of_another_stays() {
        assert_eq!(marked(&["Acme"], &["Acme Labs"], "Acme Labs and Acme"), "Acme Labs and #");
        assert_eq!(marked(&["Acme Ltd"], &["Acme GmbH"], "Acme GmbH, Acme Ltd, Acme"), "Acme GmbH, #, ?");
        assert_eq!(marked(&["Peña"], &["Pena"], "Pena and Peña"), "Pena and #");
        assert_eq!(marked(&["Acme"], &["ACME"], "Acme"), "?");
    }
}
