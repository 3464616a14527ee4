//! Where the team shares records: fetching them before judging, and sending them with a push or a verdict.

use std::fmt;

use anyhow::Result;

use super::{Service, When};
use crate::{
    error,
    gate::{
        Push,
        destination::Outgoing,
        range::{Range, Update},
    },
    model::Level,
    paths, process,
    repo::{Location, Repo},
    review::{Workspace, index::Index},
    secrets,
    store::records::{Record, Statement},
    team::share::{
        Sharing,
        parcel::{self, Parcel},
    },
    text,
};

/// How many programs may stand between `git push` and us: shells, and managers of hooks.
const MAX_ANCESTORS: usize = 12;

/// What became of records that are meant for the team.
pub enum Delivery {
    Sent {
        remote: String,
        /// The work tree that sent verdicts, and the branches and commits whose checks in CI do not have them yet.
        stale: Option<(Location, Vec<String>)>,
    },
    /// They are about work that has not been pushed.
    WithThePush,
    Failed {
        remote: String,
        cause: String,
    },
}

impl Delivery {
    /// `None` if the remote's main line turned out to have stopped sharing.
    fn of(sharing: &Sharing, sent: Result<bool>) -> Option<Self> {
        let remote = sharing.remote.clone();
        match sent {
            Ok(shares) => shares.then_some(Self::Sent { remote, stale: None }),
            Err(error) => {
                let said = error::cause(&error);
                let words: Vec<&str> = said.split_whitespace().collect();
                Some(Self::Failed { remote, cause: text::clip(&secrets::mask(&words.join(" ")), 300) })
            }
        }
    }
}

impl fmt::Display for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sent { remote, .. } => {
                write!(f, "Sent to {remote}, where teammates and the next run of CI will find it.")
            }
            Self::WithThePush => write!(f, "It stays on this machine until you push the work."),
            Self::Failed { remote, cause } => write!(
                f,
                "could not send the records to {remote}, so CI lacks them ({cause}). The next `git push` tries again. \
                 If the host refuses notes, run `git foreman team sync --commit` first."
            ),
        }
    }
}

impl Service {
    /// The service for judging a range, with the records that its base's policy shares. Where they cannot be fetched,
    /// a person's clone goes by what it has. Any other may be CI, which must not pass without a flag that waits there.
    pub fn update_for(workspace: Workspace, range: &Range) -> Result<Self> {
        let unfetched = Sharing::under(&workspace.repo, range.base)?.and_then(|sharing| sharing.fetch().err());
        match unfetched {
            Some(error) if !workspace.repo.location.private_dir().join("installed").exists() => Err(error),
            unfetched => Self::update(Workspace { unfetched, ..workspace }),
        }
    }

    /// Answers the pre-push hook. A push to the team's remote first takes in teammates' verdicts, and if it passes, its
    /// records go ahead of it.
    pub fn push(
        workspace: Workspace,
        remote: &str,
        updates: &[Update],
        level: Option<Level>,
    ) -> Result<(Self, Push, Option<Delivery>)> {
        // A push of notes themselves must find the remote's refs as it last saw them.
        let is_code = updates.iter().all(|update| !update.remote_ref.starts_with("refs/notes/"));
        let repo = Repo::open(workspace.repo.location.clone())?;
        let sharing = Sharing::of(&repo).filter(|sharing| is_code && sharing.is_at(remote));
        let unfetched = sharing.as_ref().and_then(|sharing| sharing.fetch().err());
        let service = Self::update(Workspace { unfetched, ..workspace })?;
        let (mut push, outgoing) = service.judge_refs(remote, updates, level, When::Now)?;
        let Some(sharing) = sharing.filter(|_| push.ruling.passes()) else { return Ok((service, push, None)) };
        if is_dry_run() {
            push.unsynced.clear();
            return Ok((service, push, None));
        }
        let sent = service.parcel(&sharing, &push, outgoing).and_then(|parcel| sharing.send(&parcel));
        let delivery = Delivery::of(&sharing, sent);
        if delivery.is_some() {
            push.unsynced.clear();
        }
        Ok((service, push, delivery))
    }

    fn parcel(&self, sharing: &Sharing, push: &Push, outgoing: Vec<Outgoing>) -> Result<Parcel> {
        let gate = self.gate(Some(push.ruling.level))?;
        if outgoing.is_empty() {
            return Parcel::of_pushed_branch(sharing, &gate);
        }
        let mut parcel = Parcel::default();
        let is_pushed_now = |session: &str| push.ruling.sessions.iter().any(|judged| judged.session == session);
        for Outgoing { range, to_main_line, .. } in outgoing {
            let range = if to_main_line { range } else { parcel::whole_branch(&self.workspace.repo, range)? };
            parcel.add_range(sharing, &gate, &range, is_pushed_now)?;
        }
        Ok(parcel)
    }

    /// Sends records that the user has just signed. `range` is what those without a session are about.
    pub(super) fn share_verdicts(&mut self, made: &[Record], range: Option<&Range>) -> Option<Delivery> {
        let sharing = Sharing::of(&self.workspace.repo)?;
        let sharing = if self.workspace.attended { sharing } else { sharing.unattended() };
        let mut parcel = Parcel::default();
        let all = self.gate(None).and_then(|gate| parcel.add_verdicts(&sharing, &gate, made, range));
        if matches!(all, Ok(false)) && !parcel.has_verdicts() {
            return Some(Delivery::WithThePush);
        }
        let mut delivery = Delivery::of(&sharing, all.and_then(|_| sharing.send(&parcel)));
        // Sending also fetches. An index that stays behind is only read again by the next command.
        if let Ok(index) = Index::update(&self.workspace) {
            self.index = index.into();
        }
        if let Some(Delivery::Sent { stale, .. }) = &mut delivery {
            *stale = Some((self.workspace.repo.location.clone(), self.heads_judged_by(made, range)));
        }
        delivery
    }

    /// The branches and commits that verdicts are about. A reply, or the closing of a card, moves no gate.
    fn heads_judged_by(&self, made: &[Record], range: Option<&Range>) -> Vec<String> {
        let verdicts = made.iter().filter(|record| {
            !matches!(&record.statement, Statement::Review(review) if review.remark.is_some() || review.closes.is_some())
        });
        let heads = verdicts.flat_map(|record| match range {
            Some(range) => [&range.branches[..], &[range.tip.to_string()]].concat(),
            None => {
                let row = record.statement.session().and_then(|session| self.index.find(session).ok());
                row.map(|row| row.branches.clone()).unwrap_or_default()
            }
        });
        heads.collect()
    }
}

/// Whether the push that runs the hook is only a trial, which git does not tell its hooks.
fn is_dry_run() -> bool {
    let is_git = |program: &String| ["git", "git.exe"].contains(&paths::file_name(&program.replace('\\', "/")));
    let mut pushes = process::ancestors().take(MAX_ANCESTORS).filter(|words| words.first().is_some_and(is_git));
    let push = pushes.find_map(|words| Some(words[words.iter().position(|word| word == "push")?..].to_vec()));
    push.iter().flatten().take_while(|word| *word != "--").any(|word| match word.strip_prefix("--") {
        Some(long) => long.len() > 1 && "dry-run".starts_with(long),
        // What follows `-o` is its value.
        None => word.starts_with('-') && word.split('o').next().is_some_and(|flags| flags.contains('n')),
    })
}
