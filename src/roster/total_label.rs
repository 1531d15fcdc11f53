//! The words with which spreadsheets and CRMs label a total, in their languages.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;

use crate::support::spelling;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Label {
    /// No customer is called this, as with `Grand Total`, `Zwischensumme` or `West (3 records)`.
    Sure,
    /// One word that could also be a name, such as `Total` or `Average`.
    Word { is_sum: bool },
    /// A word for a total before or after some text, as in `acme Total`, but also in `Total Harbor Logistics`.
    /// It holds the [key](Self::key) of that text.
    Of(String),
}

#[derive(Clone, Copy, PartialEq)]
enum WordKind {
    Sure,
    Sum,
    Statistic,
    /// It belongs to a label, but makes none by itself.
    Companion,
}

const WORDS: [(WordKind, &str); 4] = [
    (
        WordKind::Sure,
        "subtotal subtotals grandtotal gesamtergebnis gesamtsumme teilergebnis zwischensumme zwischenergebnis endsumme \
         gesamtanzahl gesamtmittelwert insgesamt subtotale subtotaal eindtotaal totalsumma delsumma totalsum delsum \
         hovedtotal välisumma mezisoučet végösszeg részösszeg итого всего 総計 合計 小計 总计 合计 小计 總計 총합계 합계 소계",
    ),
    (
        WordKind::Sum,
        "total totals sum summe ergebnis gesamt somme totaux totales suma totale somma totaal som totais soma summa \
         totalt yhteensä razem celkem součet összesen toplam итог сумма 集計 汇总 加總 요약",
    ),
    (
        WordKind::Statistic,
        "count average avg max min anzahl mittelwert durchschnitt nombre moyenne cuenta recuento promedio conteggio \
         aantal gemiddelde contagem média 平均 個数 件数",
    ),
    (
        WordKind::Companion,
        "grand sub sous overall record unique général générale general geral generale complessivo parziale parcial \
         końcowa całkowita częściowa celkový kaikki genel ara общий промежуточный for of für von de pour para per voor",
    ),
];
/// What follows the count in a label such as `West (3 records)`.
const RECORDS: [&str; 8] = ["record", "row", "item", "datens", "enregistrement", "registro", "レコード", "件"];
/// A longer cell is a note.
const LABEL_BYTES: usize = 300;

static KINDS: LazyLock<HashMap<&str, WordKind>> =
    LazyLock::new(|| WORDS.iter().flat_map(|&(kind, words)| words.split(' ').map(move |word| (word, kind))).collect());

impl Label {
    /// A text as labels are compared with it: its words in lower case.
    pub fn key(text: &str) -> String {
        let text = spelling::plain(text).to_lowercase();
        text.split(|letter: char| letter.is_whitespace() || "-:*()".contains(letter))
            .filter(|word| !word.is_empty())
            .join(" ")
    }

    pub fn parse(cell: &str) -> Option<Self> {
        // This spares the locators and regions of a large roster the rest.
        let is_id =
            cell.contains(|letter: char| letter.is_ascii_digit() || letter == '_') && !cell.contains([' ', ':']);
        if cell.len() > LABEL_BYTES || (is_id && cell.is_ascii()) {
            return None;
        }
        let key = Self::key(cell);
        let words = key.split(' ').collect_vec();
        let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
        if let [.., count, noun] = words[..]
            && cell.ends_with([')', '）'])
            && is_number(count)
            && RECORDS.iter().any(|start| noun.starts_with(start))
        {
            return Some(Self::Sure);
        }

        let kinds = words.iter().map(|word| KINDS.get(word).copied()).collect_vec();
        let names_total = |kinds: &[Option<WordKind>]| kinds.iter().flatten().any(|kind| *kind != WordKind::Companion);
        let is_count = |word: &str| is_number(word) && cell.contains([':', '(']);
        let is_other = |index: &usize| kinds[*index].is_none() && !is_count(words[*index]);
        let Some((first, last)) = (0..words.len()).filter(is_other).minmax().into_option() else {
            return match kinds[..] {
                [Some(WordKind::Sum)] => Some(Self::Word { is_sum: true }),
                [Some(WordKind::Statistic)] => Some(Self::Word { is_sum: false }),
                _ => names_total(&kinds).then_some(Self::Sure),
            };
        };
        // The group's own name may start or end with such a word, as in `Grand Hotel Total`.
        if names_total(&kinds[words.len() - 1..]) {
            Some(Self::Of(words[..words.len() - 1].join(" ")))
        } else if names_total(&kinds[..first]) {
            let is_link = first > 1 && kinds[1] == Some(WordKind::Companion) && words[1].chars().count() <= 4;
            let start = kinds.iter().position(|kind| names_total(&[*kind])).unwrap_or(0) + 1;
            Some(Self::Of(words[start.max(if is_link { 2 } else { 0 })..].join(" ")))
        } else {
            names_total(&kinds[last + 1..]).then(|| Self::Of(words[..=last].join(" ")))
        }
    }

    /// Whether a cell has a word such as `Subtotal`, which no company has in its name.
    pub fn has_sure_word(cell: &str) -> bool {
        Self::key(cell).split(' ').any(|word| KINDS.get(word) == Some(&WordKind::Sure))
    }

    /// The key of the text beside the word for a total, if there is any.
    pub fn group(&self) -> Option<&str> {
        if let Self::Of(group) = self { Some(group) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_told_from_names() {
        for cell in ["Grand Total", "Sous-total", "Total général", "Total (12)", "Owner: Pat (2 records)", "総計"] {
            assert_eq!(Label::parse(cell), Some(Label::Sure), "{cell}");
        }
        for cell in ["Grand Hotel Total", "Total Grand Hotel", "Total - Grand Hotel", "Summe für Grand Hotel"] {
            assert_eq!(Label::parse(cell), Some(Label::Of("grand hotel".to_owned())), "{cell}");
        }
        assert_eq!(Label::parse("Total:"), Some(Label::Word { is_sum: true }));
        for cell in ["TotalEnergies", "General", "General Motors", "Acme (2 sites)", "total-7", "AWS_US_EAST_1"] {
            assert_eq!(Label::parse(cell), None, "{cell}");
        }
    }
}
