//! The git filter: hands every file back as it came, and records what the git command staged once that is over.
//!
//! Git also cleans files to compare them, so a request says only that the index may change. The index says how.

use std::{
    env,
    io::{self, Seek},
    time::SystemTime,
};

use anyhow::{Result, ensure};
use gix::filter::plumbing::driver::process::{Server, Status};
use jiff::ZonedDateTime;

use super::{
    Observer,
    others::{self, Others, modified},
};
use crate::{
    judge::timeline::is_within,
    model::{Change, Edit, Event, Observed, Oid, Site},
    repo::{Location, Repo, resolved},
    store::{
        self, gaps,
        home::Home,
        journal::{self, Writer},
    },
    text,
};

const AGENT: &str = "git-filter";
/// A larger file waits on disk while git sends it.
const IN_MEMORY: usize = 32 << 20;

/// Serves one git command, on standard input and output.
pub fn serve() -> Result<()> {
    let mut version = |offered: &[usize]| offered.contains(&2).then_some(2);
    let mut server = Server::handshake(io::stdin(), io::stdout(), "git-filter", &mut version, &["clean", "smudge"])?;
    let (mut before, mut checks_out) = (None, false);
    while let Some(mut request) = server.next_request()? {
        let mut content = tempfile::spooled_tempfile(IN_MEMORY);
        let held = io::copy(&mut request.as_read(), &mut content);
        if held.is_err() {
            io::copy(&mut request.as_read(), &mut io::sink())?;
        }
        checks_out |= request.command != "clean";
        // A command that checks files out brings content in. Told to go on without us, git uses its own copy.
        if checks_out || held.is_err() {
            request.write_status(Status::abort())?;
            continue;
        }
        content.rewind()?;
        before.get_or_insert_with(Before::read);
        request.write_status(Status::success())?;
        io::copy(&mut content, &mut request.as_write())?;
        request.write_status(Status::Previous)?;
    }
    if let Some(Ok(before)) = before.filter(|_| !checks_out)
        && let Err(error) = before.record()
    {
        gaps::mark(&before.repo.location, &Home::locate()?, &before.session(), AGENT, &format!("{error:#}"));
    }
    Ok(())
}

/// The repository as the git command found it.
struct Before {
    repo: Repo,
    site: Site,
    staged: Oid,
    reflog: u64,
    /// When `HEAD` last moved.
    moved: SystemTime,
}

impl Before {
    fn read() -> Result<Self> {
        let repo = Repo::open(Location::here()?)?;
        // `git stash` and others stage into an index of their own.
        let own = repo.location.git_dir.join("index");
        ensure!(env::var_os("GIT_INDEX_FILE").is_none_or(|index| resolved(index.as_ref()) == own), "a scratch index");
        store::prepare(&repo.location)?;
        let moved = modified(&repo.location.git_dir.join("logs/HEAD"));
        Ok(Self { site: repo.site()?, staged: repo.staged()?, reflog: repo.reflog_position(), moved, repo })
    }

    /// One for each day and branch of a work tree.
    fn session(&self) -> String {
        let place = text::short_digest([&self.site.root, self.site.branch.as_deref().unwrap_or_default()]);
        format!("staged-{}-{}", &place[..4], ZonedDateTime::now().strftime("%Y%m%d"))
    }

    fn record(&self) -> Result<()> {
        let (repo, session) = (Repo::open(self.repo.location.clone())?, self.session());
        let edits = self.edits(&repo)?;
        if edits.is_empty() {
            return Ok(());
        }
        let is_new = !journal::path(&repo.location, &journal::name(&session)).exists();
        let mut journal = Writer::open(&repo.location, &session, AGENT, jiff::Timestamp::now())?;
        if is_new {
            journal.append(Event::Observed(Observed::Filter))?;
        }
        for change in edits {
            repo.objects.keep(change.before)?;
            repo.objects.keep(change.after)?;
            let site = self.site.clone();
            journal.append(Event::Edit(Edit::seen(site, change)))?;
        }
        Ok(())
    }

    /// What was staged, and neither came from git nor is recorded in another way.
    fn edits(&self, repo: &Repo) -> Result<Vec<Change>> {
        let location = &repo.location;
        let mut edits = repo.objects.diff(self.staged, repo.staged()?)?;
        let moves = repo.moves(self.site.head, self.reflog, repo.reflog_position());
        if edits.is_empty() || moves.iter().any(|step| !step.authored) || others::are_busy(location, Observed::Filter) {
            return Ok(Vec::new());
        }
        for watch in Observer::all(location).filter(|other| other.info.root == self.site.root) {
            edits.retain(|edit| !is_within(&edit.path, &watch.info.scope));
        }
        let files =
            edits.iter().filter(|edit| edit.after.is_some()).filter_map(|edit| location.absolute(&edit.path).ok());
        let since = files.map(|file| modified(&file)).fold(self.moved, SystemTime::min);
        let (others, head) = (Others::since(repo, Observed::Filter, since), repo.objects.tree_of(self.site.head)?);
        let mut unrecorded = Vec::new();
        for edit in edits {
            let committed = repo.objects.version_at(head, &edit.path)?;
            let unstages = edit.after == committed && !others.filter_made(&edit);
            // A file in conflict has no staged version, and what resolves it is mostly the other side's work.
            let resolves = edit.before.is_none() && committed.is_some() && !others.filter_made(&edit);
            if !unstages && !resolves {
                unrecorded.extend(others.unrecorded(edit));
            }
        }
        Ok(unrecorded)
    }
}
