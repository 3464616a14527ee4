//! Where a session's records could matter, known without checking their signatures.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Assessment, Level, Rule};

/// What some records of a session could bear on, whoever signed them and whatever the rules.
#[derive(Default, Serialize, Deserialize)]
pub struct Footprint {
    pub paths: Vec<String>,
    pub branches: Vec<String>,
    pub bound_to_branch: bool,
    /// The blobs that the session left, abbreviated, and when it was last at work.
    pub results: Vec<String>,
    pub updated: Timestamp,
    /// The highest level of the gate that they could stop.
    pub hazard: Option<Level>,
}

impl Footprint {
    pub fn of(assessment: &Assessment) -> Self {
        Self {
            paths: assessment.files.iter().map(|file| file.path.clone()).collect(),
            branches: assessment.branches.clone(),
            bound_to_branch: Self::is_unseen(assessment) || Self::has_gap(assessment),
            results: assessment.files.iter().filter_map(|file| Some(file.segments.last()?.after?.id.short())).collect(),
            updated: assessment.updated,
            hazard: Self::hazard(assessment),
        }
    }

    pub(super) fn hazard(assessment: &Assessment) -> Option<Level> {
        Some(if Self::has_gap(assessment) { Level::Critical } else { crate::judge::level(&assessment.findings) })
    }

    /// Whether it changed nothing, or changed files whose contents were not recorded.
    pub(super) fn is_unseen(assessment: &Assessment) -> bool {
        assessment.files.is_empty() || assessment.files.iter().any(|file| !file.is_traceable())
    }

    fn has_gap(assessment: &Assessment) -> bool {
        assessment.findings.iter().any(|finding| finding.rule == Rule::RecordingGap)
    }

    pub fn widen(&mut self, other: Self) {
        self.paths.extend(other.paths);
        self.branches.extend(other.branches);
        self.results.extend(other.results);
        self.updated = self.updated.max(other.updated);
        self.bound_to_branch |= other.bound_to_branch;
        self.hazard = self.hazard.max(other.hazard);
    }
}
