//! Turns each statement's rows into values.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Deserialize;

use super::statements;
use crate::config::RosterSettings;
use crate::domain::{AccountId, ListingSet, Provider, Region, View, Window, date_of};
use crate::facts::{AccessFacts, Facts, Labels, ListingFacts, QuerySubject, RegionFactRow, RegionFacts, column_sets};
use crate::roster::{Cell, CellKind, FromSheet, Scale, Sheet};
use crate::snowflake::{Row, Session};
use crate::source::views;
use crate::source::views::{Cells, Grain};
use crate::support::error::{Context, Error, ErrorKind, Result};

pub fn columns(session: &mut Session, view: View) -> Result<Vec<String>> {
    let answer = session.fold(&statements::columns(view), |(): &mut (), _| Ok(()));
    Ok(of_view(answer, session, view).context(|| format!("cannot read {view}"))?.columns)
}

/// Adds the view's grant to a denial.
fn of_view<T>(answer: Result<T>, session: &Session, view: View) -> Result<T> {
    let grant = |kind| format!("GRANT {kind} ROLE {} TO ROLE {};", view.viewer_role(), session.sign_in().role_in_sql());
    let hint = match view.is_of_organization() {
        false => grant("DATABASE"),
        true => format!(
            "in your organization account, which [organization] must name: {} Or in an account with ORGADMIN enabled: {}",
            grant("APPLICATION"),
            grant("DATABASE")
        ),
    };
    answer.map_err(|error| error.if_denied(hint))
}

/// From the view's oldest row to its newest up to today, or `None` if it has none.
pub fn row_days(session: &mut Session, view: View, today: NaiveDate) -> Result<Option<Window>> {
    let answer = row_days_of_each(session, &[view], today);
    Ok(of_view(answer, session, view).context(|| format!("cannot read {view}"))?.remove(&view).flatten())
}

/// The same for several views, in one statement.
pub(crate) fn row_days_of_each(
    session: &mut Session,
    views: &[View],
    today: NaiveDate,
) -> Result<BTreeMap<View, Option<Window>>> {
    let answer = session.fold(&statements::newest_of_each(views, today), |found: &mut BTreeMap<_, _>, row| {
        let name = row.text("VIEW_NAME")?;
        let days = row.number("OLDEST_DAY")?.zip(row.number("NEWEST_DAY")?);
        let days = days.map(|(oldest, newest)| Window::new(date_of(oldest), date_of(newest)));
        if let Some(&view) = views.iter().find(|view| view.name() == name) {
            found.insert(view, days);
        }
        Ok(())
    });
    Ok(answer?.value)
}

/// The result of the user's own query, checked as a roster or as contracts. The sheet has our names for its columns, and no others.
pub(crate) fn queried<T: FromSheet>(
    session: &mut Session,
    query: &str,
    settings: &RosterSettings,
) -> Result<(Sheet, T)> {
    let mut read = || {
        let answer =
            session.fold(&statements::own_query(settings.list(), query), |(rows, sheet): &mut (u64, Sheet), row| {
                *rows += 1;
                let texts: Vec<_> = row.typed_texts().collect();
                let cells = texts.iter().map(|(text, is_number)| Cell {
                    text,
                    kind: if *is_number { CellKind::Number(None, Scale::AsShown) } else { CellKind::Text },
                });
                sheet.push(*rows, cells)
            });
        let answer = answer.map_err(|error| {
            error.if_denied("the role needs USAGE on the table's database and schema, and SELECT on the table")
        })?;
        T::of_result(answer.columns, answer.value.1, settings)
    };
    read().context(|| format!("cannot use the result of `{}.query`", settings.list().section()))
}

/// Every query may name other columns, so the memory of their lists has a limit.
const REMEMBERED_LISTS: usize = 1 << 14;

/// One window of one view, complete and counted.
#[derive(Default)]
pub(crate) struct WindowRead {
    pub rows: u64,
    pub newest_row: Option<NaiveDate>,
    pub rows_without_token: u64,
    access: AccessFacts,
    /// The subjects that each object and list of columns stands for.
    column_ids: foldhash::HashMap<(String, String), Vec<u32>>,
    regions: RegionFacts,
    listing: ListingFacts,
}

/// The session is the provider's own, or for a view of the organization, that of any account which has the view.
pub(crate) fn window(session: &mut Session, provider: &Provider, view: View, window: Window) -> Result<WindowRead> {
    let values = statements::bound_values(view, provider);
    let answer = session.fold_with(&statements::read(view, window), &values, |read: &mut WindowRead, row| {
        let day = row.number("USAGE_DAY")?.map(date_of).filter(|day| window.contains(*day));
        let day = day.ok_or_else(|| Error::new("a row is dated outside the days that were asked for"))?;
        read.rows += 1;
        read.newest_row = read.newest_row.max(Some(day));
        let added = match views::spec(view).grain {
            Grain::Query => read.add_access(day, row),
            Grain::Listing { add } => add(day, row, &mut read.listing),
            Grain::Region { read: without_figures, figures: [first, second] } => {
                let fact = without_figures(day, row).context(|| format!("a row of {day} cannot be read"));
                fact.and_then(|fact| {
                    let fact = RegionFactRow { figures: [row.number(first)?, row.number(second)?], ..fact };
                    read.regions.add(view, fact, views::spec(view).detail_of(day, row)?)
                })
            }
        };
        added.map_err(|error| error.of_kind(ErrorKind::BadData))
    });
    Ok(of_view(answer, session, view).context(|| format!("cannot read {view} for {window}"))?.value)
}

/// Reads one day exactly as a collection would, and stores nothing. It gives the number of rows.
pub(crate) fn try_reading(session: &mut Session, provider: &Provider, view: View, day: NaiveDate) -> Result<u64> {
    let mut read = window(session, provider, view, Window::new(day, day))?;
    read.facts(view).map(|_| read.rows)
}

/// An element of the FACTS column of `access.sql`.
#[derive(Deserialize)]
struct Packed {
    #[serde(rename = "f")]
    fact: PackedKind,
    #[serde(rename = "s", default)]
    subject: String,
    #[serde(rename = "d", default)]
    detail: String,
    #[serde(rename = "l", default)]
    listings: String,
    #[serde(rename = "n")]
    queries: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum PackedKind {
    Usage,
    Type,
    Object,
    Column,
}

impl WindowRead {
    pub fn facts(&mut self, view: View) -> Result<Facts> {
        match views::spec(view).grain {
            Grain::Query => self.access.take(),
            Grain::Region { .. } => self.regions.facts(view, Window::through(NaiveDate::MAX)),
            Grain::Listing { .. } => self.listing.facts(view, Window::through(NaiveDate::MAX)),
        }
    }

    fn add_access(&mut self, day: NaiveDate, row: &Row<'_>) -> Result<()> {
        let facts = &mut self.access;
        let region = Region::new(row.text("ACCOUNT_GROUP")?, row.text("ACCOUNT_REGION")?);
        let account = facts.accounts.id(AccountId::new(&region, row.text("ACCOUNT_LOCATOR")?));
        let label = |column| -> Result<_> { Ok(row.get(column)?.map(str::to_owned)) };
        facts.label(
            day,
            account,
            &Labels { company: label("COMPANY")?.map(Into::into), account_name: label("FULL_NAME")?.map(Into::into) },
        );
        self.rows_without_token += row.number::<u64>("ROWS_WITHOUT_TOKEN")?.unwrap_or(0);

        let packed: Vec<Packed> =
            serde_json::from_str(row.text("FACTS")?).context(|| "a row's FACTS cannot be read")?;
        let mut counts = Vec::new();
        for Packed { fact, subject, detail, listings, queries } in packed {
            let listings = facts.listings.id(ListingSet::of_joined_query(&listings));
            let subject = match fact {
                PackedKind::Usage => QuerySubject::Query,
                PackedKind::Type => QuerySubject::Type(subject),
                PackedKind::Object => QuerySubject::Object(subject),
                PackedKind::Column => {
                    let ids = self.column_ids.entry((subject, detail)).or_insert_with_key(|(object, columns)| {
                        let subject =
                            |column: &str| QuerySubject::Column { object: object.clone(), column: column.to_owned() };
                        column_sets::members(columns).map(|column| facts.subjects.id(subject(column))).collect()
                    });
                    counts.extend(ids.iter().map(|&id| (listings, id, queries)));
                    continue;
                }
            };
            counts.push((listings, facts.subjects.id(subject), queries));
        }
        facts.add(day, account, counts);
        if self.column_ids.len() > REMEMBERED_LISTS {
            self.column_ids.clear();
        }
        Ok(())
    }
}

impl Cells for Row<'_> {
    /// A statement selects an ARRAY as its JSON, under its name with `_JSON` added.
    fn text(&self, column: &str) -> Result<String> {
        Ok(self.get(column).or_else(|_| self.get(&format!("{column}_JSON")))?.unwrap_or_default().trim().to_owned())
    }

    fn count(&self, column: &str) -> Result<Option<i64>> {
        Ok(self.number::<f64>(column)?.map(|number| number as i64))
    }

    fn seconds(&self, column: &str, _: NaiveDate) -> Result<Option<i64>> {
        Ok(self.instant(column)?.map(|at| at.timestamp()))
    }
}
