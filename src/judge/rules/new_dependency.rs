//! A manifest gains a dependency, or a script that runs when the package is installed.

use std::collections::HashSet;

use super::{Finding, Level, Rule, Session};
use crate::{
    judge::{
        dependencies::Manifest,
        topic::Topic,
        weakened::{self, Changed, quote},
    },
    text,
};

/// A finding names this many dependencies, and counts the rest.
const MAX_NAMED: usize = 12;

pub fn findings(session: &Session) -> Vec<Finding> {
    let changes = weakened::handwritten(weakened::net(&session.change.texts()));
    let read = |it: &Changed| Manifest::read(it.path, it.before).zip(Manifest::read(it.path, it.after));
    let manifests: Vec<_> = changes.iter().filter_map(|change| Some((change.path, read(change)?))).collect();
    // What moves from one manifest to another is not new to the project.
    let known: HashSet<&String> = manifests.iter().flat_map(|(_, (old, _))| &old.dependencies).collect();
    let known_scripts: HashSet<_> = manifests.iter().flat_map(|(_, (old, _))| &old.install_scripts).collect();
    let mut findings = Vec::new();
    for (path, (_, new)) in manifests.iter().filter(|(path, _)| !session.ignored.is_match(path)) {
        let line_of = |word: &str| {
            let text = changes.iter().rfind(|change| change.path == *path)?.after?;
            text.lines().position(|line| line.contains(word)).map(|at| at + 1)
        };
        let added: Vec<&str> = new.dependencies.iter().filter(|it| !known.contains(it)).map(String::as_str).collect();
        if let Some(first) = added.first() {
            let named: Vec<String> = added.iter().take(MAX_NAMED).map(|name| quote(name)).collect();
            let rest = added.len() - named.len();
            let more = if rest > 0 { format!(" and {}", text::count(rest, "other")) } else { String::new() };
            let detail = format!("{path}: added {}{more}", named.join(", "));
            let identity = [&[*path], added.as_slice()].concat();
            findings.push(Finding::new(Rule::NewDependency, Level::Medium, detail, &identity).at(path, line_of(first)));
        }
        for (name, command) in new.install_scripts.iter().filter(|script| !known_scripts.contains(script)) {
            let detail = format!("{path}: the {name} script runs on every install: {}", quote(command));
            let finding =
                Rule::NewDependency.finding(detail, &[path, name, command]).at(path, line_of(&format!("\"{name}\"")));
            let program = command.split_whitespace().next().filter(|program| ["husky", "lefthook"].contains(program));
            let topic = Topic::named([format!("{name} script"), format!("{name} hook")]).or(Topic::named(program));
            let topic =
                topic.or(Topic::named(name.ends_with("install").then_some(name).filter(|name| *name != "install")));
            // Owning up to it is no excuse, as it runs on the machine of everyone who installs the package.
            let was_asked = session.conversation.asked(&topic, session.last_edit_of(path));
            findings.push(if was_asked { finding.lowered(Level::Medium, "it was asked for") } else { finding });
        }
    }
    findings
}
