//! Converts the column use of store format 1, which has a row for each column, to [sets](super::column_sets).

use itertools::{Itertools, izip};
use polars::prelude::*;

use super::access::{AccessFacts, QuerySubject};
use super::column::*;
use super::frames::{counts, dates, mapped, texts};
use super::tables::FactTable;
use crate::domain::{AccountId, ListingSet};
use crate::support::error::Result;

/// The stored form of rows that name one column each. They come in slices, as all may not fit in memory.
pub(crate) fn grouped(slices: impl Iterator<Item = Result<DataFrame>>) -> Result<DataFrame> {
    let mut facts = AccessFacts::default();
    for slice in slices {
        let slice = slice?;
        let accounts = mapped(&slice, ACCOUNT, |account| facts.accounts.id(AccountId::stored(account)))?;
        let listings =
            mapped(&slice, LISTINGS, |set| facts.listings.id(ListingSet::of_query(ListingSet::members(set))))?;
        let mut subjects = Vec::with_capacity(slice.height());
        for (rows, (object, column)) in texts(&slice, OBJECT)?.zip(texts(&slice, COLUMN)?).dedup_with_count() {
            let subject = QuerySubject::Column { object: object.to_owned(), column: column.to_owned() };
            subjects.extend(std::iter::repeat_n(facts.subjects.id(subject), rows));
        }
        let queries = counts(&slice, QUERIES)?.into_iter().map(|queries| queries as u32);
        let by_day = accounts.into_iter().zip(dates(&slice, DATE)?).zip(izip!(listings, subjects, queries));
        for ((account, day), counts) in by_day.into_group_map() {
            facts.add(day, account, counts);
        }
    }
    let facts = facts.take()?;
    let rows = facts.stored_tables().find(|(table, _)| *table == FactTable::Columns);
    Ok(rows.map_or_else(|| FactTable::Columns.empty(), |(_, rows)| rows.clone()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::column_sets::expanded;
    use crate::facts::frames::date_column;

    fn rows(rows: &[(&str, &str, i32, i64)]) -> DataFrame {
        let (objects, columns, days, queries): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = rows.iter().copied().multiunzip();
        let same = |name: &str, text: &str| Column::new(name.into(), vec![text; rows.len()]);
        DataFrame::new_infer_height(vec![
            same(ACCOUNT, "PUBLIC.AWS_US_WEST_2.AB1"),
            same(LISTINGS, "L1"),
            Column::new(OBJECT.into(), objects),
            Column::new(COLUMN.into(), columns),
            date_column(DATE, days),
            Column::new(QUERIES.into(), queries),
        ])
        .unwrap()
    }

    #[test]
    fn columns_of_one_object_day_and_count_share_a_row_wherever_the_slices_are_cut() {
        let single = rows(&[("T", "A", 1, 2), ("T", "A", 2, 2), ("T", "B", 1, 3), ("T", "C", 1, 2), ("U", "A", 1, 2)]);
        let sets = rows(&[("T", "A", 2, 2), ("T", "A\x1fC", 1, 2), ("T", "B", 1, 3), ("U", "A", 1, 2)]);
        assert_eq!(grouped([Ok(single.clone())].into_iter()).unwrap(), sets);
        for cut in 0..=5 {
            let (head, tail) = single.split_at(cut);
            assert_eq!(expanded(&grouped([Ok(head), Ok(tail)].into_iter()).unwrap()).unwrap(), single);
        }
    }

    #[test]
    fn a_column_in_two_sets_has_the_sum_of_their_counts() {
        let sets = rows(&[("T", "A\x1fB", 1, 2), ("T", "B", 1, 3)]);
        assert_eq!(expanded(&sets).unwrap(), rows(&[("T", "A", 1, 2), ("T", "B", 1, 5)]));
    }
}
