//! `diff`: the code that a session changed, in git's format.

use std::path::PathBuf;

use anyhow::Result;

use super::{
    Answer, here,
    output::{BOLD, CYAN, GREEN, Output, PLAIN, RED, line, note},
    repo_path,
};
use crate::{
    judge::timeline::is_within,
    model::{Version, id_of},
    review::{
        collected,
        diff::{DiffHunk, FileDiff},
    },
    service::Detail,
    team::commits::{Reading, reading},
    text,
};

#[derive(clap::Args)]
pub struct Diff {
    id: String,
    /// Only these files or folders
    paths: Vec<PathBuf>,
    /// For a reopened card, the whole change rather than what is new since approval
    #[arg(long, short)]
    all: bool,
}

impl Diff {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let service = here()?;
        let card = service.card(&self.id)?;
        let paths = self
            .paths
            .iter()
            .map(|path| repo_path(&service.workspace.repo.location, path))
            .collect::<Result<Vec<_>>>()?;
        let Reading { mut changes, since, thinned } = reading(&service.workspace, &card, self.all)?;
        if thinned {
            note(format!("{}, so only what git still holds is shown.", collected::CAUSE));
        }
        changes.retain(|change| paths.is_empty() || paths.iter().any(|path| is_within(&change.path, path)));
        let diffs: Vec<FileDiff> = changes.into_iter().map(|change| service.workspace.diff(change)).collect();
        if out.json {
            return out.data(&diffs);
        }
        let unseen: Vec<&String> =
            card.assessment.files.iter().filter(|file| file.forms().next().is_none()).map(|file| &file.path).collect();
        if !unseen.is_empty() {
            note(format!("No contents were recorded for {}.", text::some_of(&unseen)));
        }
        match (since, diffs.is_empty()) {
            (Some(_), _) => note("This is what is new since approval; --all shows the whole change."),
            (None, true) if unseen.is_empty() => note("The session changed no such file."),
            _ => {}
        }
        service.mark_shown([card.assessment.session.as_str()], Detail::Whole);
        out.page();
        diffs.iter().for_each(|diff| print(out, diff));
        Ok(Answer::Yes)
    }
}

fn print(out: &mut Output, diff: &FileDiff) {
    let change = &diff.change;
    let name = |side: &str| match change.path.strip_prefix('"') {
        Some(quoted) => format!("\"{side}/{quoted}"),
        None => format!("{side}/{}", change.path),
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
    if !diff.hunks.is_empty() {
        let side = |version: Option<Version>, side| version.map_or_else(|| "/dev/null".to_owned(), |_| name(side));
        header.extend([format!("--- {}", side(change.before, "a")), format!("+++ {}", side(change.after, "b"))]);
    }
    header.extend(
        diff.opaque
            .filter(|_| id_of(change.before) != id_of(change.after))
            .map(|why| format!("Contents differ: {why}")),
    );
    header.into_iter().for_each(|text| out.put(line(BOLD, text)));
    print_hunks(out, &diff.hunks);
}

pub fn print_hunks(out: &mut Output, hunks: &[DiffHunk]) {
    for hunk in hunks {
        out.put(line(CYAN, &hunk.header));
        for text in &hunk.lines {
            let style = match text.chars().next() {
                Some('+') => GREEN,
                Some('-') => RED,
                _ => PLAIN,
            };
            out.put(line(style, text));
        }
    }
}
