//! Numbers and dates as people read them, shared by reasons, messages and the report.

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use num_format::{Locale, ToFormattedString};

/// `1234567` as `1,234,567`.
pub fn count(value: impl TryInto<u64>) -> String {
    value.try_into().unwrap_or(0u64).to_formatted_string(&Locale::en)
}

/// `1 day`, `2 days`, `3 queries`.
pub fn counted(value: impl TryInto<u64>, noun: &str) -> String {
    match (value.try_into().unwrap_or(0), noun) {
        (1, _) => format!("1 {noun}"),
        (n, "query") => format!("{} queries", count(n)),
        (n, _) => format!("{} {noun}s", count(n)),
    }
}

/// A number with thousands marks and a fixed count of decimals.
pub fn decimal(value: f64, places: usize) -> String {
    let text = format!("{:.places$}", value.abs());
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let sign = if value < 0.0 && text.bytes().any(|digit| matches!(digit, b'1'..=b'9')) { "−" } else { "" };
    format!("{sign}{}{fraction}", whole.parse::<u64>().map_or_else(|_| whole.to_owned(), count))
}

/// An amount with the precision that its size deserves. Something is never shown as nothing.
pub fn amount(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if size < 0.005 => "<0.01".to_owned(),
        size if size < 99.995 => decimal(value, 2),
        _ => decimal(value, 0),
    }
}

/// A written number with its currency: `$12`, `CHF 12`.
pub fn with_currency(number: &str, currency: &str) -> String {
    let (bound, number) = number.split_at(number.len() - number.trim_start_matches(['<', '−']).len());
    match currency {
        "USD" => format!("{bound}${number}"),
        "EUR" => format!("{bound}€{number}"),
        "GBP" => format!("{bound}£{number}"),
        code => format!("{bound}{code}\u{a0}{number}"),
    }
}

pub fn money(value: f64, currency: &str) -> String {
    with_currency(&amount(value), currency)
}

/// To the cent, for a column of figures that must line up and add up.
pub fn exact(value: f64) -> String {
    if value > 0.0 && value < 0.005 { amount(value) } else { decimal(value, 2) }
}

/// Bytes in steps of 1024, as Snowflake bills them.
pub fn bytes(value: f64) -> String {
    let units = ["B", "KB", "MB", "GB", "TB", "PB"];
    let step = (0..units.len()).rev().find(|&step| value >= 1024f64.powi(step as i32)).unwrap_or(0);
    let scaled = value / 1024f64.powi(step as i32);
    format!("{}\u{a0}{}", decimal(scaled, usize::from(step > 0 && scaled < 100.0)), units[step])
}

/// A share as a whole percentage. Only none is 0%, and only all is 100%.
pub fn percent(share: f64) -> String {
    match (share * 100.0).round() {
        0.0 if share > 0.0 => "<1%".to_owned(),
        100.0 if share < 1.0 => ">99%".to_owned(),
        whole => format!("{}%", decimal(whole, 0)),
    }
}

/// `13 Mar 2026`.
pub fn date(day: NaiveDate) -> String {
    day.format("%-d %b %Y").to_string()
}

/// `13 Mar 2026, 09:00 UTC`.
pub fn instant(at: DateTime<Utc>) -> String {
    at.format("%-d %b %Y, %H:%M UTC").to_string()
}

/// `70 minutes`, `1 hour`, `5 hours`, `3 days`: rounded down, to a unit that loses little.
pub fn duration(span: TimeDelta) -> String {
    match span.num_minutes() {
        1440 | 4320.. => counted(span.num_days(), "day"),
        60 | 120 | 180.. => counted(span.num_hours(), "hour"),
        minutes => counted(minutes, "minute"),
    }
}

/// `13 Mar`.
pub fn short_date(day: NaiveDate) -> String {
    day.format("%-d %b").to_string()
}

/// `a`, `a and b`, `a, b and 3 more`: at most `shown` of the items.
pub fn list<S: AsRef<str>>(items: impl IntoIterator<Item = S>, shown: usize) -> String {
    list_parts(items.into_iter().map(|item| item.as_ref().to_owned()), shown).collect()
}

/// The items of such a [`list`], and the words between them.
pub fn list_parts<T: From<String>>(mut items: impl Iterator<Item = T>, shown: usize) -> impl Iterator<Item = T> {
    let mut parts: Vec<T> = items.by_ref().take(shown).collect();
    parts.extend(Some(items.count()).filter(|more| *more > 0).map(|more| format!("{} more", count(more)).into()));
    let gaps = (1..parts.len()).rev().map(|left| T::from(if left == 1 { " and " } else { ", " }.to_owned()));
    itertools::interleave(parts, gaps)
}

/// At most `limit` characters of the text, with an ellipsis where it was cut.
pub fn clipped(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// Whether two column names are the same but for letter case, spaces and punctuation.
pub fn same_name(one: &str, other: &str) -> bool {
    let letters = |name| str::bytes(name).filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_uppercase());
    letters(one).eq(letters(other))
}

/// Whether a cell holds the word that Snowflake, R, pandas, JavaScript or Excel writes for NULL. In a column
/// of short names, such as accounts, `NA` is more likely North America.
pub fn is_null(cell: &[u8], may_be_short_name: bool) -> bool {
    match cell {
        b"NA" => !may_be_short_name,
        b"NULL" | b"\\N" | b"\\\\N" | b"null" | b"None" | b"nan" | b"NaN" | b"NaT" | b"<NA>" | b"#N/A" => true,
        _ => false,
    }
}

/// Someone else's text as one short line, without anything that could command a terminal or reverse the words around it.
pub fn one_line(text: &str, limit: usize) -> String {
    let is_shown =
        |letter: &char| !letter.is_control() && !matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    clipped(text, limit).replace(['\n', '\r', '\t', '\u{2028}', '\u{2029}'], " ").chars().filter(is_shown).collect()
}

/// The text with its first letter in upper case.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_uppercase().chain(letters).collect()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_turns_something_into_nothing_or_most_into_all() {
        assert_eq!(money(0.001, "USD"), "<$0.01");
        assert_eq!(percent(0.001), "<1%");
        assert_eq!(percent(0.999), ">99%");
        assert_eq!((percent(0.0), percent(1.0)), ("0%".into(), "100%".into()));
    }

    #[test]
    fn writes_numbers_for_people() {
        assert_eq!(counted(1_234_567u64, "query"), "1,234,567 queries");
        assert_eq!(money(1234.5678, "CHF"), "CHF\u{a0}1,235");
        assert_eq!(bytes(549_755_813_888.0), "512\u{a0}GB");
        assert_eq!(list(["a", "b", "c", "d"], 2), "a, b and 2 more");
        assert_eq!(list(["a", "b"], 2), "a and b");
    }
}
