//! The patches in which agents write their edits: unified diffs, and the `apply_patch` format.

use std::{collections::BTreeSet, path::PathBuf};

use super::{
    report::{Earlier, Written},
    transcript::Act,
};

/// The files that a patch in the `apply_patch` format adds, changes, moves or deletes.
pub fn files(patch: &str) -> Vec<PathBuf> {
    let path = |act| match act {
        Act::Wrote(path, _) | Act::Deleted(path, _) => Some(path),
        _ => None,
    };
    Vec::from_iter(acts(patch).into_iter().filter_map(path).collect::<BTreeSet<_>>())
}

/// What a patch in the `apply_patch` format does.
pub fn acts(patch: &str) -> Vec<Act> {
    let mut acts = Vec::new();
    let mut moved = None;
    for section in patch.split("\n*** ").map(|section| section.trim_start_matches("*** ")) {
        let (header, body) = section.split_once('\n').unwrap_or((section, ""));
        let Some((verb, path)) = header.split_once(": ") else { continue };
        let (path, edits) = (PathBuf::from(path.trim()), passages(&format!("@@\n{body}\n")));
        match verb {
            "Add File" => {
                let content = Some(edits.into_iter().map(|(_, new)| new).collect());
                acts.push(Act::Wrote(path, Written { earlier: Earlier::Absent, content, ..Written::default() }));
            }
            "Delete File" => acts.push(Act::Deleted(path, None)),
            // Its hunks come under the next header, which gives the new name.
            "Update File" if body.is_empty() => moved = Some(path),
            "Update File" | "Move to" => {
                acts.extend(moved.take().map(|old| Act::Deleted(old, None)));
                acts.push(Act::Wrote(path, Written { edits, ..Written::default() }));
            }
            _ => {}
        }
    }
    acts
}

/// Each hunk of a unified diff as its old and new text.
pub fn passages(diff: &str) -> Vec<(String, String)> {
    let mut hunks: Vec<(String, String)> = Vec::new();
    for line in diff.split_inclusive('\n') {
        match (line.split_at_checked(1), hunks.last_mut()) {
            (Some(("@", _)), _) => hunks.push(Default::default()),
            (Some((sign @ (" " | "-" | "+"), text)), Some((old, new))) => {
                old.push_str(if sign == "+" { "" } else { text });
                new.push_str(if sign == "-" { "" } else { text });
            }
            _ => {}
        }
    }
    hunks.retain(|(old, new)| old != new);
    hunks
}
