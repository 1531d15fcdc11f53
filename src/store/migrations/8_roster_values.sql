-- Format 8: the roster's history, the money in each period's report that was sent, withdrawn notes and skipped views.

-- Rows are only ever added, and are read in that order.
CREATE TABLE roster_values (
    consumer      TEXT NOT NULL,
    at            TEXT NOT NULL,
    day           TEXT NOT NULL,
    -- NULL once they are off the roster, as are the next nine.
    is_active     INTEGER,
    is_internal   INTEGER,
    has_contracts INTEGER,
    annual_cents  INTEGER,
    currency      TEXT,
    start         TEXT,
    renewal       TEXT,
    name          TEXT,
    tier          TEXT,
    owner         TEXT,
    is_first      INTEGER NOT NULL,
    restated_from TEXT,
    restated_by   TEXT,
    PRIMARY KEY (consumer, at)
) STRICT;

-- `report` is the key of its page in period_reports: the period, an @ and the time. Earlier formats kept only the
-- last page of a period, under the period alone.
CREATE TABLE sent_reports (
    report   TEXT PRIMARY KEY,
    sent_on  TEXT NOT NULL,
    last_day TEXT NOT NULL,
    currency TEXT NOT NULL,
    cost     REAL,
    credits  REAL NOT NULL
) STRICT;

CREATE TABLE sent_revenue (
    report        TEXT NOT NULL,
    consumer      TEXT NOT NULL,
    cents         INTEGER NOT NULL,
    charged_cents INTEGER NOT NULL,
    PRIMARY KEY (report, consumer)
) STRICT;

-- The note itself stays as it was written.
CREATE TABLE withdrawn_notes (
    note            TEXT PRIMARY KEY,
    day             TEXT NOT NULL,
    author          TEXT NOT NULL,
    author_verified INTEGER NOT NULL,
    -- Whether it was recorded again on another consumer.
    is_moved        INTEGER NOT NULL
) STRICT;

-- Why the last collection went on without an optional view.
CREATE TABLE skipped_views (
    provider  TEXT NOT NULL,
    view_name TEXT NOT NULL,
    reason    TEXT NOT NULL,
    PRIMARY KEY (provider, view_name)
) STRICT;
