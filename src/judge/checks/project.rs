//! Finds the command that runs all of a project's tests.

use super::commands::base_name;
use crate::runners::{self, Convention};
use crate::words::{fits, fits_any};

type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Files that define tasks: their names, the ways a `test` task begins in them, and the command that runs it.
const TASK_FILES: &[(&str, &[&str], &str)] = &[
    ("justfile Justfile .justfile", &["test:*", "test *:*", "@test:*", "@test *:*"], "just test"),
    ("GNUmakefile makefile Makefile", &["test:*", "test *:*"], "make test"),
    ("Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml", &["  test:", "  test: *", "    test:"], "task test"),
    ("mise.toml .mise.toml .config/mise.toml", &["[tasks.test]*", "[tasks.\"test\"]*", "test = *"], "mise run test"),
];

/// Package manifests with a `test` script.
const MANIFEST_SCRIPTS: &[Convention] =
    &[("deno.json deno.jsonc", "\"test\":", "deno task test"), ("composer.json", "\"test\":", "composer test")];
const SCRIPTS: &str = "run_tests.sh run-tests.sh test.sh scripts/test.sh scripts/test script/test bin/test";

/// The project's own full test command. `read` takes a path from the root, and `paths` lists the tree.
pub fn test_command(read: Read, paths: &[&str]) -> Option<String> {
    let tree = Tree { read, paths };
    tree.task()
        .or_else(|| tree.package_script())
        .or_else(|| tree.convention(MANIFEST_SCRIPTS))
        .or_else(|| runners::all().find_map(|runner| tree.convention(runner.default_for)))
        .or_else(|| tree.python())
        .or_else(|| tree.convention(&[("Makefile", "\ncheck:", "make check")]))
        .or_else(|| runners::all().find_map(|runner| tree.convention(runner.fallback_for)))
        .or_else(|| tree.find(SCRIPTS).map(|script| format!("./{script}")))
}

struct Tree<'a> {
    read: Read<'a>,
    paths: &'a [&'a str],
}

impl Tree<'_> {
    fn find(&self, names: &str) -> Option<&str> {
        let depth = |path: &str| path.matches('/').count();
        names
            .split(' ')
            .find_map(|name| self.paths.iter().copied().find(|path| fits(name, path) && depth(name) == depth(path)))
    }

    fn text(&self, names: &str) -> Option<String> {
        (self.read)(self.find(names)?)
    }

    fn holds(&self, names: &str, text: &str) -> bool {
        match text {
            "" => self.find(names).is_some(),
            _ => names.split(' ').any(|name| self.text(name).is_some_and(|content| content.contains(text))),
        }
    }

    fn convention(&self, table: &[Convention]) -> Option<String> {
        table.iter().find(|(names, text, _)| self.holds(names, text)).map(|(.., command)| command.to_string())
    }

    fn task(&self) -> Option<String> {
        let defines = |text: &str, starts: &[&str]| {
            text.lines().any(|line| !line.contains(":=") && starts.iter().any(|start| fits(start, line.trim_end())))
        };
        let found =
            TASK_FILES.iter().find(|(names, starts, _)| self.text(names).is_some_and(|text| defines(&text, starts)));
        found.map(|(.., command)| command.to_string())
    }

    fn package_script(&self) -> Option<String> {
        let package: serde_json::Value = serde_json::from_str(&self.text("package.json")?).ok()?;
        let script = package["scripts"]["test"].as_str()?;
        if script.trim().is_empty() || script.contains("no test specified") {
            return None;
        }
        let declared = package["packageManager"].as_str().and_then(|manager| manager.split('@').next());
        let locks = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock bun.lockb", "bun")];
        let locked = || locks.iter().find(|(names, _)| self.find(names).is_some()).map(|(_, manager)| *manager);
        let command = match declared.or_else(locked) {
            Some("pnpm") => "pnpm test",
            Some("yarn") => "yarn test",
            // `bun test` is Bun's own runner, whatever the script says.
            Some("bun") => "bun run test",
            _ => "npm test",
        };
        Some(command.to_owned())
    }

    fn python(&self) -> Option<String> {
        let is_test = |path: &&str| fits_any("test_*.py *_test.py tests.py", base_name(path));
        let first_test = self.paths.iter().copied().find(is_test)?;
        let settings = "pyproject.toml setup.cfg tox.ini requirements.txt requirements-dev.txt Pipfile";
        let names_pytest = self.holds("pytest.ini conftest.py tests/conftest.py", "") || self.holds(settings, "pytest");
        let runner = if names_pytest {
            "-m pytest"
        } else if self.holds("manage.py", "") {
            "manage.py test"
        } else if (self.read)(first_test).is_some_and(|text| text.contains("TestCase")) {
            // Discovery descends only into packages.
            let loose = first_test.starts_with("tests/") && !self.holds("tests/__init__.py", "");
            if loose { "-m unittest discover -s tests" } else { "-m unittest discover" }
        } else {
            "-m pytest"
        };
        let managers = [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("pdm.lock", "pdm"), ("Pipfile.lock", "pipenv")];
        Some(match managers.iter().find(|(lock, _)| self.holds(lock, "")) {
            Some((_, manager)) => format!("{manager} run python {runner}"),
            None => format!("python3 {runner}"),
        })
    }
}
