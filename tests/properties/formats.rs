//! What we write reads back, and what we read cannot make us panic or hang.

use std::path::Path;

use fastrand::Rng;
use git_foreman::{
    agents::adapters,
    capture::ingest,
    lines,
    review::scrub::without_absolute_paths,
    store::{config::Config, journal::Journal, records::Record},
    text,
};

use crate::seeds;

const EVENT: &str = r#"{"agent": "a", "session": "s", "kind": "command", "command": "echo 'é ]}'", "exit": 0}"#;

fn mutate(rng: &mut Rng, sample: &str) -> String {
    let mut chars: Vec<char> = sample.chars().collect();
    for _ in 0..rng.usize(1..6) {
        let at = rng.usize(..=chars.len());
        match rng.u8(..4) {
            0 => chars.truncate(at),
            1 if at < chars.len() => drop(chars.remove(at)),
            _ => chars.insert(at, rng.choice("{}[]\",:\\\n\t#/ é\u{feff}0-".chars().collect::<Vec<_>>()).unwrap()),
        }
    }
    chars.into_iter().collect()
}

#[test]
fn any_path_survives_being_text() {
    for (_, mut rng) in seeds(2_000) {
        let path: Vec<u8> =
            (0..rng.usize(1..8)).map(|_| rng.choice(b"a/\"\\\n \xc3\xa9\xff".iter().copied()).unwrap()).collect();
        assert_eq!(text::path_from_text(&text::path_to_text(path.as_slice().into())), path);
    }
}

#[test]
fn differences_turn_the_old_lines_into_the_new() {
    for (seed, mut rng) in seeds(1_000) {
        let [old, new] =
            [(); 2].map(|()| (0..rng.usize(..30)).map(|_| format!("{}\n", rng.u8(..4))).collect::<String>());
        let (old, new) = (lines::split(old.as_bytes()), lines::split(new.as_bytes()));
        let mut patched = old.clone();
        for (removed, added) in lines::differences(&old, &new).into_iter().rev() {
            patched.splice(removed, new[added].iter().copied());
        }
        assert_eq!(patched, new, "seed {seed}");
    }
}

#[test]
fn a_damaged_event_costs_no_other_event() {
    for (seed, mut rng) in seeds(2_000) {
        let damaged = mutate(&mut rng, EVENT).replace('\n', " ");
        let input = format!("{EVENT}\n{damaged}\n{EVENT}\n{EVENT}\n");
        let good: Vec<usize> =
            ingest::read(&input, Path::new("/")).filter(|(_, event)| event.is_ok()).map(|(line, _)| line).collect();
        assert!([1, 3, 4].iter().all(|line| good.contains(line)), "seed {seed}: {damaged}");
    }
}

#[test]
fn damaged_payloads_settings_journals_and_records_are_never_taken_for_sound() {
    let captures = include_str!("../data/agents/claude/basic.jsonl").lines().collect::<Vec<_>>();
    let first = r#"{"prev":"","at":"2027-01-02T09:00:00Z","event":{"start":{"version":1,"session":"s","agent":"a"}}}"#;
    let link = Journal::parse(first.as_bytes()).unwrap().tip().to_owned();
    for (seed, mut rng) in seeds(2_000) {
        let capture = rng.choice(&captures).unwrap();
        let payload = mutate(&mut rng, capture);
        let cut = &capture[..capture.floor_char_boundary(rng.usize(..capture.len()))];
        assert!(adapters().all(|adapter| (adapter.read)(cut, None).is_none()), "seed {seed}");
        // The other adapters keep notes in the repository that they run in, so `cli` feeds them in scratch ones.
        let claude = adapters().find(|adapter| adapter.name == "claude-code").unwrap();
        assert!((claude.read)(&payload, None).is_none_or(|heard| heard.reports.len() == 1), "seed {seed}");
        assert!(Record::parse(format!("{payload}\tAAAA").as_bytes()).is_err());

        let settings = Config::parse(&mutate(&mut rng, r#"{"ignore": ["a/*"], "mass_rewrite_ratio": 0.5} // mine"#));
        assert!(settings.is_err() || (0.0..=1.0).contains(&settings.unwrap().rules.mass_rewrite_ratio), "seed {seed}");

        let changed = mutate(&mut rng, first);
        let journal = format!("{changed}\n{{\"prev\":\"{link}\",\"at\":\"2027-01-02T09:00:00Z\",\"event\":\"end\"}}\n");
        let sound = Journal::parse(journal.as_bytes()).is_ok_and(|read| read.damage.is_empty());
        assert_eq!(sound, changed == first, "seed {seed}");
    }
}

#[test]
fn absolute_paths_are_taken_out_and_nothing_else() {
    let known = [("/home/dev/my work/shop", "."), ("/home/dev", "~")];
    for (text, shared) in [
        ("cd '/home/dev/my work/shop' && pytest /home/dev/my work/shop/tests", "cd '.' && pytest ./tests"),
        ("cat /home/dev/.ssh/config /home/dev", "cat ~/.ssh/config ~"),
        ("cc -I/opt/acme/include --out=/srv/acme/a.o", "cc -I…/include --out=…/a.o"),
        ("docker run -v data:/var/lib/acme file:///opt/acme/x", "docker run -v data:…/acme file://…/x"),
        (r"rd /s C:\Users\dev\shop", "rd /s …/shop"),
        (
            "go test ./... https://example.com/a/b src/a/b.go 3/4",
            "go test ./... https://example.com/a/b src/a/b.go 3/4",
        ),
        ("pytest 2>/dev/null", "pytest 2>/dev/null"),
    ] {
        assert_eq!(without_absolute_paths(text, &known), shared);
    }
}
