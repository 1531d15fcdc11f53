//! Reads and writes the alert state. Each run replaces all of it, in the transaction that queues its messages.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension, Row, params};

use super::alert_state::{AlertState, Episode, Incident, JudgedCustomer, JudgedSettings, Told, UsualUse};
use super::journal::Journal;
use super::tables::{self, Role};
use crate::domain::OutageScope;
use crate::support::error::{Context, Result};

impl Journal {
    pub fn alert_state(&self) -> Result<AlertState> {
        // One transaction, so that all tables are of one run.
        load(&*self.0.unchecked_transaction()?)
    }
}

pub(in crate::store) fn load(db: &Connection) -> Result<AlertState> {
    read(db).context(|| "cannot read the alert state")
}

fn each_row(db: &Connection, table: &str, take: impl FnMut(&Row<'_>) -> Result<()>) -> Result<()> {
    db.prepare(&format!("SELECT * FROM {table} ORDER BY rowid"))?.query_and_then([], take)?.collect()
}

fn read(db: &Connection) -> Result<AlertState> {
    let mut state = db.query_row("SELECT * FROM alert_runs", [], last_run).optional()?.unwrap_or_default();
    each_row(db, "judged_customers", |row| {
        let (id, accounts, owner, terms, absent_since): (_, String, _, _, _) = row.try_into()?;
        let accounts = accounts.split_whitespace().map(str::to_owned).collect();
        state.customers.insert(id, JudgedCustomer { accounts, owner, terms, absent_since });
        Ok(())
    })?;
    each_row(db, "removed_accounts", |row| {
        state.removed_accounts.insert(row.get(0)?);
        Ok(())
    })?;
    each_row(db, "episodes", |row| {
        state.episodes.entry(row.get("consumer")?).or_default().push(episode(row)?);
        Ok(())
    })?;
    each_row(db, "told", |row| {
        let (kind, subject, day): (String, String, _) = row.try_into()?;
        state.told.insert(kind.parse()?, &subject, day);
        Ok(())
    })?;
    state.incidents = incidents(db)?;
    Ok(state)
}

fn last_run(row: &Row<'_>) -> rusqlite::Result<AlertState> {
    let (last_run, ran_for_the_future, runs, judged_on, cost_settled, rules, config, has_roster) = row.try_into()?;
    let settings = Option::zip(rules, config).map(|(rules, config)| JudgedSettings { rules, config, has_roster });
    Ok(AlertState { last_run, ran_for_the_future, runs, judged_on, cost_settled, settings, ..AlertState::default() })
}

fn episode(row: &Row<'_>) -> Result<Episode> {
    let told = match row.get::<_, Option<String>>("told_kind")? {
        Some(kind) => Some(Told { on: row.get("told_on")?, kind: kind.parse()?, may_remind: row.get("may_remind")? }),
        None => None,
    };
    let usual_days = row.get::<_, Option<u32>>("usual_days")?.map(UsualUse::ActiveDays);
    let usual_users = row.get::<_, Option<u32>>("usual_users")?.map(UsualUse::Users);
    Ok(Episode {
        kind: row.get::<_, String>("kind")?.parse()?,
        product: row.get("product")?,
        since: row.get("since")?,
        opened_on: row.get("opened_on")?,
        last_open_on: row.get("last_open_on")?,
        told,
        query_before: row.get("query_before")?,
        last_query: row.get("last_query")?,
        pause_days: row.get("pause_days")?,
        usual: usual_days.or(usual_users),
        recovered_on: row.get("recovered_on")?,
    })
}

fn incidents(db: &Connection) -> Result<Vec<Incident>> {
    let mut incidents = BTreeMap::<i64, Incident>::new();
    each_row(db, "incidents", |row| {
        let (id, region, product, since, opened_on, hold_until, over_on) = row.try_into()?;
        let scope = match (region, product) {
            (Some(region), _) => OutageScope::Region(region),
            (None, Some(product)) => OutageScope::Product(product),
            (None, None) => OutageScope::Everyone,
        };
        let (stopped, affected) = Default::default();
        incidents.insert(id, Incident { scope, since, opened_on, hold_until, stopped, affected, over_on });
        Ok(())
    })?;
    each_row(db, "incident_consumers", |row| {
        let (id, consumer, has_stopped): (i64, String, bool) = row.try_into()?;
        if let Some(incident) = incidents.get_mut(&id) {
            if has_stopped {
                incident.stopped.insert(consumer.clone());
            }
            incident.affected.insert(consumer);
        }
        Ok(())
    })?;
    Ok(incidents.into_values().collect())
}

/// Call it within a transaction.
pub(in crate::store) fn save(db: &Connection, state: &AlertState) -> Result<()> {
    for table in tables::with_role(Role::AlertState) {
        db.execute(&format!("DELETE FROM {}", table.name), [])?;
    }
    let AlertState { last_run, ran_for_the_future, runs, judged_on, cost_settled, settings, .. } = state;
    let (rules, config) = settings.as_ref().map(|settings| (settings.rules, &settings.config)).unzip();
    let has_roster = settings.as_ref().is_some_and(|settings| settings.has_roster);
    db.execute(
        "INSERT INTO alert_runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
        params![last_run, ran_for_the_future, runs, judged_on, cost_settled, rules, config, has_roster],
    )?;
    let mut insert = db.prepare("INSERT INTO judged_customers VALUES (?1, ?2, ?3, ?4, ?5)")?;
    for (id, JudgedCustomer { accounts, owner, terms, absent_since }) in &state.customers {
        insert.execute(params![id, accounts.join(" "), owner, terms, absent_since])?;
    }
    for account in &state.removed_accounts {
        db.execute("INSERT INTO removed_accounts VALUES (?1)", [account])?;
    }
    for ((kind, subject), day) in &state.told.0 {
        db.execute("INSERT INTO told VALUES (?1, ?2, ?3)", params![<&str>::from(kind), subject, day])?;
    }
    save_episodes(db, &state.episodes)?;
    save_incidents(db, &state.incidents)
}

fn save_episodes(db: &Connection, episodes: &BTreeMap<String, Vec<Episode>>) -> Result<()> {
    let mut insert = db.prepare(&format!("INSERT INTO episodes VALUES ({})", ["?"; 15].join(", ")))?;
    for (consumer, episode) in episodes.iter().flat_map(|(id, own)| own.iter().map(move |episode| (id, episode))) {
        let (usual_days, usual_users) = match episode.usual {
            Some(UsualUse::ActiveDays(days)) => (Some(days), None),
            Some(UsualUse::Users(users)) => (None, Some(users)),
            None => (None, None),
        };
        insert.execute(params![
            consumer,
            episode.kind.name(),
            episode.product,
            episode.since,
            episode.opened_on,
            episode.last_open_on,
            episode.told.map(|told| told.on),
            episode.told.map(|told| told.kind.name()),
            episode.told.is_some_and(|told| told.may_remind),
            episode.query_before,
            episode.last_query,
            episode.pause_days,
            usual_days,
            usual_users,
            episode.recovered_on,
        ])?;
    }
    Ok(())
}

fn save_incidents(db: &Connection, incidents: &[Incident]) -> Result<()> {
    let mut add_consumer = db.prepare("INSERT INTO incident_consumers VALUES (?1, ?2, ?3)")?;
    for (id, Incident { scope, since, opened_on, hold_until, stopped, affected, over_on }) in (0..).zip(incidents) {
        let (region, product) = match scope {
            OutageScope::Everyone => (None, None),
            OutageScope::Region(region) => (Some(region), None),
            OutageScope::Product(product) => (None, Some(product)),
        };
        db.execute(
            "INSERT INTO incidents VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            params![id, region, product, since, opened_on, hold_until, over_on],
        )?;
        for consumer in stopped.union(affected) {
            add_consumer.execute(params![id, consumer, stopped.contains(consumer)])?;
        }
    }
    Ok(())
}
