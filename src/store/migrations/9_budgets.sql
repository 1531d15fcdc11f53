-- Counts changes to notes and snoozes, which a daemon shows without a new analysis.
INSERT INTO meta VALUES ('notes_generation', 0);

-- The budgets that the config last had in each month.
CREATE TABLE month_budgets (
    month   TEXT PRIMARY KEY,
    budgets TEXT NOT NULL
) STRICT;
