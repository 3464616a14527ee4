//! `diff`: the code that a session changed, in git's format.

use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::Result;

use super::{
    Answer,
    branch::BranchOption,
    here,
    output::{BOLD, CYAN, DIM, GREEN, Output, PLAIN, RED, YELLOW, line, note},
    repo_path,
};
use crate::{
    judge::timeline::is_within,
    model::{Version, id_of},
    review::{
        Workspace, collected,
        diff::{ChangedFile, DiffHunk, FileDiff, MarkKind, Side, riskiest_first},
    },
    service::{
        Detail,
        reading::{Reading, reading},
    },
    text,
};

/// The colours that git gives moved lines.
const MOVED_AWAY: Style = AnsiColor::Magenta.on_default();
const MOVED_HERE: Style = CYAN;

#[derive(clap::Args)]
pub struct Diff {
    #[arg(required_unless_present = "branch")]
    id: Option<String>,
    #[command(flatten)]
    branch: BranchOption,
    /// Only these files or folders
    paths: Vec<PathBuf>,
    /// Fold nothing, and for a reopened card show the whole change rather than what is new since approval
    #[arg(long, short)]
    all: bool,
}

impl Diff {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let service = here()?;
        let branch = self.branch.card(service)?;
        // A branch takes no id, so the first argument is a path too.
        let first = self.id.as_ref().filter(|_| branch.is_some()).map(PathBuf::from);
        let paths = first
            .iter()
            .chain(&self.paths)
            .map(|path| repo_path(&service.workspace.repo.location, path))
            .collect::<Result<Vec<_>>>()?;
        let card = match &branch {
            Some(branch) => branch.card.clone(),
            None => service.card(self.id.as_deref().unwrap_or_default())?,
        };
        let Reading { mut files, only_new, thinned, .. } = match &branch {
            Some(branch) => service.branch_reading(branch, self.all),
            None => reading(&service.workspace, &card, self.all)?,
        };
        if thinned {
            note(format!("{}, so only what git still holds is shown.", collected::CAUSE));
        }
        if !paths.is_empty() {
            let is_asked_for = |name: &String| paths.iter().any(|path| is_within(name, path));
            files.retain(|file| is_asked_for(&file.change.path) || file.from.as_ref().is_some_and(is_asked_for));
        }
        if out.json {
            return print_files(out, &service.workspace, files);
        }
        if self.all || !paths.is_empty() {
            files.iter_mut().for_each(|file| file.fold = None);
        }
        let unseen: Vec<&String> =
            card.assessment.files.iter().filter(|file| file.forms().next().is_none()).map(|file| &file.path).collect();
        if !unseen.is_empty() {
            note(format!("No contents were recorded for {}.", text::some_of(&unseen)));
        }
        match (only_new, files.is_empty()) {
            (true, _) => note("This is what is new since approval; --all shows the whole change."),
            (false, true) if unseen.is_empty() => {
                note(format!("The {} changed no such file.", if branch.is_some() { "branch" } else { "session" }))
            }
            _ => {}
        }
        match &branch {
            Some(branch) => service.mark_branch_shown(branch)?,
            None => service.mark_shown([card.assessment.session.as_str()], Detail::Whole),
        }
        print_files(out, &service.workspace, files)
    }
}

/// Prints the files' diffs, riskiest first. Only a person gets any folded: for a pipe the patch is whole.
pub fn print_files(out: &mut Output, workspace: &Workspace, mut files: Vec<ChangedFile>) -> Result<Answer> {
    riskiest_first(&mut files);
    let diffs: Vec<FileDiff> = files.into_iter().map(|file| workspace.diff(file)).collect();
    if out.json {
        return out.data(&diffs);
    }
    out.page();
    for diff in &diffs {
        print_header(out, diff);
        match diff.file.fold.filter(|_| out.has_person()) {
            Some(fold) => {
                let ChangedFile { added, removed, .. } = diff.file;
                out.put(line(DIM, format!("Folded: {}, +{added} -{removed}; --all shows it", fold.words())));
            }
            None => print_hunks(out, &diff.hunks),
        }
    }
    Ok(Answer::Yes)
}

fn print_header(out: &mut Output, diff: &FileDiff) {
    let ChangedFile { change, from, opaque, .. } = &diff.file;
    let name = |side: &str| {
        let path = from.as_ref().filter(|_| side == "a").unwrap_or(&change.path);
        path.strip_prefix('"').map_or_else(|| format!("{side}/{path}"), |quoted| format!("\"{side}/{quoted}"))
    };
    let mode = |version: Version| version.kind.entry().as_octal_str().to_string();
    let mut header = vec![format!("diff --git {} {}", name("a"), name("b"))];
    match (change.before, change.after) {
        (None, Some(new)) => header.push(format!("new file mode {}", mode(new))),
        (Some(old), None) => header.push(format!("deleted file mode {}", mode(old))),
        (Some(old), Some(new)) if old.kind != new.kind => {
            header.extend([format!("old mode {}", mode(old)), format!("new mode {}", mode(new))])
        }
        _ => {}
    }
    if let Some(from) = from {
        header.extend([format!("rename from {from}"), format!("rename to {}", change.path)]);
    }
    if !diff.hunks.is_empty() {
        let side = |version: Option<Version>, side| version.map_or_else(|| "/dev/null".to_owned(), |_| name(side));
        header.extend([format!("--- {}", side(change.before, "a")), format!("+++ {}", side(change.after, "b"))]);
    }
    header.extend(
        opaque.filter(|_| id_of(change.before) != id_of(change.after)).map(|why| format!("Contents differ: {why}")),
    );
    header.into_iter().for_each(|text| out.put(line(BOLD, text)));
}

pub fn print_hunks(out: &mut Output, hunks: &[DiffHunk]) {
    for hunk in hunks {
        let marks: String = hunk.marks.iter().map(|mark| format!(" [{mark}]")).collect();
        out.put(line(CYAN, &hunk.header).then(YELLOW, marks));
        let is_moved = |side, index| {
            hunk.marks
                .iter()
                .any(|mark| (mark.kind, mark.side) == (MarkKind::Moved, side) && mark.lines.contains(&index))
        };
        let (mut old, mut new) = (hunk.span.0.start, hunk.span.1.start);
        for text in &hunk.lines {
            let style = match text.chars().next() {
                Some('+') if is_moved(Side::New, new) => MOVED_HERE,
                Some('+') => GREEN,
                Some('-') if is_moved(Side::Old, old) => MOVED_AWAY,
                Some('-') => RED,
                _ => PLAIN,
            };
            old += usize::from(text.starts_with([' ', '-']));
            new += usize::from(text.starts_with([' ', '+']));
            out.put(line(style, text));
        }
    }
}

/// What `show` says of a file's moved lines.
pub fn moves(files: &[ChangedFile], path: &str) -> String {
    let count = |side| {
        files.iter().filter(|file| file.change.path == path).map(|file| file.marked(MarkKind::Moved, side)).sum()
    };
    let ways = [(count(Side::New), "here"), (count(Side::Old), "away")].into_iter().filter(|way| way.0 > 0);
    ways.map(|(lines, way)| format!("  {} moved {way}", text::count(lines, "line"))).collect()
}
