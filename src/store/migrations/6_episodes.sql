-- Format 6: what alerts remember, and each consumer's events, as tables. `episodes.rs` fills them from what was there.

-- One spell of one signal. Without a product, it is about the whole consumer.
CREATE TABLE episodes (
    consumer     TEXT NOT NULL,
    kind         TEXT NOT NULL,
    product      TEXT,
    since        TEXT,
    opened_on    TEXT NOT NULL,
    last_open_on TEXT NOT NULL,
    told_on      TEXT,
    told_kind    TEXT,
    may_remind   INTEGER NOT NULL,
    query_before TEXT,
    last_query   TEXT,
    pause_days   INTEGER NOT NULL,
    usual_days   INTEGER,
    usual_users  INTEGER,
    recovered_on TEXT
) STRICT;

-- The roster as the last run of alerts had it. `accounts` are divided by spaces.
CREATE TABLE judged_customers (
    consumer     TEXT PRIMARY KEY,
    accounts     TEXT NOT NULL,
    owner        TEXT,
    terms        TEXT NOT NULL,
    absent_since TEXT
) STRICT;

-- Accounts that were taken off the roster. Each is a consumer by itself.
CREATE TABLE removed_accounts (consumer TEXT PRIMARY KEY) STRICT;

-- Many consumers who stopped together. With neither a region nor a product, it is about everyone.
CREATE TABLE incidents (
    id         INTEGER PRIMARY KEY,
    region     TEXT,
    product    TEXT,
    since      TEXT NOT NULL,
    opened_on  TEXT NOT NULL,
    hold_until TEXT NOT NULL,
    over_on    TEXT
) STRICT;

CREATE TABLE incident_consumers (
    incident    INTEGER NOT NULL,
    consumer    TEXT NOT NULL,
    has_stopped INTEGER NOT NULL,
    PRIMARY KEY (incident, consumer)
) STRICT;

-- What was told that is no signal, such as a failed check or a passed budget.
CREATE TABLE told (
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL,
    day     TEXT NOT NULL,
    PRIMARY KEY (kind, subject)
) STRICT;

-- One row, once alerts have run.
CREATE TABLE alert_runs (
    last_run           TEXT,
    ran_for_the_future INTEGER NOT NULL,
    runs               INTEGER NOT NULL,
    judged_on          TEXT,
    cost_settled       TEXT,
    rules              INTEGER,
    settings           TEXT,
    has_roster         INTEGER NOT NULL
) STRICT;

-- Alert state of an earlier format that could not be read. It is kept for whoever wants to mend it.
CREATE TABLE unreadable_alert_state (json TEXT NOT NULL) STRICT;

-- Alerts, snoozes and changes of owner. Rows are only ever added. A text that does not apply is empty.
CREATE TABLE events (
    consumer        TEXT NOT NULL,
    at              TEXT NOT NULL,
    day             TEXT NOT NULL,
    kind            TEXT NOT NULL,
    signal          TEXT NOT NULL,
    until           TEXT,
    previous_owner  TEXT NOT NULL,
    text            TEXT NOT NULL,
    author          TEXT NOT NULL,
    author_verified INTEGER NOT NULL,
    PRIMARY KEY (consumer, at, kind, signal, text)
) STRICT;

-- The day on which a snooze was set, and the consumer's owner then.
ALTER TABLE snoozes ADD COLUMN set_on TEXT;
ALTER TABLE snoozes ADD COLUMN owner TEXT;
UPDATE snoozes
SET set_on = (SELECT max(day) FROM timeline WHERE timeline.consumer = snoozes.consumer AND at = changed_at);
