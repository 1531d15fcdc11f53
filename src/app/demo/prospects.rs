//! The invented users of Helio's free listing: many who looked once, and a few who keep coming.

use super::consumers::{Consumer, UsagePattern};
use super::sites::{FREE_LISTING, HOME, Site, TOKYO};

const FIRST_NUMBER: usize = 200;
const STARTS: [&str; 14] = [
    "Amber", "Bram", "Corvin", "Dapple", "Fenn", "Gorse", "Heather", "Ivy", "Linnet", "Mossy", "Nettle", "Otter",
    "Rook", "Sedge",
];
const ENDINGS: [&str; 11] =
    ["hythe", "worth", "lea", "thorpe", "wold", "cott", "dene", "holme", "shaw", "stow", "mouth"];
const TRADES: [&str; 5] = ["Ventures", "Shipping", "Telecom", "Pharma", "Capital"];
const PROSPECTS: usize = 150;
/// The one who asked for the full product, and how many days ago.
pub(super) const REQUEST: (usize, i64) = (FIRST_NUMBER + 1, 3);

pub(super) fn cast() -> Vec<Consumer> {
    use UsagePattern::*;
    let prospect = |index: usize| {
        let name = format!(
            "{}{} {}",
            STARTS[index % STARTS.len()],
            ENDINGS[index % ENDINGS.len()],
            TRADES[index % TRADES.len()]
        );
        let site = if index % 4 == 2 { TOKYO } else { Site { listing: FREE_LISTING, ..HOME } };
        let visit = 4 + (index as i64 * 67) % 355;
        let (habit, joined, left) = match index {
            0..5 => ([DailyJob, WeekdayTeam][index % 2], 45 + 37 * index as i64, None),
            5..14 => ([AdHoc, Monthly, Weekly][index % 3], visit, None),
            _ => (DailyJob, visit, Some(visit - index as i64 % 2)),
        };
        let mut prospect = Consumer::new(FIRST_NUMBER + index, name, site, habit, joined);
        prospect.left = left;
        prospect
    };
    (0..PROSPECTS).map(prospect).collect()
}
