//! A company's name without the differences that people make in writing it: case, accents, legal forms and abbreviations.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use crate::support::spelling;

/// Each line has the spellings of one legal form.
const LEGAL_FORMS: &str = "inc incorporated|corp corporation|co company cie|ltd limited ltda coltd|llc|llp|lp|plc|gmbh mbh|\
    ag aktiengesellschaft|kg|kgaa|se|sa|sas|sarl|srl|spa|sl|slu|sab|cv|bv|nv|ab aktiebolag|as|asa|aps|oy|oyj|kk|pty|pte|pvt|\
    bhd|sdn|sro|spzoo|kft|zrt|ooo|jsc|pjsc|ulc|tbk";
/// These may stand before a name.
const LEADING_WORDS: [&str; 7] = ["the", "pt", "ooo", "jsc", "pjsc", "oy", "ab"];
/// Each line has a word, and then its usual abbreviations and other spellings.
const ABBREVIATIONS: &str = "international intl|national natl|technology technologies tech|manufacturing mfg|\
    services service svc svcs|systems system sys|management mgmt|group grp|holdings holding hldg hldgs|\
    industries industry ind inds|associates assoc|association assn|brothers bros|laboratories laboratory labs lab|\
    university univ|financial finl|insurance ins|communications communication comm comms|engineering eng|\
    pharmaceuticals pharmaceutical pharma|development dev|solutions solution soln|enterprises enterprise ent|\
    bank bk|saint st|center centre ctr|department dept|information info|institute inst|and und et";
/// No name is longer, and comparing one takes time.
const LONGEST: usize = 120;

#[derive(Clone, Debug, Default)]
pub(super) struct CompanyName {
    /// In lower case, with abbreviations written out, and without `and` or a legal form.
    pub words: Vec<String>,
    /// Those words as one.
    pub joined: String,
    pub legal_form: Option<&'static str>,
    /// All its letters and digits as they were written, in lower case and without accents.
    pub letters: String,
    /// The same without its legal form and without `and`.
    pub own_letters: String,
    /// The ways to write it as one word, as the name of a Snowflake organization would have it.
    pub spellings: Vec<String>,
}

/// The first word of the line that has this one.
fn first_of_line(lines: &'static str, word: &str) -> Option<&'static str> {
    // Most words are in no line, which one search shows.
    lines.contains(word).then_some(())?;
    lines.split('|').find(|line| line.split(' ').any(|listed| listed == word))?.split(' ').next()
}

/// `umlaut` is what follows a vowel that had one: `e` in German, and else nothing.
fn plain_words(text: &str, umlaut: &str) -> Vec<String> {
    let mut plain = String::new();
    for letter in text.chars().take(LONGEST).nfkd().flat_map(char::to_lowercase) {
        match (letter, spelling::unaccented(letter)) {
            ('\u{308}' | 'ø', Some(letters)) => plain.extend([letters, umlaut]),
            (_, Some(letters)) => plain += letters,
            ('&' | '+', _) => plain += " and ",
            _ => plain.push(if letter.is_alphanumeric() { letter } else { ' ' }),
        }
    }
    // S.A. and A/S are one word.
    let words = plain.split_whitespace().map(|word| (word.to_owned(), word.len() == 1));
    let words =
        words.coalesce(|one, next| if one.1 && next.1 { Ok((one.0 + &next.0, true)) } else { Err((one, next)) });
    words.map(|(word, _)| word).collect()
}

/// The words between those that say nothing of which company it is, and the legal form among those.
fn distinctive(words: &[String]) -> (&[String], Option<&'static str>) {
    let (mut words, mut form) = (words, None);
    while let [rest @ .., last] = words
        && !rest.is_empty()
        && (first_of_line(LEGAL_FORMS, last).is_some() || (form.is_some() && ["and", "de"].contains(&last.as_str())))
    {
        form = form.or(first_of_line(LEGAL_FORMS, last));
        words = rest;
    }
    match words {
        [first, rest @ ..] if !rest.is_empty() && LEADING_WORDS.contains(&first.as_str()) => (rest, form),
        [rest @ .., last] if !rest.is_empty() && last == "the" => (rest, form),
        _ => (words, form),
    }
}

impl CompanyName {
    pub fn parse(text: &str) -> Self {
        let mut name = Self::default();
        for written in [plain_words(text, "e"), plain_words(text, "")].iter().dedup() {
            let (own, legal_form) = distinctive(written);
            let in_full = own.iter().map(|word| first_of_line(ABBREVIATIONS, word).unwrap_or(word));
            name.words = in_full.filter(|word| *word != "and").map(str::to_owned).collect();
            name.joined = name.words.concat();
            name.legal_form = legal_form;
            name.letters = written.concat();
            let without_and = |words: &[String]| words.iter().filter(|word| *word != "and").join("");
            name.own_letters = without_and(own);
            let with_article = written
                .first()
                .filter(|first| *first == "the" && own.first() != Some(first))
                .map(|the| the.clone() + &own.concat());
            name.spellings.extend([
                name.joined.clone(),
                without_and(own),
                own.concat(),
                without_and(written),
                written.concat(),
            ]);
            name.spellings.extend(with_article);
        }
        name.spellings = name.spellings.into_iter().filter(|spelling| spelling.len() > 1).unique().collect();
        name
    }

    /// Whether the two differ only in how they are written, or in their legal forms.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.spellings.iter().any(|spelling| other.spellings.contains(spelling))
    }

    /// `None` for fewer than three words, whose initials too many names share.
    pub fn initials(&self) -> Option<String> {
        let initials = self
            .words
            .iter()
            .filter(|word| !["of", "de", "for"].contains(&word.as_str()))
            .filter_map(|word| word.chars().next());
        Some(initials.collect::<String>()).filter(|initials| initials.chars().count() >= 3)
    }

    /// Its first word, its first two as one, and so on, without the whole.
    pub fn beginnings(&self) -> impl Iterator<Item = String> {
        (1..self.words.len()).map(|count| self.words[..count].concat()).filter(|beginning| beginning.len() >= 3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_company_is_the_same_however_it_is_written() {
        let same = [
            ("Acme, Inc.", "ACME INC"),
            ("Société Générale S.A.", "SOCIETEGENERALE"),
            ("Müller & Söhne GmbH & Co. KG", "Mueller und Soehne"),
            ("Johnson & Johnson", "JOHNSONANDJOHNSON"),
            ("The Coca-Cola Company", "Coca Cola Co"),
            ("Ørsted A/S", "Orsted"),
            ("Intl. Paper Mfg", "International Paper Manufacturing Corp."),
            ("O’Dwyer Marine Ltd", "ODWYERMARINELTD"),
        ];
        for (one, other) in same {
            assert!(CompanyName::parse(one).is_same_as(&CompanyName::parse(other)), "{one} and {other}");
        }
        for (one, other) in [("Acme", "Acme Labs"), ("Siemens AG", "Siemens Energy AG"), ("AB Inc", "CD Inc"), ("", "")]
        {
            assert!(!CompanyName::parse(one).is_same_as(&CompanyName::parse(other)), "{one} and {other}");
        }
    }
}
