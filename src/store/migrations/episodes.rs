//! Fills the tables of format 6 from the JSON value and the English timeline that earlier formats had.
//!
//! It has its own types and its own SQL, so that later changes to the tables leave it as it is.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use rusqlite::{OptionalExtension, Transaction, params};
use rusqlite_migration::HookResult;
use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    last_run: Option<NaiveDate>,
    ran_for_the_future: bool,
    runs: i64,
    basis: Option<Basis>,
    judged_on: Option<NaiveDate>,
    removed: BTreeSet<String>,
    episodes: BTreeMap<String, StatusEpisode>,
    signals: BTreeMap<String, Vec<SignalEpisode>>,
    follow_ups: BTreeSet<String>,
    absent: BTreeMap<String, Absent>,
    recovered: BTreeMap<String, NaiveDate>,
    incidents: Vec<Incident>,
    is_stale: bool,
    stale_providers: BTreeSet<String>,
    cost: Cost,
    delivery: BTreeMap<String, NaiveDate>,
}

#[derive(Deserialize)]
struct Basis {
    #[serde(default)]
    rules: u32,
    settings: String,
    roster: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct StatusEpisode {
    trouble: String,
    opened_on: NaiveDate,
    last_seen: LastSeen,
    pause_days: i64,
    /// An object with one key, which names what declined.
    decline: Option<BTreeMap<String, Decline>>,
    troubled_on: NaiveDate,
    told: Option<Told>,
}

/// Format 1 stored this as an array of two, which serde reads into a struct too.
#[derive(Deserialize)]
struct LastSeen {
    before: Option<NaiveDate>,
    latest: Option<NaiveDate>,
}

#[derive(Deserialize)]
struct Decline {
    usual: i64,
}

#[derive(Deserialize)]
struct Told {
    on: NaiveDate,
    trouble: String,
    may_remind: bool,
}

#[derive(Deserialize)]
struct SignalEpisode {
    kind: String,
    product: Option<String>,
    since: NaiveDate,
    last_open_on: NaiveDate,
    told_on: NaiveDate,
    may_remind: bool,
}

#[derive(Deserialize)]
struct Absent {
    since: NaiveDate,
    row: String,
    episode: Option<StatusEpisode>,
    #[serde(default)]
    signals: Option<Vec<SignalEpisode>>,
}

#[derive(Deserialize)]
struct Incident {
    scope: String,
    since: NaiveDate,
    opened_on: NaiveDate,
    hold_until: NaiveDate,
    stopped: BTreeSet<String>,
    affected: BTreeSet<String>,
    over_on: Option<NaiveDate>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cost {
    settled: Option<NaiveDate>,
    regions: BTreeSet<String>,
    spikes: BTreeMap<String, NaiveDate>,
    levels: BTreeMap<String, NaiveDate>,
    budgets: BTreeMap<String, String>,
}

pub(super) fn fill(db: &Transaction<'_>) -> HookResult {
    let sql = "DELETE FROM meta WHERE key = 'alert_state' RETURNING CAST(value AS BLOB)";
    if let Some(json) = db.query_row(sql, [], |row| row.get::<_, Vec<u8>>(0)).optional()? {
        match serde_json::from_slice::<State>(&json) {
            Ok(state) => {
                add_runs_and_customers(db, &state)?;
                add_episodes(db, &state)?;
                add_incidents(db, &state.incidents)?;
                add_told(db, &state)?;
            }
            Err(error) => {
                db.execute("INSERT INTO unreadable_alert_state VALUES (?1)", [String::from_utf8_lossy(&json)])?;
                tracing::warn!(
                    "the alert state cannot be read ({error}), so alerts start again from a baseline; \
                     the manifest keeps it in the table unreadable_alert_state"
                );
            }
        }
    }
    add_events(db)?;
    Ok(db.execute_batch("DROP TABLE timeline")?)
}

fn add_runs_and_customers(db: &Transaction<'_>, state: &State) -> rusqlite::Result<()> {
    let basis = state.basis.as_ref();
    let roster = basis.and_then(|basis| basis.roster.as_ref());
    let (rules, settings) = basis.map(|basis| (basis.rules, &basis.settings)).unzip();
    let State { last_run, ran_for_the_future, runs, judged_on, cost, .. } = state;
    db.execute(
        "INSERT INTO alert_runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
        params![last_run, ran_for_the_future, runs, judged_on, cost.settled, rules, settings, roster.is_some()],
    )?;
    let present = roster.into_iter().flatten().map(|(id, row)| (id, row, None));
    let absent = state.absent.iter().map(|(id, absent)| (id, &absent.row, Some(absent.since)));
    for (id, row, absent_since) in absent.chain(present) {
        // A row was a JSON array of the accounts, the owner, and the other terms.
        let mut cells = serde_json::from_str::<Vec<Value>>(row).unwrap_or_default().into_iter();
        let accounts = cells.next().and_then(|accounts| serde_json::from_value::<Vec<String>>(accounts).ok());
        let owner = cells.next().and_then(|owner| serde_json::from_value::<String>(owner).ok());
        db.execute(
            "REPLACE INTO judged_customers VALUES (?1, ?2, ?3, ?4, ?5)",
            params![
                id,
                accounts.unwrap_or_default().join(" "),
                owner,
                cells.collect::<Value>().to_string(),
                absent_since
            ],
        )?;
    }
    for account in &state.removed {
        db.execute("INSERT INTO removed_accounts VALUES (?1)", [account])?;
    }
    Ok(())
}

fn add_episodes(db: &Transaction<'_>, state: &State) -> rusqlite::Result<()> {
    let of_absent = state.absent.iter().filter_map(|(id, absent)| Some((id, absent.episode.as_ref()?)));
    for (id, episode) in state.episodes.iter().chain(of_absent) {
        let StatusEpisode { trouble, opened_on, last_seen, pause_days, decline, troubled_on, told } = episode;
        let usual = |name: &str| Some(decline.as_ref()?.get(name)?.usual);
        let (told_on, told_kind) = told.as_ref().map(|told| (told.on, &told.trouble)).unzip();
        let may_remind = told.as_ref().is_some_and(|told| told.may_remind);
        db.execute(
            "INSERT INTO episodes VALUES (?1, ?2, NULL, NULL, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, NULL)",
            params![
                id,
                trouble,
                opened_on,
                troubled_on,
                told_on,
                told_kind,
                may_remind,
                last_seen.before,
                last_seen.latest,
                pause_days,
                usual("ActiveDays"),
                usual("Users")
            ],
        )?;
    }
    let of_absent = state.absent.iter().filter_map(|(id, absent)| Some((id, absent.signals.as_ref()?)));
    for (id, episodes) in state.signals.iter().chain(of_absent) {
        for SignalEpisode { kind, product, since, last_open_on, told_on, may_remind } in episodes {
            db.execute(
                "INSERT INTO episodes VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?5, ?2, ?7, NULL, NULL, 0, NULL, NULL, NULL)",
                params![id, kind, product, since, told_on, last_open_on, may_remind],
            )?;
        }
    }
    // Only the day of a recovery was kept. Each was of a kind that leaves a dip in the figures, as a silence does.
    for (id, day) in &state.recovered {
        db.execute(
            "INSERT INTO episodes VALUES (?1, 'dormant', NULL, NULL, ?2, ?2, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL, ?2)",
            params![id, day],
        )?;
    }
    Ok(())
}

fn add_incidents(db: &Transaction<'_>, incidents: &[Incident]) -> rusqlite::Result<()> {
    for (id, Incident { scope, since, opened_on, hold_until, stopped, affected, over_on }) in (0..).zip(incidents) {
        let [region, product] = ["consumers in ", "consumers of "].map(|start| scope.strip_prefix(start));
        db.execute(
            "INSERT INTO incidents VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            params![id, region, product, since, opened_on, hold_until, over_on],
        )?;
        for consumer in stopped.union(affected) {
            let values = params![id, consumer, stopped.contains(consumer)];
            db.execute("INSERT INTO incident_consumers VALUES (?1, ?2, ?3)", values)?;
        }
    }
    Ok(())
}

fn add_told(db: &Transaction<'_>, state: &State) -> rusqlite::Result<()> {
    let last_run = state.last_run.unwrap_or_default();
    let add = |kind: &str, subject: &str, day| db.execute("INSERT INTO told VALUES (?1, ?2, ?3)", (kind, subject, day));
    let undated =
        [("follow_up", &state.follow_ups), ("stale_provider", &state.stale_providers), ("region", &state.cost.regions)];
    for (kind, subjects) in undated {
        subjects.iter().try_for_each(|subject| add(kind, subject, last_run).map(drop))?;
    }
    let dated = [("failed_check", &state.delivery), ("spike", &state.cost.spikes), ("cost_level", &state.cost.levels)];
    for (kind, subjects) in dated {
        subjects.iter().try_for_each(|(subject, day)| add(kind, subject, *day).map(drop))?;
    }
    for (budget, standing) in &state.cost.budgets {
        match standing.as_str() {
            "over" => add("over_budget", budget, last_run)?,
            "forecast_over" => add("forecast_over_budget", budget, last_run)?,
            _ => 0,
        };
    }
    if state.is_stale {
        add("stale_usage", "", last_run)?;
    }
    Ok(())
}

/// What an event's title was, after `Alert raised: `, with its kind and its signal.
const ALERT_TITLES: [(&str, &str, &str); 15] = [
    ("Cancelled", "alert", "cancelled"),
    ("Uninstalled", "alert", "uninstalled"),
    ("Gone quiet", "alert", "dormant"),
    ("Volume down", "alert", "volume_drop"),
    ("Trial ending", "alert", "trial_ending"),
    ("Product dropped", "alert", "product_dropped"),
    ("Declining", "alert", "declining"),
    ("Not started", "alert", "never_activated"),
    ("Moved", "alert", "moved"),
    ("Expanding", "alert", "expanding"),
    ("Reminder", "reminder", ""),
    ("Recovered", "recovery", ""),
    ("Started", "recovery", "never_activated"),
    ("Purchased", "recovery", "trial_ending"),
    ("Follow-up due", "follow_up", ""),
];

fn add_events(db: &Transaction<'_>) -> rusqlite::Result<()> {
    let mut timeline = db.prepare("SELECT consumer, at, day, title, text, author FROM timeline")?;
    let mut insert = db.prepare("INSERT OR IGNORE INTO events VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)")?;
    for row in timeline.query_map([], |row| <(String, String, String, String, String, String)>::try_from(row))? {
        let (consumer, at, day, title, mut text, author) = row?;
        let (mut signal, mut until, mut previous_owner) = ("", None, String::new());
        let raised = ALERT_TITLES.iter().find(|(label, ..)| title.strip_prefix("Alert raised: ") == Some(label));
        let kind = if let Some((_, kind, name)) = raised {
            signal = if text.starts_with("Purchased") && text.contains(" again on ") { "cancelled" } else { name };
            kind
        } else if let Some(date) = title.strip_prefix("Snoozed through ") {
            let earlier = date.strip_suffix(", at some time up to this day");
            until = earlier.map_or_else(|| NaiveDate::parse_from_str(date, "%e %b %Y"), str::parse).ok();
            if earlier.is_some() { "snoozed_earlier" } else { "snoozed" }
        } else if title == "Snooze ended early" {
            "snooze_cleared"
        } else if title == "New owner" {
            let owners = text.strip_prefix("From ").and_then(|owners| owners.strip_suffix('.')?.split_once(" to "));
            let named = |owner: &str| if owner == "nobody" { String::new() } else { owner.to_owned() };
            (previous_owner, text) =
                owners.map_or((String::new(), text.clone()), |(from, to)| (named(from), named(to)));
            "new_owner"
        } else {
            text = format!("{title}: {text}");
            "alert"
        };
        let name = author.strip_suffix(" (self-declared)");
        let (name, is_verified) = (name.unwrap_or(&author), name.is_none() && !author.is_empty());
        insert.execute(params![consumer, at, day, kind, signal, until, previous_owner, text, name, is_verified])?;
    }
    Ok(())
}
