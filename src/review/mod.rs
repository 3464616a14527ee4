//! Cards: sessions' assessments with their reviews. `service` has what a person can do about them.

pub mod assess;
pub mod autopilot;
pub mod brief;
mod card;
pub mod closing;
pub mod collected;
mod conversations;
pub mod diff;
mod footprint;
pub mod gc;
mod ignored;
pub mod index;
mod kept_flags;
pub mod markdown;
mod note_cache;
pub mod prove;
pub mod query;
pub mod restore;
pub mod resume;
pub mod scrub;
mod seal;
mod session_records;
mod summary;
pub mod threads;
pub mod turns;
pub mod viewed;
mod workspace;

pub use card::{Card, Decision, Opinion};
pub use footprint::Footprint;
pub use session_records::SessionRecords;
pub use summary::CardSummary;
pub use workspace::Workspace;
