//! Builds a session's journal in memory, as the hooks would write it. No command is run, and no file is written.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use git_foreman::{
    judge::{self, Blobs},
    model::{Assessment, Change, Command, Edit, Ending, Entry, Event, FileKind, Oid, Outcome, Site, Snapshot, Version},
    secrets::Allowlist,
    store::{config::Rules, journal::Journal},
    text,
};
use jiff::Timestamp;

type Tree = BTreeMap<String, Version>;

#[derive(Default)]
pub struct Session {
    journal: Journal,
    blobs: HashMap<Oid, Vec<u8>>,
    files: Tree,
    at_last_snapshot: Tree,
    /// What has changed since the last snapshot, other than by a file tool.
    unreported: Vec<Change>,
    pub settings: Rules,
}

impl Session {
    /// A session that begins in a project with these files.
    pub fn in_project(files: &[(&str, &str)]) -> Self {
        let mut session = Self::default();
        for (path, content) in files {
            session.write(path, Some(content));
        }
        session.at_last_snapshot = session.files.clone();
        session.event(Event::Start { version: 1, session: "s1".into(), agent: "test".into() }).snapshot()
    }

    pub fn prompt(self, text: &str) -> Self {
        self.event(Event::Prompt { text: text.into(), process: None })
    }

    /// The agent writes a file with a file tool.
    pub fn edit(mut self, path: &str, content: &str) -> Self {
        let change = self.write(path, Some(content));
        self.event(Event::Edit(Edit::seen(site(), change)))
    }

    /// A person writes a file while no command runs.
    pub fn person_edits(mut self, path: &str, content: &str) -> Self {
        let change = self.write(path, Some(content));
        self.unreported.push(change);
        self
    }

    /// The agent runs a command that changes no file.
    pub fn run(self, line: &str, exit: i32, output: &str) -> Self {
        self.run_changing(line, Ending::Exit(exit), output, &[])
    }

    /// The agent runs a command that leaves files with these contents, or with `None` deletes them.
    pub fn run_changing(self, line: &str, ending: Ending, output: &str, files: &[(&str, Option<&str>)]) -> Self {
        let call = self.journal.links.len().to_string();
        let command = Command {
            call: call.clone(),
            line: line.into(),
            site: site(),
            cwd: site().root,
            home: Some("/home/dev".into()),
            foreman_home: "/home/dev/.foreman".into(),
            ..Command::default()
        };
        let mut session = self.snapshot().event(Event::Command(command));
        session.unreported = files.iter().map(|&(path, content)| session.write(path, content)).collect();
        session.snapshot().event(Event::Outcome(Outcome { call, ending, output: output.into(), cut: false }))
    }

    /// The agent ends its turn.
    pub fn say(self, message: &str) -> Self {
        self.snapshot().event(Event::said(message.into(), true))
    }

    pub fn event(mut self, event: Event) -> Self {
        let position = self.journal.links.len() + 1;
        let (prev, at) = (self.journal.tip().to_owned(), Timestamp::from_second(position as i64).unwrap());
        self.journal.entries.push((position, Entry { prev, at, event }));
        self.journal.links.push(position.to_string());
        self
    }

    /// The store loses the blob of this content.
    pub fn lose(mut self, content: &str) -> Self {
        self.blobs.remove(&id(content));
        self
    }

    pub fn judged(&self) -> Assessment {
        judge::judge(&self.journal, self, &self.settings, &Allowlist::default()).unwrap()
    }

    fn write(&mut self, path: &str, content: Option<&str>) -> Change {
        self.blobs.extend(content.map(|content| (id(content), content.into())));
        let after = content.map(|content| Version { id: id(content), kind: FileKind::Plain });
        let before = self.files.remove(path);
        self.files.extend(after.map(|version| (path.to_owned(), version)));
        Change { path: path.into(), before, after }
    }

    fn snapshot(mut self) -> Self {
        let (old, new) = (std::mem::replace(&mut self.at_last_snapshot, self.files.clone()), &self.files);
        let change = |path: &String| Change {
            path: path.clone(),
            before: old.get(path).copied(),
            after: new.get(path).copied(),
        };
        let paths: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
        let snapshot = Snapshot {
            changes: paths.into_iter().map(change).filter(|change| change.before != change.after).collect(),
            edits: std::mem::take(&mut self.unreported),
            ..Snapshot::new(site(), id(&format!("{new:?}")), Timestamp::UNIX_EPOCH)
        };
        self.event(Event::Snapshot(snapshot))
    }
}

impl Blobs for Session {
    fn read(&self, id: Oid) -> Option<Vec<u8>> {
        self.blobs.get(&id).cloned()
    }

    fn is_lost(&self, id: Oid) -> bool {
        !self.blobs.contains_key(&id)
    }

    /// The files as they are at the end, which serves for those that the session leaves alone.
    fn files(&self, _: Oid) -> Tree {
        self.files.clone()
    }
}

pub fn site() -> Site {
    Site { root: "/project".into(), branch: Some("work".into()), head: None }
}

fn id(content: &str) -> Oid {
    text::digest(content.as_bytes())[..40].parse().unwrap()
}
