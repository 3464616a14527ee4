//! The MCP proxy: what it adds to a call, its memory on a large result, and `verify` on a long chain.

use std::{
    io::{self, BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
    time::{Duration, Instant},
};

use crate::{
    measure::{foreman, medians, peak_memory, report, report_figure},
    support::{BINARY, Repo},
};

const CALLS: usize = 5_000;
const RECEIPTS: usize = 100_000;
const CALL: &str =
    r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add","arguments":{"a":1,"b":2}}}"#;
const SERVER: &str =
    r#"while read -r _; do echo '{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"3"}]}}'; done"#;

struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
}

impl Client {
    fn of(repo: &Repo, words: &[&str]) -> Self {
        let mut command = repo.command(words[0]);
        let mut server = command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { answers: BufReader::new(server.stdout.take().unwrap()), server }
    }

    fn call(&mut self) -> io::Result<Duration> {
        let (request, start) = (format!("{CALL}\n"), Instant::now());
        self.server.stdin.as_mut().unwrap().write_all(request.as_bytes())?;
        assert!(self.answers.skip_until(b'\n')? > 0);
        Ok(start.elapsed())
    }
}

pub fn run() {
    // Inside a session, so that each receipt also goes on a card.
    let repo = Repo::new();
    let agent = repo.agent("s1").repo;
    let mut direct = Client::of(&agent, &["sh", "-c", SERVER]);
    let mut wrapped = Client::of(&agent, &[BINARY, "wrap", "--name", "calc", "--", "sh", "-c", SERVER]);
    let (ours, theirs) = medians(CALLS - 1, |_| wrapped.call().unwrap(), || direct.call().unwrap());
    report("A stdio call through `wrap`", "the server alone", (ours, theirs));
    let added = ours.saturating_sub(theirs).as_secs_f64() * 1e3;
    report_figure("What `wrap` adds to that call", &format!("{added:.3} ms"));
    for _ in CALLS..RECEIPTS {
        wrapped.call().unwrap();
    }
    for mut client in [direct, wrapped] {
        client.server.wait().unwrap();
    }

    repo.foreman("verify").exits(0).says(&format!("{RECEIPTS} receipts"));
    let seconds = foreman(&repo, &["verify"], "").as_secs_f64();
    report_figure(&format!("`verify`, {RECEIPTS} receipts"), &format!("{seconds:.2} s"));

    for (what, bytes) in [("1 byte", 1), ("100 MB", 100_000_000)] {
        let server =
            format!(r#"printf '{{"id":1,"result":{{"text":"'; head -c {bytes} /dev/zero | tr '\0' x; echo '"}}}}'"#);
        repo.write("../server.sh", &server);
        let memory = peak_memory(&repo, "wrap --name large -- sh ../server.sh");
        report_figure(&format!("Peak memory of `wrap`, a result of {what}"), &memory);
    }
}
