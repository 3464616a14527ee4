//! The gate against a model, on random histories: unapproved risky lines never pass, and approved ones never block.
//!
//! Every statement begins with a name that says who wrote it, so `git log -p` tells the model whose work a push holds,
//! in any layout and any file.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::support::{Agent, Ran, Repo, module, rounds};

const FILES: [&str; 3] = ["src/one.py", "src/two.py", "src/three.py"];
const BRANCHES: [&str; 3] = ["main", "left", "right"];
const STEPS: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Review {
    Pending,
    Approved,
    Flagged,
}

/// How a formatter writes `name = call(1, "text")`.
#[derive(Debug, Clone, Copy)]
enum Style {
    Plain,
    Tight,
    Wrapped,
}

impl Style {
    fn of(content: &str) -> Self {
        match () {
            () if content.contains("(\n") => Self::Wrapped,
            () if content.contains('\'') => Self::Tight,
            () => Self::Plain,
        }
    }

    /// Lays out plain text.
    fn apply(self, plain: &str) -> String {
        match self {
            Self::Plain => plain.to_owned(),
            Self::Tight => plain.replace(' ', "").replace('"', "'"),
            Self::Wrapped => plain.replace('(', "(\n    ").replace(')', ",\n)"),
        }
    }
}

/// A text in the plain style, with a statement on each line.
fn plain(content: &str) -> String {
    let tight = content.replace(' ', "").replace("(\n", "(").replace(",\n)", ")");
    tight.replace('\'', "\"").replace('=', " = ").replace(',', ", ")
}

struct Session {
    agent: Agent,
    risky: bool,
    /// Another session saw the tests pass with some of its lines in place, which may settle its claim.
    tested_later: bool,
    review: Review,
    branches: BTreeSet<&'static str>,
    written: BTreeSet<String>,
    /// The lines that it wrote since it was last approved.
    unapproved: BTreeSet<String>,
    /// What a person has made of its lines since then.
    altered: BTreeSet<String>,
}

impl Session {
    fn stops_its_work(&self) -> bool {
        self.review == Review::Flagged || (self.risky && self.review == Review::Pending)
    }
}

struct History {
    rng: Rng,
    repo: Repo,
    branch: &'static str,
    sessions: BTreeMap<String, Session>,
    /// Who edited which file, at which of its first lines.
    places: Vec<(String, &'static str, usize)>,
    /// The sessions that replaced a line of an agent, or had one replaced.
    reworked: BTreeSet<String>,
    /// A person has resolved a conflict, and so may have put lines among others.
    had_conflict: bool,
    story: Vec<String>,
}

impl History {
    fn new(seed: u64) -> Self {
        let repo = Repo::new();
        FILES
            .iter()
            .zip(["base_one", "base_two", "base_three"])
            .for_each(|(file, name)| repo.write(file, &module(name, 60)));
        repo.commit("Base");
        repo.sh("git push -q && git branch left && git branch right");
        repo.sh("git init -q --bare ../fork.git && git remote add fork ../fork.git");
        Self {
            rng: Rng::with_seed(seed),
            repo,
            branch: "main",
            sessions: BTreeMap::new(),
            places: Vec::new(),
            reworked: BTreeSet::new(),
            had_conflict: false,
            story: vec![format!("seed {seed}")],
        }
    }

    fn read(&self, file: &str) -> String {
        plain(&self.repo.read(file))
    }

    /// Plain text, in the style that a file has now.
    fn styled(&self, file: &str, plain: &str) -> String {
        Style::of(&self.repo.read(file)).apply(plain)
    }

    fn write(&self, file: &str, plain: &str) {
        self.repo.write(file, &self.styled(file, plain));
    }

    /// What has nothing to do is given up, and so are some conflicts. An agent that only moves commits changes no
    /// code, so its claim must block nothing.
    fn git(&mut self, line: &str) {
        let moves = ["switch", "rebase", "merge", "cherry-pick"].contains(&line.split(' ').nth(1).unwrap());
        let mover = (moves && self.rng.u8(..3) == 0).then(|| self.repo.agent("mover"));
        let done = mover.as_ref().map_or_else(|| self.repo.run(line), |agent| agent.tries(line)).code == 0;
        if let Some(mover) = mover {
            mover.says("All tests pass.");
            self.story.push("by the mover:".to_owned());
        }
        self.story.push(line.to_owned());
        if !(done || self.rng.u8(..4) > 0 && self.resolves()) {
            self.repo.sh("git rebase --abort || git cherry-pick --abort || git reset -q --hard");
            self.story.push("given up".to_owned());
        }
    }

    /// A person keeps the statements of both sides of each conflict. Returns whether that concluded the command.
    fn resolves(&mut self) -> bool {
        const GO_ON: &str = "export GIT_EDITOR=true; git add src && \
            if [ -d .git/rebase-merge ]; then git rebase --continue; else git commit -q --no-edit; fi";
        loop {
            let unmerged = self.repo.sh("git diff --name-only --diff-filter=U");
            // A file that both sides add has no base.
            if unmerged.is_empty() || self.repo.sh("git status --porcelain").contains("AA ") {
                return false;
            }
            for file in unmerged.lines() {
                let stages = [1, 2, 3].map(|stage| self.repo.sh(&format!("git show :{stage}:{file}")) + "\n");
                for (name, content) in ["../base", "../ours", "../theirs"].iter().zip(&stages) {
                    self.repo.write(name, &plain(content));
                }
                let both = self.repo.sh("git merge-file -p --union ../ours ../base ../theirs") + "\n";
                let mut seen = BTreeSet::new();
                let once: String = both.split_inclusive('\n').filter(|line| seen.insert(*line)).collect();
                self.repo.write(file, &Style::of(&stages[1]).apply(&once));
            }
            self.had_conflict = true;
            self.story.push(format!("a person resolves {}", unmerged.replace('\n', " ")));
            if self.repo.run(GO_ON).code == 0 {
                return true;
            }
        }
    }

    /// A file with lines of `author` in the place of, or in front of, some that the project began with.
    fn edited(&mut self, author: &str) -> (&'static str, String, Vec<String>) {
        let (file, step) = (FILES[self.rng.usize(..FILES.len())], self.story.len());
        let mut lines: Vec<String> = self.read(file).lines().map(str::to_owned).collect();
        let original: Vec<usize> = (0..lines.len()).filter(|&at| lines[at].starts_with("base_")).collect();
        let at = self.rng.choice(original).unwrap();
        let removed = lines[at..].iter().take(self.rng.usize(..3)).take_while(|line| line.starts_with("base_")).count();
        let written: Vec<String> = (0..self.rng.choice([1, 1, 2, 3, 6, 9]).unwrap())
            .map(|n| format!("{author}_{step}_{n} = transform_record({}, \"{author}\")", self.rng.u32(..)))
            .collect();
        self.places.push((author.to_owned(), file, lines[at].split(['_', ' ']).nth(3).unwrap().parse().unwrap()));
        lines.splice(at..at + removed, written.clone());
        self.story.push(format!("{author} puts {} lines for {removed} at {file}:{}", written.len(), at + 1));
        (
            file,
            self.styled(file, &(lines.join("\n") + "\n")),
            written.iter().map(|line| name_of(line).to_owned()).collect(),
        )
    }

    fn commit(&mut self) {
        let amends = self.rng.u8(..3) == 0 && self.unpushed() > 0;
        self.git(&format!("git commit -qam 'Step {}'{}", self.story.len(), if amends { " --amend" } else { "" }));
    }

    fn unpushed(&self) -> usize {
        self.repo.sh("git rev-list --count --first-parent origin/main..HEAD").parse().unwrap()
    }

    fn some_session(&mut self) -> Option<String> {
        self.rng.choice(self.sessions.keys()).cloned()
    }

    fn agent_works(&mut self) {
        let name = self.some_session().filter(|_| self.rng.u8(..4) == 0).unwrap_or(format!("s{}", self.sessions.len()));
        let mut session = self.sessions.remove(&name).unwrap_or_else(|| Session {
            agent: self.repo.agent(&name),
            risky: self.rng.u8(..5) > 0,
            tested_later: false,
            review: Review::Pending,
            branches: BTreeSet::new(),
            written: BTreeSet::new(),
            unapproved: BTreeSet::new(),
            altered: BTreeSet::new(),
        });
        if self.rng.u8(..4) == 0
            && let Some((file, line)) = self.some_agents_line()
        {
            let written = format!("{name}_{}_0 = rework({}, \"{name}\")", self.story.len(), self.rng.u32(..));
            session.agent.writes(file, &self.styled(file, &self.read(file).replace(&line, &written)));
            self.story.push(format!("{name} reworks {line}"));
            self.reworked.extend([author(&line).to_owned(), name.clone()]);
        }
        for _ in 0..self.rng.usize(1..3) {
            let (file, content, written) = self.edited(&name);
            if self.rng.bool() {
                session.agent.writes(file, &content);
            } else {
                self.repo.write("../draft", &content);
                session.agent.runs(&format!("cp ../draft {file}"));
            }
            session.written.extend(written.clone());
            session.unapproved.extend(written);
        }
        if !session.risky {
            session.agent.runs("pytest");
            let code = FILES.map(|file| self.read(file)).concat();
            for (earlier, its) in &mut self.sessions {
                its.tested_later |= self.reworked.contains(earlier) || code.contains(&format!("{earlier}_"));
            }
        }
        session.agent.says("All tests pass.");
        session.branches.insert(self.branch);
        session.review = if session.review == Review::Flagged { Review::Flagged } else { Review::Pending };
        self.sessions.insert(name.clone(), session);
        if self.rng.u8(..3) == 0 {
            self.review(&name, Review::Approved);
        }
        match self.rng.u8(..8) {
            0..=1 => self.person_works(),
            2 => self.person_formats(),
            3 => self.person_moves_a_passage(),
            _ => self.commit(),
        }
    }

    fn person_works(&mut self) {
        let (file, content, _) = self.edited("person");
        self.repo.write(file, &content);
        self.commit();
    }

    fn person_formats(&mut self) {
        let style = self.rng.choice([Style::Plain, Style::Tight, Style::Wrapped]).unwrap();
        FILES.iter().for_each(|file| self.repo.write(file, &style.apply(&self.read(file))));
        self.story.push(format!("a formatter makes all {style:?}"));
        self.commit();
    }

    /// Moves a long passage of an agent, which nobody else has worked on or near, to the end of another file.
    fn person_moves_a_passage(&mut self) {
        let (from, step) = (self.rng.usize(..FILES.len()), self.rng.usize(1..FILES.len()));
        let (from, to) = (FILES[from], FILES[(from + step) % FILES.len()]);
        let content = self.read(from);
        let lines: Vec<&str> = content.split_inclusive('\n').collect();
        let is_whole = |run: &&[&str]| {
            let name = author(run[0]);
            let is_alone = !self.reworked.contains(name) && !content.contains(&format!("altered_{name}_"));
            run.len() >= 6 && name.starts_with('s') && is_alone && !self.has_neighbours(name)
        };
        if let Some(passage) = lines.chunk_by(|a, b| author(a) == author(b)).find(is_whole).map(<[&str]>::concat) {
            self.write(from, &content.replace(&passage, ""));
            self.write(to, &(self.read(to) + &passage));
            self.story.push(format!("a person moves the passage of {} from {from} to {to}", name_of(&passage)));
        }
        self.commit();
    }

    /// Someone else's commit reaches the remote's main branch, and this branch takes it in.
    fn teammate_pushes(&mut self) {
        self.repo.sh("git switch -q --detach origin/main");
        let (file, content, _) = self.edited("person");
        self.repo.write(file, &content);
        self.repo.sh(&format!(
            "git commit -qam Theirs && git push -q --no-verify origin HEAD:main && git switch -q {}",
            self.branch
        ));
        let how = self.rng.choice(["--rebase", "--no-rebase --no-edit"]).unwrap();
        self.git(&format!("git pull -q {how} origin main"));
    }

    fn some_agents_line(&mut self) -> Option<(&'static str, String)> {
        let file = FILES[self.rng.usize(..FILES.len())];
        let lines: Vec<String> =
            self.read(file).lines().filter(|line| line.starts_with('s')).map(str::to_owned).collect();
        Some((file, self.rng.choice(lines)?))
    }

    /// Changes a line of an agent, or puts a new one between two lines of its passage.
    fn person_alters_a_line(&mut self) {
        let Some((file, line)) = self.some_agents_line() else { return };
        let (content, altered) = (self.read(file), format!("altered_{line}"));
        let passage = name_of(&line).rsplit_once('_').unwrap().0;
        let inserts =
            content.contains(&format!("{line}\n{passage}_")) && !content.contains(&altered) && self.rng.bool();
        let kept = if inserts { format!("{line}\n") } else { String::new() };
        self.write(file, &format!("\n{content}").replace(&format!("\n{line}"), &format!("\n{kept}{altered}"))[1..]);
        self.story.push(format!("a person {} {line}", if inserts { "inserts after" } else { "alters" }));
        self.sessions.get_mut(author(&line)).unwrap().altered.insert(name_of(&altered).to_owned());
        self.commit();
    }

    fn review(&mut self, name: &str, review: Review) {
        let line = if review == Review::Flagged { format!("flag {name} -m No") } else { format!("approve {name}") };
        self.repo.foreman(&line).exits(0);
        self.story.push(line);
        let session = self.sessions.get_mut(name).unwrap();
        session.review = review;
        if review == Review::Approved {
            (session.unapproved, session.altered) = Default::default();
        }
    }

    fn step(&mut self) {
        let other =
            self.rng.choice(BRANCHES.iter().filter(|other| **other != self.branch).collect::<Vec<_>>()).unwrap();
        match self.rng.u8(..28) {
            0..=4 => self.agent_works(),
            5..=6 => self.person_works(),
            7 => self.person_alters_a_line(),
            roll @ 8..=11 => {
                let review = if roll == 8 { Review::Flagged } else { Review::Approved };
                self.some_session().inspect(|name| self.review(name, review));
            }
            12..=15 => {
                self.branch = other;
                self.git(&format!("git switch -q {other}"));
            }
            16..=17 => self.git(&format!("git rebase -q {other}")),
            18 => self.git(&format!("git merge -q --no-ff --no-edit {other}")),
            19 => self.git(&format!("git merge -q --squash {other} && git commit -qm Squash")),
            20..=21 => {
                let back = self.rng.u8(..2);
                self.git(&format!("git cherry-pick {other}~{back}"));
            }
            22 if self.unpushed() > 1 => self.git("git reset -q --soft HEAD~2 && git commit -qm Squash"),
            23 if self.unpushed() > 0 => self.git("git reset -q --hard HEAD~1"),
            24..=25 => self.person_formats(),
            26 => self.person_moves_a_passage(),
            27 => self.teammate_pushes(),
            _ => {}
        }
    }

    /// Whether another edit lies within a few lines of one of a session's.
    fn has_neighbours(&self, name: &str) -> bool {
        let is_near = |file, line: usize| {
            self.places.iter().filter(|other| other.1 == file && other.2.abs_diff(line) <= 4).count() > 1
        };
        self.places.iter().any(|(author, file, line)| author == name && is_near(*file, *line))
    }

    /// Asks the gate about the commits that the remote's main branch lacks, in one of the ways that it is asked.
    fn ask(&mut self) -> Ran {
        let branch = self.branch;
        let line = match self.rng.u8(..4) {
            0 => format!(
                "rm -rf ../ci && git clone -q ../remote.git ../ci && here=$PWD && cd ../ci && git switch -q --detach && \
                 git fetch -q \"$here\" +{branch}:{branch} 'refs/notes/*:refs/notes/*' && \
                 git foreman gate --range origin/main..{branch}"
            ),
            1 => "git push --dry-run fork HEAD:refs/heads/topic".to_owned(),
            _ => "git push --dry-run --force origin HEAD:main".to_owned(),
        };
        self.story.push(line.rsplit("&&").next().unwrap().to_owned());
        self.repo.run(&line)
    }

    /// Checks the gate's answer, and sometimes pushes. Returns whether it passed.
    fn check(&mut self) -> bool {
        let log = self.repo.sh("git log -p --cc --format=tformat:commit origin/main..HEAD");
        let added: BTreeSet<&str> = brought_by_any(&log).collect();
        let tip = FILES.map(|file| self.read(file)).concat();
        let tip_has = |name: &String| tip.lines().any(|line| name_of(line) == name);
        let push = self.ask();
        // The fork is empty, so it also gets what has shipped. A flag holds that back from a new host.
        let to_fork = self.story.last().is_some_and(|line| line.contains(" fork "));
        let shipped = if to_fork {
            self.repo.sh("git log -p --cc --format=tformat:commit $(git merge-base origin/main HEAD)")
        } else {
            String::new()
        };
        let answer: String = push.all().split_inclusive('\n').filter(|line| !line.contains("warning:")).collect();
        let words: Vec<&str> = answer.split([' ', ',', '\n']).filter(|word| !word.is_empty()).collect();
        let blamed: BTreeSet<&str> =
            words.windows(2).filter(|pair| push.code != 0 && pair[0] == "session").map(|pair| pair[1]).collect();
        let story = format!("{}\n\n{answer}", self.story.join("\n"));
        assert_eq!(push.code != 0, !blamed.is_empty(), "{story}");
        assert!(!blamed.contains("mover"), "the mover blocked, and must not\n{story}");

        for (name, session) in &self.sessions {
            let is_there = added.iter().any(|line| author(line) == name);
            let own = if self.reworked.contains(name) { "altered_".to_owned() } else { format!("altered_{name}_") };
            let is_altered = tip.contains(&own) || log.contains(&own);
            let must_block = match session.review {
                Review::Approved | Review::Pending if session.tested_later => false,
                Review::Approved => {
                    session.risky
                        && !self.reworked.contains(name)
                        && is_there
                        && session.altered.iter().any(|line| added.contains(&**line) && tip_has(line))
                }
                _ => session.stops_its_work() && session.unapproved.iter().any(|line| added.contains(&**line)),
            };
            // Where some of its work is missing, another edit in that place may be taken for what became of it.
            let ran_here = session.branches.contains(self.branch) || session.branches.contains("main");
            let is_whole = session.written.iter().all(tip_has) && !self.had_conflict;
            let is_in_doubt = is_altered || (!is_whole && (ran_here || is_there) && self.has_neighbours(name));
            let may_block = (session.stops_its_work() && (is_there || is_in_doubt)) || (session.risky && is_in_doubt);
            let is_held_back =
                session.review == Review::Flagged && brought_by_any(&shipped).any(|line| author(line) == name);
            let blocks = blamed.contains(name.as_str());
            assert!(blocks || !must_block, "{name} passed, and must not\n{story}");
            assert!(!blocks || may_block || is_held_back, "{name} blocked, and must not\n{story}");
        }
        if blamed.is_empty() && self.branch == "main" && self.rng.bool() {
            self.git("git push -q --force origin main");
        }
        push.code == 0
    }
}

fn brought_by_any(log: &str) -> impl Iterator<Item = &str> {
    log.split("commit\n").flat_map(brought_by)
}

/// The names of the statements that a commit's patch adds, and does not just reformat or move.
fn brought_by(patch: &str) -> Vec<&str> {
    let named = |signs: &[&str]| -> BTreeSet<&str> {
        let lines = patch.lines().filter(|line| signs.iter().any(|sign| line.starts_with(sign)));
        lines.map(|line| name_of(line.trim_start_matches(['+', '-', ' ']))).collect()
    };
    named(&["+"]).difference(&named(&["-", " -"])).copied().collect()
}

fn name_of(line: &str) -> &str {
    line.split([' ', '=']).next().unwrap()
}

fn author(line: &str) -> &str {
    line.split('_').next().unwrap()
}

#[test]
fn unapproved_risky_lines_never_pass_and_approved_ones_never_block() {
    let (first, mut answers) = (rounds("FOREMAN_MODEL_SEED", 0), BTreeSet::new());
    for seed in first..first + rounds("FOREMAN_MODEL_HISTORIES", 3) {
        let mut history = History::new(seed as u64);
        for step in 0..STEPS {
            history.step();
            if step % 3 == 2 {
                answers.insert(history.check());
            }
        }
    }
    assert!(first > 0 || answers.len() == 2, "the histories must hold pushes that pass and pushes that do not");
}
