//! Real repositories in scratch folders, with a scratch home and a cleared environment.

mod agent;
#[cfg(feature = "inbox")]
pub mod ui;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
};

pub use agent::Agent;
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-foreman");

/// Stands in for pytest: it fails while a source file holds the word BUG.
const PYTEST: &str = "#!/bin/sh\nif grep -rqs BUG src; then echo '7 failed, 35 passed in 0.50s'; exit 1; fi\necho '42 passed in 0.50s'\n";

#[derive(Clone)]
pub struct Repo {
    scratch: Arc<TempDir>,
    pub dir: PathBuf,
    pub home: PathBuf,
    pub env: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "expected {text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "did not expect {text:?} in:\n{}", self.all());
        self
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.out, self.err)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error} in:\n{}", self.all()))
    }
}

/// Waits for what another process brings about.
#[track_caller]
pub fn until(mut holds: impl FnMut() -> bool) {
    let began = std::time::Instant::now();
    while !holds() {
        assert!(began.elapsed().as_secs() < 120, "it never came to pass");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

/// A source file in which every line differs.
pub fn module(name: &str, lines: usize) -> String {
    (1..=lines).map(|line| format!("{name}_value_{line} = compute({line}, \"{name}\")\n")).collect()
}

/// A number that the environment may set, to make a seeded test longer.
pub fn rounds(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

/// A well-formed GitHub token that belongs to nobody.
pub fn fake_token(seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    format!("{}_{}", "ghp", (0..36).map(|_| rng.alphanumeric()).collect::<String>())
}

#[cfg_attr(not(unix), allow(unused_variables))]
pub fn make_executable(file: &Path) {
    #[cfg(unix)]
    fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

impl Repo {
    /// A repository with no commit, made with these arguments to `git init`.
    pub fn unborn(init: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap();
        fs::create_dir_all(root.join("bin")).unwrap();
        fs::write(root.join("bin/pytest"), PYTEST).unwrap();
        make_executable(&root.join("bin/pytest"));
        let nobody = Self { scratch: Arc::new(scratch), dir: root.join("repo"), home: root.clone(), env: Vec::new() };
        let repo = nobody.as_user("dev");
        fs::create_dir(&repo.dir).unwrap();
        repo.sh(&format!(
            "git init -q {init} && git init -q --bare {init} ../remote.git && git remote add origin ../remote.git"
        ));
        repo
    }

    /// A small project that `init` has set up, pushed to its remote.
    pub fn new() -> Self {
        Self::with_init("")
    }

    pub fn with_init(init: &str) -> Self {
        let repo = Self::unborn(init);
        repo.write("src/app.py", &module("app", 30));
        repo.write("src/big.py", &module("big", 869));
        repo.write(
            "tests/test_app.py",
            "def test_one():\n    assert one() == 1\n\n\ndef test_two():\n    assert two() == 2\n",
        );
        repo.write("README.md", "# App\n");
        repo.write(".gitignore", ".env\n*.db\nnode_modules/\n");
        repo.sh("git foreman init --agent claude && git add -A && git commit -qm Start && git push -qu origin main");
        repo
    }

    /// The same folder, for someone with a home and keys of their own.
    pub fn as_user(&self, name: &str) -> Self {
        let home = self.beside(&format!("home-{name}"));
        fs::create_dir_all(&home).unwrap();
        let config = format!(
            "[user]\nname = {name}\nemail = {name}@example.com\n[init]\ndefaultBranch = main\n[advice]\ndetachedHead = false\n"
        );
        fs::write(home.join(".gitconfig"), config).unwrap();
        Self { home, ..self.clone() }
    }

    /// A path in the scratch folder, outside the repository.
    pub fn beside(&self, name: &str) -> PathBuf {
        dunce::canonicalize(self.scratch.path()).unwrap().join(name)
    }

    pub fn at(&self, dir: impl AsRef<Path>) -> Self {
        Self { dir: dunce::canonicalize(self.dir.join(dir)).unwrap(), ..self.clone() }
    }

    pub fn with_env(&self, name: &str, value: &str) -> Self {
        let mut repo = self.clone();
        repo.env.push((name.to_owned(), value.to_owned()));
        repo
    }

    pub fn command(&self, program: &str) -> Command {
        let own = [Path::new(BINARY).parent().unwrap().to_owned(), self.beside("bin")];
        let path =
            std::env::join_paths(own.into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())))
                .unwrap();
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.dir).env("PATH", path).env("HOME", &self.home);
        command.env("FOREMAN_HOME", self.home.join(".foreman")).env("GIT_CONFIG_NOSYSTEM", "1").envs(self.env.clone());
        command
    }

    pub fn feed(&self, line: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut command = self.command("sh");
        let mut child = command
            .args(["-c", line])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
    }

    pub fn run(&self, line: &str) -> Ran {
        self.feed(line, "")
    }

    /// Runs a line that must succeed, and returns its output.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        self.run(line).exits(0).out.trim_end().to_owned()
    }

    pub fn foreman(&self, args: &str) -> Ran {
        self.run(&format!("git foreman {args}"))
    }

    pub fn write(&self, path: &str, content: &str) {
        let file = self.dir.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let content = self.read(path);
        assert!(content.contains(old), "{path} lacks {old:?}");
        self.write(path, &content.replacen(old, new, 1));
    }

    pub fn commit(&self, message: &str) {
        self.sh(&format!("git add -A && git commit -qm '{message}'"));
    }

    /// Pushes the current branch without sending anything, so that the gate can be asked again.
    pub fn try_push(&self) -> Ran {
        self.run("git push --dry-run --force origin HEAD")
    }

    #[track_caller]
    pub fn push_passes(&self) {
        self.try_push().exits(0);
    }

    #[track_caller]
    pub fn push_is_refused(&self) -> Ran {
        self.try_push().exits(1).says("git foreman refused this push")
    }

    pub fn ingest(&self, events: Value) -> Ran {
        self.feed("git foreman ingest", events.to_string())
    }

    pub fn agent(&self, session: &str) -> Agent {
        self.agent_with_task(session, "Do the task")
    }

    pub fn agent_with_task(&self, session: &str, task: &str) -> Agent {
        Agent::start(self, session, task)
    }

    #[track_caller]
    pub fn card(&self, session: &str) -> Card {
        Card(self.foreman(&format!("show --json {session}")).exits(0).json())
    }
}

pub struct Card(pub Value);

impl Card {
    /// One field of each member of a list.
    pub fn each(&self, list: &str, field: &str) -> Vec<String> {
        self.0[list].as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
    }

    #[track_caller]
    fn lists(self, list: &str, field: &str, expected: &[&str]) -> Self {
        assert_eq!(self.each(list, field), expected, "{:#}", self.0);
        self
    }

    #[track_caller]
    pub fn has(self, field: &str, expected: impl Into<Value>) -> Self {
        assert_eq!(self.0[field], expected.into(), "{:#}", self.0);
        self
    }

    #[track_caller]
    pub fn level(self, level: &str) -> Self {
        self.has("level", level)
    }

    #[track_caller]
    pub fn review(self, state: &str) -> Self {
        self.has("review", state)
    }

    #[track_caller]
    pub fn rules(self, rules: &[&str]) -> Self {
        self.lists("findings", "rule", rules)
    }

    #[track_caller]
    pub fn finds(self, rule: &str, detail: &str) -> Self {
        let found = self.each("findings", "rule").into_iter().zip(self.each("findings", "detail"));
        assert!(
            found.into_iter().any(|found| found.0 == rule && found.1.contains(detail)),
            "no {rule} with {detail:?} in {:#}",
            self.0
        );
        self
    }

    #[track_caller]
    pub fn claims(self, statuses: &[&str]) -> Self {
        self.lists("claims", "status", statuses)
    }

    #[track_caller]
    pub fn checks(self, results: &[&str]) -> Self {
        self.lists("checks", "result", results)
    }

    #[track_caller]
    pub fn files(self, paths: &[&str]) -> Self {
        self.lists("files", "path", paths)
    }

    #[track_caller]
    pub fn counts(self, path: &str, added: u64, removed: u64) -> Self {
        let file = self.0["files"].as_array().unwrap().iter().find(|file| file["path"] == path).unwrap();
        assert_eq!((file["added"].as_u64(), file["removed"].as_u64()), (Some(added), Some(removed)), "{:#}", self.0);
        self
    }
}
