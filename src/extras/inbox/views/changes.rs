//! The files of a card, riskiest first, with their tree and the marks of what the user has read.

use anyhow::Result;
use askama::Template;
use serde::Deserialize;

use super::{
    diff,
    file_tree::{self, Node},
    filters, image,
};
use crate::{
    extras::inbox::{
        Inbox,
        reply::{Done, Routes, Shown, action},
    },
    model::{FileKind, Level, Version},
    review::{
        Workspace,
        diff::{CONTEXT, ChangedFile, Mark, MarkKind, Side, riskiest_first},
        viewed::Viewed,
    },
    text,
};

/// How many files are listed at a time.
const FILES: usize = 200;
/// How many lines of a file can be asked to stay unfolded, as they are named in an address.
const MAX_KEPT: usize = 200;

pub fn routes() -> Routes {
    Routes::new().route("/viewed", action(set_viewed))
}

/// A file of a card or of a turn, as `file.html` shows it.
pub struct File {
    pub changed: ChangedFile,
    /// Where its rows are served.
    pub address: String,
    /// Where its versions are served as pictures, if it is one.
    pub pictures: Vec<(Side, String)>,
    is_viewed: bool,
}

impl File {
    pub fn new(repo: &str, changed: ChangedFile) -> Self {
        let is_shown_anyway = |mark: &Mark| changed.differences.iter().any(|lines| mark.touches(lines));
        let marks = changed.marks.iter().filter(|mark| match mark.kind {
            MarkKind::Thread => true,
            MarkKind::Since => !is_shown_anyway(mark),
            _ => false,
        });
        let kept = marks.filter(|mark| mark.side == Side::New).map(|mark| mark.lines.start + 1);
        let kept = changed.findings.iter().filter_map(|finding| finding.line).chain(kept).take(MAX_KEPT);
        let kept = kept.map(|line| line.to_string()).collect::<Vec<_>>().join(",");
        let keep = if kept.is_empty() { kept } else { format!("&keep={kept}") };
        let (address, pictures) =
            (diff::address(repo, &changed.change) + &keep, image::addresses(repo, &changed.change));
        Self { address, pictures, changed, is_viewed: false }
    }

    /// Stays the same for as long as the file does.
    pub fn key(&self) -> String {
        text::short_digest([&self.changed.change.path, &self.version()])
    }

    fn version(&self) -> String {
        self.changed.change.after.map(String::from).unwrap_or_default()
    }

    /// About how many rows its diff has.
    pub fn rows(&self) -> usize {
        let ChangedFile { added, removed, differences, .. } = &self.changed;
        added + removed + differences.len() * (CONTEXT + 1) + 1
    }

    pub fn has_lines(&self) -> bool {
        !self.changed.differences.is_empty()
    }

    /// Why it has neither lines nor pictures, unless it was only renamed.
    pub fn remark(&self) -> Option<&'static str> {
        let ChangedFile { change, from, opaque, .. } = &self.changed;
        let is_only_renamed = from.is_some() && change.before == change.after;
        (!is_only_renamed && self.pictures.is_empty()).then_some(opaque.unwrap_or("no line has changed"))
    }

    fn is_open(&self) -> bool {
        let has_thread = self.changed.marks.iter().any(|mark| mark.kind == MarkKind::Thread);
        !self.is_viewed && (self.changed.fold.is_none() || has_thread)
    }

    pub fn status(&self) -> &'static str {
        match (self.changed.change.before, self.changed.change.after) {
            _ if self.changed.from.is_some() => "renamed",
            (None, _) => "created",
            (_, None) => "deleted",
            _ => "edited",
        }
    }

    /// Its folder with the slash, and its name.
    pub fn folder_and_name(&self) -> (&str, &str) {
        let path = &self.changed.change.path;
        path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
    }

    fn worst(&self) -> Option<Level> {
        self.changed.findings.iter().map(|finding| finding.severity).max()
    }

    /// The marks that show as a caption. Formatting shows by being folded, and a thread shows itself.
    pub fn captions(&self) -> impl Iterator<Item = &Mark> {
        self.changed.marks.iter().filter(|mark| !matches!(mark.kind, MarkKind::Formatting | MarkKind::Thread))
    }

    /// What kind of file it has become, which no line shows.
    pub fn new_kind(&self) -> Option<&'static str> {
        let change = &self.changed.change;
        let (was, is) = (change.before.map_or(FileKind::Plain, |old| old.kind), change.after?.kind);
        (was != is).then_some(match is {
            FileKind::Plain => "now a plain file",
            FileKind::Executable => "executable",
            FileKind::Symlink => "symbolic link",
            FileKind::Submodule => "submodule",
        })
    }
}

#[derive(Template)]
#[template(path = "inbox/changes.html")]
pub struct Changes {
    repo: String,
    card: String,
    files: Vec<File>,
    pages: usize,
}

impl Changes {
    /// `card` is the name under which the marks of what was read are kept, as for [`Viewed::of`].
    pub fn new(workspace: &Workspace, repo: &str, card: &str, mut files: Vec<ChangedFile>) -> Self {
        let viewed = Viewed::of(&workspace.repo.location, card);
        riskiest_first(&mut files);
        for changes in files.chunk_by_mut(|a, b| a.change.path == b.change.path) {
            let is_known = |version| changes.iter().any(|file| file.change.after == version);
            let earlier = viewed.latest(&changes[0].change.path).filter(|&version| !is_known(version));
            let last = &mut changes[changes.len() - 1];
            if let Some(earlier) = earlier.filter(|_| last.marked(MarkKind::Since, Side::New) == 0)
                && !viewed.has(&last.change.path, last.change.after)
            {
                workspace.mark_changes_since(last, earlier, "you viewed it");
            }
        }
        let file = |changed: ChangedFile| {
            let is_viewed = viewed.has(&changed.change.path, changed.change.after);
            File { is_viewed, ..File::new(repo, changed) }
        };
        Self { repo: repo.to_owned(), card: card.to_owned(), files: files.into_iter().map(file).collect(), pages: 1 }
    }

    pub fn with_more_pages(self, more: usize) -> Self {
        Self { pages: more.saturating_add(1), ..self }
    }

    pub fn count(&self) -> usize {
        self.files.len()
    }

    /// Where the last change of a path is served.
    pub fn address_of(&self, path: &str) -> Option<&str> {
        self.files.iter().rfind(|file| file.changed.change.path == path).map(|file| &*file.address)
    }

    fn listed(&self) -> &[File] {
        &self.files[..self.files.len().min(self.pages.saturating_mul(FILES))]
    }

    fn tree(&self) -> Vec<Node<'_, &File>> {
        file_tree::nodes(self.listed().iter().map(|file| (&*file.changed.change.path, file)).collect())
    }

    fn viewed(&self) -> usize {
        self.files.iter().filter(|file| file.is_viewed).count()
    }
}

#[derive(Deserialize)]
struct Viewing {
    repo: String,
    card: String,
    path: String,
    /// The version that was on screen, or none if the file is deleted.
    version: Option<Version>,
    viewed: bool,
}

fn set_viewed(inbox: &Inbox, Viewing { repo, card, path, version, viewed }: Viewing) -> Result<Done> {
    Viewed::of(&inbox.repository(&repo)?.location, &card).set(&path, version, viewed).map(|()| Done::default())
}
