//! Finds whom a person means, says what would go, and erases it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use super::names::Author;
use super::redact::NameRedactor;
use super::subject::{self, Subject};
use crate::app::context::App;
use crate::app::directory::Directory;
use crate::app::find::{self, Known};
use crate::domain::{AccountId, View};
use crate::facts::{Forgotten, Identifier};
use crate::roster::Roster;
use crate::store::{Mention, Redactor, Store, Trace, Traces};
use crate::support::error::{Error, Result};

/// How many characters of a text are shown on each side of a mention.
const CONTEXT: usize = 40;

/// What forgetting one consumer comes to.
pub(crate) struct Erasure {
    /// Their id and name. `None` if they were forgotten before, and only what was left behind is cleaned.
    pub consumer: Option<(String, String)>,
    pub accounts: BTreeSet<String>,
    /// Their ids and names, also former ones.
    pub ids: BTreeSet<String>,
    pub names: BTreeSet<String>,
    pub rows: BTreeMap<View, u64>,
    pub traces: BTreeMap<Trace, usize>,
    pub passages: Vec<Passage>,
    /// Other consumers who answer to the same name, in words.
    pub namesakes: Option<String>,
    /// Accounts that an earlier roster gave them, and that nobody has today.
    pub former_accounts: Vec<String>,
    /// Ids with notes, whose accounts are not known.
    pub unplaced_ids: Vec<String>,
    forgotten: Forgotten,
    redactor: NameRedactor,
}

/// A place where someone else's text names them, or may.
pub(crate) struct Passage {
    /// Such as `a note on Dune`.
    pub record: String,
    /// The words before the mention, the mention, and the words after it.
    pub text: [String; 3],
    pub is_replaced: bool,
}

impl Erasure {
    /// With `takes_unsure`, people's texts lose every mention that may be theirs.
    pub fn plan(app: &App, wanted: &str, takes_unsure: bool) -> Result<Self> {
        let (directory, mut forgotten) = directory_of(app)?;
        let consumer = resolve(&directory, &forgotten, wanted)?;
        let mut own = consumer.map_or_else(|| forgotten.clone(), |known| accounts_and_ids(&directory, known.id));
        let subject = Subject::find(&directory, &own);
        subject.add_to(&mut own, &directory);
        own.add(Identifier::Name, &wanted.trim().to_lowercase());
        forgotten.digests.extend(own.digests.iter().cloned());

        let mut redactor = NameRedactor::new(&app.store, &directory, &own, None)?;
        if consumer.is_none() {
            // The store no longer knows any name of theirs.
            redactor.add_name(wanted, subject.others(&directory));
        }
        redactor.takes_unsure = takes_unsure;
        let Traces { changes, mentions } = app.store.traces(&forgotten, &redactor)?;
        let mut namesakes = find::matching(directory.consumers(), consumer.map_or(wanted, |known| known.name));
        namesakes.retain(|other| !redactor.is_theirs(other.id));
        Ok(Self {
            consumer: consumer.map(|known| (known.id.to_owned(), known.name.to_owned())),
            rows: subject::stored_rows(&directory, &own),
            traces: changes.iter().map(|change| change.kind).counts().into_iter().collect(),
            passages: passages(&mentions, &redactor, &directory),
            namesakes: (!namesakes.is_empty()).then(|| find::listed(&namesakes)),
            former_accounts: former_accounts(&directory, &subject),
            unplaced_ids: unplaced_ids(&directory, &redactor),
            accounts: subject.accounts,
            ids: subject.ids,
            names: subject.names,
            forgotten,
            redactor,
        })
    }

    /// It gives each copy in the state directory that could not be opened, and so stays as it is.
    pub fn carry_out(&self, app: &App, stop: &CancellationToken) -> Result<Vec<(PathBuf, Error)>> {
        app.store.erase(&self.forgotten, &self.redactor, stop)
    }
}

/// With the roster as its source has it, which may still list those who were forgotten.
fn directory_of(app: &App) -> Result<(Directory, Forgotten)> {
    let history = app.store.read()?;
    let mut directory = Directory::of(&app.store, &app.roster(&history)?)?;
    directory.other_names.extend(app.config.report.company.clone());
    directory.other_names.extend(app.config.products.names().map(str::to_owned));
    Ok((directory, history.forgotten().clone()))
}

/// `None` if they were forgotten before. Another consumer of that name is then meant only by their id, so that
/// running the same command twice never erases two.
fn resolve<'a>(directory: &'a Directory, forgotten: &Forgotten, wanted: &'a str) -> Result<Option<Known<'a>>> {
    let before = Subject::find(directory, forgotten);
    let present = || directory.consumers().filter(|known| !before.ids.contains(known.id));
    let renamed = directory.renamed.iter().filter(|(former, _)| former == wanted).map(|(_, new)| new.as_str());
    if let Some(known) = renamed.chain([wanted]).find_map(|id| present().find(|known| known.id == id)) {
        return Ok(Some(known));
    }
    if was_forgotten(forgotten, wanted) {
        return Ok(None);
    }
    let mut found = find::matching(present(), wanted);
    // A charge without a region has an account of its own, though it is that of the consumer with its locator.
    let is_placed =
        |known: &Known<'_>| known.id != known.account || !AccountId::stored(known.account).region().is_unknown();
    if found.iter().any(is_placed) {
        found.retain(is_placed);
    }
    if found.is_empty() {
        let customers = directory.customers_by_account();
        let former = directory
            .former
            .iter()
            .filter(|entry| !find::matching([Known::from(*entry)].into_iter(), wanted).is_empty());
        // A former id or name stands for whoever has its accounts today.
        let former = former.map(|entry| {
            Known::from(
                customers.get(entry.account.as_str()).copied().filter(|_| !entry.account.is_empty()).unwrap_or(entry),
            )
        });
        found = former.unique_by(|known| known.id).collect();
    }
    let recorded = directory.recorded.iter().any(|id| id == wanted);
    let recorded = recorded.then_some(Known { id: wanted, name: wanted, account: "", account_name: "" });
    find::only(found, wanted)?.or(recorded).map(Some).ok_or_else(|| find::nobody(present(), wanted))
}

fn was_forgotten(forgotten: &Forgotten, wanted: &str) -> bool {
    let (upper, lower) = (wanted.trim().to_uppercase(), wanted.trim().to_lowercase());
    forgotten.has(Identifier::Consumer, wanted)
        || forgotten.has(Identifier::Name, &lower)
        || [Identifier::Account, Identifier::Locator, Identifier::AccountName]
            .into_iter()
            .any(|kind| forgotten.has(kind, &upper))
}

/// A consumer's accounts, and each id that has stood for those accounts and for no other customer's.
fn accounts_and_ids(directory: &Directory, id: &str) -> Forgotten {
    let (latest, customers) = (directory.latest_accounts(), directory.customers_by_account());
    let listed: HashSet<&str> = directory.listed.iter().map(|entry| entry.consumer.as_str()).collect();
    let is_free = |account: &&str| customers.get(account).is_none_or(|customer| customer.consumer == id);
    let mut accounts: BTreeSet<&str> = latest.get(id).into_iter().flatten().copied().filter(is_free).collect();
    accounts.extend(directory.seen.keys().map(|seen| seen.account.as_str()).find(|account| *account == id));

    let former = latest.iter().filter(|(other, own)| {
        !listed.contains(*other) && own.iter().any(|account| accounts.contains(account)) && own.iter().all(is_free)
    });
    let former = former.collect_vec();
    let mut forgotten = Forgotten::default();
    forgotten.add(Identifier::Consumer, id);
    directory
        .renamed
        .iter()
        .filter(|(_, new)| new == id)
        .for_each(|(former, _)| forgotten.add(Identifier::Consumer, former));
    for (former_id, own) in former {
        forgotten.add(Identifier::Consumer, former_id);
        // Today's roster says which accounts a customer on it has. For one who has left it, the last one does.
        if !listed.contains(id) {
            accounts.extend(own);
        }
    }
    accounts.iter().for_each(|account| forgotten.add_account(account));
    forgotten
}

fn former_accounts(directory: &Directory, subject: &Subject) -> Vec<String> {
    let customers = directory.customers_by_account();
    let former =
        directory.former.iter().filter(|entry| subject.ids.contains(&entry.consumer)).map(|entry| &entry.account);
    let is_left = |account: &&String| {
        !account.is_empty() && !subject.accounts.contains(*account) && !customers.contains_key(account.as_str())
    };
    former.filter(is_left).unique().cloned().collect()
}

fn unplaced_ids(directory: &Directory, redactor: &NameRedactor) -> Vec<String> {
    let entries = directory.entries().map(|entry| &entry.consumer);
    let placed: HashSet<&String> = entries.chain(directory.seen.keys().map(|seen| &seen.account)).collect();
    directory.recorded.iter().filter(|id| !placed.contains(id) && !redactor.is_theirs(id)).cloned().collect()
}

fn passages(mentions: &[Mention], redactor: &NameRedactor, directory: &Directory) -> Vec<Passage> {
    let about: HashSet<&str> = mentions.iter().map(|mention| mention.consumer.as_str()).collect();
    let names: BTreeMap<&str, &str> =
        directory.consumers().filter(|known| about.contains(known.id)).map(|known| (known.id, known.name)).collect();
    let mut passages = Vec::new();
    for Mention { record, consumer, text } in mentions {
        let name = names.get(consumer.as_str()).copied().unwrap_or(consumer);
        for found in redactor.names.find(text, Author::Person) {
            let (before, after) = (&text[..found.range.start], &text[found.range.end..]);
            let before = match before.char_indices().nth_back(CONTEXT) {
                Some((start, _)) => format!("…{}", &before[start..]),
                None => before.to_owned(),
            };
            let after = match after.char_indices().nth(CONTEXT) {
                Some((end, _)) => format!("{}…", &after[..end]),
                None => after.to_owned(),
            };
            passages.push(Passage {
                record: format!("{record} {name}").trim_end().to_owned(),
                is_replaced: found.is_sure || redactor.takes_unsure,
                text: [before, text[found.range].to_owned(), after],
            });
        }
    }
    passages
}

/// Erases those whom the app's store has forgotten from another, such as an unpacked backup.
pub(crate) fn erase_from(other: &Store, app: &App, stop: &CancellationToken) -> Result<()> {
    // A store that is being restored may be damaged in any part, and then no longer knows that part.
    let journal = app.store.existing_journal().ok().flatten();
    let forgotten = journal.and_then(|journal| journal.forgotten().ok()).unwrap_or_default();
    if forgotten.is_empty() {
        return Ok(());
    }
    let known =
        directory_of(app).and_then(|(directory, _)| NameRedactor::new(&app.store, &directory, &forgotten, None));
    let redactor =
        NameRedactor::new(other, &Directory::of(other, &Roster::default())?, &forgotten, known.ok().as_ref())?;
    other.erase(&forgotten, &redactor, stop).map(drop)
}
