//! The SQLite file that says what the store holds.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;
use rusqlite::{Connection, Transaction, TransactionBehavior, params};

use super::parts::{self, FactFile};
use crate::config::List;
use crate::domain::{Coverage, Month, Provider, View, Window};
use crate::facts::{FactTable, Forgotten};
use crate::store::database::{RESTORE_HINT, meta};
use crate::store::folder::MANIFEST_FILE;
use crate::support::error::{Context, Error, Result};

#[derive(Clone, Debug, Default)]
pub(in crate::store) struct Manifest {
    pub generation: i64,
    /// The last results of `roster.query` and `contracts.query` as JSON, by the name of their section.
    pub lists: BTreeMap<&'static str, String>,
    /// By name. That of a config without `[[providers]]` has the empty name.
    pub providers: BTreeMap<String, ProviderManifest>,
    pub forgotten: Forgotten,
}

/// What is stored of one provider account.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::store) struct ProviderManifest {
    pub identity: Option<Provider>,
    /// The last inventory for the delivery checks, as JSON.
    pub inventory: Option<String>,
    pub parts: BTreeMap<(FactTable, Month), FactFile>,
    pub covered: BTreeMap<View, Coverage>,
    pub collected: BTreeMap<View, Coverage>,
}

pub(in crate::store) fn generation(db: &Connection) -> Result<i64> {
    Ok(db.query_row("SELECT value FROM meta WHERE key = 'generation'", [], |row| row.get(0))?)
}

impl Manifest {
    pub fn load(db: &mut Connection) -> Result<Self> {
        let db = db.transaction()?;
        Self::read(&db).context(|| format!("{MANIFEST_FILE} is damaged")).map_err(|error| error.hint(RESTORE_HINT))
    }

    fn read(db: &Connection) -> Result<Self> {
        let mut providers = BTreeMap::<String, ProviderManifest>::new();
        let mut statement = db.prepare("SELECT provider, fact_table, month, checksum FROM parts")?;
        for row in statement.query_map([], |row| <(String, String, NaiveDate, String)>::try_from(row))? {
            let (provider, name, month, checksum) = row?;
            let part = FactFile::named(&name, Month::of(month), checksum);
            let part = part.ok_or_else(|| Error::new(format!("it names an unknown table, {name:?}")))?;
            providers.entry(provider).or_default().parts.insert((part.table, part.month), part);
        }
        let mut statement = db.prepare("SELECT provider, kind, view_name, first_day, last_day FROM days")?;
        for row in statement.query_map([], |row| <(String, String, String, NaiveDate, NaiveDate)>::try_from(row))? {
            let (provider, kind, name, first, last) = row?;
            let ProviderManifest { covered, collected, .. } = providers.entry(provider).or_default();
            if let Some(view) = View::ALL.into_iter().find(|view| view.name() == name) {
                let days = if kind == "covered" { covered } else { collected }.entry(view).or_default();
                *days = days.with(Window::new(first, last));
            }
        }
        let mut statement = db.prepare("SELECT name, identity, inventory FROM providers")?;
        for row in statement.query_map([], |row| <(String, Option<String>, Option<String>)>::try_from(row))? {
            let (name, identity, inventory) = row?;
            let provider = providers.entry(name).or_default();
            (provider.identity, provider.inventory) =
                (identity.as_deref().map(serde_json::from_str).transpose()?, inventory);
        }
        providers.retain(|_, provider| *provider != ProviderManifest::default());

        let forgotten =
            db.prepare("SELECT digest FROM forgotten")?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let manifest = Self {
            generation: generation(db)?,
            lists: lists(db)?,
            providers,
            forgotten: Forgotten { digests: forgotten },
        };
        if manifest.generation > 0 && meta(db, "checksum")? != Some(manifest.checksum()) {
            return Err(Error::new("its contents do not match their checksum"));
        }
        Ok(manifest)
    }

    /// Replaces the stored manifest with this one. This is the commit point.
    pub fn save(&self, db: &mut Connection) -> Result<()> {
        let db = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        self.write(&db)?;
        Ok(db.commit()?)
    }

    /// The same, within a transaction that changes more.
    pub fn write(&self, db: &Transaction<'_>) -> Result<()> {
        db.execute_batch("DELETE FROM parts; DELETE FROM days; DELETE FROM providers;")?;
        for (name, provider) in &self.providers {
            for part in provider.parts.values() {
                let values = params![part.table_name(), part.month.first_day(), part.checksum, name];
                db.prepare_cached("INSERT INTO parts VALUES (?1, ?2, ?3, ?4)")?.execute(values)?;
            }
            for (kind, view, run) in provider.runs() {
                db.execute(
                    "INSERT INTO days VALUES (?1, ?2, ?3, ?4, ?5)",
                    params![kind, view.name(), run.first, run.last, name],
                )?;
            }
            let identity = provider.identity.as_ref().map(serde_json::to_string).transpose()?;
            db.execute("INSERT INTO providers VALUES (?1, ?2, ?3)", params![name, identity, provider.inventory])?;
        }
        for section_and_json in &self.lists {
            db.execute("REPLACE INTO meta VALUES (?1, ?2)", section_and_json)?;
        }
        for digest in &self.forgotten.digests {
            db.execute("INSERT OR IGNORE INTO forgotten VALUES (?1)", [digest])?;
        }
        db.execute(
            "REPLACE INTO meta VALUES ('generation', ?1), ('checksum', ?2)",
            params![self.generation, self.checksum()],
        )?;
        Ok(())
    }

    /// Every file once, though two providers may have one with the same contents.
    pub fn parts(&self) -> impl Iterator<Item = &FactFile> {
        self.providers.values().flat_map(|provider| provider.parts.values()).unique_by(|part| part.file_name())
    }

    /// SQLite does not notice a changed byte, and a lost row here would read as silence.
    fn checksum(&self) -> String {
        let mut lines: Vec<String> = self.lists.values().chain(&self.forgotten.digests).cloned().collect();
        for (name, provider) in &self.providers {
            let parts = provider.parts.values().map(FactFile::file_name);
            let runs = provider.runs().map(|(kind, view, run)| format!("{kind} {view} {} {}", run.first, run.last));
            lines.extend(parts.chain(runs).chain(provider.inventory.clone()).map(|line| format!("{name}{line}")));
        }
        lines.sort_unstable();
        parts::checksum(lines.join("\n").as_bytes())
    }
}

impl ProviderManifest {
    /// Makes one month of a view as it is in another manifest: its files, and which of its days were read.
    pub fn take_month(&mut self, view: View, month: Month, other: &Self) {
        for key in FactTable::of(view).iter().map(|&table| (table, month)) {
            self.parts.remove(&key);
            self.parts.extend(other.parts.get(&key).map(|part| (key, part.clone())));
        }
        for (ours, theirs) in [(&mut self.covered, &other.covered), (&mut self.collected, &other.collected)] {
            let (days, month): (&mut Coverage, Coverage) =
                (ours.entry(view).or_default(), [month.window()].into_iter().collect());
            let outside = days.runs().iter().flat_map(|&run| month.gaps_in(run).runs().to_vec());
            let inside = theirs
                .get(&view)
                .into_iter()
                .flat_map(Coverage::runs)
                .flat_map(|&run| month.within(run).runs().to_vec());
            *days = outside.chain(inside).collect();
        }
    }

    fn runs(&self) -> impl Iterator<Item = (&'static str, View, Window)> {
        [("covered", &self.covered), ("collected", &self.collected)].into_iter().flat_map(|(kind, views)| {
            views.iter().flat_map(move |(&view, days)| days.runs().iter().map(move |&run| (kind, view, run)))
        })
    }
}

fn lists(db: &Connection) -> Result<BTreeMap<&'static str, String>> {
    let stored = |list: List| Ok(meta(db, list.section())?.map(|json| (list.section(), json)));
    [List::Roster, List::Contracts].into_iter().filter_map(|list| stored(list).transpose()).collect()
}
