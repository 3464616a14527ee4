//! A file's diff, in parts. They are named by blob ids, so that they stay as shown whatever the agent does next.

use anyhow::Result;
use askama::Template;
use serde::Deserialize;

use super::link;
use crate::{
    extras::inbox::{
        Inbox,
        diff_view::{DiffView, PART, Row, Stretch},
        reply::{Routes, html},
    },
    model::{Change, Version},
};

pub fn routes() -> Routes {
    Routes::new().route("/diff", html(part))
}

pub fn address(repo: &str, change: &Change) -> String {
    let [before, after] = [change.before, change.after].map(|version| version.map(String::from).unwrap_or_default());
    link("diff", [("repo", repo), ("path", &change.path), ("before", &before), ("after", &after)])
}

#[derive(Deserialize)]
struct Params {
    repo: String,
    path: String,
    before: Option<Version>,
    after: Option<Version>,
    #[serde(default)]
    split: bool,
    /// Only these rows, unfolded.
    from: Option<usize>,
    to: Option<usize>,
    /// Only the rows around this line.
    around: Option<usize>,
    /// The numbers of new lines that are not to be folded, with commas between them.
    #[serde(default)]
    keep: String,
}

#[derive(Template)]
#[template(path = "inbox/diff.html")]
struct Part {
    address: String,
    split: bool,
    /// The first come with their rows, and the page asks for the others as they near the screen. A folded
    /// one comes with the heading of what follows it.
    stretches: Vec<(Stretch, Vec<Row>, Option<String>)>,
    /// Why there are no rows.
    remark: Option<&'static str>,
}

impl Part {
    fn source(&self, stretch: &Stretch) -> String {
        format!("{}&split={}&from={}&to={}", self.address, self.split, stretch.rows.start, stretch.rows.end)
    }
}

fn part(inbox: &Inbox, asked: Params) -> Result<String> {
    let change = Change { path: asked.path, before: asked.before, after: asked.after };
    // A file that has only one version would leave half of the page empty.
    let split = asked.split && change.before.is_some() && change.after.is_some();
    let mut part = Part { address: address(&asked.repo, &change), split, stretches: Vec::new(), remark: None };
    let comparison = match inbox.comparisons.get(&inbox.workspace(&asked.repo)?, &change) {
        Ok(comparison) => comparison,
        Err(why) => return Ok(Part { remark: Some(why), ..part }.render()?),
    };
    let view = DiffView::new(&change.path, &comparison, split);
    let stretches =
        match asked.from.zip(asked.to).map(|(from, to)| from..to).or(asked.around.map(|line| view.around(line))) {
            Some(rows) => view.unfolded(rows),
            None => view.stretches(&asked.keep.split(',').filter_map(|line| line.parse().ok()).collect::<Vec<_>>()),
        };
    let mut sent = 0;
    for stretch in stretches {
        let is_folded = stretch.folded.is_some();
        let rows = if is_folded || sent >= PART { Vec::new() } else { view.rows(stretch.rows.clone()) };
        // Highlighting starts some lines above each stretch, so even a short one counts as a sixth of a part.
        sent += if is_folded { 0 } else { stretch.rows.len().max(PART / 6) };
        let heading = is_folded.then(|| view.heading(&stretch.rows)).flatten();
        part.stretches.push((stretch, rows, heading));
    }
    part.remark = (part.stretches.is_empty() && asked.around.is_none()).then_some("no line has changed");
    Ok(part.render()?)
}
