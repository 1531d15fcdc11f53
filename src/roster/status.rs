//! A CRM's words for who is a customer, who was one, and who is not one yet.

use itertools::Itertools;

use super::headings::{Columns, loose_key};
use super::sheet::{Row, Sheet};
use crate::config::{List, RosterColumn as Column, RowStatus, RowStatuses};
use crate::domain::yes_or_no;
use crate::support::{format, spelling};

/// Each list has its words as [`key`] spells them.
const WORDS: [(RowStatus, &str); 3] = [
    (
        RowStatus::Active,
        "active enabled current live customer client paying paid renewed won closedwon onboarding trial evangelist \
         healthy atrisk pastdue green amber yellow red activated signed executed completed aktiv aktiviert kunde actif \
         activé activo activa cliente attivo attiva actief ativo ativa aktywny активен 有効",
    ),
    (
        RowStatus::Inactive,
        "inactive notactive disabled deactivated churn churned cancelled canceled terminated expired ended lapsed lost \
         notrenewed nonrenewed former formercustomer pastcustomer excustomer lostcustomer churnedcustomer offboarded \
         superseded replaced inaktiv deaktiviert gekündigt inactif désactivé résilié inactivo inactiva inattivo \
         inattiva inactief inativo inativa nieaktywny неактивен 無効",
    ),
    (
        RowStatus::Prospect,
        "prospect lead opportunity marketingqualifiedlead salesqualifiedlead noncustomer free closedlost prospecting \
         qualification needsanalysis valueproposition proposal negotiation draft inapprovalprocess unsigned void \
         interessent prospecto",
    ),
];

/// A column with one of these headings stands for IS_ACTIVE if it has any known word.
const STATUS_HEADINGS: [&str; 5] =
    ["status", "accountstatus", "customerstatus", "subscriptionstatus", "contractstatus"];
/// These are as often about something else, so they count only if they say that someone is no customer.
const TYPE_HEADINGS: [&str; 5] = ["type", "accounttype", "customertype", "lifecyclestage", "stage"];

fn key(text: &str) -> String {
    spelling::plain(text).to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}

/// What a cell such as `Active` or `Churned - Competitor` means. `None` if that is not known.
pub(super) fn meaning(cell: &str, configured: &RowStatuses) -> Option<RowStatus> {
    let of_key = |wanted: &str| {
        let own = configured.iter().find(|(word, _)| key(word) == wanted).map(|(_, status)| *status);
        own.or_else(|| WORDS.iter().find(|(_, words)| words.split(' ').contains(&wanted)).map(|(status, _)| *status))
    };
    of_key(&key(cell)).or_else(|| {
        let cell = spelling::plain(cell);
        let parts = cell.split(" - ").flat_map(|part| part.split([':', ',', '/', '(', ')'])).map(key);
        // In `Customer (Former)`, the other word says more.
        let (general, others): (Vec<_>, Vec<_>) = parts.partition(|part| part == "customer");
        let known = others.iter().filter_map(|part| of_key(part)).unique().at_most_one().ok()?;
        known.or_else(|| of_key(general.first()?))
    })
}

impl Columns {
    /// What a row's IS_ACTIVE says, or the status that stands for it.
    pub(super) fn status_of(&self, row: Row<'_>) -> Option<RowStatus> {
        self.meaning_of(&spelling::visible(self.text(row, Column::Active)?))
    }

    fn meaning_of(&self, cell: &str) -> Option<RowStatus> {
        let of_flag = |is_active| if is_active { RowStatus::Active } else { RowStatus::Inactive };
        meaning(cell, &self.statuses).or_else(|| yes_or_no(cell).filter(|_| !self.uses_status).map(of_flag))
    }

    /// The unread columns with one of some headings, each with the meanings that its cells have.
    fn candidates(&self, sheet: &Sheet, headings: &[&str]) -> Vec<(usize, Vec<RowStatus>)> {
        let is_candidate = |&index: &usize| {
            self.read_from(index).is_none() && headings.contains(&loose_key(&sheet.headings[index]).as_str())
        };
        let meanings = |index| {
            let cells = sheet.rows().map(|row| row.cell(index).text).unique();
            cells.filter_map(|cell| meaning(cell, &self.statuses)).unique().collect_vec()
        };
        (0..sheet.headings.len()).filter(is_candidate).map(|index| (index, meanings(index))).collect()
    }

    /// The columns that could stand for IS_ACTIVE. One is used only if it is the only one.
    pub(super) fn status_columns(&self, sheet: &Sheet) -> Vec<usize> {
        let [statuses, types] = [STATUS_HEADINGS, TYPE_HEADINGS].map(|headings| self.candidates(sheet, &headings));
        let with = |columns: &[(usize, Vec<RowStatus>)], is_wanted: fn(&RowStatus) -> bool| {
            columns.iter().filter(|(_, meanings)| meanings.iter().any(is_wanted)).map(|(index, _)| *index).collect_vec()
        };
        let choices = [
            with(&statuses, |status| *status == RowStatus::Inactive),
            with(&types, |status| *status == RowStatus::Inactive),
            with(&statuses, |_| true).into_iter().take(1).collect(),
            with(&types, |status| *status == RowStatus::Prospect).into_iter().take(1).collect(),
        ];
        choices.into_iter().find(|indexes| !indexes.is_empty()).unwrap_or_default()
    }

    /// Removes and counts the rows that any status or type calls a prospect. A list of nothing else is meant as it is.
    pub(super) fn remove_prospects(&self, sheet: &mut Sheet) -> usize {
        let headings = [STATUS_HEADINGS, TYPE_HEADINGS].concat();
        let unread = if self.may_use_status { self.candidates(sheet, &headings) } else { Vec::new() };
        let indexes = unread.into_iter().map(|(index, _)| index).chain(self.index_of(Column::Active));
        let mut is_prospect = vec![false; sheet.rows().len()];
        for index in indexes {
            let cells = || sheet.rows().map(|row| row.cell(index).text);
            let words = cells()
                .unique()
                .filter(|cell| meaning(cell, &self.statuses) == Some(RowStatus::Prospect))
                .collect_vec();
            cells().positions(|cell| words.contains(&cell)).for_each(|row| is_prospect[row] = true);
        }
        if !is_prospect.contains(&false) {
            return 0;
        }
        sheet.remove_rows(|row| is_prospect[row]);
        is_prospect.len() - sheet.rows().len()
    }

    /// Says which rows count as active only because nothing known says otherwise.
    pub(super) fn status_warning(&self, sheet: &Sheet) -> Option<String> {
        let (noun, section) = (self.list.noun(), self.list.section());
        let quoted = |text: &str| format!("{:?}", format::one_line(text, 40));
        if self.index_of(Column::Active).is_none() {
            let several = self.may_use_status.then(|| self.status_columns(sheet)).filter(|all| !all.is_empty())?;
            let headings = format::list(several.iter().map(|&index| quoted(&sheet.headings[index])), 5);
            return Some(format!(
                "Every row of the {noun} counts as active, as {headings} could each say which are. Name one as `{section}.columns.is_active`."
            ));
        }
        // A roster's own IS_ACTIVE refuses an unknown word.
        let cells = sheet.rows().filter(|_| self.uses_status || self.list == List::Contracts);
        let mut unknown = cells.filter_map(|row| self.text(row, Column::Active)).counts();
        unknown.retain(|cell, _| self.meaning_of(cell).is_none());
        let words =
            unknown.iter().sorted().map(|(cell, &rows)| format!("{} ({})", quoted(cell), format::counted(rows, "row")));
        let words = Some(format::list(words, 5)).filter(|words| !words.is_empty())?;
        Some(format!(
            "The {noun} has statuses that are not known, and that count as active: {words}. {}.",
            format::capitalised(&advice(self.list))
        ))
    }
}

pub(super) fn advice(list: List) -> String {
    format!("say under [{}.statuses] whether each word means \"active\", \"inactive\" or \"prospect\"", list.section())
}

#[cfg(test)]
mod tests {
    use RowStatus::{Active, Inactive, Prospect};

    use super::*;

    #[test]
    fn a_status_is_read_by_its_whole_text_or_else_by_its_parts() {
        let configured = [("On hold".to_owned(), Inactive), ("Free".to_owned(), Active)].into();
        for (cell, expected) in [
            ("Customer - Direct", Some(Active)),
            ("Active (at risk)", Some(Active)),
            ("Closed - Won", Some(Active)),
            ("Churned – Competitor", Some(Inactive)),
            ("Customer (Former)", Some(Inactive)),
            ("Ex-customer", Some(Inactive)),
            ("not_renewed", Some(Inactive)),
            ("Lost", Some(Inactive)),
            ("Closed - Lost", Some(Prospect)),
            ("Negotiation/Review", Some(Prospect)),
            ("ON-HOLD", Some(Inactive)),
            ("Free", Some(Active)),
            ("Active - Cancelled", None),
            ("Chruned", None),
            ("", None),
        ] {
            assert_eq!(meaning(cell, &configured), expected, "{cell}");
        }
    }
}
