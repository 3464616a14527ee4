//! A signed in-toto statement of who did and who approved what in a range, in a DSSE envelope.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ssh_key::encoding::base64::{Base64, Encoding};

use crate::{
    gate::{Gate, link, range::Range},
    model::{Level, Oid, ReviewState},
    review::{Card, Workspace},
    store::{
        keys::Role,
        records::{self, Record},
        ssh::Signature,
    },
    text,
};

const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE: &str = "urn:git-foreman:manifest:v1";
const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
const NAMESPACE: &str = "foreman-manifest";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signed>,
}

#[derive(Serialize, Deserialize)]
struct Signed {
    #[serde(default)]
    keyid: String,
    sig: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Statement {
    #[serde(rename = "_type")]
    kind: String,
    subject: Vec<Subject>,
    predicate_type: String,
    predicate: Manifest,
}

#[derive(Serialize, Deserialize)]
struct Subject {
    name: String,
    digest: BTreeMap<String, Oid>,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub base: Option<Oid>,
    pub tip: Oid,
    pub created: Timestamp,
    /// The gate's answer on the signer's machine.
    pub passes: bool,
    pub refusals: Vec<String>,
    pub commits: Vec<Authored>,
    pub sessions: Vec<Session>,
}

#[derive(Serialize, Deserialize)]
pub struct Authored {
    id: Oid,
    author: Option<String>,
    sessions: Vec<String>,
}

#[derive(Serialize, Deserialize, PartialEq)]
pub struct Session {
    session: String,
    agent: String,
    owner: String,
    trusted: bool,
    level: Level,
    review: ReviewState,
    approved_by: Vec<String>,
    /// The signed lines that all this rests on.
    records: Vec<String>,
}

impl Session {
    fn new(card: &Card, lines: &[u8]) -> Self {
        Self {
            session: card.assessment.session.clone(),
            agent: card.assessment.agent.clone(),
            owner: card.assessment.owner.clone(),
            trusted: card.trusted,
            level: card.level,
            review: card.review,
            approved_by: card.approvals().map(|approval| approval.reviewer.clone()).collect(),
            records: records::lines(lines).map(|line| text::decode(line).into_owned()).collect(),
        }
    }

    /// Works the review out again from the records, since whoever signs a manifest can write anything in it.
    fn check(&self, workspace: &Workspace) -> Result<()> {
        for line in &self.records {
            let record = Record::parse(line.as_bytes()).context("one of its records is damaged")?;
            ensure!(record.statement.session() == Some(&self.session), "one of its records is another session's");
        }
        let lines = self.records.join("\n").into_bytes();
        let records = workspace.records_of(Some(&self.session), &lines, &workspace.trust)?;
        let found = Self::new(&Card::new(&records, &workspace.config.rules).context("it has no record")?, &lines);
        ensure!(found.trusted || !self.trusted, "its record is signed by a key that the team does not know");
        ensure!(
            (found.review, &found.approved_by) == (self.review, &self.approved_by),
            "it is given as {}, which its records by the team's keys do not bear out",
            self.review
        );
        ensure!(
            !self.trusted || (&found.agent, &found.owner) == (&self.agent, &self.owner),
            "its agent or owner is not the one in its record"
        );
        Ok(())
    }
}

impl Manifest {
    pub fn of(gate: &Gate, range: &Range) -> Result<Self> {
        let (repo, (ruling, cards)) = (&gate.workspace.repo, gate.evidence(range)?);
        let authored =
            |id| Authored { id, author: repo.credits(id).map(|credits| credits.author), sessions: Vec::new() };
        let mut commits: Vec<Authored> = range.commits.iter().map(|commit| authored(commit.id)).collect();
        for (card, index, _) in link::links(range, cards.iter().map(|(card, _)| card), &repo.objects) {
            commits[index].sessions.push(card.assessment.session.clone());
        }
        Ok(Self {
            base: range.base,
            tip: range.tip,
            created: Timestamp::now(),
            passes: ruling.passes(),
            refusals: ruling.refusals.iter().map(|refusal| refusal.cause(&str::to_owned)).collect(),
            commits,
            sessions: cards.iter().map(|(card, lines)| Session::new(card, lines)).collect(),
        })
    }

    pub fn sign(self, workspace: &Workspace) -> Result<Envelope> {
        let subject = Subject { name: self.tip.short(), digest: [("gitCommit".to_owned(), self.tip)].into() };
        let payload = serde_json::to_vec(&Statement {
            kind: STATEMENT_TYPE.to_owned(),
            subject: vec![subject],
            predicate_type: PREDICATE_TYPE.to_owned(),
            predicate: self,
        })?;
        let signature = workspace.signer(Role::Recorder)?.sign(NAMESPACE, &signed_bytes(PAYLOAD_TYPE, &payload))?;
        Ok(Envelope {
            payload_type: PAYLOAD_TYPE.to_owned(),
            payload: Base64::encode_string(&payload),
            signatures: vec![Signed { keyid: signature.key.fingerprint(), sig: signature.to_base64() }],
        })
    }

    /// The manifest in a file and who signed it, if all of it holds.
    pub fn open(workspace: &Workspace, file: &[u8]) -> Result<(Self, String)> {
        let envelope: Envelope = serde_json::from_str(&text::decode(file)).context("it is no DSSE envelope")?;
        let payload = Base64::decode_vec(&envelope.payload).ok().context("its payload cannot be read")?;
        let signature = envelope.signatures.first().and_then(|signed| Signature::from_base64(&signed.sig));
        let signature = signature.context("it has no signature that can be read")?;
        signature.verify(NAMESPACE, &signed_bytes(&envelope.payload_type, &payload))?;
        let statement: Statement = serde_json::from_slice(&payload).context("its statement cannot be read")?;
        ensure!(statement.predicate_type == PREDICATE_TYPE, "it is of another kind: {}", statement.predicate_type);
        let manifest = statement.predicate;
        let holder = workspace.trust.holder(NAMESPACE, &signature.key, manifest.created);
        let holder =
            holder.with_context(|| format!("it is signed by an unknown key, {}", signature.key.fingerprint()))?;
        for session in &manifest.sessions {
            session.check(workspace).with_context(|| format!("session {}", session.session))?;
        }
        Ok((manifest, holder.member.unwrap_or_else(|| "you".to_owned())))
    }
}

/// DSSE's pre-authentication encoding.
fn signed_bytes(kind: &str, payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {kind} {} ", kind.len(), payload.len()).as_bytes(), payload].concat()
}
