//! The totals, subtotals and group headings of a report, which are no customers.
//!
//! A row with an account is always a customer's. Any other row is judged by its label, by what else it holds, and by
//! whether its value is a sum of other rows. One that could be either is an error.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::headings::Columns;
use super::sheet::{CellKind, Row, Sheet};
use super::total_label::Label;
use super::{accounts, annual_value};
use crate::config::{List, RosterColumn as Column};
use crate::domain::{DecimalMark, WrittenCurrency, WrittenDate, WrittenNumber};
use crate::support::error::{Error, Result};
use crate::support::format;

/// A total may have a count where the region is, or a label such as `AWS_US_EAST_1 Total`. Among contracts, an id with a
/// start takes the place of an account.
pub(super) fn has_account(row: Row<'_>, columns: &Columns) -> bool {
    if columns.list == List::Contracts {
        let cells = columns.text(row, Column::Customer).zip(columns.text(row, Column::Start));
        return cells
            .is_some_and(|(id, start)| Label::parse(id) != Some(Label::Sure) && WrittenDate::parse(start).is_ok());
    }
    let cells = columns.text(row, Column::Account).zip(columns.text(row, Column::Region));
    let has_locator = cells.is_some_and(|(account, region)| {
        region.contains(char::is_alphabetic) && Label::parse(account).is_none() && Label::parse(region).is_none()
    });
    let names = [Column::Account, Column::Identifier].into_iter().filter_map(|column| columns.text(row, column));
    has_locator || names.filter(|name| Label::parse(name).is_none()).any(|name| accounts::account_name(name).is_some())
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
        tracing::info!(
            "the {} has {count} of totals from {first} on, which count for no customer",
            columns.list.noun()
        );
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
    /// The ids of the rows that have an account or, if none has, of those without a label.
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
            if (has_account || (candidates.len() == sheet.rows().len() && labels(row).next().is_none()))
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
            Label::Of(_) if !details.is_empty() => false,
            Label::Of(group) => {
                let text = row.cell(labels[0].0).text;
                let is_of_a_column = self.sheet.headings.iter().any(|heading| Label::key(heading) == *group);
                let is_total = summed > Some(1) || is_of_a_column || Label::has_sure_word(text);
                if !is_total && summed == Some(1) {
                    return Err(self.ambiguous(row, text));
                }
                is_total
            }
        })
    }

    /// Whether a row looks like a total in a language that we do not know: it has a word, and the sum of all above or below.
    fn has_sum_of_all(&self, index: usize, id: &str) -> bool {
        let (sum, count) = self.sums[index];
        let value = self.value(self.sheet.row(index));
        let is_sum = |value: f64| value > 0.0 && (is_about(sum, value) || is_about(self.sum_with_accounts, value));
        let is_last = self.sums[index + 1].1 == self.sums[self.sums.len() - 1].1;
        let is_first = count == 0 && self.sums[self.sums.len() - 1].1 > 2;
        (is_first || (is_last && count > 1)) && !id.contains(char::is_numeric) && value.is_some_and(is_sum)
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
