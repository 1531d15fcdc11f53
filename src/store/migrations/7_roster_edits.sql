-- Format 7: what people change in the roster, and the ids that customers have had.

-- Rows are only ever added. A text that does not apply is empty.
CREATE TABLE roster_edits (
    id              TEXT PRIMARY KEY,
    consumer        TEXT NOT NULL,
    kind            TEXT NOT NULL,
    account         TEXT NOT NULL,
    name            TEXT NOT NULL,
    owner           TEXT NOT NULL,
    annual_cents    INTEGER,
    renewal         TEXT,
    -- What the roster said of the same thing at the time.
    replaced        TEXT NOT NULL,
    at              TEXT NOT NULL,
    day             TEXT NOT NULL,
    author          TEXT NOT NULL,
    author_verified INTEGER NOT NULL
) STRICT;

-- An edit that a person undid. One that a later change of the roster overruled has only its id.
CREATE TABLE ended_edits (
    edit            TEXT PRIMARY KEY,
    at              TEXT,
    day             TEXT,
    author          TEXT,
    author_verified INTEGER
) STRICT;

-- An id that the roster no longer has, with the customer who took its place.
CREATE TABLE former_ids (
    former   TEXT PRIMARY KEY,
    consumer TEXT NOT NULL,
    day      TEXT NOT NULL
) STRICT;

-- Earlier formats lack the terms of paid listings, so the next collection reads the change log again.
DELETE FROM days WHERE kind = 'collected' AND view_name = 'PAID_LISTING_ACCESS_AND_CHANGE_LOG';
