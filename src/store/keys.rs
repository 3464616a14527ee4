//! The user's two signing keys, and whose signatures count.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ssh_key::{HashAlg, LineEnding, PrivateKey, encoding::Encode, private::Ed25519Keypair};

use super::{
    home::Home,
    roster::Roster,
    ssh::{Key, Signature},
    team::Team,
};
use crate::{cache, error::problem, repo::Location, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Signs what hooks observed.
    Recorder,
    /// Signs what a person decided.
    Reviewer,
}

impl Role {
    pub const ALL: [Self; 2] = [Self::Recorder, Self::Reviewer];

    pub fn name(self) -> &'static str {
        match self {
            Self::Recorder => "recorder",
            Self::Reviewer => "reviewer",
        }
    }

    /// The namespaces that it signs in, which is how a roster tells roles apart.
    pub fn namespaces(self) -> &'static [&'static str] {
        match self {
            Self::Recorder => &["foreman-session", "foreman-void", "foreman-manifest"],
            Self::Reviewer => &["foreman-review", "foreman-await", "foreman-flow"],
        }
    }

    fn file(self, home: &Home) -> PathBuf {
        home.dir.join("keys").join(self.name())
    }
}

/// One of the user's keys, and where it is.
#[derive(Clone, Serialize, Deserialize)]
pub struct OwnKey {
    pub key: Key,
    file: PathBuf,
    /// It is an SSH key of the user's, which only `ssh-keygen` opens.
    pub external: bool,
}

/// The keys that came before and after the one made on first use.
#[derive(Default, Serialize, Deserialize)]
struct KeyHistory {
    /// Latest first.
    retired: Vec<OwnKey>,
    /// Takes the place of the key file.
    chosen: Option<OwnKey>,
}

impl KeyHistory {
    fn file(home: &Home, role: Role) -> PathBuf {
        role.file(home).with_extension("json")
    }

    fn read(home: &Home, role: Role) -> Result<Self> {
        let file = Self::file(home, role);
        let Ok(bytes) = fs::read(&file) else { return Ok(Self::default()) };
        serde_json::from_slice(&bytes)
            .with_context(|| problem!("cannot read {}", file.display(); "restore it from a backup, or delete it"))
    }
}

impl OwnKey {
    /// The user's keys for a role, made if need be: the one in use, then the retired ones.
    pub fn all(home: &Home, role: Role) -> Result<Vec<Self>> {
        let KeyHistory { chosen, retired } = KeyHistory::read(home, role)?;
        let made = || {
            let file = role.file(home);
            let key = Key::read(&file.with_extension("pub")).map_or_else(|| make(home, role).map(|made| made.1), Ok);
            key.map(|key| Self { key, file, external: false })
        };
        Ok([chosen.map_or_else(made, Ok)?].into_iter().chain(retired).collect())
    }

    /// An SSH key of the user's, given by its private or its public file. It has to sign once, to show that it can.
    pub fn external(file: &Path) -> Result<Self> {
        let file = std::path::absolute(file)?;
        ensure!(file.is_file(), problem!("there is no key at {}", file.display(); "make one with ssh-keygen"));
        Ok(Self { key: Signature::by_ssh_keygen(&file, "foreman-probe", b"")?.key, file, external: true })
    }

    /// Puts `successor`, or else a new key, in the place of the one in use. That one is kept: it still has to sign
    /// for teams that have not accepted the change.
    pub fn replace(home: &Home, role: Role, successor: Option<Self>) -> Result<()> {
        let mut retired = Self::all(home, role)?;
        let current = role.file(home);
        if retired[0].file == current && current.exists() {
            let name = format!("{}-{}", role.name(), text::short_digest([retired[0].key.to_string()]));
            retired[0].file = current.with_file_name(name);
            fs::copy(&current, &retired[0].file)?;
        }
        retired.retain(|old| successor.as_ref().is_none_or(|new| new.key != old.key));
        let history = serde_json::to_vec_pretty(&KeyHistory { retired, chosen: successor })?;
        cache::replace(&KeyHistory::file(home, role), &history)?;
        for file in [current.with_extension("pub"), current].iter().filter(|file| file.exists()) {
            fs::remove_file(file)?;
        }
        Ok(())
    }
}

/// Reads a role's key file, which is made on first use.
fn make(home: &Home, role: Role) -> Result<(PrivateKey, Key)> {
    let file = role.file(home);
    if !file.exists() {
        let mut seed = [0; ed25519_dalek::SECRET_KEY_LENGTH];
        ssh_key::getrandom::fill(&mut seed)?;
        let key = PrivateKey::new(Ed25519Keypair::from_seed(&seed).into(), format!("git foreman {}", role.name()))?;
        let mut draft = tempfile::NamedTempFile::new_in(home.folder("keys")?)?;
        draft.write_all(key.to_openssh(LineEnding::LF)?.as_bytes())?;
        // Of several first users one wins, and all go on with its key.
        draft.persist_noclobber(&file).ok();
    }
    let private = read_private(&file)?;
    let (line, public) = (private.public_key().to_openssh()?, file.with_extension("pub"));
    let key = Key::parse(&line).context("a public key cannot be read back")?;
    if Key::read(&public).as_ref() != Some(&key) {
        cache::replace(&public, format!("{line}\n").as_bytes())?;
    }
    Ok((private, key))
}

fn read_private(file: &Path) -> Result<PrivateKey> {
    PrivateKey::read_openssh_file(file).with_context(|| {
        problem!("cannot read the key {}", file.display(); "restore it from a backup, or delete it to get a new one")
    })
}

pub enum Signer {
    Own(Box<PrivateKey>),
    SshKeygen(PathBuf),
}

impl Signer {
    /// Makes the key on first use.
    pub fn load(home: &Home, role: Role) -> Result<Self> {
        Self::known_to(&Roster::default(), home, role)
    }

    /// The latest of the user's keys that a roster knows, or else the one in use.
    pub fn known_to(roster: &Roster, home: &Home, role: Role) -> Result<Self> {
        let (keys, now) = (OwnKey::all(home, role)?, Timestamp::now());
        let known = keys.iter().find(|own| roster.signer(role.namespaces()[0], &own.key, now).is_some());
        Ok(match known.unwrap_or(&keys[0]) {
            own if own.external => Self::SshKeygen(own.file.clone()),
            own if own.file == role.file(home) => Self::Own(make(home, role)?.0.into()),
            own => Self::Own(read_private(&own.file)?.into()),
        })
    }

    pub fn sign(&self, namespace: &str, message: &[u8]) -> Result<Signature> {
        match self {
            Self::Own(key) => Signature::new(key.sign(namespace, HashAlg::Sha512, message)?.encode_vec()?)
                .context("a signature cannot be read back"),
            Self::SshKeygen(file) => Signature::by_ssh_keygen(file, namespace, message),
        }
    }
}

/// The keys whose records decide anything.
#[derive(Default, Clone)]
pub struct Trust {
    own: Vec<(Role, Key)>,
    /// The other reviewer keys that have been used in this clone. An agent could add one, so they can only flag.
    former: Vec<Key>,
    pub roster: Roster,
    /// Approvals and dismissals by a session's owner do not count.
    pub second_reviewer: bool,
}

/// Whose a trusted key is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KeyHolder {
    /// The name in the roster. The user has none before joining.
    pub member: Option<String>,
    pub is_user: bool,
}

impl Trust {
    /// The user's own keys, made if need be.
    pub fn own(home: &Home) -> Result<Self> {
        let mut own = Vec::new();
        for role in Role::ALL {
            own.extend(OwnKey::all(home, role)?.into_iter().map(|found| (role, found.key)));
        }
        Ok(Self { own, ..Self::default() })
    }

    /// Notes the user's reviewer keys in a clone, and adds those that were noted there before: keys that are lost, or that
    /// lie in another home, such as a container's.
    pub fn in_clone(self, location: &Location) -> Self {
        let file = location.private_dir().join("reviewers");
        let noted: Vec<Key> = fs::read_to_string(&file).unwrap_or_default().lines().filter_map(Key::parse).collect();
        for (_, key) in self.own.iter().filter(|(role, key)| *role == Role::Reviewer && !noted.contains(key)) {
            // A clone that cannot be written to takes no flag either.
            let opened = fs::File::options().append(true).create(true).open(&file);
            opened.and_then(|mut file| file.write_all(format!("{key}\n").as_bytes())).ok();
        }
        Self { former: noted.into_iter().filter(|key| !self.is_own(key)).collect(), ..self }
    }

    /// Whether a key has been a reviewer's in this clone, and is not one of the user's now.
    pub fn is_former(&self, key: &Key) -> bool {
        self.former.contains(key)
    }

    /// The user's own keys, and those of this team.
    pub fn within(&self, team: &Team) -> Self {
        Self {
            own: self.own.clone(),
            former: self.former.clone(),
            roster: team.roster.clone().unwrap_or_default(),
            second_reviewer: team.policy.as_ref().is_some_and(|policy| policy.require_second_reviewer),
        }
    }

    /// Whether a key is this machine's.
    pub fn is_own(&self, key: &Key) -> bool {
        self.own.iter().any(|own| own.1 == *key)
    }

    /// The user's name in the roster.
    pub fn user(&self) -> Option<&str> {
        self.roster.entries.iter().find(|entry| self.is_own(&entry.key)).map(|entry| entry.member.as_str())
    }

    /// `None` if this key may not sign in this namespace, for a statement made at that time.
    pub fn holder(&self, namespace: &str, key: &Key, at: Timestamp) -> Option<KeyHolder> {
        let own = self.own.iter().any(|(role, own)| own == key && role.namespaces().contains(&namespace));
        let member = self.roster.signer(namespace, key, at).or_else(|| self.user().filter(|_| own));
        (own || member.is_some())
            .then(|| KeyHolder { is_user: own || member == self.user(), member: member.map(str::to_owned) })
    }

    /// Changes when the answers of [`Self::holder`], or the need for a second reviewer, do.
    pub fn digest(&self) -> String {
        let own = self.own.iter().map(|(role, key)| format!("{} {key}", role.name()));
        let roster = self.roster.entries.iter().map(|entry| entry.line.clone());
        text::short_digest(
            own.chain(self.former.iter().map(Key::to_string)).chain(roster).chain([self.second_reviewer.to_string()]),
        )
    }
}
