//! Finds the consumer that a person means.

use itertools::Itertools;

use crate::analysis::{Consumer, Consumers};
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

/// By id, else by name, account or locator, in any letter case. It never picks one of several.
pub fn consumer<'a>(consumers: &'a Consumers, wanted: &str) -> Result<&'a Consumer> {
    if let Some(consumer) = consumers.by_id(wanted) {
        return Ok(consumer);
    }
    let known = |consumer: &'a Consumer, account: &'a str| Known {
        id: &consumer.id,
        name: &consumer.name,
        account,
        account_name: consumer.account_name.as_deref().unwrap_or_default(),
    };
    let accounts =
        consumers.iter().flat_map(|consumer| consumer.accounts.iter().map(move |own| known(consumer, &own.account)));
    let all = || consumers.iter().map(|consumer| known(consumer, ""));
    let found = only(matching(all().chain(accounts), wanted), wanted)?;
    found.and_then(|known| consumers.by_id(known.id)).ok_or_else(|| nobody(all(), wanted))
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
