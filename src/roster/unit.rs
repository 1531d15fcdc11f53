//! The currency and the multiple of the annual values, as a heading or a title gives them.

use itertools::Itertools;

use crate::domain::WrittenCurrency;
use crate::support::spelling;

/// Each word for a multiple, and whether it can stand without a currency.
const MULTIPLES: [(&str, u32, bool); 15] = [
    ("k", 1000, true),
    ("000", 1000, true),
    ("000s", 1000, true),
    ("thousand", 1000, true),
    ("thousands", 1000, true),
    ("tsd", 1000, true),
    ("千", 1000, false),
    ("t", 1000, false),
    ("million", 1_000_000, true),
    ("millions", 1_000_000, true),
    ("mio", 1_000_000, true),
    ("百万", 1_000_000, false),
    ("mm", 1_000_000, false),
    ("mn", 1_000_000, false),
    ("m", 1_000_000, false),
];
/// These spell a currency too, but in a heading they are words, as in `ARR won`.
const WORDS: [&str; 8] = ["all", "top", "won", "try", "cup", "pen", "mad", "r"];
const LINKS: [&str; 3] = ["in", "en", "em"];
/// How CRMs say that an amount is no longer in its record's own currency.
const CONVERTED: [&str; 10] = [
    "convert",
    "umgerechnet",
    "unternehmenswährung",
    "devise de l",
    "company currency",
    "corporate currency",
    "home currency",
    "base currency",
    "reporting currency",
    "(base)",
];
/// A currency and a multiple take at most this many words and signs.
const MOST_WORDS: usize = 5;

/// What the heading of the annual values says about them, as `ARR (€)` or `Amount in kUSD` does.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ValueHeading {
    /// The heading without its unit.
    pub name: String,
    /// The words that give the currency and the multiple.
    pub unit: String,
    pub currency: Option<WrittenCurrency>,
    pub multiple: u32,
    pub is_converted: bool,
}

impl ValueHeading {
    /// From a title such as `All amounts in EUR thousands`. It must end in a unit, and nothing but that.
    pub fn of_title(title: &str) -> Option<Self> {
        let title = spelling::plain(title).to_lowercase().replace('(', " in ");
        let mut endings = LINKS
            .iter()
            .filter_map(|link| Some(format!(" {title}").rsplit_once(&format!(" {link} "))?.1.replace(" of ", " ")));
        endings.find_map(|ending| {
            Some(Self::parse(&format!("value {ending}")))
                .filter(|heading| heading.name == "value" && !heading.unit.is_empty())
        })
    }

    pub fn parse(heading: &str) -> Self {
        let heading = spelling::plain(heading).to_lowercase().replace('_', " ");
        let is_converted = CONVERTED.iter().any(|words| heading.contains(words));
        // A run of letters or of digits is a word, and so is each sign.
        let classes = heading.chars().enumerate().chunk_by(|&(index, letter)| {
            (letter.is_alphabetic(), if letter.is_alphanumeric() { None } else { Some(index) })
        });
        let words = classes.into_iter().map(|(_, letters)| letters.map(|(_, letter)| letter).collect::<String>());
        let words = words.filter(|word| !word.trim().is_empty() && !"()[],.'-".contains(word.as_str())).collect_vec();

        let lengths = (1..=MOST_WORDS.min(words.len().saturating_sub(1))).rev();
        let mut ranges = lengths.flat_map(|length| (0..=words.len() - length).rev().map(move |at| at..at + length));
        let found = ranges.find_map(|range| {
            let unit = words[range.clone()].iter().filter(|word| !LINKS.contains(&word.as_str())).join("");
            Some((range, unit_of(&unit)?, unit))
        });
        let (range, (currency, multiple), unit) = found.unwrap_or((0..0, (None, 1), String::new()));
        let name = [&words[..range.start], &words[range.end..]].concat().join(" ");
        Self { name, unit, currency, multiple, is_converted }
    }
}

fn unit_of(text: &str) -> Option<(Option<WrittenCurrency>, u32)> {
    let currency = |text: &str| WrittenCurrency::parse(text).filter(|_| !WORDS.contains(&text));
    let with_multiple = |&(word, multiple, can_stand_alone): &(&str, u32, bool)| {
        let rest = [text.strip_prefix(word), text.strip_suffix(word)].into_iter().flatten();
        let currency = rest.filter_map(currency).next();
        (currency.is_some() || (can_stand_alone && text == word)).then_some((currency, multiple))
    };
    currency(text).map(|currency| (Some(currency), 1)).or_else(|| MULTIPLES.iter().find_map(with_multiple))
}
