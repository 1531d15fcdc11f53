//! Numbers, with the marks, signs and currencies that a spreadsheet adds.

use itertools::Itertools;

use super::written_currency::WrittenCurrency;
use crate::support::error::{Error, Result};
use crate::support::{format, spelling};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DecimalMark {
    /// As in 1,234.5.
    #[value(alias = ".")]
    Point,
    /// As in 1.234,5.
    #[value(alias = ",")]
    Comma,
}

/// A number in a cell of text. Its value may depend on the decimal mark.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WrittenNumber {
    /// The value if the decimal mark is a point, and if it is a comma. At least one of them is there.
    with_point: Option<f64>,
    with_comma: Option<f64>,
    pub currency: Option<WrittenCurrency>,
}

/// Japanese accounts write a loss with a triangle.
const MINUS_SIGNS: [char; 3] = ['-', '▲', '△'];

impl WrittenNumber {
    /// Reads forms such as `-1,200.50`, `(1 200,50)`, `1.200,50-`, `-$1,200.50` and `1'200.- CHF`.
    pub fn parse(cell: &str) -> Option<Self> {
        if cell.bytes().all(|byte| byte.is_ascii_digit()) {
            return Self::typed(cell);
        }
        let cell = spelling::plain(cell);
        // A spreadsheet may put an apostrophe before a number, to keep it as text.
        let cell = cell.trim_start_matches('\'');
        let (before, digits, after) = match cell.split_once('-') {
            // Accounting formats write zero as a dash.
            Some((before, after)) if !cell.contains(|letter: char| letter.is_ascii_digit()) => {
                (before, "0".to_owned(), after)
            }
            _ => around_digits(cell)?,
        };

        let is_sign = |letter: char| MINUS_SIGNS.contains(&letter) || "+() ".contains(letter);
        let mut signs = String::new();
        let mut currency = None::<WrittenCurrency>;
        for side in [before, after] {
            let name = side.trim_matches(is_sign);
            signs.extend(side.replacen(name, "", 1).chars().filter(|&letter| letter != ' '));
            signs.push('#');
            if !name.is_empty() {
                let named = WrittenCurrency::parse(name)?;
                currency = Some(currency.unwrap_or(named).and(named)?);
            }
        }
        let sign = match signs.replace(MINUS_SIGNS, "-").as_str() {
            "##" | "+##" => 1.0,
            "-##" | "#-#" | "(#)#" => -1.0,
            _ => return None,
        };
        let [with_point, with_comma] =
            [DecimalMark::Point, DecimalMark::Comma].map(|mark| Some(sign * mark.read(&digits)? + 0.0));
        with_point.or(with_comma).map(|_| Self { with_point, with_comma, currency })
    }

    /// A number that its file holds as a number, so that no mark of a spreadsheet's can be in it.
    pub fn typed(cell: &str) -> Option<Self> {
        let value = Some(cell.parse::<f64>().ok().filter(|value| value.is_finite())?);
        Some(Self { with_point: value, with_comma: value, currency: None })
    }

    #[must_use]
    pub fn in_currency(self, currency: Option<WrittenCurrency>) -> Self {
        Self { currency, ..self }
    }

    pub fn value(&self, mark: DecimalMark) -> Option<f64> {
        if mark == DecimalMark::Point { self.with_point } else { self.with_comma }
    }

    /// The value, unless the two marks give two.
    pub fn certain_value(&self) -> Option<f64> {
        self.with_point.into_iter().chain(self.with_comma).all_equal_value().ok()
    }

    /// The decimal mark, if only one fits.
    pub fn shown_mark(&self) -> Option<DecimalMark> {
        match (self.with_point, self.with_comma) {
            (Some(_), None) => Some(DecimalMark::Point),
            (None, Some(_)) => Some(DecimalMark::Comma),
            _ => None,
        }
    }

    /// For a number such as `1,250` that fits both marks: the decimal mark under which its own is for thousands.
    pub fn mark_if_grouped(&self) -> Option<DecimalMark> {
        let (point, comma) = self.with_point.zip(self.with_comma).filter(|(point, comma)| point != comma)?;
        Some(if point.abs() > comma.abs() { DecimalMark::Point } else { DecimalMark::Comma })
    }
}

/// What stands before a cell's digits, the digits with the marks among them, and what stands after.
fn around_digits(cell: &str) -> Option<(&str, String, &str)> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let mut first = cell.find(is_digit)?;
    let end = cell.rfind(is_digit)? + 1;
    // The dot of `.5` is a decimal mark, and that of `Fr.5` is not.
    if cell[..first].strip_suffix(['.', ',']).is_some_and(|before| !before.ends_with(char::is_alphabetic)) {
        first -= 1;
    }
    // In `1.200,-` the dash stands for no cents.
    Some(match cell[end..].strip_prefix(['.', ',']) {
        Some(after) => (&cell[..first], format!("{}0", &cell[first..=end]), after.trim_start_matches('-')),
        None => (&cell[..first], cell[first..end].to_owned(), &cell[end..]),
    })
}

impl DecimalMark {
    /// The value of some digits and the marks among them, if they are a number under this decimal mark.
    fn read(self, digits: &str) -> Option<f64> {
        let (decimal, thousands) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (whole, rest) = digits.split_at(digits.find([decimal, 'e', 'E']).unwrap_or(digits.len()));
        let separator = whole.chars().find(|letter| [' ', '\''].contains(letter)).unwrap_or(thousands);
        let groups: Vec<&str> = whole.split(separator).collect();
        let is_grouped = match &groups[..] {
            // India groups by two, but for the last three digits. No exponent follows groups.
            [first, middle @ .., last] => {
                (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && last.len() == 3
                    && middle.iter().all(|group| (2..=3).contains(&group.len()))
                    && !rest.contains(['e', 'E'])
            }
            _ => true,
        };
        let is_digits = groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
        let plain = format!("{}{}", groups.concat(), rest.replacen(decimal, ".", 1));
        plain
            .parse()
            .ok()
            .filter(|value: &f64| is_grouped && is_digits && !rest.contains(thousands) && value.is_finite())
    }

    /// The one mark under which a file's cells are all numbers. `usual` settles a file that fits both.
    pub(crate) fn of<'a>(cells: impl Iterator<Item = &'a str>, usual: Option<Self>) -> Result<Self> {
        let mut point = 0;
        let mut comma = 0;
        let mut either = None;
        for (cell, number) in cells.filter_map(|cell| Some((cell, WrittenNumber::parse(cell)?))) {
            // Snowflake writes 1.250 for a little over one, but it writes no comma and no currency.
            let is_usual = usual.is_some() && cell.parse::<f64>().is_ok();
            match number.shown_mark() {
                Some(Self::Point) => point += 1,
                Some(Self::Comma) => comma += 1,
                None if number.certain_value().is_none() && !is_usual => either = either.or(Some(cell)),
                None => {}
            }
        }
        match either {
            _ if comma > point => Ok(Self::Comma),
            Some(cell) if point == 0 => Err(ambiguous_mark(cell)),
            _ => Ok(usual.filter(|_| point == 0).unwrap_or(Self::Point)),
        }
    }
}

pub(crate) fn ambiguous_mark(cell: &str) -> Error {
    Error::new(format!("{cell:?} is ambiguous: its mark could be for decimals or for thousands"))
        .hint("pass --decimal-mark point or --decimal-mark comma")
}

/// Whether a spreadsheet has cut digits off a whole number, as in 5.49756E+11.
pub fn is_rounded(cell: &str) -> bool {
    // A hexadecimal token may hold an "e" between digits, but never a mark or a sign.
    let Some((digits, exponent)) = cell.split_once(['E', 'e']).filter(|_| cell.contains(['+', '.', ','])) else {
        return false;
    };
    let digits = digits.trim_start_matches('-');
    let is_number = digits.len() < 20 && digits.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    is_number
        && exponent.parse::<usize>().is_ok_and(|exponent| digits.bytes().filter(u8::is_ascii_digit).count() <= exponent)
}

pub(crate) fn rounded(cell: &str) -> Error {
    Error::new(format!("{:?} has been rounded by a spreadsheet", format::clipped(cell, 40)))
        .hint("import the file as Snowflake wrote it, or pass --accept-rounded")
}

/// A quick first test of a token, which nearly all real ones fail.
pub(crate) fn may_be_rounded(token: &[u8]) -> bool {
    token.len() < 24 && token.iter().any(|byte| b"+.,".contains(byte))
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{self, Comma, Point};
    use super::WrittenNumber;

    fn value(cell: &str, mark: DecimalMark) -> Option<f64> {
        WrittenNumber::parse(cell)?.value(mark)
    }

    #[test]
    fn marks_are_removed_only_where_they_can_be_marks() {
        assert_eq!(value("1,234,567.5", Point), Some(1_234_567.5));
        assert_eq!(value("1.234.567,5", Comma), Some(1_234_567.5));
        assert_eq!(value("1\u{202f}234,5", Comma), Some(1234.5));
        assert_eq!([".5", "Fr.5", "5.", "1e-7"].map(|cell| value(cell, Point).unwrap()), [0.5, 5.0, 5.0, 1e-7]);
        assert_eq!(["1.200,-", "1.200,– €", "- €"].map(|cell| value(cell, Comma).unwrap()), [1200.0, 1200.0, 0.0]);
        for cell in ["9,5", "0,125", "1234,567", "1.2.3", "NaN", "inf", "12 credits", "1 500,250", "5K", "5%", "1-2"] {
            assert_eq!(value(cell, Point), None, "{cell}");
        }
    }

    #[test]
    fn every_form_of_a_minus_is_read() {
        for cell in [
            "-125,000.00",
            "−125,000",
            "–125000",
            "- 125 000",
            "125,000.00-",
            "(125,000.00)",
            "($125,000)",
            "$ (125,000)",
            "-$125,000",
            "$-125,000",
            "USD -125,000",
            "(125,000) US-Dollar",
            "▲１２５,０００",
            "\u{200e}-1.25E+5",
            "'-125’000",
        ] {
            assert_eq!(value(cell, Point), Some(-125_000.0), "{cell}");
        }
        for cell in ["--5", "-5-", "(-5)", "(5", "5)", "+-5", "€5 USD"] {
            assert_eq!(WrittenNumber::parse(cell), None, "{cell}");
        }
    }

    #[test]
    fn a_file_shows_its_own_mark_or_is_refused() {
        let mark = |cells: &[&str], usual| DecimalMark::of(cells.iter().copied(), usual).ok();
        assert_eq!(mark(&["1,250", "9,5"], Some(Point)), Some(Comma));
        assert_eq!(mark(&["1,250", "9.5"], None), Some(Point));
        assert_eq!(mark(&["1.250", "9"], Some(Point)), Some(Point));
        assert_eq!(mark(&["1.250", "9"], None), None);
        assert_eq!(mark(&["1,250", "9"], Some(Point)), None);
        assert_eq!(mark(&["1,500", "250,000", "-125,000"], Some(Point)), None);
        assert_eq!(mark(&["1.500 €", "9"], Some(Point)), None);
    }

    #[test]
    fn a_number_with_all_its_digits_is_not_rounded() {
        assert!(["5.49756E+11", "5,5E+11", "5.5e+11", "5.5E11"].into_iter().all(super::is_rounded));
        assert!(!["12e345", "1.5e-7"].into_iter().any(super::is_rounded));
        assert!(!super::is_rounded("5.49755813888E+11") && !super::is_rounded("549755813888"));
    }
}
