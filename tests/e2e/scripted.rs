//! Running real agents on the scripted model of `drive.py`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::support::{BINARY, Ran, Repo};

/// The folder of the agents' programs.
pub fn agents() -> PathBuf {
    crate::tools().join("node_modules/.bin")
}

/// Runs `program` through all of `steps`. Also returns all that was sent to the model.
pub fn drive(repo: &Repo, agent: &str, program: &Path, steps: Value, args: &[&str]) -> (Ran, String) {
    let (script, requests) = (repo.beside("steps.json"), repo.beside("requests.jsonl"));
    fs::write(&script, steps.to_string()).unwrap();
    let mut command = repo.command("python3");
    command.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/drive.py"), agent]);
    let path =
        [Path::new(BINARY).parent().unwrap().to_owned(), repo.beside("bin"), agents(), crate::tools().join("node/bin")];
    let files = [
        ("--bin", program),
        ("--repo", &repo.dir),
        ("--home", &repo.home),
        ("--script", &script),
        ("--log-requests", &requests),
    ];
    for (option, file) in files.into_iter().chain(path.iter().map(|dir| ("--path", dir.as_path()))) {
        command.arg(option).arg(file);
    }
    let output = command.arg("--").args(args).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let ran = Ran { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) };
    (ran.never_says("no network namespace").never_says("were never played"), fs::read_to_string(requests).unwrap())
}
