//! The totals, subtotals and group headings of a report, which are no customers.
//!
//! A row with an account is always a customer's. Any other row is judged by its label, by what else it holds, and by
//! whether its value is a sum of other rows. One that could be either is an error.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use itertools::Itertools;

use super::annual_value;
use super::headings::Columns;
use super::sheet::{CellKind, Row, Sheet};
use crate::config::RosterColumn as Column;
use crate::domain::{DecimalMark, WrittenCurrency, WrittenNumber};
use crate::support::error::{Error, Result};
use crate::support::{format, spelling};

/// A total may have a count where the region is, or a label such as `AWS_US_EAST_1 Total`.
pub(super) fn has_account(row: Row<'_>, columns: &Columns) -> bool {
    let cells = columns.text(row, Column::Account).zip(columns.text(row, Column::Region));
    cells.is_some_and(|(account, region)| {
        region.contains(char::is_alphabetic) && Label::parse(account).is_none() && Label::parse(region).is_none()
    })
}

pub(super) fn remove(sheet: &mut Sheet, columns: &Columns) -> Result<()> {
    let candidates = sheet.rows().positions(|row| !has_account(row, columns)).collect_vec();
    if candidates.is_empty() {
        return Ok(());
    }
    let report = Report::new(sheet, columns, &candidates);
    let mut totals = Vec::new();
    for index in candidates {
        if report.is_total(index)? {
            totals.push(index);
        }
    }
    if let Some(&first) = totals.first() {
        let count = format::counted(totals.len(), "row");
        let first = sheet.place_of(sheet.row(first));
        tracing::info!("the roster has {count} of totals from {first} on, which count for no customer");
    }
    fill_groups(sheet, columns, &totals);
    sheet.remove_rows(|index| totals.binary_search(&index).is_ok());
    Ok(())
}

fn labels(row: Row<'_>) -> impl Iterator<Item = (usize, Label)> {
    row.filled().filter_map(|(column_index, text)| Some((column_index, Label::parse(text)?)))
}

/// What a row is judged against.
struct Report<'a> {
    sheet: &'a Sheet,
    columns: &'a Columns,
    /// Of the groups that labels such as `acme Total` name, those that some cell holds.
    groups: HashSet<String>,
    /// The ids of the rows that have an account.
    ids: HashSet<&'a str>,
    /// Whether some of those are numbers that could be counts.
    has_small_ids: bool,
    mark: Option<DecimalMark>,
    /// For each row, and for the end: the sum and the number of the customers' values before it.
    sums: Vec<(f64, usize)>,
    sum_with_accounts: f64,
}

impl<'a> Report<'a> {
    fn new(sheet: &'a Sheet, columns: &'a Columns, candidates: &[usize]) -> Self {
        let all_labels = || candidates.iter().flat_map(|&index| labels(sheet.row(index)));
        let named: HashSet<String> = all_labels().filter_map(|(_, label)| label.group().map(str::to_owned)).collect();
        let cells = sheet.rows().filter(|_| !named.is_empty()).flat_map(Row::filled);
        let groups = cells.map(|(_, text)| Label::key(text)).filter(|key| named.contains(key)).collect();
        let mark = annual_value::shown_mark(sheet, columns);
        let ids = HashSet::new();
        let sums = vec![(0.0, 0)];
        let mut report = Self { sheet, columns, groups, ids, has_small_ids: false, mark, sums, sum_with_accounts: 0.0 };

        let mut sum = 0.0;
        let mut count = 0;
        let has_labels = all_labels().next().is_some();
        for (index, row) in sheet.rows().enumerate() {
            let id = columns.text(row, Column::Customer);
            let has_account = candidates.binary_search(&index).is_err();
            let is_label = |(_, label): (usize, Label)| label.group().is_none_or(|group| report.groups.contains(group));
            let is_customer = has_account || (id.is_some() && !labels(row).any(is_label));
            if let Some(value) = report.value(row).filter(|_| is_customer) {
                sum += value.abs();
                count += 1;
                if has_account {
                    report.sum_with_accounts += value;
                }
            }
            report.sums.push((sum, count));
            if has_account
                && has_labels
                && let Some(id) = id
            {
                report.ids.insert(id);
            }
        }
        report.has_small_ids = report.ids.iter().any(|id| report.is_small_number(id));
        report
    }

    fn is_small_number(&self, id: &str) -> bool {
        id.parse::<usize>().is_ok_and(|number| number <= self.sheet.rows().len())
    }

    fn value(&self, row: Row<'_>) -> Option<f64> {
        let number = self.columns.cell(row, Column::AnnualValue).number()?;
        number.certain_value().or_else(|| number.value(self.mark.or(number.mark_if_grouped())?))
    }

    /// The number of rows right above this one whose values add up to its own, or else of all rows if theirs do.
    fn rows_summed(&self, index: usize) -> Option<usize> {
        let value = self.value(self.sheet.row(index))?;
        let (sum, count) = self.sums[index];
        let &(all, all_count) = self.sums.last()?;
        let start = self.sums.partition_point(|(before, _)| *before < sum - value - ROUNDING);
        let above = self.sums[..index].get(start).filter(|(before, _)| is_about(sum - before, value));
        above.map(|(_, before)| count - before).or_else(|| is_about(all, value).then_some(all_count))
    }

    fn is_total(&self, index: usize) -> Result<bool> {
        let row = self.sheet.row(index);
        let columns = self.columns;
        let id = columns.text(row, Column::Customer);
        // A total has a label and figures. A customer may have a name, an owner or a tier.
        let is_detail = |&(column_index, text): &(usize, &str)| {
            row.cell(column_index).kind == CellKind::Text
                && text.contains(char::is_alphabetic)
                && Label::parse(text).is_none()
                && WrittenNumber::parse(text).is_none()
                && WrittenCurrency::of_cell(text).is_none()
        };
        let details =
            row.filled().filter(is_detail).map(|(column_index, _)| columns.read_from(column_index)).collect_vec();
        let labels = labels(row).collect_vec();
        let Some((_, label)) = labels.iter().min_by_key(|(_, label)| label) else {
            return match (id, &details[..]) {
                (None, details) => Ok(details.iter().all(Option::is_none)),
                (Some(id), [Some(Column::Customer)]) if self.has_sum_of_all(index, id) => Err(self.ambiguous(row, id)),
                (Some(_), _) => Ok(false),
            };
        };
        let is_in = |column| labels.iter().any(|(column_index, _)| columns.index_of(column) == Some(*column_index));
        let is_known_group = label.group().is_some_and(|group| self.groups.contains(group));
        if (is_in(Column::Account) || is_in(Column::Region)) && (label.group().is_none() || is_known_group) {
            return Ok(true);
        }
        let summed = self.rows_summed(index);
        // A total may have a count under the ids, or repeat the id of its group.
        let is_count = |id: &str| {
            let could_be_id = self.has_small_ids && !self.ids.contains(id) && summed.is_none() && *label != Label::Sure;
            self.is_small_number(id) && !could_be_id
        };
        if let Some(id) = id.filter(|id| !is_in(Column::Customer) && !is_count(id)) {
            return Ok(*label == Label::Sure && self.ids.contains(id));
        }
        Ok(match label {
            Label::Sure => true,
            Label::Word { .. } if id.is_none() => true,
            Label::Word { .. } if !details.is_empty() => false,
            Label::Word { is_sum: true } if labels.len() == 1 && summed.is_none() && self.value(row).is_some() => {
                return Err(self.ambiguous(row, row.cell(labels[0].0).text));
            }
            Label::Word { .. } => true,
            Label::Of(_) if is_known_group => details.is_empty() || summed.is_some(),
            Label::Of(_)
                if id.is_none()
                    && labels.iter().all(|(column_index, _)| columns.read_from(*column_index).is_none()) =>
            {
                details.iter().all(Option::is_none)
            }
            Label::Of(_) => details.is_empty() && summed > Some(1),
        })
    }

    /// Whether a row looks like a total in a language that we do not know: it has a word, and the sum of all above.
    fn has_sum_of_all(&self, index: usize, id: &str) -> bool {
        let (sum, count) = self.sums[index];
        let value = self.value(self.sheet.row(index));
        let is_sum = |value: f64| value > 0.0 && (is_about(sum, value) || is_about(self.sum_with_accounts, value));
        let is_last = self.sums[index + 1].1 == self.sums[self.sums.len() - 1].1;
        is_last && count > 1 && !id.contains(char::is_numeric) && value.is_some_and(is_sum)
    }

    fn ambiguous(&self, row: Row<'_>, label: &str) -> Error {
        Error::new(format!("{:?} could be a total, or a customer without an account", format::clipped(label, 60)))
            .within(self.sheet.place_of(row))
            .hint("remove the row if it is a total, and give it a NAME or an OWNER if it is a customer")
    }
}

/// A report may show its values without their cents.
const ROUNDING: f64 = 1.0;

fn is_about(one: f64, other: f64) -> bool {
    (one - other).abs() <= ROUNDING
}

/// A grouped report names a group only on its first row. This gives the name to the other rows of each group.
fn fill_groups(sheet: &mut Sheet, columns: &Columns, totals: &[usize]) {
    // The row after the last total of each column. The total of an outer group also ends the groups to its right.
    let mut starts = BTreeMap::<usize, usize>::new();
    for &index in totals {
        let Some((column_index, label)) = labels(sheet.row(index)).next() else { continue };
        let start = starts.range(..=column_index).map(|(_, &start)| start).max().unwrap_or(0);
        starts.insert(column_index, index + 1);
        let Some(first) = (start..index).find(|row| totals.binary_search(row).is_err()) else { continue };
        let name = sheet.row(first).cell(column_index).text;
        // Salesforce marks the headings of the columns that it groups by.
        let is_grouped = sheet.headings.get(column_index).is_some_and(|heading| heading.contains(['↑', '↓']))
            || label.group() == Some(&Label::key(name));
        let is_named_once = (first + 1..index).all(|row| sheet.row(row).cell(column_index).text.trim().is_empty());
        if is_grouped && is_named_once && columns.read_from(column_index).is_some() {
            sheet.fill_down(first..index, column_index);
        }
    }
}

/// The words with which spreadsheets and CRMs label a total, in their languages.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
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
