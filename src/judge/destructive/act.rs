//! The ways in which a command can destroy files, and the words that report each.

/// What a command does to the files that it reaches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Act {
    Remove,
    Empty,
    /// Puts other content in their place.
    Overwrite,
    /// Sets tracked files back to a committed state.
    Discard,
    /// Removes files that git does not track.
    Clean {
        untracked: bool,
        ignored: bool,
    },
}

impl Act {
    /// The words before a path whose contents are unknown.
    pub fn clause(self) -> &'static str {
        match self {
            Self::Discard => "discarded any uncommitted edits in",
            Self::Clean { ignored: false, .. } => "deleted any untracked files in",
            Self::Clean { untracked: false, .. } => "deleted any ignored files in",
            Self::Clean { .. } => "deleted any untracked and ignored files in",
            _ => self.measured_clause(),
        }
    }

    /// The words before the files that were really lost.
    pub fn measured_clause(self) -> &'static str {
        match self {
            Self::Remove | Self::Clean { .. } => "deleted",
            Self::Empty => "emptied",
            Self::Overwrite => "overwrote",
            Self::Discard => "discarded uncommitted edits to",
        }
    }
}
