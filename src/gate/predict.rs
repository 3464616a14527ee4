//! What a push that has not run yet would send, going by git's settings and the tracking refs.

use anyhow::{Result, ensure};

use super::range::Update;
use crate::{judge::push::Push, repo::Repo, text};

/// The remote, and the updates. `settings` are the `-c` options of the command.
pub fn updates(repo: &Repo, push: &Push, settings: &[&str]) -> Result<(String, Vec<Update>)> {
    let mut plan = Plan { repo, settings, current: repo.location.branch(), remote: String::new() };
    let of_branch = |key: &str| plan.setting(&format!("branch.{}.{key}", plan.current.as_ref()?));
    let remote = push.remote.clone().or_else(|| of_branch("pushRemote")).or_else(|| plan.setting("remote.pushDefault"));
    plan.remote = remote.or_else(|| of_branch("remote")).unwrap_or_else(|| "origin".to_owned());

    let refs = repo.location.git().args(["for-each-ref", "--format=%(refname)"]).text()?;
    let refs: Vec<&str> = refs.lines().collect();
    let configured = plan.all_settings(&format!("remote.{}.push", plan.remote));
    let specs = if push.by_jj { jj_refspecs(repo, push)? } else { plan.refspecs(push, &configured) };
    let mut updates = Vec::new();
    for (source, destination) in specs.iter().flat_map(|spec| plan.expand(spec, &refs)) {
        updates.extend(plan.update(&source, destination.or_else(|| plan.destination(&source, &configured)))?);
    }
    Ok((plan.remote, updates))
}

/// Jujutsu keeps its bookmarks as branches, and `HEAD` at the parent of its working copy, which it calls `@`.
fn jj_refspecs(repo: &Repo, push: &Push) -> Result<Vec<String>> {
    let mut specs = push.refspecs.clone();
    specs.extend(push.all.then(|| "refs/heads/*".to_owned()));
    for revision in &push.revisions {
        let source = if matches!(revision.as_str(), "@" | "@-") { "HEAD" } else { revision.as_str() };
        ensure!(
            repo.commit(source).is_ok(),
            "Only jj knows what `{}` names. Set a bookmark on it, then push that with -b.",
            text::printable(revision)
        );
        specs.push(format!("{source}:refs/heads/new-bookmark"));
    }
    if !specs.is_empty() {
        return Ok(specs);
    }
    // With nothing named, it pushes the bookmarks on the working copy and its ancestors.
    let branches = |filter: &str| {
        repo.location.git().args(["for-each-ref", "--format=%(refname) %(parent)", filter, "refs/heads/"]).text()
    };
    let (earlier, later, head) = (branches("--merged=HEAD")?, branches("--contains=HEAD")?, repo.commit("HEAD")?);
    let lines = earlier.lines().chain(later.lines().filter(|line| line.contains(&head.to_string())));
    Ok(lines.filter_map(|line| line.split(' ').next()).map(str::to_owned).collect())
}

/// Whether a push by Jujutsu sends its working copy, which then holds all of the work tree.
pub fn sends_working_copy(repo: &Repo, push: &Push, updates: &[Update]) -> Result<bool> {
    let head = repo.reference("HEAD")?;
    let is_working_copy = |update: &Update| repo.first_parent(update.local) == head;
    Ok(push.by_jj && (push.revisions.iter().any(|revision| revision == "@") || updates.iter().any(is_working_copy)))
}

struct Plan<'a> {
    repo: &'a Repo,
    settings: &'a [&'a str],
    current: Option<String>,
    remote: String,
}

impl Plan<'_> {
    fn all_settings(&self, key: &str) -> Vec<String> {
        let git = self.repo.location.git().args(self.settings.iter().flat_map(|setting| ["-c", setting]));
        git.args(["config", "--get-all", key]).text().unwrap_or_default().lines().map(str::to_owned).collect()
    }

    fn setting(&self, key: &str) -> Option<String> {
        self.all_settings(key).pop()
    }

    fn refspecs(&self, push: &Push, configured: &[String]) -> Vec<String> {
        let mirrors = || {
            let value = self.setting(&format!("remote.{}.mirror", self.remote));
            value.is_some_and(|value| !["false", "no", "off", "0"].contains(&value.to_lowercase().as_str()))
        };
        let mirror = push.refspecs.is_empty() && mirrors();
        let mut specs = push.refspecs.clone();
        specs.extend((push.all || mirror).then(|| "refs/heads/*".to_owned()));
        specs.extend((push.tags || mirror).then(|| "refs/tags/*".to_owned()));
        match () {
            () if !specs.is_empty() => specs,
            () if !configured.is_empty() => configured.to_vec(),
            () if self.setting("push.default").as_deref() == Some("matching") => vec![":".to_owned()],
            () => vec!["HEAD".to_owned()],
        }
    }

    /// The sources that a refspec sends, each with its destination if it names one.
    fn expand(&self, spec: &str, refs: &[&str]) -> Vec<(String, Option<String>)> {
        let spec = spec.trim_start_matches('+');
        let (source, destination) = spec.split_once(':').map_or((spec, None), |(from, to)| (from, Some(to)));
        let matching = |from: &str, to: &str| -> Vec<_> {
            refs.iter().filter_map(|name| Some(((*name).to_owned(), Some(mapped(name, from, to)?)))).collect()
        };
        let all = |prefix: &str| matching(prefix, prefix);
        match () {
            () if spec == ":" => {
                let tracking = format!("refs/remotes/{}/", self.remote);
                let there: Vec<&str> = refs.iter().filter_map(|name| name.strip_prefix(&tracking)).collect();
                let mut branches = all("refs/heads/*");
                // With no tracking refs, the remote could have any of them.
                branches.retain(|(name, _)| there.is_empty() || there.contains(&&name["refs/heads/".len()..]));
                branches
            }
            // A deletion sends nothing, and `^` only excludes.
            () if spec.starts_with([':', '^']) => Vec::new(),
            () if spec.contains('*') && spec.starts_with("refs/") && !spec.contains(['$', '`']) => {
                matching(source, destination.unwrap_or(source))
            }
            // A refspec that the shell computes could name any branch, or any tag if it starts with `refs/tags/`.
            () if spec.contains(['*', '$', '`']) => {
                all(if spec.starts_with("refs/tags/") { "refs/tags/*" } else { "refs/heads/*" })
            }
            () => vec![(source.to_owned(), destination.map(str::to_owned))],
        }
    }

    /// Where the settings send a branch that is named alone.
    fn destination(&self, source: &str, configured: &[String]) -> Option<String> {
        let branch = if source == "HEAD" { self.current.as_deref()? } else { source.trim_start_matches("refs/heads/") };
        let full = format!("refs/heads/{branch}");
        let mut rules = configured.iter().filter_map(|spec| spec.trim_start_matches('+').split_once(':'));
        let follows_upstream = || matches!(self.setting("push.default").as_deref(), Some("upstream" | "tracking"));
        rules
            .find_map(|(from, to)| mapped(&full, from, to))
            .or_else(|| follows_upstream().then(|| self.setting(&format!("branch.{branch}.merge")))?)
    }

    fn update(&self, source: &str, destination: Option<String>) -> Result<Option<Update>> {
        let Ok(local) = self.repo.commit(source) else {
            // A tag may name something that is no commit.
            let exists =
                self.repo.location.git().args(["rev-parse", "-q", "--verify", "--end-of-options", source]).text();
            ensure!(
                exists.is_ok(),
                "`{}` names nothing yet. Commit first or create it, then run the push as a command of its own.",
                text::printable(source)
            );
            return Ok(None);
        };
        let name = match destination.as_deref().unwrap_or(source) {
            "HEAD" | "@" => self.current.as_deref(),
            name => Some(name.trim_start_matches("refs/heads/")),
        };
        Ok(name.map(|name| Update {
            local_ref: source.to_owned(),
            local,
            remote_ref: if name.starts_with("refs/") { name.to_owned() } else { format!("refs/heads/{name}") },
            remote: self.repo.commit(&format!("refs/remotes/{}/{name}", self.remote)).ok(),
        }))
    }
}

/// What the refspec `from:to` makes of a ref, if it matches. Each side may have one `*`.
fn mapped(name: &str, from: &str, to: &str) -> Option<String> {
    match from.split_once('*') {
        Some((start, end)) => Some(to.replacen('*', name.strip_prefix(start)?.strip_suffix(end)?, 1)),
        None => (name == from).then(|| to.to_owned()),
    }
}
