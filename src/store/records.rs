//! Signed records: one per line, in one note per session. A line is a JSON statement, a tab and its SSH signature.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use gix::bstr::ByteSlice;
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    field_of,
    keys::{KeyHolder, Role, Signer, Trust},
    ssh::{Key, Signature},
};
use crate::{
    model::{Assessment, LaterWord, Review, Verdict},
    repo::{
        Repo,
        notes::{Notes, Subject},
    },
    text,
};

pub const REF: &str = "refs/notes/foreman/records";
const VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(clippy::large_enum_variant, reason = "most statements are assessments")]
pub enum Statement {
    Session(Assessment),
    Review(Review),
    /// These reviews were undone, or appeared while an agent's command was reaching for them.
    Void {
        session: Option<String>,
        reviews: Vec<String>,
    },
    /// A validly signed statement that only a later version can read. It is never written.
    #[serde(skip)]
    Later {
        session: Option<String>,
        /// Ends a sentence that begins "the record".
        why: String,
    },
}

impl Statement {
    /// Reads the JSON of a line. `None` if it is a statement of no version.
    fn read(json: &[u8]) -> Option<Self> {
        if let Ok(Versioned { version: ..=VERSION, statement }) = serde_json::from_slice(json) {
            return Some(statement);
        }
        let stored: Value = serde_json::from_slice(json).ok()?;
        let (version, statement) = (stored["version"].as_u64()?, &stored["statement"]);
        let how = match version > u64::from(VERSION) {
            true => format!("in format {version}"),
            false => format!("as a `{}` statement", LaterWord::new(statement.as_object()?.keys().next()?)),
        };
        let session = field_of(statement, "session").and_then(Value::as_str).map(str::to_owned);
        Some(Self::Later { session, why: super::written_by_newer(&how) })
    }

    /// Each type of statement has its own namespace, so that a signature over one cannot pass for another.
    fn namespace(&self) -> &'static str {
        match self {
            Self::Session(_) | Self::Later { .. } => "foreman-session",
            Self::Review(_) => "foreman-review",
            Self::Void { .. } => "foreman-void",
        }
    }

    /// Whether it is a flag, or cannot be read and so might be one.
    pub fn is_flag(&self) -> bool {
        matches!(self, Self::Review(Review { verdict: Verdict::Flag, .. }) | Self::Later { .. })
    }

    pub fn session(&self) -> Option<&str> {
        match self {
            Self::Session(assessment) => Some(&assessment.session),
            Self::Review(Review { session, .. }) | Self::Void { session, .. } | Self::Later { session, .. } => {
                session.as_deref()
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<S> {
    version: u32,
    statement: S,
}

/// The id of a statement of any kind, its line in a note, and its signer.
pub fn signed_line(statement: &impl Serialize, namespace: &str, signer: &Signer) -> Result<(String, Vec<u8>, Key)> {
    let json = serde_json::to_string(&Versioned { version: VERSION, statement })?;
    let signature = signer.sign(namespace, json.as_bytes())?;
    let line = format!("{json}\t{}", signature.to_base64()).into_bytes();
    Ok((text::short_digest([json]), line, signature.key))
}

/// The JSON of such a line, and its signature, unchecked.
fn split(line: &[u8]) -> Result<(&str, Signature)> {
    let (json, signature) =
        line.to_str().ok().and_then(|line| line.rsplit_once('\t')).context("it has no signature")?;
    Ok((json, Signature::from_base64(signature).context("its signature cannot be read")?))
}

/// The id, statement and signer of such a line, if it is in this version's format and its signature matches.
pub fn verified_line<S: DeserializeOwned>(line: &[u8], namespace: fn(&S) -> &'static str) -> Result<(String, S, Key)> {
    let (json, signature) = split(line)?;
    let Ok(Versioned { version: ..=VERSION, statement }) = serde_json::from_str(json) else {
        bail!("it cannot be read");
    };
    signature.verify(namespace(&statement), json.as_bytes())?;
    Ok((text::short_digest([json]), statement, signature.key))
}

pub struct Record {
    /// The digest of the signed bytes.
    pub id: String,
    pub statement: Statement,
    pub signer: Key,
    pub line: Vec<u8>,
}

impl Record {
    pub fn sign(statement: Statement, signer: &Signer) -> Result<Self> {
        let (id, line, signer) = signed_line(&statement, statement.namespace(), signer)?;
        Ok(Self { id, statement, signer, line })
    }

    /// Checks the signature, but not whether the signer is trusted.
    pub fn parse(line: &[u8]) -> Result<Self> {
        let (json, signature) = split(line)?;
        let statement = Statement::read(json.as_bytes()).context("it cannot be read")?;
        // A later version may sign in namespaces that this one does not know.
        let is_later = matches!(statement, Statement::Later { .. });
        let stated = signature.namespace().filter(|name| is_later && name.starts_with("foreman-"));
        signature.verify(stated.as_deref().unwrap_or(statement.namespace()), json.as_bytes())?;
        Ok(Self { id: text::short_digest([json]), statement, signer: signature.key, line: line.to_vec() })
    }

    /// What a line says, unchecked. It is good only for choosing which lines to check.
    pub fn skim(line: &[u8]) -> Option<Statement> {
        Statement::read(line.rsplit_once_str("\t")?.0)
    }

    /// Whose key signed it, or `None` if that key is not trusted with such a statement.
    pub fn holder(&self, trust: &Trust) -> Option<KeyHolder> {
        let at = match &self.statement {
            Statement::Session(assessment) => assessment.updated,
            Statement::Review(review) => review.at,
            // It has no time, and must not lapse with its key: the review that it voids would come back.
            Statement::Void { .. } => trust.roster.first_valid(&self.signer).unwrap_or(Timestamp::MIN),
            Statement::Later { .. } => {
                let in_role = |role: Role| trust.holder(role.namespaces()[0], &self.signer, Timestamp::now());
                return Role::ALL.into_iter().find_map(in_role);
            }
        };
        trust.holder(self.statement.namespace(), &self.signer, at)
    }
}

/// A note whose session cannot be read is shown under one of these prefixes, followed by the note's key.
pub const NAMELESS: &str = "damaged-";
pub const NAMELESS_LATER: &str = "newer-";

/// What the note of a session is attached to. Approvals of ranges share one note.
pub fn subject(session: Option<&str>) -> Subject {
    let Some(session) = session else { return Subject::Named("git foreman ranges\n".to_owned()) };
    let key = [NAMELESS, NAMELESS_LATER].iter().find_map(|prefix| session.strip_prefix(prefix)?.parse().ok());
    key.map_or_else(|| Subject::Named(format!("git foreman session {session}\n")), Subject::Object)
}

pub fn lines(note: &[u8]) -> impl Iterator<Item = &[u8]> {
    note.strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(note)
        .lines()
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
}

/// Lines as they are stored: sorted, and each once.
pub fn join<'a>(lines: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    BTreeSet::from_iter(lines).into_iter().flat_map(|line| [line, b"\n"]).collect::<Vec<_>>().concat()
}

/// The lines of two versions of a note, without the assessments that their signer has replaced.
pub fn union(ours: &[u8], theirs: &[u8]) -> Vec<u8> {
    let all: BTreeSet<&[u8]> = lines(ours).chain(lines(theirs)).collect();
    let is_assessment = |line: &&[u8]| matches!(Record::skim(line), Some(Statement::Session(_)));
    let assessments: Vec<&[u8]> = all.iter().copied().filter(is_assessment).collect();
    let rivals = assessments.iter().filter(|_| assessments.len() > 1);
    let rivals: Vec<Record> = rivals.filter_map(|line| Record::parse(line).ok()).collect();
    let outdated =
        |line: &[u8]| rivals.iter().any(|old| old.line == line && rivals.iter().any(|new| replaces(new, old)));
    join(all.into_iter().filter(|line| !outdated(line)))
}

pub fn notes(repo: &Repo) -> Notes<'_> {
    Notes::new(repo, REF)
}

/// Adds records in one step. An assessment replaces its signer's earlier ones, which stay in the notes' history.
pub fn append(repo: &Repo, records: &[Record], message: &str) -> Result<()> {
    if records.is_empty() {
        return Ok(());
    }
    super::prepare(&repo.location)?;
    let mut sorted: Vec<&Record> = records.iter().collect();
    sorted.sort_by_key(|record| record.statement.session());
    let groups: Vec<_> = sorted.chunk_by(|a, b| a.statement.session() == b.statement.session()).collect();
    let subjects: Vec<_> = groups.iter().map(|group| subject(group[0].statement.session())).collect();
    notes(repo).update(&subjects, message, |index, note| {
        Ok(union(note, &join(groups[index].iter().map(|record| record.line.as_slice()))))
    })
}

fn replaces(new: &Record, old: &Record) -> bool {
    matches!((&new.statement, &old.statement), (Statement::Session(a), Statement::Session(b))
        if new.signer == old.signer && a.session == b.session && a.age() > b.age())
}
