-- Ends a statement of ours whose answer was lost, before it is tried again.
SELECT SYSTEM$CANCEL_QUERY(?)
