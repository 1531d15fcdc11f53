//! Which rows are active, by IS_ACTIVE and by the columns in which a CRM keeps a status or a type.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::flags;
use super::headings::{Columns, loose_key};
use super::sheet::{Row, Sheet, empty};
use super::status_words::Word;
use crate::config::{List, RosterColumn as Column, RosterSettings, RowStatus};
use crate::domain::yes_or_no;
use crate::support::error::Error;
use crate::support::{format, spelling};

/// A column with one of these headings is read if it has any known word.
const STATUS_HEADINGS: [&str; 5] =
    ["status", "accountstatus", "customerstatus", "subscriptionstatus", "contractstatus"];
/// These are as often about something else, so they are read only where they say that someone is no customer.
const TYPE_HEADINGS: [&str; 8] =
    ["type", "accounttype", "customertype", "lifecyclestage", "stage", "stagename", "dealstage", "opportunitystage"];

/// What the rows of a sheet come to, once its prospects are taken out.
pub(crate) struct Statuses {
    /// For each row that is left, the index of the cell that says that it is inactive, if one does.
    pub(super) inactive_by: Vec<Option<usize>>,
    /// The columns that were read beside IS_ACTIVE.
    pub(super) indexes: Vec<usize>,
    pub(super) prospects: usize,
    /// The number of the first row whose IS_ACTIVE is neither, with the error that this is in a roster.
    pub(super) bad_flag: Option<(u64, Error)>,
    /// They say which rows count as active although they may not be.
    pub(super) warnings: Vec<String>,
}

struct StatusColumn<'a> {
    index: usize,
    /// By the text of a filled cell.
    words: HashMap<&'a str, Word>,
}

/// What a row's cells say together.
enum Verdict<'a> {
    /// With the index of the cell that says so.
    Said(RowStatus, usize),
    /// One cell says that it is active, and this one that it is not.
    Contradicted(&'a str),
    Unknown(&'a str),
    Nothing,
}

impl<'a> StatusColumn<'a> {
    fn of(sheet: &'a Sheet, index: usize, word: impl Fn(&str) -> Word) -> Self {
        let cells = sheet.rows().filter_map(|row| row.cell(index).filled(false)).unique();
        Self { index, words: cells.map(|cell| (cell, word(cell))).collect() }
    }

    /// `IS_ACTIVE` itself, which also takes yes, no and ticks.
    fn of_flags(sheet: &'a Sheet, index: usize, word: impl Fn(&str) -> Word) -> Self {
        let said = |is_active| Word::Usual(if is_active { RowStatus::Active } else { RowStatus::Inactive });
        if flags::are_ticks(sheet.rows().filter_map(|row| row.cell(index).filled(false))) {
            let mut column = Self::of(sheet, index, |_| said(true));
            column.words.insert("", said(false));
            return column;
        }
        Self::of(sheet, index, |cell| match word(cell) {
            Word::Unknown | Word::Neutral => yes_or_no(&spelling::visible(cell)).map_or(Word::Unknown, said),
            known => known,
        })
    }

    /// The first row that does not say which it is, by its number.
    fn first_fault(&self, mut rows: impl Iterator<Item = Row<'a>>) -> Option<(u64, Error)> {
        rows.find_map(|row| match self.cell(row) {
            ("", Word::Neutral) => Some((row.number, empty(Column::Active))),
            (cell, Word::Unknown) => {
                let error =
                    Error::new(format!("IS_ACTIVE is {:?}, which is not true or false", format::clipped(cell, 60)));
                Some((row.number, error.hint(format!("say {}", advice(List::Roster)))))
            }
            _ => None,
        })
    }

    /// `None` for a column that says nothing of who is a customer.
    fn of_crm(sheet: &'a Sheet, index: usize, word: impl Fn(&str) -> Word) -> Option<Self> {
        let heading = loose_key(&sheet.headings[index]);
        let column = if STATUS_HEADINGS.contains(&heading.as_str()) {
            Self::of(sheet, index, word)
        } else if TYPE_HEADINGS.contains(&heading.as_str()) {
            // A type often stays `Customer` after they have left.
            let unless_active =
                |word: Word| if word.status() == Some(RowStatus::Active) { Word::Neutral } else { word };
            Self::of(sheet, index, |cell| unless_active(word(cell)))
        } else {
            return None;
        };
        column.words.values().any(|word| word.status().is_some()).then_some(column)
    }

    fn cell(&self, row: Row<'a>) -> (&'a str, Word) {
        let cell = row.cell(self.index).filled(false).unwrap_or_default();
        (cell, self.words.get(cell).copied().unwrap_or(Word::Neutral))
    }
}

impl<'a> Verdict<'a> {
    fn of(row: Row<'a>, columns: &[StatusColumn<'a>], own_flag: Option<usize>) -> Self {
        let cells = || columns.iter().map(|column| (column.index, column.cell(row)));
        let find =
            |wanted: Word| cells().find(|(_, (_, word))| *word == wanted).map(|(index, (cell, _))| (index, cell));
        let not_active = |word: fn(RowStatus) -> Word| {
            [RowStatus::Inactive, RowStatus::Prospect]
                .into_iter()
                .find_map(|status| Some((status, find(word(status))?)))
        };
        if let Some((status, (index, _))) = not_active(Word::Configured) {
            return Self::Said(status, index);
        }
        let active = find(Word::Usual(RowStatus::Active)).or_else(|| find(Word::Configured(RowStatus::Active)));
        match (active, not_active(Word::Usual)) {
            (Some(_), Some((_, (index, cell)))) if Some(index) != own_flag => Self::Contradicted(cell),
            (_, Some((status, (index, _)))) => Self::Said(status, index),
            (Some((index, _)), None) => Self::Said(RowStatus::Active, index),
            (None, None) => find(Word::Unknown).map_or(Self::Nothing, |(_, cell)| Self::Unknown(cell)),
        }
    }

    fn inactive_by(&self) -> Option<usize> {
        match *self {
            Self::Said(RowStatus::Inactive, index) => Some(index),
            _ => None,
        }
    }
}

impl Statuses {
    /// Takes the prospects out of the sheet.
    pub(super) fn sort_out(sheet: &mut Sheet, columns: &Columns, settings: &RosterSettings) -> Self {
        let word = |cell: &str| Word::of(cell, columns.list, &settings.statuses);
        let own_flag = columns.index_of(Column::Active);
        let is_open = settings.columns.heading(Column::Active).is_none();
        let unread = (0..sheet.headings.len()).filter(|&index| is_open && columns.read_from(index).is_none());
        let others = unread.filter_map(|index| StatusColumn::of_crm(sheet, index, word)).collect_vec();
        let indexes = others.iter().map(|column| column.index).collect();
        let own = own_flag.map(|index| StatusColumn::of_flags(sheet, index, word));
        let read = own.into_iter().chain(others).collect_vec();
        if read.is_empty() && is_open && columns.list == List::Roster {
            warn_of_unread_flags(sheet, columns);
        }

        let verdicts = sheet.rows().map(|row| Verdict::of(row, &read, own_flag)).collect_vec();
        let is_left_out = left_out(sheet, columns, &verdicts);
        let kept =
            || sheet.rows().zip(&verdicts).zip(&is_left_out).filter_map(|(row, is_out)| (!is_out).then_some(row));
        let bad_flag = own_flag.and_then(|_| read[0].first_fault(kept().map(|(row, _)| row)));
        let inactive_by = kept().map(|(_, verdict)| verdict.inactive_by()).collect_vec();
        let (prospects, warnings) = (verdicts.len() - inactive_by.len(), warnings(sheet, &verdicts, columns.list));
        sheet.remove_rows(|index| is_left_out[index]);
        Self { inactive_by, indexes, prospects, bad_flag, warnings }
    }

    /// Each heading of the sheet, with the name of the column that is read from it.
    pub(super) fn headings(&self, sheet: &Sheet, columns: &Columns) -> Vec<(String, Option<&'static str>)> {
        let name =
            |index| columns.read_from(index).map(Column::name).or(self.indexes.contains(&index).then_some("STATUS"));
        sheet.headings.iter().enumerate().map(|(index, heading)| (heading.clone(), name(index))).collect()
    }
}

/// For each row, whether it is a prospect's.
fn left_out(sheet: &Sheet, columns: &Columns, verdicts: &[Verdict<'_>]) -> Vec<bool> {
    let says_prospect = verdicts.iter().map(|verdict| matches!(verdict, Verdict::Said(RowStatus::Prospect, _)));
    if columns.list == List::Contracts || !says_prospect.clone().contains(&true) {
        return says_prospect.collect();
    }
    let rows = sheet.rows().zip(says_prospect);
    let id = |row| columns.text(row, Column::Customer);
    let others = rows.clone().zip(verdicts).filter(|((_, is_prospect), _)| !is_prospect);
    let has_others = others.clone().next().is_some();
    let customers: HashSet<_> =
        others.filter(|(_, verdict)| verdict.inactive_by().is_none()).map(|((row, _), _)| id(row)).collect();
    let is_internal =
        |row| columns.text(row, Column::Internal).is_some_and(|cell| flags::is_internal(cell) != Some(false));
    // One with a value is a deal that is still to be won.
    let is_free_account = |row| {
        let value = columns.cell(row, Column::AnnualValue);
        customers.contains(&id(row))
            && (value.filled(false).is_none() || value.number().and_then(|number| number.certain_value()) == Some(0.0))
    };
    // A roster of nothing else is meant as it is.
    rows.map(|(row, is_prospect)| is_prospect && has_others && !is_internal(row) && !is_free_account(row)).collect()
}

fn warnings(sheet: &Sheet, verdicts: &[Verdict<'_>], list: List) -> Vec<String> {
    let (mut unknown, mut contradicted) = (BTreeMap::<&str, Vec<Row<'_>>>::new(), BTreeMap::<_, Vec<_>>::new());
    for (row, verdict) in sheet.rows().zip(verdicts) {
        match *verdict {
            Verdict::Unknown(cell) => unknown.entry(cell).or_default().push(row),
            Verdict::Contradicted(cell) => contradicted.entry(cell).or_default().push(row),
            Verdict::Said(..) | Verdict::Nothing => {}
        }
    }
    let found = |(cell, rows): (&str, Vec<Row<'_>>)| {
        let more = if rows.len() > 1 { format!(" and {} more", format::count(rows.len() - 1)) } else { String::new() };
        format!("{:?} ({}{more})", format::one_line(cell, 40), sheet.place_of(rows[0]))
    };
    let sentence = |(words, why): (BTreeMap<&str, Vec<Row<'_>>>, &str)| {
        let words = Some(format::list(words.into_iter().map(found), 5)).filter(|words| !words.is_empty())?;
        Some(format!(
            "Some rows of the {} count as active, {why}: {words}. Correct them, or say {}.",
            list.noun(),
            advice(list)
        ))
    };
    let kinds =
        [(unknown, "as their status is not known"), (contradicted, "as one column says so, although another does not")];
    kinds.into_iter().filter_map(sentence).collect()
}

fn advice(list: List) -> String {
    format!(
        "in the config's [{}.statuses] whether each word means \"active\", \"inactive\" or \"prospect\"",
        list.section()
    )
}

/// Any column with a word such as `false` may be the one that says who is active.
fn warn_of_unread_flags(sheet: &Sheet, columns: &Columns) {
    let unread = (0..sheet.headings.len()).filter(|&index| columns.read_from(index).is_none());
    let says_no = |cell: &str| ["false", "inactive", "churned"].iter().any(|no| cell.trim().eq_ignore_ascii_case(no));
    for index in unread.filter(|&index| sheet.rows().any(|row| says_no(row.cell(index).text))) {
        let heading = &sheet.headings[index];
        tracing::warn!(
            "the roster has no IS_ACTIVE, so everyone is active; if {heading:?} says who is, name it as `roster.columns.is_active`"
        );
    }
}
