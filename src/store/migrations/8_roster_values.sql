-- Format 8: the roster's history, and the money in each period's report that was sent.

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
