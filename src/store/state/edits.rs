//! The part of the journal that holds what people have changed in the roster.

use rusqlite::{Connection, Row, Transaction, TransactionBehavior, params};

use super::forgotten::refuse_if_forgotten;
use super::journal::{Journal, TOUCH};
use crate::domain::{AccountId, Author};
use crate::roster::{CustomerDetails, Edit, EditKind, EditState, Stamp};
use crate::support::error::{Error, Result};

fn stamp(row: &Row<'_>, prefix: &str) -> Result<Stamp> {
    let column = |name| format!("{prefix}{name}");
    let author = Author { name: row.get(&*column("author"))?, is_verified: row.get(&*column("author_verified"))? };
    Ok(Stamp { author, at: row.get(&*column("at"))?, day: row.get(&*column("day"))? })
}

fn edit(row: &Row<'_>) -> Result<Edit> {
    let account = AccountId::stored(&row.get::<_, String>("account")?);
    let owner: String = row.get("owner")?;
    let change = match row.get::<_, String>("kind")?.as_str() {
        "link" => EditKind::Link(account),
        "unlink" => EditKind::Unlink(account),
        "reject" => EditKind::Reject(account),
        "assign" => EditKind::Assign(owner),
        "customer" => {
            let details = CustomerDetails {
                name: row.get("name")?,
                owner: Some(owner).filter(|owner| !owner.is_empty()),
                annual_cents: row.get::<_, Option<i64>>("annual_cents")?.map(i64::unsigned_abs),
                renewal: row.get("renewal")?,
            };
            EditKind::Customer(account, details)
        }
        other => return Err(Error::new(format!("an edit of the roster has the unknown kind {other:?}"))),
    };
    let state = match (row.get("has_ended")?, row.get::<_, Option<String>>("end_author")?) {
        (false, _) => EditState::InForce,
        (true, Some(_)) => EditState::Undone(stamp(row, "end_")?),
        (true, None) => EditState::Overruled,
    };
    Ok(Edit {
        id: row.get("id")?,
        consumer: row.get("consumer")?,
        replaced: row.get("replaced")?,
        made: stamp(row, "")?,
        change,
        state,
    })
}

fn insert(db: &Connection, edit: &Edit) -> Result<()> {
    let Edit { id, consumer, change, replaced, made: Stamp { author, at, day }, .. } = edit;
    let CustomerDetails { name, owner, annual_cents, renewal } = match change {
        EditKind::Customer(_, details) => details.clone(),
        EditKind::Assign(owner) => CustomerDetails { owner: Some(owner.clone()), ..CustomerDetails::default() },
        EditKind::Link(_) | EditKind::Unlink(_) | EditKind::Reject(_) => CustomerDetails::default(),
    };
    let account = edit.account().map_or("", AccountId::as_str);
    refuse_if_forgotten(db, consumer)?;
    refuse_if_forgotten(db, account)?;
    db.prepare_cached(&format!("INSERT INTO roster_edits VALUES ({})", ["?"; 13].join(", ")))?.execute(params![
        id,
        consumer,
        change.name(),
        account,
        name,
        owner.unwrap_or_default(),
        annual_cents.map(u64::cast_signed),
        renewal,
        replaced,
        at,
        day,
        author.name,
        author.is_verified
    ])?;
    Ok(())
}

impl Journal {
    /// Oldest first. Only the roster can say which of those that have not ended are in force.
    pub(crate) fn edits(&self) -> Result<Vec<Edit>> {
        let mut statement = self.0.prepare(
            "SELECT own.*, ended.edit IS NOT NULL AS has_ended, ended.at AS end_at, ended.day AS end_day,
                 ended.author AS end_author, ended.author_verified AS end_author_verified
             FROM roster_edits own LEFT JOIN ended_edits ended ON ended.edit = own.id ORDER BY own.at, own.rowid",
        )?;
        statement.query_and_then([], edit)?.collect()
    }

    /// Adds some edits, and undoes those with these ids, all or none.
    pub(crate) fn change_edits(
        &self,
        added: &[Edit],
        undone: &[&str],
        Stamp { author, at, day }: &Stamp,
    ) -> Result<()> {
        let db = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        added.iter().try_for_each(|edit| insert(&db, edit))?;
        for id in undone {
            let values = params![id, at, day, author.name, author.is_verified];
            db.execute("INSERT OR IGNORE INTO ended_edits VALUES (?1, ?2, ?3, ?4, ?5)", values)?;
        }
        db.execute(TOUCH, [])?;
        Ok(db.commit()?)
    }
}
