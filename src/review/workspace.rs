//! A repository with the user's settings and keys, and reading its cards. Nothing here writes a record.

use anyhow::{Context, Result, ensure};

use super::{Card, SessionRecords};
use crate::{
    error::problem,
    model::{Observed, Oid},
    repo::{Location, Repo},
    store::{
        config::{Config, Rules},
        home::Home,
        journal::{self, Journal},
        keys::{Role, Signer, Trust},
        records, repositories,
        team::Team,
    },
};

/// A repository, with the settings and keys under which its records are read.
pub struct Workspace {
    pub repo: Repo,
    pub home: Home,
    /// The user's settings, with the rules of the team's policy if there is one.
    pub config: Config,
    /// The rules that the user set.
    pub own_rules: Rules,
    pub team: Team,
    /// Why `team` is empty although there is one.
    pub unreadable_team: Option<anyhow::Error>,
    pub trust: Trust,
    /// A person is at the terminal, so git may ask them for a password.
    pub attended: bool,
    /// Why the records that the team shares could not be fetched.
    pub unfetched: Option<anyhow::Error>,
}

impl Workspace {
    pub fn open(location: Location) -> Result<Self> {
        let home = Home::locate()?;
        let config = Config::load(&home)?;
        let mut repo = Repo::open(location)?;
        repo.allow_fetching();
        Self::with_repo(repo, home, config)
    }

    pub fn new(location: Location, home: Home, config: Config) -> Result<Self> {
        Self::with_repo(Repo::open(location)?, home, config)
    }

    fn with_repo(repo: Repo, home: Home, mut config: Config) -> Result<Self> {
        repositories::remember(&home, &repo.location);
        // An unreadable roster or policy must not stop recording. The gate reads them for itself, and refuses.
        let (team, unreadable_team) =
            Team::current(&repo).map_or_else(|error| (Team::default(), Some(error)), |team| (team, None));
        let own_rules = config.rules.clone();
        config.rules = team.rules(&own_rules);
        let trust = Trust::own(&home)?.in_clone(&repo.location).within(&team);
        Ok(Self { repo, trust, home, config, own_rules, team, unreadable_team, attended: false, unfetched: None })
    }

    /// The user's key for a role, as the team knows it.
    pub fn signer(&self, role: Role) -> Result<Signer> {
        Signer::known_to(&self.trust.roster, &self.home, role)
    }

    /// The object that a session's note is attached to.
    pub fn key(&self, session: Option<&str>) -> Result<Oid> {
        records::notes(&self.repo).key(&records::subject(session))
    }

    /// The records of a session, or with `None` the approvals of ranges.
    pub fn records(&self, session: Option<&str>) -> Result<SessionRecords> {
        self.records_of(session, &self.note(session)?, &self.trust)
    }

    /// The same, as they are stored.
    pub fn note(&self, session: Option<&str>) -> Result<Vec<u8>> {
        let notes = records::notes(&self.repo);
        notes.read(notes.find(notes.tip()?, self.key(session)?)?)
    }

    /// The same, from any lines and under any keys.
    pub fn records_of(&self, session: Option<&str>, lines: &[u8], trust: &Trust) -> Result<SessionRecords> {
        Ok(self.read_records(self.key(session)?, lines, trust))
    }

    pub fn records_in(&self, key: Oid, note: Option<Oid>) -> Result<SessionRecords> {
        Ok(self.read_records(key, &records::notes(&self.repo).read(note)?, &self.trust))
    }

    fn read_records(&self, key: Oid, lines: &[u8], trust: &Trust) -> SessionRecords {
        SessionRecords::read(key, lines, trust, |session| self.key(session).is_ok_and(|own| own == key))
    }

    /// A session's card, judged afresh from its journal where this machine has that.
    pub fn card(&self, session: &str) -> Result<Card> {
        // Read before the journal, so that a record sealed meanwhile cannot make the journal look cut short.
        let (records, rules) = (self.records(Some(session))?, &self.config.rules);
        match (&records.assessment, self.journal(session)?) {
            (Some(sealed), Some(journal)) if journal.holds(sealed) => {
                Ok(Card::with_assessment(self.assess(session, &journal, &records)?, &records, rules))
            }
            _ => Card::new(&records, rules).context("that session has no card"),
        }
    }

    /// Whether there is a team whose CI will not take the user's word.
    pub fn is_outsider(&self) -> bool {
        self.team.roster.is_some() && self.trust.user().is_none()
    }

    /// A card as its records give it, with nothing that must stay on this machine.
    pub fn sealed_card(&self, session: &str) -> Result<Option<Card>> {
        Ok(Card::new(&self.records(Some(session))?, &self.config.rules))
    }

    /// `None` if the session was recorded on another machine.
    pub fn journal(&self, session: &str) -> Result<Option<Journal>> {
        Journal::read(&journal::path(&self.repo.location, &journal::name(session)))
    }

    /// The journal of a session that was recorded on this machine.
    pub(super) fn local_journal(&self, card: &Card) -> Result<Journal> {
        self.journal(&card.assessment.session)?
            .context("this session was recorded on another machine, where its snapshots are")
    }

    /// The journal of a session whose code is known in full.
    pub(super) fn snapshot_journal(&self, card: &Card) -> Result<Journal> {
        ensure!(
            card.assessment.observed != Observed::Backfill,
            problem!(
                "this session was imported from a transcript, and has no snapshots";
                "`git foreman diff` shows what is known"
            )
        );
        self.local_journal(card)
    }
}
