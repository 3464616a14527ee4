//! What a person does in comment threads: beginning them with a flag, replying and resolving.

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::Deserialize;

use super::{CardState, Reviewed, Service};
use crate::{
    error::problem,
    model::{Comment, LineAnchor, Remark, Review, Verdict, Version, id_of},
    repo::slashed,
    review::{
        Workspace, brief,
        scrub::below_stand_ins,
        threads::{ID_LENGTH, Thread, follow, last_version},
    },
    secrets, text,
};

/// A note reaches every later session's context.
const MAX_NOTE: usize = 10_000;

/// A comment on a line, before it is sent with a flag.
#[derive(Deserialize)]
pub struct Draft {
    pub path: String,
    pub line: usize,
    /// The line is one that the session removed.
    pub removed: bool,
    /// The version of the file that was on screen. Without one, it is the card's.
    pub version: Option<Version>,
    pub text: String,
}

impl Draft {
    /// Reads `PATH:LINE: TEXT`.
    fn parse(line: &str, path: &str) -> Option<Self> {
        let (number, text) = line.strip_prefix(path)?.strip_prefix(':')?.split_once(": ")?;
        let line = number.parse().ok().filter(|&number| number > 0 && !text.trim().is_empty())?;
        Some(Self { path: path.to_owned(), line, removed: false, version: None, text: text.to_owned() })
    }
}

impl Workspace {
    /// What someone wrote, as it may be recorded: without secrets and this machine's paths.
    pub(super) fn shareable_note(&self, note: &str) -> Result<String> {
        let note = note.trim();
        ensure!(!note.is_empty(), problem!("the note is empty"; "say what its reader should know"));
        ensure!(note.len() <= MAX_NOTE, "a note can have at most {MAX_NOTE} bytes");
        let (root, home) = (slashed(&self.repo.location.root), slashed(&std::env::home_dir().unwrap_or_default()));
        Ok(below_stand_ins(&secrets::mask(note), &[(&root, "."), (&home, "~")]))
    }

    /// The thread whose id starts with `id`, and the session that it is on. A flag's whole id finds its note.
    pub fn thread(&self, id: &str) -> Result<(String, Thread)> {
        let (id, mut found) = (id.trim().to_lowercase(), Vec::new());
        for flag in brief::flags(self, None)? {
            let fits = |thread: &Thread| !id.is_empty() && (thread.id.starts_with(&id) || id.starts_with(&thread.id));
            found.extend(flag.comments.into_iter().filter(fits).map(|thread| (flag.session.clone(), thread)));
        }
        if let [(_, first), (_, second), ..] = &found[..] {
            bail!(problem!("`{id}` could be comment {} or {}", first.id, second.id; "give more of the id"));
        }
        found.pop().with_context(|| {
            problem!("no standing flag has a comment `{}`", text::clip(&id, 40); "`git foreman brief` lists the open ones")
        })
    }
}

impl Service {
    /// The review of a flag. Each draft becomes a comment, and so does each line of the note that reads
    /// `PATH:LINE: TEXT` for a file of the card.
    pub(super) fn flag_review(&self, shown: &CardState, note: &str, drafts: Vec<Draft>) -> Result<Review> {
        let assessment = self.workspace.card(&self.index.find(&shown.session)?.session)?.assessment;
        let (mut general, mut typed) = (Vec::new(), Vec::new());
        for line in note.lines() {
            match assessment.files.iter().find_map(|file| Draft::parse(line, &file.path)) {
                Some(draft) => typed.push(draft),
                None => general.push(line),
            }
        }
        let (now, mut comments) = (Timestamp::now().to_string(), Vec::new());
        for Draft { path, line, removed, version, text } in typed.into_iter().chain(drafts) {
            let text = self.workspace.shareable_note(&text)?;
            let last = last_version(&assessment, &path).flatten();
            let first = || id_of(assessment.files.iter().find(|file| file.path == path)?.segments.first()?.before);
            let version = id_of(version).or_else(|| if removed { first() } else { last });
            let lines = version.and_then(|id| self.workspace.repo.objects.blob(id)).map(|blob| follow::lines_of(&blob));
            let code = lines.as_ref().and_then(|lines| lines.get(line.checked_sub(1)?));
            ensure!(
                code.is_some() || lines.is_none(),
                problem!("{path} has no line {line}"; "`git foreman diff` shows the session's version")
            );
            let digest = code.map(|code| follow::digest(code)).unwrap_or_default();
            let id = text::short_digest([&shown.session, &now, &comments.len().to_string()])[..ID_LENGTH].to_owned();
            let reviewed = if removed { last } else { version };
            comments.push(Comment { id, text, anchor: LineAnchor { path, line, removed, version, reviewed, digest } });
        }
        let note: Vec<String> = [general.join("\n")].into_iter().chain(comments.iter().map(Comment::in_note)).collect();
        Ok(Review { comments, ..self.review_of(shown, Verdict::Flag, Some(&note.join("\n")))? })
    }

    /// Adds the user's reply to a thread, resolves it, or both. Anything short of resolving opens it again.
    pub fn remark(&mut self, comment: &str, text: Option<&str>, resolves: bool) -> Result<Reviewed> {
        let (session, thread) = self.workspace.thread(comment)?;
        let records = self.workspace.records(Some(&session))?;
        let supersedes = records.resolutions(&thread.id).map(|(id, _)| id.clone()).collect();
        // A dismissal of no finding decides nothing, also to a version that knows no threads.
        let review = self.blank_review(Verdict::Dismiss, text)?;
        let remark = Some(Remark { comment: thread.id, resolves });
        self.submit(vec![Review { session: Some(session), remark, supersedes, ..review }])
    }
}
