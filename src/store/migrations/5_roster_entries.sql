-- Format 5: what the roster has called each customer, whose customer a note was about, and how each snooze ended.

-- Each account and name that the roster has given an id, while something was recorded under that id.
-- `is_latest` marks those of the last roster that had the id. An account or a name that it lacked is empty.
CREATE TABLE roster_entries (
    consumer  TEXT NOT NULL,
    account   TEXT NOT NULL,
    name      TEXT NOT NULL,
    is_latest INTEGER NOT NULL,
    PRIMARY KEY (consumer, account, name)
) STRICT, WITHOUT ROWID;

-- The consumer's owner when the note was written. It is empty if they had none, and NULL if that is not known.
ALTER TABLE notes ADD COLUMN owner TEXT;

-- `changed_at` is the time of the timeline's event that set or cleared the snooze. One that was cleared keeps its row.
ALTER TABLE snoozes ADD COLUMN changed_at TEXT;
ALTER TABLE snoozes ADD COLUMN cleared_on TEXT;
INSERT OR IGNORE INTO snoozes (consumer, until, reason, cleared_on)
SELECT consumer, max(day), '', max(day) FROM timeline WHERE title = 'Snooze ended early' GROUP BY consumer;
UPDATE snoozes
SET changed_at = (SELECT max(at) FROM timeline WHERE timeline.consumer = snoozes.consumer AND title LIKE 'Snooze%');
