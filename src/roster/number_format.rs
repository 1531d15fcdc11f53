//! What a cell's format in a workbook adds to the meaning of its number.

use calamine::Style;

use super::sheet::{CellKind, Scale};
use crate::domain::WrittenCurrency;

/// The locales, by Windows' number or by their country, that say which currency a shared sign stands for.
const LOCALES: [(&str, &str, &str); 14] = [
    ("409", "US", "USD"),
    ("C09", "AU", "AUD"),
    ("1009", "CA", "CAD"),
    ("C0C", "CA", "CAD"),
    ("1409", "NZ", "NZD"),
    ("4809", "SG", "SGD"),
    ("1004", "SG", "SGD"),
    ("C04", "HK", "HKD"),
    ("80A", "MX", "MXN"),
    ("804", "CN", "CNY"),
    ("411", "JP", "JPY"),
    ("41D", "SE", "SEK"),
    ("414", "NO", "NOK"),
    ("406", "DK", "DKK"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct NumberFormat {
    currency: Option<WrittenCurrency>,
    /// For a format such as `00000`, which shows an id with its leading zeros.
    digits: usize,
    /// The power of 1,000 that the format shows after the number, as `0"k"` does.
    suffix: Option<u8>,
    /// The power of 1,000 by which it divides what it shows, as `#,##0,` does.
    commas: u8,
    is_percentage: bool,
}

impl NumberFormat {
    pub fn of(style: &Style) -> Self {
        style.number_format.as_ref().map(|format| Self::parse(&format.format_code)).unwrap_or_default()
    }

    /// From a code such as `#,##0.00\ [$€-407]` or `_("$"* #,##0_);_("$"* \(#,##0\)`.
    fn parse(code: &str) -> Self {
        let positive = code.split(';').next().unwrap_or_default();
        // `_` and `*` pad with the next character, and do not show it.
        let shown = positive.split(['_', '*']).enumerate().flat_map(|(index, piece)| piece.chars().skip(index.min(1)));
        let shown = shown.collect::<String>();
        let unbracketed: String = shown.split('[').map(|piece| piece.rsplit(']').next().unwrap_or_default()).collect();
        let unquoted = unbracketed.replace(['"', '\\'], "");
        let after_digits = unquoted.rsplit(['#', '0', '?']).next().unwrap_or_default();
        // Each comma after the digits divides what is shown by 1,000.
        let suffix = after_digits.trim_start_matches(',');
        let suffix_scale = |word: &str| match word.to_lowercase().as_str() {
            "k" | "tsd" => Some(1),
            "m" | "mio" | "mn" | "mm" => Some(2),
            _ => None,
        };
        let multiple =
            suffix.split(|letter: char| !letter.is_alphabetic()).find_map(|word| Some((word, suffix_scale(word)?)));
        let literal = multiple.map_or_else(|| unquoted.clone(), |(word, _)| unquoted.replacen(word, "", 1));
        Self {
            currency: bracketed_currency(positive)
                .or_else(|| WrittenCurrency::parse(&literal.replace(['#', '0', '?', ','], ""))),
            digits: if code.bytes().all(|byte| byte == b'0') { code.len() } else { 0 },
            suffix: multiple.map(|(_, power)| power),
            commas: u8::try_from(after_digits.len() - suffix.len()).unwrap_or(u8::MAX),
            is_percentage: suffix.trim() == "%",
        }
    }

    /// A percentage is text, as no column of a roster holds one.
    pub fn cell(self, number: f64) -> (String, CellKind) {
        if self.is_percentage {
            return (format!("{:.0}%", number * 100.0), CellKind::Text);
        }
        let (power, scale) = match (self.suffix, self.commas) {
            (Some(suffix), commas) => (suffix.saturating_sub(commas), Scale::Own),
            (None, 0) => (0, Scale::AsShown),
            (None, commas) => (0, Scale::Shortened(commas)),
        };
        (self.text_of(number * 1000f64.powi(power.into())), CellKind::Number(self.currency, scale))
    }

    fn text_of(self, number: f64) -> String {
        // Excel keeps 15 digits. In this form, an id that has lost some is known for rounded.
        if number >= 2f64.powi(53) || (number >= 1e15 && number % 10.0 == 0.0) {
            format!("{number:.14E}")
        } else {
            format!("{number:0digits$}", digits = self.digits.min(30))
        }
    }
}

/// From a part such as `[$€-407]` or `[$$-en-AU]`.
fn bracketed_currency(code: &str) -> Option<WrittenCurrency> {
    let (inside, _) = code.split_once("[$")?.1.split_once(']')?;
    let mut parts = inside.split('-');
    let sign = WrittenCurrency::parse(parts.next()?)?;
    let locale = parts.next_back().unwrap_or_default().to_uppercase();
    let known =
        LOCALES.iter().find(|(number, country, _)| locale.trim_start_matches('0') == *number || locale == *country);
    known.and_then(|(.., code)| sign.and(WrittenCurrency::parse(code)?)).or(Some(sign))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::roster::sheet::Cell;

    #[test]
    fn a_suffix_that_the_number_lacks_multiplies_it() {
        let read = |code, number| NumberFormat::parse(code).cell(number).0;
        assert_eq!(read(r##""$"#,##0"k""##, 120.0), "120000");
        assert_eq!(read(r##""$"#,##0,"k""##, 120_000.0), "120000");
        assert_eq!(read(r#"0.0\ "Mio. €""#, 1.5), "1500000");
        assert_eq!(read(r##"#,##0 "kr""##, 120.0), "120");
        assert_eq!(read("0%", 0.4), "40%");
    }

    #[test]
    fn a_unit_in_both_the_heading_and_the_format_counts_once() {
        for (code, number, heading, value) in [
            ("#,##0", 120.0, 1000, 120_000.0),
            (r##"0"k""##, 120.0, 1000, 120_000.0),
            (r##"#,##0,"k""##, 120_000.0, 1000, 120_000.0),
            ("#,##0,", 120_000.0, 1000, 120_000.0),
            ("#,##0,", 120_000.0, 1, 120_000.0),
            ("0.0,,", 1_200_000.0, 1_000_000, 1_200_000.0),
            ("0.0,", 1200.0, 1_000_000, 1_200_000.0),
        ] {
            let (text, kind) = NumberFormat::parse(code).cell(number);
            let multiple = Cell { text: &text, kind }.multiple(heading);
            assert_eq!(text.parse::<f64>().unwrap() * f64::from(multiple), value, "{code} under {heading}");
        }
    }

    #[test]
    fn a_number_format_shows_its_currency() {
        for (code, currency) in [
            (r"#,##0.00\ [$€-407]", "EUR"),
            ("[$$-C09]#,##0", "AUD"),
            ("[$¥-zh-CN]#,##0", "CNY"),
            (r#""€"0.0"M""#, "EUR"),
            ("[$JPY] #,##0", "JPY"),
            (r##""¥"#,##0;[Red]"¥"\-#,##0"##, "¥"),
            (r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\)"#, "$"),
            (r#"_-* #,##0\ "€"_-;\-* #,##0\ "€"_-"#, "EUR"),
            ("[$-809]£#,##0", "GBP"),
            (r"_-* #,##0.00\ _€_-;\-* #,##0.00\ _€_-", ""),
            ("General", ""),
        ] {
            let read = NumberFormat::parse(code).currency.map(|currency| currency.to_string());
            assert_eq!(read.unwrap_or_default(), currency, "{code}");
        }
    }
}
