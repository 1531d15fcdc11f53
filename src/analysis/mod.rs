//! Facts, settings and a date in; one [`Snapshot`] out. Nothing here opens a file or reads the clock.
//!
//! Every output reads the snapshot and computes nothing, so no two of them can disagree. Tables with
//! a row for each day are too large for it, and stream from [`daily`] through the same code.

mod amount;
mod consumers;
mod context;
mod cost;
mod delivery;
mod dormancy;
mod month_cost;
mod notices;
mod pipeline;
pub mod record;
mod revenue;
mod review;
mod signals;
mod snapshot;
#[cfg(test)]
pub(crate) mod test_provider;
mod usage;

pub use amount::{Amount, Bound, Gap, Gaps};
pub use consumers::consumer::{Caveat, Consumer, OpenSignal, Trend, Use};
pub use consumers::last_objects::last_objects;
pub use consumers::list::Consumers;
pub use consumers::worklist::{Progress, WorkItem};
pub use context::data_window::{DataWindow, ProviderDays, ProviderGap};
pub use context::inputs::Inputs;
pub use cost::attribution::{Attribution, CostLine, GroupCost, Line, ProductCost};
pub use cost::budgets::{Budget, BudgetStanding};
pub use cost::check::{Billed, CostCheck, Obstacle};
pub use cost::daily::{DailyCost, DailyProviderCost, MonthlyLine};
pub use cost::events::{CostEvent, CostEventKind, CostEvidence, Excess};
pub use cost::providers::ProviderCost;
pub use cost::rate_sheet::{ContractRate, RateKind};
pub use cost::regions::RegionCost;
pub use cost::savings::{Saving, SavingEvidence};
pub use cost::spend::{Part, RateSources, Spend};
pub use cost::spikes::Measure;
pub use cost::summary::Costs;
pub use delivery::finding::{CheckOutcome, DeliveryCheckRow, Finding};
pub use delivery::impact::{AffectedConsumer, Impact};
pub use delivery::readers::RECENT_DAYS;
pub use delivery::refreshes::FreshnessRow;
pub use delivery::summary::DeliveryChecks;
pub use dormancy::assessment::DormancyAssessment;
pub use dormancy::calendar::DaysOff;
pub use dormancy::decline::Decline;
pub use dormancy::limit::LimitSource;
pub use dormancy::rhythm::{Habit, Rhythm};
pub(crate) use dormancy::trade_off::TradeOffRow;
pub(crate) use month_cost::MonthCost;
pub use notices::{Notice, Remark, Warning};
pub use pipeline::{analyse, analyse_to};
pub use revenue::margin::{Basis, Breakdown, Margin};
pub use revenue::summary::{MarginSum, MarginSummary};
pub(crate) use review::summary::{CostSplit, PeriodCost, Review};
pub(crate) use review::usage::{Change as PeriodChange, PeriodUsage};
pub use signals::evidence::{
    Cancellation, DroppedProduct, Evidence, Move, MovedAccount, NewProduct, RecoveryEvidence, Trial, TrialLength,
    VolumeChange,
};
pub use signals::input::{AlertInput, ConsumerState, Replay};
pub use signals::outages::Outage;
pub use signals::ranking::{NearRenewal, RENEWAL_DAYS, ValueAtRisk};
pub use signals::seasons::Cycle;
pub use signals::signal::{Recovery, Signal, Subject};
pub use snapshot::{Depth, Snapshot};
pub use usage::accounts::{AccountReconciliation, AccountUse, Mapping};
pub use usage::cohorts::CohortRow;
pub use usage::daily;
pub use usage::funnel::FunnelRow;
pub use usage::history::{Movement, RECENT_WEEKS};
pub use usage::installs::EventKind as ListingEventKind;
pub use usage::movement::WeekRow;
pub use usage::objects::{ColumnRow, ObjectRow, QueryTypeRow};
pub use usage::population::{ONBOARDING_DAYS, StatusDetail};
pub use usage::products::{Product, ProductRow};
pub(crate) use usage::sales::SalesRow;
pub use usage::totals::Totals;
pub use usage::year::{ConsumerYear, ObjectReads, WeeklyQueries, YEAR_WEEKS, Year};
