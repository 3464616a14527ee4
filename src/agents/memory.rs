//! What one hook leaves for a session's next, where an agent spreads one fact over several payloads or repeats one.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{Read, Seek, Write},
    ops::{Deref, DerefMut},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use crate::{
    agents::{Activity, Call},
    repo::Location,
    store::{self, journal},
    text,
};

/// How many calls can overlap with their echoes still known.
const MAX_CALLS: usize = 32;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// For a subagent, the session that it works for.
    pub root: Option<String>,
    /// The agent's latest message, masked.
    pub said: String,
    /// Commands whose end is still to be told, under whatever name the adapter will meet them by.
    pub awaited: BTreeMap<String, String>,
    /// The digest of the last activity of each recent call. Activities with no id of their own share the empty one.
    heard: Vec<(String, String)>,
}

/// Locked while it is held, and saved when it is dropped. Where it cannot be kept it is empty: the journal beside it
/// then fails too, and that is marked as a gap.
pub struct Memory {
    file: Option<File>,
    stored: Vec<u8>,
    notes: Notes,
}

impl Memory {
    /// It lies in the first repository that holds any of `dirs`.
    pub fn open<'a>(mut dirs: impl Iterator<Item = &'a PathBuf>, session: &str) -> Self {
        let mut stored = Vec::new();
        let file = dirs.find_map(|dir| Location::find(dir)).and_then(|location| {
            let dir = location.private_dir().join("hooks");
            if !dir.is_dir() {
                store::prepare(&location).ok()?;
                fs::create_dir_all(&dir).ok()?;
            }
            let path = dir.join(journal::name(session));
            let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path).ok()?;
            file.lock().and_then(|()| file.read_to_end(&mut stored)).ok()?;
            Some(file)
        });
        Self { file, notes: serde_json::from_slice(&stored).unwrap_or_default(), stored }
    }
}

impl Notes {
    pub fn has_heard_hooks(&self) -> bool {
        !self.heard.is_empty()
    }

    /// Notes an activity, and says whether it only repeats the last one about the same thing.
    pub fn is_echo(&mut self, activity: &Activity) -> bool {
        let (call, facts) = match activity {
            Activity::Start => ("", "start".to_owned()),
            Activity::Observed(way) => ("", way.to_string()),
            Activity::Prompt(prompt) => ("", format!("prompt {prompt}")),
            Activity::BeforeCommand(call) => (call.id.as_str(), format!("before {}", call.line)),
            Activity::AfterCommand(call, ended) => (call.id.as_str(), format!("{:?} {}", ended.ending, ended.output)),
            Activity::Finished(calls) => {
                ("", calls.iter().map(|(id, ended)| format!("{id} {:?}", ended.ending)).collect())
            }
            Activity::BeforeFile { call, path } => (call.as_str(), format!("open {path:?}")),
            Activity::AfterFile { call, path, .. } => (call.as_deref().unwrap_or_default(), format!("edit {path:?}")),
            Activity::TurnEnd { message, retry } => ("", format!("said {retry} {message}")),
            Activity::Idle { retry } => ("", format!("idle {retry}")),
            Activity::End => ("", "end".to_owned()),
        };
        let key = if Call::id_recurs(call) { "" } else { call };
        let heard = (key.to_owned(), text::short_digest([call, &facts]));
        if self.heard.contains(&heard) {
            return true;
        }
        // What has no id of its own can truly happen again, once anything else has.
        self.heard.retain(|(earlier, _)| earlier != key && !earlier.is_empty());
        self.heard.insert(0, heard);
        self.heard.truncate(MAX_CALLS);
        false
    }
}

impl Deref for Memory {
    type Target = Notes;

    fn deref(&self) -> &Notes {
        &self.notes
    }
}

impl DerefMut for Memory {
    fn deref_mut(&mut self) -> &mut Notes {
        &mut self.notes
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
