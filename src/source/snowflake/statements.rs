//! The statements that read the views. Only dates, the views' fixed names and your own `roster.query`
//! and `contracts.query` are filled in.

use chrono::NaiveDate;
use itertools::Itertools;

use super::inventory::take::STATEMENTS;
use crate::config::{Config, List};
use crate::domain::{AccountId, Provider, View, Window, shifted};
use crate::snowflake;
use crate::source::views;

pub fn read(view: View, window: Window) -> String {
    views::spec(view)
        .sql
        .replace("{first_day}", &window.first.to_string())
        .replace("{day_after}", &shifted(window.last, 1).to_string())
}

/// What is bound to the question marks of [`read`].
pub(super) fn bound_values(view: View, provider: &Provider) -> Vec<String> {
    match view {
        View::Billing => vec![AccountId::stored(&provider.account).locator().to_owned()],
        _ => Vec::new(),
    }
}

pub fn newest(view: View, today: NaiveDate) -> String {
    newest_of_each(&[view], today)
}

/// One row for each view.
pub(crate) fn newest_of_each(views: &[View], today: NaiveDate) -> String {
    let of_view = |view: &View| {
        include_str!("sql/newest.sql")
            .replace("{name}", view.name())
            .replace("{views}", &views.len().to_string())
            .replace("{view}", &qualified(*view))
            .replace("{date_column}", &view.date_column().to_lowercase())
            .replace("{day_after}", &shifted(today, 1).to_string())
    };
    format!(
        "-- Tells an empty view from a quiet week, and a stale view from a fresh one, and shows what has aged out.\n{}",
        views.iter().map(of_view).join("UNION ALL\n")
    )
}

pub fn own_query(list: List, query: &str) -> String {
    include_str!("sql/own_query.sql").replace("{section}", list.section()).replace("{query}", query)
}

pub fn columns(view: View) -> String {
    include_str!("sql/columns.sql").replace("{view}", &qualified(view))
}

fn qualified(view: View) -> String {
    format!("{}.{}", view.schema(), view.name()).to_lowercase()
}

/// All of them, as a daily collection and `doctor` would send them today.
pub fn all(today: NaiveDate, config: &Config) -> Vec<String> {
    let of_view = |view: View| match view.is_snapshot() {
        true => vec![read(view, Window::new(today, today)), columns(view)],
        false => vec![read(view, Window::ending(today, 9)), newest(view, today), columns(view)],
    };
    // The organization's views are asked about apart from the others, as they may be in another account.
    let (of_organization, of_account): (Vec<_>, Vec<_>) =
        config.views().filter(|view| !view.is_snapshot()).partition(|view| view.is_of_organization());
    let together = [of_account, of_organization].into_iter().filter(|views| !views.is_empty());
    [snowflake::IDENTITY, snowflake::CANCEL, snowflake::LARGE_RESULT]
        .map(str::to_owned)
        .into_iter()
        .chain(config.views().flat_map(of_view))
        .chain(together.map(|views| newest_of_each(&views, today)))
        .chain(config.lists().into_iter().filter_map(|one| Some(own_query(one.list(), one.query.as_ref()?))))
        .chain(STATEMENTS.iter().filter(|_| config.delivery.check).map(|&sql| sql.to_owned()))
        .collect()
}
