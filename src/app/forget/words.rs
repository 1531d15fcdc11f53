//! Splits a text into words, in a form in which every way to write one name is the same.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Words of sharepulse's own pages, and of notes on customers, that are not among the common ones.
const OWN_WORDS: &str = "adoption baseline budget cancelled cohort compute consumer consumers contacted credits declining \
    dormant entitled estimate expanding forecast funnel idle incident installed listings margin offboarded onboarding \
    overview provider queries recovered refresh regions renewal retention revenue roster savings settled spike uninstalled worklist \
    churn demo invoice pilot ping pipeline quota slack stripe sync upsell zoom";
const CALENDAR: &str = "monday tuesday wednesday thursday friday saturday sunday \
    january february march april may june july august september october november december";

#[derive(Clone, Debug)]
pub(super) struct Word {
    pub range: Range<usize>,
    /// In Unicode's composed form, without invisible characters.
    pub written: String,
    /// The same in lower case, without accents.
    pub folded: String,
}

/// An ampersand is the word `and`, also as HTML writes it. Scripts without spaces have a word for each character.
pub(super) fn words(text: &str) -> Vec<Word> {
    #[expect(clippy::unwrap_used, reason = "the pattern is fixed, and every test of `forget` compiles it")]
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}";
        let letter = format!(r"[\p{{L}}\p{{N}}--[{unspaced}]]\p{{M}}*");
        Regex::new(&format!(r"&(?:#\d+;|amp;|nbsp;)?|[{unspaced}]\p{{M}}*|{letter}(?:\p{{Cf}}*{letter})*")).unwrap()
    });
    let word = |found: regex::Match<'_>| {
        let written: String = match found.as_str() {
            "&" | "&amp;" | "&#38;" => "and".to_owned(),
            entity if entity.starts_with('&') => return None,
            word => word.nfkc().filter(|letter| letter.is_alphanumeric() || is_combining_mark(*letter)).collect(),
        };
        let unaccented = written.nfd().filter(|letter| !('\u{300}'..='\u{36f}').contains(letter));
        let folded = unaccented.flat_map(char::to_lowercase).collect::<String>().replace('ß', "ss");
        Some(Word { range: found.range(), written, folded })
    };
    WORD.find_iter(text).filter_map(word).collect()
}

impl Word {
    pub fn is_capitalised(&self) -> bool {
        self.written.starts_with(char::is_uppercase)
    }

    pub fn is_in_capitals(&self) -> bool {
        self.written.chars().all(char::is_uppercase)
    }

    /// Whether people write it without meaning a company: a common word, a figure, or a letter or two.
    pub fn is_ordinary(&self) -> bool {
        static COMMON: LazyLock<HashSet<&str>> = LazyLock::new(|| {
            include_str!("../../../data/common-words.txt")
                .split_whitespace()
                .chain(OWN_WORDS.split_whitespace())
                .collect()
        });
        self.is_figure() || (self.folded.len() <= 2) || COMMON.contains(self.folded.as_str())
    }

    pub fn is_day_or_month(&self) -> bool {
        CALENDAR.split_whitespace().any(|name| name == self.folded)
    }

    /// A longer number is an id, unless it is a round one.
    pub fn is_figure(&self) -> bool {
        (self.folded.len() <= 5 || self.folded.ends_with("000"))
            && self.folded.bytes().all(|byte| byte.is_ascii_digit())
    }

    pub fn is_legal_form(&self) -> bool {
        const FORMS: &str = "ab ag as bv co company corp corporation gmbh inc incorporated kg kk limited llc llp lp ltd nv oy plc pte pty sa sarl sas se spa srl";
        FORMS.split(' ').any(|form| form == self.folded)
    }
}
