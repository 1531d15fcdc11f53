//! Finds the consumer that a person means.

use std::sync::Arc;

use itertools::Itertools;

use super::context::App;
use crate::analysis::{AccountUse, Consumer, Consumers, Identities};
use crate::domain::AccountId;
use crate::roster::Roster;
use crate::store::Reader;
use crate::support::error::{Error, Result};
use crate::support::format;

/// One way in which a consumer is named. A part that is not known is empty.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub account: &'a str,
    /// `ORGANIZATION.ACCOUNT`.
    pub account_name: &'a str,
}

/// By id or a former one, else by name, account or locator, in any letter case. It never picks one of several.
pub fn consumer<'a>(consumers: &'a Consumers, roster: &Roster, wanted: &str) -> Result<&'a Consumer> {
    among(consumers, roster, wanted, |_| true)?
        .ok_or_else(|| nobody(consumers.iter().map(|consumer| known(consumer, None)), wanted))
}

/// A consumer, with today's roster.
pub struct Named {
    pub id: String,
    pub name: String,
    pub roster: Arc<Roster>,
}

/// The same as [`consumer`], without judging anyone. `roster` has been linked.
pub fn named(app: &App, history: &Reader, roster: Roster, wanted: &str) -> Result<Named> {
    let inputs = app.inputs_without_records(history, roster)?;
    let (id, name) = match inputs.customer(wanted).and_then(|customer| customer.name.clone()) {
        // The roster alone says who this is.
        Some(name) => (wanted.to_owned(), name),
        None => identity(&Identities::to_search(history, &inputs, app.today())?, &inputs.roster, wanted)?,
    };
    Ok(Named { id, name, roster: inputs.roster })
}

/// It gives their id and their name.
fn identity(identities: &Identities<'_>, roster: &Roster, wanted: &str) -> Result<(String, String)> {
    let named = |id: &str| Some((id.to_owned(), identities.name_of(id)?.to_owned()));
    if let Some(found) = named(wanted) {
        return Ok(found);
    }
    let accounts = identities.accounts();
    let known = |id| Some(Known { id, name: identities.name_of(id)?, account: "", account_name: "" });
    let by_account = accounts.iter().filter_map(|own| {
        Some(Known {
            account: &own.account,
            account_name: own.account_name.as_deref().unwrap_or_default(),
            ..known(&own.consumer)?
        })
    });
    let everyone = by_account.chain(identities.ids().filter_map(known)).sorted_by_key(|known| known.id);
    let found = only(matching(everyone.clone(), wanted), wanted)?;
    named(found.map_or(roster.current_id(wanted), |known| known.id)).ok_or_else(|| nobody(everyone, wanted))
}

/// The same as [`consumer`], but the roster's customers come before the accounts that have their names.
pub fn customer<'a>(consumers: &'a Consumers, roster: &Roster, wanted: &str) -> Result<&'a Consumer> {
    among(consumers, roster, wanted, |consumer| consumer.is_on_roster)?
        .map_or_else(|| consumer(consumers, roster, wanted), Ok)
}

/// By its id, its locator or its `ORGANIZATION.ACCOUNT`, in any letter case.
pub fn account(consumers: &Consumers, wanted: &str) -> Result<AccountId> {
    let upper = wanted.trim().to_uppercase();
    let as_name =
        if upper.contains('.') { upper.replace('-', "_") } else { upper.replacen('-', ".", 1).replace('-', "_") };
    let is_wanted = |own: &&AccountUse| {
        own.account.strip_suffix(&upper).is_some_and(|start| start.is_empty() || start.ends_with('.'))
            || own.account_name.as_ref().is_some_and(|name| name.to_uppercase() == as_name)
    };
    let found = consumers
        .iter()
        .flat_map(|consumer| &consumer.accounts)
        .filter(is_wanted)
        .filter_map(AccountUse::id)
        .collect_vec();
    match &found[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::usage(format!("no account is called {:?}", format::clipped(wanted, 120)))
            .hint("give its locator or its ORGANIZATION.ACCOUNT; `sharepulse export accounts` lists them")),
        several => {
            Err(Error::usage(format!("{wanted:?} could be {}", format::list(several.iter().map(AccountId::as_str), 5)))
                .hint("name one in full"))
        }
    }
}

fn known<'a>(consumer: &'a Consumer, account: Option<&'a AccountUse>) -> Known<'a> {
    Known {
        id: &consumer.id,
        name: &consumer.name,
        account: account.map_or("", |own| &own.account),
        account_name: account.and_then(|own| own.account_name.as_deref()).unwrap_or_default(),
    }
}

fn among<'a>(
    consumers: &'a Consumers,
    roster: &Roster,
    wanted: &str,
    counts: fn(&&Consumer) -> bool,
) -> Result<Option<&'a Consumer>> {
    if let Some(consumer) = consumers.by_id(wanted) {
        return Ok(Some(consumer));
    }
    let ways = |consumer: &'a Consumer| {
        consumer.accounts.iter().map(Some).chain([None]).map(move |account| known(consumer, account))
    };
    let found = only(matching(consumers.iter().filter(counts).flat_map(ways), wanted), wanted)?;
    Ok(consumers.by_id(found.map_or(roster.current_id(wanted), |known| known.id)))
}

/// Each consumer once.
pub(super) fn matching<'a>(known: impl Iterator<Item = Known<'a>>, wanted: &str) -> Vec<Known<'a>> {
    let wanted = wanted.trim().to_lowercase();
    let is_wanted = |known: &Known<'_>| {
        let account = known.account.to_lowercase();
        [known.id, known.name, known.account_name].iter().any(|text| text.to_lowercase() == wanted)
            || account.strip_suffix(&wanted).is_some_and(|start| start.is_empty() || start.ends_with('.'))
    };
    known.filter(|known| !wanted.is_empty() && is_wanted(known)).unique_by(|known| known.id).collect()
}

/// Several are an error.
pub(super) fn only<'a>(found: Vec<Known<'a>>, wanted: &str) -> Result<Option<Known<'a>>> {
    match found[..] {
        [] | [_] => Ok(found.first().copied()),
        _ => Err(Error::usage(format!("{wanted:?} could be {}", listed(&found))).hint("name one by its id")),
    }
}

/// The error for a name that matches nobody, with those that come near it.
pub(super) fn nobody<'a>(known: impl Iterator<Item = Known<'a>>, wanted: &str) -> Error {
    let lower = wanted.trim().to_lowercase();
    let is_near = |known: &Known<'_>| {
        let name = known.name.to_lowercase();
        name.contains(&lower) || strsim::jaro_winkler(&name, &lower) > 0.88
    };
    let hint = match known.filter(is_near).unique_by(|known| known.id).collect_vec() {
        near if near.is_empty() => "`sharepulse export consumers` lists them".to_owned(),
        near => format!("there is {}", listed(&near)),
    };
    Error::usage(format!("no consumer is called {wanted:?}")).hint(hint)
}

pub(super) fn listed(consumers: &[Known<'_>]) -> String {
    format::list(consumers.iter().map(|known| format::one_line(&format!("{} ({})", known.id, known.name), 120)), 5)
}
