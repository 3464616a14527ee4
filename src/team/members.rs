//! Editing the roster in the work tree. A change counts once it is committed, approved and merged.

use std::{fs, io, path::Path};

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};

use crate::{
    error::problem,
    review::Workspace,
    store::{
        config::POLICY,
        keys::{OwnKey, Role},
        roster::{Entry, Roster},
        team::{DIR, ROSTER},
    },
    text,
};

const HEADER: &str = "# Whose git foreman records count, in OpenSSH's allowed_signers format.\n";
const FIRST_POLICY: &str = r#"{
  "share_on_push": true,
  "require_second_reviewer": false,
  "forge_reviews": false,
  "disable_rules": [],
  "ignore": []
}
"#;
/// Two people who join at once both keep their lines, and hosts fold packs away in diffs.
const ATTRIBUTES: &str = "allowed_signers merge=union\npacks/* -text linguist-generated\n";
/// How long a rotated key goes on signing, so that the new one has time to be merged.
const GRACE: SignedDuration = SignedDuration::from_hours(7 * 24);

/// The roster's file, edited line by line so that comments and line endings stay.
pub struct Draft {
    source: String,
    pub roster: Roster,
}

impl Draft {
    /// `None` if the work tree has no roster.
    pub fn read(workspace: &Workspace) -> Result<Option<Self>> {
        let source = match fs::read(super::in_work_tree(&workspace.repo.location, ROSTER)?) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => text::decode(&bytes.with_context(|| format!("cannot read {ROSTER}"))?).into_owned(),
        };
        let roster = Roster::parse(&source).with_context(|| problem!("{ROSTER}"; "correct or delete that line"))?;
        Ok(Some(Self { source, roster }))
    }

    fn existing(workspace: &Workspace) -> Result<Self> {
        Self::read(workspace)?.with_context(|| problem!("there is no {ROSTER} here"; "git foreman team join"))
    }

    fn add(&mut self, line: &str) {
        let ending = ["\r\n", "\r"].into_iter().find(|ending| self.source.contains(ending)).unwrap_or("\n");
        let gap = if self.source.is_empty() || self.source.ends_with(['\n', '\r']) { "" } else { ending };
        self.source += &format!("{gap}{line}{ending}");
    }

    /// Takes out the entries that `goes` picks, and returns them.
    fn take(&mut self, goes: impl Fn(&Entry) -> bool) -> Vec<Entry> {
        let gone: Vec<Entry> = self.roster.entries.extract_if(.., |entry| goes(entry)).collect();
        let end = if self.source.contains('\n') { '\n' } else { '\r' };
        let kept = self.source.split_inclusive(end).filter(|line| gone.iter().all(|entry| entry.line != line.trim()));
        self.source = kept.collect();
        gone
    }

    /// Adds the keys that this machine now uses. Returns whether any was missing.
    fn enrol(&mut self, workspace: &Workspace, member: &str) -> Result<bool> {
        let mut added = false;
        for role in Role::ALL {
            let key = OwnKey::all(&workspace.home, role)?.remove(0).key;
            if self.roster.signer(role.namespaces()[0], &key, Timestamp::now()).is_none() {
                self.add(&Entry::spell(member, role, &key, None));
                added = true;
            }
        }
        Ok(added)
    }

    /// Takes out the keys that this machine no longer uses for a role, and returns their entries.
    fn take_retired(&mut self, workspace: &Workspace, role: Role) -> Result<Vec<Entry>> {
        let retired = OwnKey::all(&workspace.home, role)?.split_off(1);
        Ok(self.take(|entry| retired.iter().any(|old| old.key == entry.key)))
    }

    fn save(&self, workspace: &Workspace) -> Result<()> {
        super::write(&workspace.repo.location, ROSTER, self.source.as_bytes())
    }
}

pub struct Joined {
    pub member: String,
    /// It made the first roster, which needs nobody's approval.
    pub founded: bool,
    pub changed: bool,
}

/// Adds this machine's keys under the user's address. With `reviewer_key`, that SSH key signs reviews from now on.
pub fn join(workspace: &Workspace, reviewer_key: Option<&Path>) -> Result<Joined> {
    let existing = Draft::read(workspace)?;
    let founded = existing.is_none();
    ensure!(
        !founded || workspace.team.roster.is_none(),
        problem!(
            "the team has a roster, which this work tree lacks";
            "merge the main branch, or `git restore {DIR}`, or `git sparse-checkout add {DIR}`"
        )
    );
    let mut draft = existing.unwrap_or(Draft { source: HEADER.to_owned(), roster: Roster::default() });
    let member = address(workspace)?;
    if let Some(file) = reviewer_key {
        OwnKey::replace(&workspace.home, Role::Reviewer, Some(OwnKey::external(file)?))?;
    }
    // An agent can read a key file, so the old one must leave the roster once an SSH key signs reviews.
    let uses_ssh_key = OwnKey::all(&workspace.home, Role::Reviewer)?[0].external;
    let dropped = uses_ssh_key && !draft.take_retired(workspace, Role::Reviewer)?.is_empty();
    let changed = draft.enrol(workspace, &member)? || dropped;
    if changed {
        draft.save(workspace)?;
    }
    let location = &workspace.repo.location;
    for (path, content) in [(POLICY, FIRST_POLICY), (&format!("{DIR}/.gitattributes"), ATTRIBUTES)] {
        if founded && !location.absolute(path)?.exists() {
            super::write(location, path, content.as_bytes())?;
        }
    }
    Ok(Joined { member, founded, changed })
}

/// Gives this machine new key files. What the old ones signed stays valid, unless they are revoked.
pub fn rotate(workspace: &Workspace, revoke: bool) -> Result<String> {
    let mut draft = Draft::existing(workspace)?;
    let team = crate::store::team::Team { roster: Some(draft.roster.clone()), policy: None };
    let member = workspace.trust.within(&team).user().map(str::to_owned);
    let member =
        member.with_context(|| problem!("this machine's keys are not in the roster"; "git foreman team join"))?;
    for role in Role::ALL {
        if !OwnKey::all(&workspace.home, role)?[0].external {
            OwnKey::replace(&workspace.home, role, None)?;
        }
        for old in draft.take_retired(workspace, role)?.into_iter().filter(|_| !revoke) {
            let until = old.valid_before.unwrap_or(Timestamp::now() + GRACE);
            draft.add(&Entry::spell(&old.member, role, &old.key, Some(until)));
        }
    }
    draft.enrol(workspace, &member)?;
    draft.save(workspace)?;
    Ok(member)
}

/// Takes out a member by address, or one key by fingerprint. Returns the entries that went.
pub fn remove(workspace: &Workspace, who: &str) -> Result<Vec<Entry>> {
    let mut draft = Draft::existing(workspace)?;
    let gone = draft.take(|entry| entry.member == text::address(who) || entry.key.fingerprint() == who);
    ensure!(
        !gone.is_empty(),
        problem!("`{who}` is no member's address and no key's fingerprint"; "git foreman team list")
    );
    ensure!(
        draft.roster.entries.iter().any(|entry| entry.roles().contains(&Role::Reviewer)),
        problem!("that would leave nobody to approve anything"; "let another member join first")
    );
    draft.save(workspace)?;
    Ok(gone)
}

fn address(workspace: &Workspace) -> Result<String> {
    let identity = workspace.repo.identity();
    let address = text::address(&identity);
    let special = |c: char| c.is_whitespace() || c.is_control() || ",\"*?!#".contains(c);
    ensure!(
        identity.contains('<') && !address.is_empty() && !address.contains(special),
        problem!("git has no name and plain address for you"; "set user.name and user.email with `git config`")
    );
    Ok(address)
}
