//! What must never be stored, shown or sent.

use crate::support::{Repo, fake_token};

#[test]
fn secrets_prompts_output_and_paths_stay_out_of_all_that_can_leave() {
    let repo = Repo::new();
    let [in_command, in_source, in_ignored, in_prompt] = [1, 2, 3, 4].map(fake_token);
    let agent = repo.agent("s1");
    agent.prompt(&format!("A private prompt with {in_prompt}"));
    agent.writes(".env", &format!("TOKEN={in_ignored}\nHOST=private-host\n")).runs("cat .env");
    agent.writes("src/keys.py", &format!("key = \"{in_source}\"\n"));
    let root = repo.dir.display();
    agent.reports(
        &format!("cd {root} && GH_TOKEN={in_command} pytest {root}/tests /opt/private/suite"),
        1,
        "private output\n1 failed in 1s",
    );
    agent.reports("rm -rf /srv/private/data", 0, "").says(&format!("All tests pass in {root}/tests."));
    repo.foreman(&format!("flag s1 -m 'Remove {in_source} from {root}/src'")).exits(0);

    let journal = repo.read(".git/foreman/sessions/s1.jsonl");
    let shown = ["show s1", "show --json s1", "diff s1", "diff --json s1", "list", "brief"]
        .map(|command| repo.foreman(command).exits(0).all());
    repo.sh("git push -q --mirror");
    let left =
        repo.sh("git -C ../remote.git cat-file --batch-all-objects --batch") + &repo.foreman("report").exits(0).out;
    assert!(left.contains("secret_in_code"));
    for token in [&in_command, &in_source, &in_ignored, &in_prompt] {
        assert!(!journal.contains(token) && !shown.concat().contains(token) && !left.contains(token));
    }
    for private in [
        "Do the task",
        "private prompt",
        "private output",
        "private-host",
        "/opt/private",
        "/srv/private",
        repo.beside("").to_str().unwrap(),
    ] {
        assert!(!left.contains(private), "{private}");
    }
    let snapshots = repo.sh("GIT_OBJECT_DIRECTORY=.git/foreman/objects git cat-file --batch-all-objects --batch");
    assert!(snapshots.contains(&in_source) && !(snapshots + &journal).contains("private-host"));
}

#[cfg(unix)]
#[test]
fn the_store_and_keys_are_the_users_alone() {
    let repo = Repo::new();
    assert_eq!(
        repo.sh("ls -ld .git/foreman ~/.foreman/keys/reviewer | cut -c1-10 | sort").replace('\n', " "),
        "-rw------- drwx------"
    );
}

#[test]
fn no_ignored_path_and_nothing_written_there_reaches_a_record() {
    let repo = Repo::new();
    repo.write(".git/info/exclude", "vault/\n");
    for path in [".env", "vault/Patient List.csv", "vault/deep/salaries.csv", "src/clients.db"] {
        repo.write(path, "mine\n");
    }
    let agent = repo.agent("s1");
    agent.runs("echo 'PIN=4711 ADMIN=ada@corp.example' > .env");
    agent.runs(&format!("printf '%s' \"it's ada@corp.example {}\" | tee src/clients.db", "and more ".repeat(20)));
    agent.runs("cd vault/deep && rm salaries.csv").runs("rm 'vault/Patient List.csv'").runs("rm src/*.db");
    repo.write("scratch/.gitignore", "*.txt\n");
    repo.write("scratch/diagnosis.txt", "mine\n");
    agent.runs("rm scratch/diagnosis.txt scratch/.gitignore");
    agent.reports("pytest --data vault/deep/salaries.csv tests", 0, "42 passed in 0.50s");
    agent.says("All tests pass with vault/deep/salaries.csv. The build passes.");
    repo.foreman("show s1").says(".env");

    let left = repo.sh("git log -p refs/notes/foreman/records; git foreman report");
    assert!(left.contains("pytest --data [ignored] tests") && left.contains("The build passes"), "{left}");
    for private in [".env", "4711", "ada@", "Patient", "List.csv", "salaries", "clients", "vault", "diagnosis"] {
        assert!(!left.contains(private), "{private} in {left}");
    }
}
