//! Notes that a hook keeps for the session's later hooks. Some agents spread a fact over several payloads, or repeat one.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{Read, Seek, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::report::{Activity, Call};
use crate::{
    repo::Location,
    store::{self, home::Home, journal, spans},
    text,
};

/// How many recent calls are remembered, to recognise duplicates.
const MAX_CALLS: usize = 32;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// For a subagent, the session that it works for.
    pub root: Option<String>,
    /// The agent's latest message, masked.
    pub said: String,
    /// Commands whose end has not been reported yet. Each adapter chooses its own keys and values.
    pub awaited: BTreeMap<String, String>,
    /// The digest of the last activity of each recent call. Activities with no id of their own share the empty one.
    #[serde(rename = "heard")]
    recent: Vec<(String, String)>,
}

/// A session's notes, locked while held and saved when dropped. If the file cannot be opened they are empty. Writing
/// the journal then fails too, which marks a gap.
pub struct Memory {
    file: Option<File>,
    stored: Vec<u8>,
    pub notes: Notes,
}

impl Memory {
    /// Opens the notes in the repository that holds `project`, or if none does in the user's folder.
    pub fn open(project: &Path, session: &str) -> Self {
        let mut stored = Vec::new();
        let file = folder(project).and_then(|dir| {
            let path = dir.join(journal::name(session));
            let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path).ok()?;
            file.lock().and_then(|()| file.read_to_end(&mut stored)).ok()?;
            Some(file)
        });
        Self { file, notes: serde_json::from_slice(&stored).unwrap_or_default(), stored }
    }
}

fn folder(project: &Path) -> Option<PathBuf> {
    let Some(location) = Location::find(project) else { return Home::locate().ok()?.folder(spans::DIR).ok() };
    let dir = location.private_dir().join("hooks");
    if !dir.is_dir() {
        store::prepare(&location).ok()?;
        fs::create_dir_all(&dir).ok()?;
    }
    Some(dir)
}

impl Notes {
    pub fn has_seen_hooks(&self) -> bool {
        !self.recent.is_empty()
    }

    /// Notes an activity, and says whether it only repeats the last one about the same thing.
    pub fn is_echo(&mut self, activity: &Activity) -> bool {
        let (call, facts) = match activity {
            Activity::BeforeCommand(call) => (call.id.as_str(), format!("before {}", call.line)),
            Activity::AfterCommand(call, ended) => (call.id.as_str(), format!("{:?} {}", ended.ending, ended.output)),
            Activity::BeforeFile { call, path } => (call.as_str(), format!("open {path:?}")),
            Activity::AfterFile { call, path, .. } => (call.as_deref().unwrap_or_default(), format!("edit {path:?}")),
            other => ("", format!("{other:?}")),
        };
        let key = if Call::id_recurs(call) { "" } else { call };
        let entry = (key.to_owned(), text::short_digest([call, &facts]));
        if self.recent.contains(&entry) {
            return true;
        }
        // An activity without an id counts as a duplicate only if nothing else has come in between.
        self.recent.retain(|(earlier, _)| earlier != key && !earlier.is_empty());
        self.recent.insert(0, entry);
        self.recent.truncate(MAX_CALLS);
        false
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let json = serde_json::to_vec(&self.notes).expect("notes are plain data");
        if let Some(file) = self.file.as_mut().filter(|_| json != self.stored) {
            file.rewind().and_then(|()| file.write_all(&json)).and_then(|()| file.set_len(json.len() as u64)).ok();
        }
    }
}
