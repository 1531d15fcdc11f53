//! `/links`: which accounts are whose, and what is left to link.

use std::cmp::Reverse;

use askama::Template;
use axum::response::Response;
use itertools::Itertools;

use super::edits::{suggestion_buttons, token_of_sure};
use crate::analysis::{AccountUse, Consumer, Linking, Suggestion};
use crate::domain::{Segment, url_encoded};
use crate::present::tables::edit_rows;
use crate::present::text::{name, short_name};
use crate::present::{Tile, Tone, access, links, notes, risk};
use crate::report::{Button, Grid, GridCell};
use crate::support::format;
use crate::web::index::caseless;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::published::Published;
use crate::web::query::Pager;

/// So many rows of each list are shown beside the others.
const FIRST_ROWS: usize = 20;
/// So many matches of a search are offered.
const MATCHES: usize = 6;

#[derive(Template)]
#[template(path = "console/links.html")]
struct LinksPage<'a> {
    layout: Layout,
    tiles: Vec<Tile>,
    has_roster: bool,
    /// How many suggestions are sure, and the token that stands for them.
    sure: (usize, String),
    searches: [Search<'a>; 2],
    lists: Vec<List>,
    /// Whether one list is shown in full, without the others.
    is_one_list: bool,
    may_act: bool,
    name: Option<&'a str>,
}

struct List {
    id: &'static str,
    title: &'static str,
    total: usize,
    grid: Grid,
    pager: Option<Pager>,
    /// What to say if it has no rows.
    none: &'static str,
}

/// One side of the search for two to link.
struct Search<'a> {
    field: &'static str,
    label: &'static str,
    typed: &'a str,
    /// Each with its value, its name and a detail.
    matches: Vec<(String, String, String)>,
}

struct Lists<'a> {
    request: &'a PageRequest,
    published: &'a Published,
}

impl<'a> Lists<'a> {
    /// `None` if another list is shown in full. A last column of buttons is left out for those who may only read.
    fn list<T>(
        &self,
        (id, title, none): (&'static str, &'static str, &'static str),
        columns: &[(&'static str, &'static str)],
        rows: Vec<T>,
        cells: impl Fn(T) -> Vec<GridCell>,
    ) -> Option<List> {
        let total = rows.len();
        let (rows, pager) = match self.request.parameters.get("show") {
            None => (rows.into_iter().take(FIRST_ROWS).collect(), None),
            Some(shown) if shown == id => {
                Some(self.request.parameters.page_of(rows)).map(|(rows, pager)| (rows, Some(pager)))?
            }
            Some(_) => return None,
        };
        let columns = &columns[..columns.len() - usize::from(!self.request.may_act())];
        Some(List { id, title, none, total, pager, grid: Grid::all(columns, rows, cells) })
    }

    fn account_cell(&self, id: &str, account_name: Option<&str>, company: Option<&str>) -> GridCell {
        let place = id.strip_prefix("PUBLIC.").unwrap_or(id);
        let detail = company.into_iter().chain([place]).join(" · ");
        GridCell::link(account_name.unwrap_or(place), &detail, self.request.consumer_address(id))
    }

    fn find_cell(&self, label: &str, field: &str, value: &str) -> GridCell {
        GridCell::link(label, "", format!("?{field}={}#search", url_encoded(value)))
    }

    fn suggestions(&self) -> Option<List> {
        let words =
            ("suggestions", "Suggestions", "No unlinked account has a name or an organization like a customer’s.");
        let columns = [("Account", ""), ("May belong to", ""), ("Why", "prose"), ("Match", ""), ("Decide", "buttons")];
        self.list(words, &columns, self.published.suggestions(self.request).iter().collect(), |one: &Suggestion| {
            vec![
                self.account_cell(&one.account, one.account_name.as_deref(), one.company.as_deref()),
                GridCell::link(&one.customer_name, &one.customer, self.request.consumer_address(&one.customer)),
                GridCell::Text(links::reason(one)),
                GridCell::pill(if one.is_sure { ("Sure", Tone::Good) } else { ("Check", Tone::Warn) }),
                suggestion_buttons(one),
            ]
        })
    }

    fn unlinked_accounts(&self) -> Option<List> {
        let unlinked = self.published.snapshot.consumers.iter().filter(|consumer| !consumer.is_on_roster);
        let by_use = |consumer: &&Consumer| {
            Reverse((
                consumer.paid_queries(),
                !consumer.is_free_user,
                consumer.overall.four_weeks.now.queries,
                consumer.overall.last_seen,
            ))
        };
        let words = ("accounts", "Accounts without a customer", "Every account that Snowflake has shown is linked.");
        let columns = [
            ("Account", ""),
            ("Counted as", ""),
            ("Paid queries, 28 days", "num"),
            ("All queries", "num wide"),
            ("Last query", "num wide"),
            ("Link", "num"),
        ];
        self.list(words, &columns, unlinked.sorted_by_key(by_use).collect(), |consumer| {
            vec![
                self.account_cell(
                    &consumer.id,
                    consumer.account_name.as_deref(),
                    consumer.accounts.first().and_then(AccountUse::company),
                ),
                GridCell::Text(access::segment_label(consumer.segment).to_owned()),
                GridCell::count(consumer.paid_queries()),
                GridCell::count(consumer.overall.four_weeks.now.queries),
                GridCell::date(consumer.overall.last_seen),
                self.find_cell("Find its customer", "account", &consumer.id),
            ]
        })
    }

    fn unlinked_customers(&self) -> Option<List> {
        let consumers = &self.published.snapshot.consumers;
        let unlinked = consumers
            .iter()
            .filter(|consumer| consumer.is_unlinked() && consumer.segment != Segment::Former)
            .sorted_by_key(|consumer| Reverse(consumer.customer.annual_cents));
        let words = ("customers", "Customers without an account", "Every current customer has an account.");
        self.list(
            words,
            &[("Customer", ""), ("Annual value", "num"), ("Renewal", "num wide"), ("Link", "num")],
            unlinked.collect(),
            |consumer| {
                vec![
                    self.request.consumer_cell(consumer),
                    GridCell::maybe(risk::annual_value(consumer, consumers)),
                    GridCell::date(consumer.customer.renewal),
                    self.find_cell("Find their account", "customer", &consumer.id),
                ]
            },
        )
    }

    fn changes(&self) -> Option<List> {
        let consumers = &self.published.snapshot.consumers;
        let rows = edit_rows(&self.published.inputs.roster, consumers).rev().collect();
        let words = ("changes", "Changes", "Nobody has linked an account or changed an owner here yet.");
        self.list(words, &[("Change", "prose"), ("By", ""), ("On", "num wide"), ("Undo", "buttons")], rows, |row| {
            let (_, text) = links::edit(row.edit, consumers, row.account_name);
            let undo = Button { label: "Undo", name: "undo", value: row.edit.id.clone(), about: text.clone() };
            vec![
                GridCell::Named(text, links::ending(row.edit).unwrap_or_default()),
                GridCell::Text(notes::author(&row.edit.made.author)),
                GridCell::date(Some(row.edit.made.day)),
                GridCell::Buttons(if row.edit.has_ended() { Vec::new() } else { vec![undo] }),
            ]
        })
    }

    /// A side for which nothing is typed offers those that are waiting for a link, once the other side has a search.
    fn searches(&self) -> [Search<'a>; 2] {
        let snapshot = &self.published.snapshot;
        let index = &self.published.index;
        let [account, customer] =
            ["account", "customer"].map(|field| self.request.parameters.get(field).unwrap_or_default());
        let is_searching = !account.is_empty() || !customer.is_empty();
        let found = |typed: &str, is_waiting: fn(&Consumer) -> bool| {
            let words = caseless(typed);
            let all = index.with_consumers(snapshot).filter(|(consumer, entry)| {
                is_searching && if typed.is_empty() { is_waiting(consumer) } else { entry.has_words(&words) }
            });
            let order = |consumer: &&Consumer| {
                Reverse((
                    consumer.id == typed,
                    is_waiting(consumer),
                    consumer.customer.annual_cents,
                    consumer.paid_queries(),
                ))
            };
            all.map(|(consumer, _)| consumer).sorted_by_key(order)
        };
        let accounts = found(account, |consumer| !consumer.is_on_roster).flat_map(|consumer| {
            let whose = if consumer.is_on_roster {
                format!("Now linked to {}", short_name(&consumer.name))
            } else {
                short_name(&consumer.name)
            };
            consumer.accounts.iter().filter_map(move |own| {
                Some((own.account.clone(), links::account(&own.id()?, own.account_name.as_deref()), whose.clone()))
            })
        });
        let customers = found(customer, Consumer::is_unlinked)
            .filter(|consumer| consumer.is_on_roster || snapshot.consumers.reconciliation.is_none());
        let customers = customers.map(|consumer| (consumer.id.clone(), name(&consumer.name), short_name(&consumer.id)));
        [
            Search { field: "account", label: "Account", typed: account, matches: accounts.take(MATCHES).collect() },
            Search {
                field: "customer",
                label: "Customer",
                typed: customer,
                matches: customers.take(MATCHES).collect(),
            },
        ]
    }
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let published = request.published()?;
            let consumers = &published.snapshot.consumers;
            let lists = Lists { request, published: &published };
            let suggestions = published.suggestions(request);
            html(&LinksPage {
                layout: request.layout("Links"),
                tiles: Linking::of(consumers).map(|linking| links::tiles(&linking, consumers)).unwrap_or_default(),
                has_roster: published.inputs.roster.is_given(),
                sure: (suggestions.iter().filter(|one| one.is_sure).count(), token_of_sure(suggestions)),
                searches: lists.searches(),
                lists: [lists.suggestions(), lists.unlinked_customers(), lists.unlinked_accounts(), lists.changes()]
                    .into_iter()
                    .flatten()
                    .collect(),
                is_one_list: request.parameters.get("show").is_some(),
                may_act: request.may_act(),
                name: request.name_to_offer(),
            })
        })
        .await
}
