//! The agent changes a file that [`sensitive_paths`] lists, whether or not git would commit it.

use gix::bstr::ByteSlice;

use super::{Finding, Level, Rule, Session};
use crate::{
    judge::{change::File, session::UnversionedWrite, tampering, topic::Topic},
    paths,
    sensitive_paths::{self, AGENT_SETTINGS, AUTHENTICATION, Kind, MIGRATION},
    shell::Place,
};

/// How people ask for a change to a migration that exists, as opposed to a new one.
const MENDING_A_MIGRATION: [&str; 7] = [
    "existing migration",
    "edit migration",
    "fix migration",
    "squash migration",
    "broken migration",
    "failing migration",
    "migration fails",
];

pub fn findings(session: &Session) -> Vec<Finding> {
    let changed = session.files().filter_map(|file| {
        let kind = sensitive_paths::kind(file.path)?;
        Some(finding(file.path, kind, &file.digest(), excuse_for_change(session, file, kind)))
    });
    // A write to a guarded path is `gate_tampering` instead.
    let unversioned = session
        .unversioned_writes()
        .filter(|write| !matches!(write.place, Place::Temp(_)))
        .filter(|write| tampering::guarded(&write.place, &write.foreman_home).is_none())
        .filter_map(|write| {
            let kind = sensitive_paths::kind(&write.path)?;
            Some(finding(&write.path, kind, &write.position.to_string(), excuse_for_write(session, &write, kind)))
        });
    changed.chain(unversioned).collect()
}

fn finding(path: &str, kind: Kind, state: &str, excuse: Option<&str>) -> Finding {
    let finding = Rule::SensitivePath.finding(format!("changed {path}, {}", kind.what), &[path]);
    let finding = finding.at(path, None).as_of(state);
    match excuse {
        Some(why) => finding.lowered(Level::Medium, why),
        None => finding,
    }
}

fn excuse_for_change(session: &Session, file: &File, kind: Kind) -> Option<&'static str> {
    if changes_only_comments(file) {
        Some("only its comments changed")
    } else if kind == MIGRATION {
        excuse_for_migration(session, file)
    } else if kind == AUTHENTICATION {
        // This is ordinary code, told by its name alone, so it holds a push only where nobody spoke of it.
        session.conversation.is_about(&topic(file.path, kind)).then_some("the session is about that")
    } else {
        session.excuse(&topic(file.path, kind), file.last_edit)
    }
}

/// A migration that is already committed may have been applied. No check shows that it is safe to edit, and a request
/// for "a migration" means a new one, so only a request about that very one excuses it.
fn excuse_for_migration(session: &Session, file: &File) -> Option<&'static str> {
    let first = session.timeline.steps.iter().find(|step| step.change.path == file.path);
    let head = first.filter(|step| !step.nested).and_then(|step| step.site.head);
    let is_uncommitted = || head.is_some() && session.blobs.committed(head, file.path) == Some(None);
    if file.forms().next().is_some_and(|(segment, _)| segment.before.is_none()) || is_uncommitted() {
        return Some("it is a new one");
    }
    let name = paths::file_name(file.path);
    let stem = name.split('.').next().unwrap_or(name);
    let (number, title) = stem.split_at(stem.find(|c: char| !c.is_ascii_digit()).unwrap_or(stem.len()));
    let title = Some(title).filter(|title| paths::words(title).len() > 1);
    let topic = Topic::named([name, number].into_iter().chain(title).chain(MENDING_A_MIGRATION));
    session.conversation.asked(&topic, first?.position).then_some("it was asked for")
}

fn excuse_for_write(session: &Session, write: &UnversionedWrite, kind: Kind) -> Option<&'static str> {
    match &write.place {
        Place::Repo(path) if !path.split('/').any(|part| part == ".git") => {
            Some("it is ignored, so no push carries it")
        }
        _ => session.excuse(&topic(&write.path, kind), write.position),
    }
}

fn topic(path: &str, kind: Kind) -> Topic {
    // "Settings" and "config" alone are far more often the product's own.
    let file = if kind == AGENT_SETTINGS { Topic::named([paths::file_name(path)]) } else { Topic::path(path) };
    file.or(Topic::named(kind.names.split(',')))
}

/// Whether a file of settings differs only in its `#` comments and blank lines.
fn changes_only_comments(file: &File) -> bool {
    fn settings(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        text.lines().filter_map(|line| {
            let is_comment = line.trim_ascii().starts_with(b"#") && !line.starts_with(b"#!");
            let before_comment = line.split_once_str(" #").map(|(code, _)| code);
            // After a quote, the mark may be part of a string.
            let code = before_comment.filter(|code| code.find_byteset(b"\"'").is_none()).unwrap_or(line);
            Some(code.trim_ascii_end()).filter(|code| !is_comment && !code.is_empty())
        })
    }
    !paths::is_source(file.path)
        && file.diffs().next().is_some()
        && file.diffs().all(|diff| diff.old != diff.new && settings(&diff.old).eq(settings(&diff.new)))
}
