//! What comes back every month or quarter is no alarm.
