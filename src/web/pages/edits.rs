//! The forms that edit the roster: on the page Links, and on a consumer's page.

use axum::extract::Path;
use axum::response::Response;
use itertools::Itertools;

use super::actions::{Action, Body, submit};
use crate::analysis::Suggestion;
use crate::app::edit::{self, Editor};
use crate::app::find;
use crate::domain::{AccountId, PathName};
use crate::report::{Button, GridCell};
use crate::roster::CustomerDetails;
use crate::support::error::{Error, Result};
use crate::web::error::HttpError;
use crate::web::page::PageRequest;

/// The buttons that confirm and dismiss a suggestion.
pub(super) fn suggestion_buttons(suggestion: &Suggestion) -> GridCell {
    let value = format!("{} {}", suggestion.account, suggestion.customer);
    let about =
        format!("{} and {}", suggestion.account_name.as_ref().unwrap_or(&suggestion.account), suggestion.customer_name);
    let button = |label, name| Button { label, name, value: value.clone(), about: about.clone() };
    GridCell::Buttons(vec![button("Link", "link"), button("Dismiss", "reject")])
}

/// It stands for the sure suggestions that a page showed, so that nobody confirms others unseen.
pub(super) fn token_of_sure(suggestions: &[Suggestion]) -> String {
    let sure = suggestions.iter().filter(|one| one.is_sure).flat_map(|one| [&one.account, &one.customer]).join("\0");
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(sure.as_bytes()))
}

/// Saves the edits, and gives the query with which the next page says so.
fn saved(action: &Action<'_>, edit: impl FnOnce(&mut Editor<'_>) -> Result<()>) -> Result<&'static str> {
    let mut editor = Editor::new(action.roster, action.author.clone(), action.today);
    edit(&mut editor)?;
    editor.save(action.store)?;
    Ok(if action.request.state.catch_up() { "?saved=now" } else { "?saved=late" })
}

/// The name of the button that was pressed says what to do. Without one, the fields name the two to link.
fn change_links(editor: &mut Editor<'_>, action: &Action<'_>) -> Result<()> {
    let Action { published, roster, form, .. } = action;
    let consumers = &published.snapshot.consumers;
    let both = |account, customer| {
        Ok::<_, Error>((find::account(consumers, account)?, find::customer(consumers, roster, customer)?))
    };
    let pair = |name| {
        form.get(name)
            .and_then(|pair| pair.split_once(' '))
            .map(|(account, customer)| both(account, customer))
            .transpose()
    };

    if let Some((account, customer)) = pair("link")? {
        editor.link(&account, customer)?;
    } else if let Some((account, customer)) = pair("reject")? {
        editor.reject(&account, customer);
    } else if let Some(account) = form.get("unlink") {
        editor.unlink(&find::account(consumers, account)?);
    } else if let Some(id) = form.get("undo") {
        editor.undo(id)?;
    } else if let Some(token) = form.get("sure") {
        if token != token_of_sure(published.suggestions(action.request)) {
            return Err(Error::usage(
                "the sure suggestions have changed since that page was shown; look at them again",
            ));
        }
        for sure in published.suggestions(action.request).iter().filter(|suggestion| suggestion.is_sure) {
            editor.link(&AccountId::stored(&sure.account), find::customer(consumers, roster, &sure.customer)?)?;
        }
    } else {
        let chosen = form.get("account").zip(form.get("customer"));
        let (account, customer) = chosen.ok_or_else(|| Error::usage("choose an account and a customer to link"))?;
        let (account, customer) = both(account, customer)?;
        editor.link(&account, customer)?;
    }
    Ok(())
}

pub(in crate::web) async fn of_links(request: PageRequest, body: Body) -> Response {
    submit(request, body, |action| {
        Ok(format!("{}links{}", action.request.root, saved(action, |editor| change_links(editor, action))?))
    })
    .await
}

/// An account that is no longer a consumer by itself leads on to its customer.
fn back_to(
    id: &str,
    action: &Action<'_>,
    edit: impl FnOnce(&mut Editor<'_>) -> Result<()>,
) -> Result<String, HttpError> {
    Ok(action.request.consumer_address(id) + saved(action, edit)?)
}

pub(in crate::web) async fn of_consumer(
    request: PageRequest,
    Path(PathName(id)): Path<PathName>,
    body: Body,
) -> Response {
    submit(request, body, move |action| back_to(&id, action, |editor| change_links(editor, action))).await
}

pub(in crate::web) async fn assign(request: PageRequest, Path(PathName(id)): Path<PathName>, body: Body) -> Response {
    submit(request, body, move |action| {
        let consumer = action.consumer(&id)?;
        back_to(&id, action, |editor| editor.assign(consumer, action.form.get("owner")))
    })
    .await
}

pub(in crate::web) async fn make_customer(
    request: PageRequest,
    Path(PathName(id)): Path<PathName>,
    body: Body,
) -> Response {
    submit(request, body, move |action| {
        let consumer = action.consumer(&id)?;
        let currency = &action.published.snapshot.consumers.currency;
        let details = CustomerDetails {
            name: action.form.get("name").unwrap_or_default().to_owned(),
            owner: action.form.get("owner").map(str::to_owned),
            annual_cents: action.form.get("annual_value").map(|text| edit::annual_cents(text, currency)).transpose()?,
            renewal: action.date("renewal")?,
        };
        back_to(&id, action, |editor| editor.make_customer(consumer, details))
    })
    .await
}
