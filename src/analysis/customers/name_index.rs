//! Finds the names that are most like a company's, without comparing it with all of them.

use foldhash::HashMap;
use itertools::Itertools;

use super::company_name::CompanyName;

/// Three letters that more names than this have say too little to search by.
const COMMONEST: usize = 400;
/// So many of the names that share most letters are compared in full.
const SHORTLIST: usize = 24;
/// A word of so many letters may stand for a whole name, as Lufthansa does for Deutsche Lufthansa.
const DISTINCT_LETTERS: usize = 6;
/// Names that are less alike than this are not suggested.
const LEAST_LIKENESS: f64 = 0.62;

pub(super) struct NameIndex {
    pub names: Vec<CompanyName>,
    by_trigram: HashMap<[char; 3], Vec<usize>>,
    /// By each spelling, each beginning, each long word and the initials.
    by_key: HashMap<String, Vec<usize>>,
    word_counts: HashMap<String, usize>,
}

fn trigrams(name: &CompanyName) -> impl Iterator<Item = [char; 3]> {
    " ".chars()
        .chain(name.joined.chars())
        .chain([' '])
        .tuple_windows()
        .map(|(a, b, c)| [a, b, c])
        .sorted_unstable()
        .dedup()
}

/// From 0 to 1. One word may be the other with a slip, or with letters left out as in `Mgmt`.
fn word_likeness(one: &str, other: &str) -> f64 {
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    let mut rest = long.chars();
    match short.len() {
        _ if short == long => 1.0,
        _ if short.chars().next() != long.chars().next() || short.contains(char::is_numeric) => 0.0,
        5.. if long.len() - short.len() <= 1 && strsim::osa_distance(short, long) == 1 => 0.85,
        3.. if 2 * short.len() >= long.len() && short.chars().all(|letter| rest.any(|other| other == letter)) => 0.75,
        _ => 0.0,
    }
}

impl NameIndex {
    pub fn of(names: Vec<CompanyName>) -> Self {
        let mut index = Self {
            names: Vec::new(),
            by_trigram: HashMap::default(),
            by_key: HashMap::default(),
            word_counts: HashMap::default(),
        };
        for (number, name) in names.iter().enumerate() {
            trigrams(name).for_each(|trigram| index.by_trigram.entry(trigram).or_default().push(number));
            let keys = name.spellings.iter().cloned().chain(name.beginnings()).chain(name.initials());
            let keys = keys.chain(name.words.iter().filter(|word| word.len() >= DISTINCT_LETTERS).cloned());
            keys.unique().for_each(|key| index.by_key.entry(key).or_default().push(number));
            name.words.iter().for_each(|word| *index.word_counts.entry(word.clone()).or_default() += 1);
        }
        Self { names, ..index }
    }

    /// The index of each name that is like this one, with how much: 1 if it is the same, and less otherwise.
    pub fn like(&self, wanted: &CompanyName) -> Vec<(usize, f64)> {
        let mut shared = HashMap::<usize, u32>::default();
        for names in trigrams(wanted)
            .filter_map(|trigram| self.by_trigram.get(&trigram))
            .filter(|names| names.len() <= COMMONEST)
        {
            names.iter().for_each(|&name| *shared.entry(name).or_default() += (2 * COMMONEST / names.len()).ilog2());
        }
        let by_letters =
            shared.into_iter().k_largest_by_key(SHORTLIST, |&(name, weight)| (weight, std::cmp::Reverse(name)));
        let same = wanted.spellings.iter().filter_map(|key| self.by_key.get(key)).flatten();
        let same = same.filter(|name| self.names[**name].is_same_as(wanted)).take(SHORTLIST);
        let keys = wanted
            .spellings
            .iter()
            .cloned()
            .chain(wanted.beginnings())
            .chain(wanted.initials())
            .chain(wanted.words.first().cloned());
        let by_key = keys.filter_map(|key| self.by_key.get(&key)).filter(|names| names.len() <= SHORTLIST).flatten();
        let shortlist = by_letters.map(|(name, _)| name).chain(same.chain(by_key).copied()).unique();
        shortlist
            .map(|name| (name, self.likeness(wanted, &self.names[name])))
            .filter(|(_, likeness)| *likeness >= LEAST_LIKENESS)
            .collect()
    }

    fn likeness(&self, one: &CompanyName, other: &CompanyName) -> f64 {
        if one.is_same_as(other) {
            return 1.0;
        }
        let ratio =
            one.joined.len().min(other.joined.len()) as f64 / one.joined.len().max(other.joined.len()).max(1) as f64;
        let shortened = |short: &CompanyName, long: &CompanyName| {
            let is_a_rare_word = || {
                short.joined.len() >= DISTINCT_LETTERS
                    && long.words.contains(&short.joined)
                    && self.word_counts.get(&short.joined) <= Some(&1)
            };
            match long.joined.starts_with(&short.joined) {
                true if long.beginnings().contains(&short.joined) => 0.8 + 0.15 * ratio,
                // An organization may have a word after the name, as in ACMEDATA.
                true if long.words.len() == 1 && short.joined.len() >= DISTINCT_LETTERS && ratio > 0.5 => {
                    0.6 + 0.15 * ratio
                }
                _ if is_a_rare_word()
                    || (short.joined.len() <= long.words.len() && long.initials().as_ref() == Some(&short.joined)) =>
                {
                    0.7
                }
                _ => 0.0,
            }
        };
        // Letters alone would make much of a word that both have, such as Logistics, so they count only without spaces.
        let by_letters = match one.words.len().min(other.words.len()) == 1 && ratio >= 0.8 {
            true => 0.9 * strsim::normalized_levenshtein(&one.joined, &other.joined),
            false => 0.0,
        };
        let by_letters = if by_letters >= 0.7 { by_letters } else { 0.0 };
        [shortened(one, other), shortened(other, one), self.by_words(one, other), by_letters]
            .into_iter()
            .fold(0.0, f64::max)
            .min(0.99)
    }

    /// The share of both names' words that the other has too. A rare word weighs more, and so does the first.
    fn by_words(&self, one: &CompanyName, other: &CompanyName) -> f64 {
        let rarity = |word: &String| {
            let count = self.word_counts.get(word).copied().unwrap_or(0).max(1);
            (1.0 + self.names.len() as f64 / count as f64).ln()
        };
        let (mut matched, mut all) = (0.0, 0.0);
        for (own, theirs) in [(one, other), (other, one)] {
            for (index, word) in own.words.iter().enumerate() {
                let best = theirs
                    .words
                    .iter()
                    .map(|other| (word_likeness(word, other), other))
                    .max_by(|a, b| a.0.total_cmp(&b.0));
                let (likeness, twin) = best.filter(|(likeness, _)| *likeness > 0.0).unwrap_or((0.0, word));
                let weight = rarity(word).min(rarity(twin)) * if index == 0 { 2.5 } else { 1.0 };
                matched += weight * likeness;
                all += weight;
            }
        }
        if all > 0.0 { matched / all } else { 0.0 }
    }
}
