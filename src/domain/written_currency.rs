//! Currencies, by their codes, names and signs.

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use iso_currency::{Currency, IntoEnumIterator};
use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::support::spelling;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WrittenCurrency {
    Known(Currency),
    /// A sign that several currencies have.
    Shared(SharedSign),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SharedSign {
    Dollar,
    Yen,
    Krona,
    Rupee,
}

impl SharedSign {
    const ALL: [Self; 4] = [Self::Dollar, Self::Yen, Self::Krona, Self::Rupee];

    fn text(self) -> &'static str {
        match self {
            Self::Dollar => "$",
            Self::Yen => "¥",
            Self::Krona => "kr",
            Self::Rupee => "Rs",
        }
    }

    fn is_of(self, currency: Currency) -> bool {
        match self {
            Self::Rupee => currency.name().ends_with("rupee"),
            _ => currency.symbol().symbol.contains(self.text()),
        }
    }
}

/// The signs and names in common use that ISO's list lacks, or gives to several currencies.
const CUSTOMARY: [(Currency, &[&str]); 17] = [
    (Currency::USD, &["US dollar", "American dollar", "dollar US", "dollar américain", "dólar estadounidense"]),
    (Currency::GBP, &["£", "pound", "sterling", "British pound", "UK pound", "GB pound", "British pound sterling"]),
    (Currency::GBP, &["Britisches Pfund", "livre sterling", "libra esterlina"]),
    (Currency::AUD, &["A$"]),
    (Currency::CAD, &["C$", "Can$"]),
    (Currency::SGD, &["S$"]),
    (Currency::MXN, &["Mex$"]),
    (Currency::CHF, &["Fr", "SFr", "Schweizer Franken", "franc suisse"]),
    (Currency::JPY, &["円", "日本円", "yen", "Japanischer Yen"]),
    (Currency::CNY, &["元", "人民币", "RMB", "yuan", "renminbi", "Chinese yuan", "Chinese yuan renminbi"]),
    (Currency::KRW, &["₩", "원", "won", "Korean won"]),
    (Currency::SEK, &["Swedish krona", "Swedish kronor"]),
    (Currency::PHP, &["₱"]),
    (Currency::ILS, &["NIS", "shekel", "Israeli shekel"]),
    (Currency::RUB, &["руб", "Russian rouble"]),
    (Currency::RON, &["lei"]),
    (Currency::TRY, &["TL"]),
];

/// Each spelling's [`key`], with what it stands for.
static SPELLINGS: LazyLock<HashMap<String, WrittenCurrency>> = LazyLock::new(|| {
    let currencies = || Currency::iter().filter(|currency| !currency.is_fund() && !currency.is_special());
    let current = || currencies().filter(|currency| currency.is_superseded().is_none());
    let by_sign = current().into_group_map_by(|currency| key(&currency.symbol().symbol));
    // A sign of one or two plain letters, such as K or M, is as likely a multiple or a unit.
    let is_distinct =
        |sign: &str| sign.len() > 2 || ["r", "rm", "rp", "ft", "zl", "kc"].contains(&sign) || !is_letters(sign);
    let signs = by_sign.into_iter().filter(|(sign, users)| users.len() == 1 && is_distinct(sign) && sign != "¤");
    let mut known = signs.map(|(sign, users)| (sign, users[0])).collect_vec();
    for currency in currencies() {
        let code = currency.code();
        known.extend([code, currency.name()].map(|text| (key(text), currency)));
        // As in AU$, $AU and AUD$.
        for sign in [SharedSign::Dollar, SharedSign::Yen].into_iter().filter(|sign| sign.is_of(currency)) {
            let country = &code[..2];
            let sign = sign.text();
            let forms = [[country, sign], [sign, country], [code, sign], [sign, code]];
            known.extend(forms.map(|form| (key(&form.concat()), currency)));
        }
    }
    known.extend(CUSTOMARY.iter().flat_map(|(currency, texts)| texts.iter().map(|text| (key(text), *currency))));
    let shared = SharedSign::ALL.map(|sign| (sign.text(), sign)).into_iter();
    let shared = shared.chain([("dollar", SharedSign::Dollar), ("₨", SharedSign::Rupee)]);
    let known = known.into_iter().map(|(text, currency)| (text, WrittenCurrency::Known(currency)));
    known.chain(shared.map(|(text, sign)| (key(text), WrittenCurrency::Shared(sign)))).collect()
});

fn is_letters(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// Letter case, accents, spaces, dots and hyphens do not count.
fn key(text: &str) -> String {
    let counts = |letter: &char| !is_combining_mark(*letter) && !" .-".contains(*letter);
    spelling::plain(text).to_lowercase().replace('ł', "l").nfd().filter(counts).collect()
}

impl WrittenCurrency {
    /// From a code, a name or a sign, such as `JPY`, `Japanese Yen` or `JP¥`.
    pub fn parse(text: &str) -> Option<Self> {
        let key = key(text);
        let singular = || SPELLINGS.get(key.strip_suffix('s').filter(|name| name.len() > 3)?);
        SPELLINGS.get(&key).or_else(singular).copied()
    }

    /// From a cell that holds only a currency. It may say it twice, as in `USD - U.S. Dollar` or `Euro (€)`.
    pub fn of_cell(cell: &str) -> Option<Self> {
        Self::parse(cell).or_else(|| {
            let cell = spelling::plain(cell);
            let parts = cell.split(['(', ')', '-', ':', '/', ',']).filter_map(Self::parse);
            let is_code = |word: &&str| word.len() == 3 && word.bytes().all(|byte| byte.is_ascii_uppercase());
            let mut named = parts.chain(cell.split(' ').filter(is_code).filter_map(Self::parse));
            let first = named.next()?;
            named.try_fold(first, Self::and)
        })
    }

    /// The currency that both could stand for, if any.
    pub fn and(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Known(currency), Self::Shared(sign)) | (Self::Shared(sign), Self::Known(currency)) => {
                sign.is_of(currency).then_some(Self::Known(currency))
            }
            _ => (self == other).then_some(self),
        }
    }

    /// Its code. A shared sign stands for `preferred` if that has the sign, and else for the sign's usual
    /// currency. `kr` and `Rs` have no usual one.
    pub fn code(self, preferred: Option<&str>) -> Option<&'static str> {
        let preferred = preferred.and_then(Currency::from_code).and_then(|currency| self.and(Self::Known(currency)));
        match preferred.unwrap_or(self) {
            Self::Known(currency) => Some(currency.code()),
            Self::Shared(SharedSign::Dollar) => Some("USD"),
            Self::Shared(SharedSign::Yen) => Some("JPY"),
            Self::Shared(_) => None,
        }
    }

    /// Whether its amounts have three decimals, as the Kuwaiti dinar's do.
    pub fn has_three_decimals(self) -> bool {
        matches!(self, Self::Known(currency) if currency.exponent() == Some(3))
    }
}

impl fmt::Display for WrittenCurrency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Known(currency) => currency.code(),
            Self::Shared(sign) => sign.text(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_names_and_signs_are_read() {
        for (code, cells) in [
            ("USD", &["usd", "US Dollar", "U.S. Dollars", "USD - U.S. Dollar", "US$", "$ US", "US Dollar (USD) $"][..]),
            ("JPY", &["Japanese Yen", "JP¥", "円", "ＪＰＹ"]),
            ("EUR", &["€", "Euro", "euros", "Euro (€)", "EUR Euro"]),
            ("GBP", &["£", "British Pound", "Pound Sterling"]),
            ("AUD", &["AU$", "A$", "Australian Dollar"]),
            ("BRL", &["R$"]),
            ("PLN", &["zł", "Polish Zloty", "Polish złoty"]),
            ("CHF", &["Fr.", "Swiss Franc"]),
            ("$", &["$", "dollars"]),
            ("kr", &["kr."]),
        ] {
            for cell in cells {
                assert_eq!(
                    WrittenCurrency::of_cell(cell).map(|read| read.to_string()).as_deref(),
                    Some(code),
                    "{cell}"
                );
            }
        }
        for cell in ["K", "M", "k€", "TBD", "", "peso", "EUR/USD", "%"] {
            assert_eq!(WrittenCurrency::of_cell(cell), None, "{cell}");
        }
    }

    #[test]
    fn a_shared_sign_is_only_ever_a_currency_that_has_it() {
        let code = |sign, preferred| WrittenCurrency::parse(sign).unwrap().code(Some(preferred));
        assert_eq!([code("$", "CAD"), code("$", "AED"), code("$", "EUR")], [Some("CAD"), Some("USD"), Some("USD")]);
        assert_eq!([code("¥", "CNY"), code("¥", "USD")], [Some("CNY"), Some("JPY")]);
        assert_eq!([code("kr", "NOK"), code("kr", "USD")], [Some("NOK"), None]);
    }
}
