//! Facts, settings and a date in; typed results out. Nothing here opens a file, reads the clock or words a result.
//!
//! Start at [`Analysis`], which works out each part when it is first asked for. Tables with a row for each day are too
//! large to keep, and stream from [`daily`].

mod amount;
mod consumers;
mod context;
mod contracts;
mod cost;
mod cost_change;
mod customers;
mod delivery;
mod dormancy;
mod identities;
mod load;
mod month_cost;
mod notices;
mod parts;
mod resident;
mod revenue;
mod review;
mod signals;
mod snapshot;
#[cfg(test)]
pub(crate) mod test_provider;
mod usage;

pub use amount::{Amount, Bound, Gap, Gaps, cents};
pub use consumers::consumer::{Caveat, Consumer, OpenSignal, Trend, Use};
pub use consumers::last_objects::last_objects;
pub use consumers::list::Consumers;
pub use consumers::readers::{ObjectReader, Reliance};
pub use consumers::worklist::{Progress, WorkItem, WorkList};
pub use context::data_window::{DataWindow, ProviderGap, RECENT_DAYS};
pub use context::inputs::Inputs;
pub use context::segments::{AccessBasis, ProductAccess};
pub use context::warnings::{Told, Warnings};
pub use contracts::book::ContractBook;
pub use contracts::bridge::{Bridge, Group, Split, Step, ValueChange};
pub use contracts::bridges::Bridges;
pub use contracts::customer::CustomerContracts;
pub use contracts::renewals::{Renewal, RenewalResult, WARNING_DAYS};
pub use contracts::restatement::Restated;
pub use contracts::score::{Outcomes, WarningScore};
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
pub(crate) use cost_change::CostChange;
pub use customers::linking::Linking;
pub use customers::suggestions::{Suggestion, SuggestionReason};
pub use delivery::evidence::{
    CheckEvidence, Doubt, NamedAccount, NotSeen, ObjectEvidence, Property, RefreshEvidence, ShareEvidence,
    TargetEvidence, TrackingNeed,
};
pub use delivery::finding::{CheckOutcome, Finding};
pub use delivery::impact::Impact;
pub use delivery::refreshes::Freshness;
pub use delivery::summary::DeliveryChecks;
pub use dormancy::assessment::DormancyAssessment;
pub use dormancy::calendar::DaysOff;
pub use dormancy::decline::Decline;
pub use dormancy::limit::LimitSource;
pub use dormancy::rhythm::{Habit, Rhythm};
pub(crate) use dormancy::trade_off::TradeOffRow;
pub use identities::Identities;
pub(crate) use month_cost::MonthCost;
pub use notices::{Notice, Remark, Warning};
pub use parts::Analysis;
pub use resident::ResidentAnalysis;
pub use revenue::margin::{Basis, Breakdown, Entries, Margin};
pub use revenue::summary::{MarginSum, MarginSummary};
pub use review::since_sent::{CostCause, RevenueCause, SinceSent};
pub(crate) use review::summary::{CostSplit, PeriodCost, Review};
pub(crate) use review::usage::{PeriodConsumer, PeriodObject, PeriodUsage, PeriodUse};
pub use signals::alert_input::{AlertInput, ConsumerState};
pub use signals::evidence::{
    Cancellation, DroppedProduct, Evidence, Lead, Move, MovedAccount, NewProduct, RecoveryEvidence, RenewalOff,
    Request, StoppedAccounts, Trial, TrialLength, VolumeChange,
};
pub use signals::outages::Outage;
pub use signals::ranking::{NearRenewal, ValueAtRisk};
pub use signals::replay::Replay;
pub use signals::seasons::Cycle;
#[cfg(test)]
pub use signals::signal::Subject;
pub use signals::signal::{RENEWAL_DAYS, Recovery, Signal};
pub use snapshot::Snapshot;
pub use usage::accounts::{AccountReconciliation, AccountUse, Mapping};
pub use usage::apps::{AppInstall, AppTrouble};
pub use usage::cohorts::Retention;
pub use usage::comparison::{Activity, Change, Movement};
pub use usage::daily;
pub use usage::funnel::{Funnel, FunnelScope, FunnelStep};
pub use usage::history::RECENT_WEEKS;
pub use usage::installs::EventKind as ListingEventKind;
pub(crate) use usage::members::{Changes, Read};
pub use usage::objects::{KnownObject, ObjectUse, QueryType};
pub use usage::population::ONBOARDING_DAYS;
pub use usage::products::Product;
pub(crate) use usage::sales::Sales;
pub use usage::weeks::Week;
pub use usage::year::{ConsumerYear, ObjectReads, WeeklyQueries, YEAR_WEEKS, Year};
