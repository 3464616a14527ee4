//! The brief: what reviewers flagged, for the agent to read. It reads only the notes that changed since last time.

use anyhow::Result;
use gix::bstr::ByteSlice;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Card, Workspace, note_cache::NoteCache};
use crate::{cache, judge::timeline::is_within, store::records, text};

/// A brief costs tokens in every session, so it holds only the latest flags.
const MAX_FLAGS: usize = 10;

#[derive(Clone, Serialize, Deserialize)]
pub struct Flag {
    pub id: String,
    pub session: String,
    pub at: Timestamp,
    pub note: String,
    pub paths: Vec<String>,
    pub findings: Vec<String>,
}

/// The flags that stand, latest first. With `path`, only those on sessions that changed something there.
pub fn flags(workspace: &Workspace, path: Option<&str>) -> Result<Vec<Flag>> {
    let file = workspace.repo.location.private_dir().join("cache/flags");
    let mut view = NoteCache::<Vec<Flag>>::load(&file, workspace.trust.digest());
    let changed = view.follow(workspace, |key, note| {
        if !records::notes(&workspace.repo).read(Some(note))?.contains_str("\"flag\"") {
            return Ok(None);
        }
        let records = workspace.records_in(key, Some(note))?;
        let Some(card) = Card::new(&records, &workspace.config.rules) else { return Ok(None) };
        let flags = records.flags().map(|(id, flag)| Flag {
            id: id.clone(),
            session: card.assessment.session.clone(),
            at: flag.at,
            note: flag.note.clone().unwrap_or_default(),
            paths: card.assessment.files.iter().map(|file| file.path.clone()).collect(),
            findings: card.findings.iter().take(3).map(|finding| text::clip(&finding.detail, 200)).collect(),
        });
        Ok(Some(flags.collect::<Vec<_>>()).filter(|flags| !flags.is_empty()))
    })?;
    if changed {
        cache::write_compact(&file, &view);
    }
    let mut flags: Vec<Flag> = view.entries.into_values().flatten().collect();
    flags.retain(|flag| {
        path.is_none_or(|path| path.is_empty() || flag.paths.iter().any(|changed| is_within(changed, path)))
    });
    flags.sort_by_key(|flag| std::cmp::Reverse(flag.at));
    Ok(flags)
}

/// `None` if there is nothing to say. `reader` is the session that will read it.
pub fn render(flags: &[Flag], reader: Option<&str>) -> Option<String> {
    flags.first()?;
    let mut brief =
        "A reviewer flagged agent work in this repository (git foreman). Take their notes into account.\n".to_owned();
    for flag in flags.iter().take(MAX_FLAGS) {
        let whose = if reader == Some(&flag.session) {
            "This session".to_owned()
        } else {
            format!("Session {}", text::clip(&flag.session, 40))
        };
        let files = if flag.paths.is_empty() {
            String::new()
        } else {
            format!(", which changed {}", text::some_of(&flag.paths))
        };
        let notes = flag.note.lines().map(|line| format!("  > {line}"));
        let findings = flag.findings.iter().map(|finding| format!("  Recorded: {finding}"));
        brief.push('\n');
        for line in [format!("{whose}{files}:")].into_iter().chain(notes).chain(findings) {
            brief += &format!("{}\n", text::printable(&line));
        }
    }
    if flags.len() > MAX_FLAGS {
        brief += &format!("\n`git foreman list review:flagged` shows {} more.\n", flags.len() - MAX_FLAGS);
    }
    Some(brief)
}
