//! The brief: what reviewers flagged, for the agent to read. It reads only the notes that changed since last time.

use std::collections::HashMap;

use anyhow::Result;
use gix::bstr::ByteSlice;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Card, SessionRecords, Workspace,
    note_cache::NoteCache,
    threads::{Message, Thread},
};
use crate::{
    cache,
    judge::timeline::is_within,
    model::{Closed, Review},
    store::records,
    text,
};

/// A brief costs tokens in every session, so it holds only the latest flagged sessions, and each thread's last replies.
const MAX_SESSIONS: usize = 10;
const MAX_REPLIES: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub struct Flag {
    pub id: String,
    /// The id of the last thing that a person said in it: a reply, or else the flag. An agent is told of each once.
    pub latest: String,
    pub session: String,
    pub at: Timestamp,
    pub note: String,
    pub comments: Vec<Thread>,
    pub paths: Vec<String>,
    pub findings: Vec<String>,
}

impl Flag {
    fn new(id: &str, flag: &Review, card: &Card, records: &SessionRecords) -> Self {
        let comments = Thread::of_flag(id, flag, records);
        let remarks = comments.iter().flat_map(|thread| records.remarks(&thread.id));
        let last_reply = remarks.filter(|(_, remark)| remark.is_reply()).max_by_key(|(_, reply)| reply.at);
        Self {
            id: id.to_owned(),
            latest: last_reply.map_or(id, |(id, _)| id).to_owned(),
            session: card.assessment.session.clone(),
            at: flag.at,
            note: flag.note.clone().unwrap_or_default(),
            comments,
            paths: card.assessment.files.iter().map(|file| file.path.clone()).collect(),
            findings: card.findings.iter().take(3).map(|finding| text::clip(&finding.detail, 200)).collect(),
        }
    }

    /// Moves its comments to where their lines are in the work tree.
    pub fn place(&mut self, workspace: &Workspace) {
        self.comments.iter_mut().for_each(|thread| workspace.place_in_work_tree(thread, &self.paths));
    }
}

/// The flags that stand, latest first. With `path`, only those on sessions that changed something there.
pub fn flags(workspace: &Workspace, path: Option<&str>) -> Result<Vec<Flag>> {
    let file = workspace.repo.location.private_dir().join("cache/brief");
    // For each session, the flags on it and the replies by it.
    let mut view = NoteCache::<(Vec<Flag>, Vec<Message>)>::load(&file, workspace.trust.digest());
    let changed = view.follow(workspace, |key, note| {
        let stored = records::notes(&workspace.repo).read(Some(note))?;
        if !stored.contains_str("\"flag\"") && !stored.contains_str("\"replies\"") {
            return Ok(None);
        }
        let records = workspace.records_in(key, Some(note))?;
        let Some(card) = Card::new(&records, &workspace.config.rules) else { return Ok(None) };
        let unsettled = records.flags().filter(|_| card.closed != Some(Closed::BranchApproved));
        let flags: Vec<Flag> = unsettled.map(|(id, flag)| Flag::new(id, flag, &card, &records)).collect();
        let replies = records.assessment.as_ref().map(Message::all_by).unwrap_or_default();
        Ok((!flags.is_empty() || !replies.is_empty()).then_some((flags, replies)))
    })?;
    if changed {
        cache::write_compact(&file, &view);
    }
    let (mut flags, mut replies) = (Vec::new(), HashMap::<String, Vec<Message>>::new());
    for (on_session, by_session) in view.entries.into_values() {
        flags.extend(on_session);
        by_session.into_iter().for_each(|reply| replies.entry(reply.comment.clone()).or_default().push(reply));
    }
    flags.retain(|flag| {
        path.is_none_or(|path| path.is_empty() || flag.paths.iter().any(|changed| is_within(changed, path)))
    });
    for thread in flags.iter_mut().flat_map(|flag| &mut flag.comments) {
        thread.replies.extend(replies.remove(&thread.id).unwrap_or_default());
        thread.replies.sort_by_key(|reply| reply.at);
    }
    flags.sort_by_key(|flag| std::cmp::Reverse(flag.at));
    Ok(flags)
}

/// `None` if there is nothing to say. `reader` is the session that will read it, whose own flags come first.
pub fn render(workspace: &Workspace, flags: &[Flag], reader: Option<&str>) -> Option<String> {
    flags.first()?;
    let mut seen = std::collections::HashSet::new();
    let mut sessions: Vec<&Flag> = flags.iter().filter(|flag| seen.insert(&flag.session)).collect();
    sessions.sort_by_key(|flag| reader != Some(&flag.session));
    let mut lines = vec![
        "A reviewer flagged agent work in this repository (git foreman). Take their notes into account.".to_owned(),
        "If you deal with a comment, say how: git foreman reply COMMENT -m TEXT".to_owned(),
    ];
    for Flag { session, paths, findings, .. } in sessions.iter().take(MAX_SESSIONS) {
        let whose = match reader == Some(session) {
            true => "This session".to_owned(),
            false => format!("Session {}", text::clip(session, 40)),
        };
        let files = if paths.is_empty() { String::new() } else { format!(", which changed {}", text::some_of(paths)) };
        lines.extend([String::new(), format!("{whose}{files}:")]);
        let on_it = flags.iter().rev().filter(|flag| flag.session == *session);
        let mut open: Vec<Thread> = on_it.flat_map(|flag| flag.comments.clone()).filter(Thread::is_open).collect();
        for thread in &mut open {
            workspace.place_in_work_tree(thread, paths);
            lines.extend(describe(thread));
        }
        lines.extend(open.is_empty().then(|| "  Every comment is resolved; the flag stands.".to_owned()));
        lines.extend(findings.iter().map(|finding| format!("  Recorded: {finding}")));
    }
    if let Some(more) = sessions.len().checked_sub(MAX_SESSIONS).filter(|&more| more > 0) {
        lines.extend([String::new(), format!("`git foreman list review:flagged` shows {more} more.")]);
    }
    Some(lines.iter().map(|line| format!("{}\n", text::printable(line))).collect())
}

fn describe(thread: &Thread) -> Vec<String> {
    let quote = |text: &str| text.lines().map(|line| format!("  > {line}")).collect::<Vec<_>>();
    let code = thread.code.as_ref().map(|code| format!(", on `{}`", code.trim())).unwrap_or_default();
    let place = thread.place().map(|place| format!("{place}: ")).unwrap_or_default();
    let mut lines = vec![format!("  Comment {}{code}:", thread.id)];
    lines.extend(quote(&format!("{place}{}", thread.text)));
    for reply in &thread.replies[thread.replies.len().saturating_sub(MAX_REPLIES)..] {
        match reply.session {
            Some(_) => lines.push(format!("  An agent replied: {}", text::clip(&reply.text, 200))),
            None => lines.extend(["  A reviewer replied:".to_owned()].into_iter().chain(quote(&reply.text))),
        }
    }
    lines
}
