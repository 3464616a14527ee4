//! Plain data that every layer shares: journal events, what judging makes of them, and reviews.

mod assessment;
mod at_risk;
mod event;
mod experiment;
mod hunk;
mod lost;
mod mcp;
mod origin;
mod review;
mod rule;
mod scope;
mod thread;
mod verdict;
mod version;
mod vocabulary;
mod wait;

pub use assessment::{Assessment, Check, Claim, FileChange, Finding, Restated, Segment, Settled, Shipment};
pub use at_risk::{AtRisk, TargetContents};
pub use event::{Command, Edit, Ending, Entry, Event, LineCounts, Nested, Outcome, Site, Snapshot};
pub use experiment::{
    BranchProof, Doubt, Experiment, ExperimentName, ExperimentResult, Passage, Proofs, Trial, TrialResult, Trials,
};
pub use hunk::{Fingerprint, Hunk, Prints, Side, Sketch};
pub use lost::{Dropped, Holder, Lost, LostFile};
pub use mcp::{Anchor, Calls, Drift, McpUse, Receipt};
pub use origin::{FinalResult, Origin, StintEdit};
pub use review::{Review, Verdict};
pub(crate) use rule::rule_table;
pub use rule::{Rule, Subject};
pub use scope::{Closed, Scope, SeenFile, content_key};
pub use thread::{Comment, LineAnchor, Remark, Reply, ReviewRequest};
pub use verdict::{
    CallOutcome, CheckKind, CheckResult, ClaimKind, ClaimStatus, Level, Observed, ReviewState, ShipmentKind, Source,
    WaitOutcome,
};
pub use version::{Change, FileKind, Oid, Version, id_of};
pub use vocabulary::LaterWord;
pub use wait::{Attachment, Awaited};

/// Keeps unset flags, empty lists and the like out of stored JSON.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
