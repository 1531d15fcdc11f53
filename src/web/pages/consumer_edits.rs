//! The part of a consumer's page that shows their accounts, and has the forms for links, the owner and a new customer.

use askama::Template;
use itertools::Itertools;

use super::edits::suggestion_buttons;
use crate::analysis::{AccountUse, Consumer, Evidence};
use crate::app::edit::LONGEST_FIELD;
use crate::domain::url_encoded;
use crate::present::{apps, links};
use crate::report::{Button, Grid, GridCell};
use crate::roster::CustomerDetails;
use crate::support::format;
use crate::web::page::PageRequest;
use crate::web::published::Published;

#[derive(Template)]
#[template(path = "console/consumer_edits.html")]
pub(super) struct EditsCard<'a> {
    consumer: &'a Consumer,
    address: String,
    accounts: Grid,
    suggestions: Grid,
    apps: Grid,
    /// The page Links, with this consumer on one side of its search.
    search: String,
    owners: Vec<String>,
    /// What the form for a customer starts with. `None` if the roster has them, and must be changed instead.
    details: Option<CustomerDetails>,
    currency: &'a str,
    may_act: bool,
    name: Option<&'a str>,
}

impl askama::filters::HtmlSafe for EditsCard<'_> {}

impl<'a> EditsCard<'a> {
    pub fn of(consumer: &'a Consumer, published: &'a Published, request: &'a PageRequest) -> Self {
        let roster = &published.inputs.roster;
        let side = if consumer.is_on_roster { "customer" } else { "account" };
        let details = match consumer.is_on_roster {
            true => roster.made_customer(&consumer.id).cloned(),
            false => Some(CustomerDetails { name: consumer.name.clone(), ..CustomerDetails::default() }),
        };
        Self {
            address: request.consumer_address(&consumer.id),
            accounts: accounts(consumer, request.may_act()),
            suggestions: suggestions(consumer, published, request),
            apps: installed_apps(consumer),
            search: format!("{}links?{side}={}#search", request.root, url_encoded(&consumer.id)),
            owners: roster
                .entries()
                .filter_map(|(_, other)| other.owner.as_ref())
                .sorted()
                .dedup()
                .take(200)
                .cloned()
                .collect(),
            currency: &published.snapshot.consumers.currency,
            may_act: request.may_act(),
            name: request.name_to_offer(),
            details,
            consumer,
        }
    }
}

/// For a move, the value of the button that links the new account, and that account's name.
pub(super) fn moved_to(evidence: &Evidence, consumer: &Consumer) -> Option<(String, String)> {
    let Evidence::Moved(moved) = evidence else { return None };
    Some((format!("{} {}", moved.to.id, consumer.id), format::one_line(&moved.to.name, 60)))
}

fn accounts(consumer: &Consumer, may_act: bool) -> Grid {
    let columns = [("Account", ""), ("Linked", ""), ("Last query", "num"), ("Unlink", "buttons")];
    Grid::all(
        &columns[..3 + usize::from(may_act && consumer.is_on_roster)],
        &consumer.accounts,
        |account: &AccountUse| {
            let name = account.account_name.as_deref().unwrap_or(&account.account);
            let entitled = if account.entitled == Some(false) { "No longer entitled" } else { "" };
            let unlink = account.id().map(|id| Button {
                label: "Unlink",
                name: "unlink",
                value: id.to_string(),
                about: name.to_owned(),
            });
            vec![
                GridCell::named(name, &account.account),
                GridCell::named(account.linked_by.map_or("Not linked", links::linked_by), entitled),
                GridCell::date(account.last_seen),
                GridCell::Buttons(unlink.into_iter().collect()),
            ]
        },
    )
}

fn suggestions(consumer: &Consumer, published: &Published, request: &PageRequest) -> Grid {
    let own =
        published.suggestions(request).iter().filter(|one| one.account == consumer.id || one.customer == consumer.id);
    let heading = if consumer.is_on_roster { "May be theirs" } else { "May belong to" };
    let columns = [(heading, ""), ("Why", "prose"), ("Decide", "buttons")];
    Grid::all(&columns[..2 + usize::from(request.may_act())], own.take(10), |one| {
        let (id, name) = match consumer.is_on_roster {
            true => (&one.account, one.account_name.as_ref().unwrap_or(&one.account)),
            false => (&one.customer, &one.customer_name),
        };
        vec![
            GridCell::link(name, id, request.consumer_address(id)),
            GridCell::Text(links::reason(one)),
            suggestion_buttons(one),
        ]
    })
}

fn installed_apps(consumer: &Consumer) -> Grid {
    Grid::of(
        &[("App", ""), ("Version", ""), ("State", "prose"), ("As of", "num wide")],
        &consumer.apps,
        50,
        "apps",
        |app| {
            vec![
                GridCell::named(&app.product, &app.account_name),
                GridCell::Text(apps::version(app)),
                GridCell::Text(apps::state(app)),
                GridCell::date(Some(app.day)),
            ]
        },
    )
}
