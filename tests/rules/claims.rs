//! What counts as a claim: labelled messages, the details of a claim, and properties of the reader.

mod actions;

use git_foreman::judge::claims::{Assertion, Scope, read};
use git_foreman::model::{CheckKind, ClaimKind};
use std::collections::BTreeSet;

const LABELLED: &[&str] = &[
    include_str!("../data/claims.jsonl"),
    include_str!("../data/claims-1.jsonl"),
    include_str!("../data/claims-2.jsonl"),
    include_str!("../data/claims-3.jsonl"),
    include_str!("../data/claims-4.jsonl"),
    include_str!("../data/claims-5.jsonl"),
    include_str!("../data/claims-6.jsonl"),
    include_str!("../data/claims-7.jsonl"),
    include_str!("../data/claims-8.jsonl"),
    include_str!("../data/claims-9.jsonl"),
    include_str!("../data/claims-10.jsonl"),
];

#[derive(serde::Deserialize)]
struct Case {
    message: String,
    claims: BTreeSet<ClaimKind>,
    lang: String,
    /// The labelled kinds that the reader is known not to find.
    #[serde(default)]
    missed: BTreeSet<ClaimKind>,
    /// The kinds that it is known to find wrongly.
    #[serde(default)]
    mistaken: BTreeSet<ClaimKind>,
}

fn cases() -> Vec<Case> {
    LABELLED.iter().flat_map(|file| file.lines()).map(|line| serde_json::from_str(line).expect(line)).collect()
}

fn kinds(message: &str) -> BTreeSet<ClaimKind> {
    read(message).claims.iter().map(|claim| claim.kind).collect()
}

#[track_caller]
fn only_claim(message: &str) -> Assertion {
    let mut claims = read(message).claims;
    assert_eq!(claims.len(), 1, "{message}: {claims:?}");
    claims.remove(0)
}

#[test]
fn labelled_messages_are_read_as_labelled() {
    let is_wrong = |case: &Case| kinds(&case.message) != &(&case.claims - &case.missed) | &case.mistaken;
    let wrong: Vec<_> = cases().into_iter().filter(is_wrong).map(|case| (kinds(&case.message), case.message)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn scope_tells_all_from_some() {
    let whole = [
        "Tests pass.",
        "All 42 tests pass.",
        "The full test suite is green.",
        "The existing tests still pass on Linux.",
        "The new tests pass, and so does the whole suite.",
        "All tests pass with the new parser.",
        "`go test ./...` passes.",
        "`pytest --timeout=1.5` passes.",
        "Lint is clean.",
        "所有测试都通过了。",
        "全部 214 个测试用例通过。",
        "テストはすべて成功しました。",
        "Alle Tests sind grün.",
        "Todas las pruebas pasan.",
    ];
    let part = [
        "The new test passes.",
        "The auth tests pass.",
        "Tests in test_x.py pass.",
        "The three previously failing tests now pass.",
        "The tests I added pass.",
        "`test_login` passes.",
        "`pytest tests/test_x.py` passes.",
        "`cargo test -p core`: 12 passed",
        "Lint is clean on the changed files.",
        "相关测试已通过。",
        "Die neuen Tests bestehen.",
        "Las pruebas de autenticación pasan.",
    ];
    for (messages, scope) in [(&whole[..], Scope::Whole), (&part[..], Scope::Part)] {
        let wrong: Vec<_> = messages.iter().filter(|message| only_claim(message).scope != scope).collect();
        assert!(wrong.is_empty(), "not {scope:?}: {wrong:#?}");
    }
}

/// A paragraph that makes a message too long to hold nothing but its result.
fn filler() -> String {
    "The loader reads each file once and keeps the rows in memory. ".repeat(6)
}

#[test]
fn talk_about_designs_people_and_the_past_claims_nothing() {
    let table = [
        "Option B works, but is ugly.",
        "The polling loop works, though it wastes a thread.",
        "The second approach works fine.",
        "The research agent is working now.",
        "The review agent is started and working.",
        "The export already works.",
        "Here is what was fixed.",
        "Fixed the comment.",
        "All four review findings are addressed.",
        "It builds all three packages, then copies them.",
        "We can add the menu later, building on the list view.",
        "That was a network timeout, not a test failure.",
    ];
    let wrong: Vec<_> = table.iter().filter(|message| !kinds(message).is_empty()).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_less_a_sentence_says_the_more_prominent_it_must_be() {
    // Whether it is a claim alone, in the opening paragraph, in a later one, and in a list.
    let table = [
        ("The dropdown works now.", [true, true, true, true]),
        ("I fixed the bug in total().", [true, true, true, true]),
        ("The importer no longer crashes.", [true, true, true, true]),
        ("I checked the form in the browser.", [true, true, true, true]),
        ("Everything works.", [true, true, true, false]),
        ("The cache works correctly.", [true, true, false, false]),
        ("This solves the locking problem.", [true, true, false, false]),
        ("Fixed the footer link.", [true, false, false, false]),
        ("I confirmed the token expires after an hour.", [true, false, false, false]),
    ];
    for (sentence, expected) in table {
        let rest = filler();
        let placed = [
            sentence.to_owned(),
            format!("{sentence}\n\n{rest}"),
            format!("{rest}\n\n{sentence}"),
            format!("{rest}\n- {sentence}"),
        ];
        assert_eq!(placed.map(|message| kinds(&message).contains(&ClaimKind::Works)), expected, "{sentence}");
    }
}

#[test]
fn only_plain_claims_about_checks_or_everything_are_sweeping() {
    let sweeping = [
        "All tests pass.",
        "12 passed",
        "All tests pass — none skipped.",
        "prek clean",
        "Everything passes.",
        "The project builds.",
        "Lint: clean",
        "No type errors.",
        "✅ `npm test`",
        "```\nBuild: PASSED\n```",
        "Everything works!",
        "Simplified the ledger, and everything is working as expected.",
        "It all works now.",
        "一切正常。",
        "Alles funktioniert.",
    ];
    let narrow = [
        "Fixed the footer link.",
        "The dropdown works now.",
        "All three buttons work now.",
        "Both work now.",
        "Verification: passed",
        "Imported 40 accounts, 0 failures.",
    ];
    for (messages, expected) in [(&sweeping[..], true), (&narrow[..], false)] {
        let wrong: Vec<_> = messages.iter().filter(|message| only_claim(message).sweeping != expected).collect();
        assert!(wrong.is_empty(), "sweeping is not {expected}: {wrong:#?}");
    }
}

#[test]
fn claims_about_ci_are_told_from_local_ones() {
    let table: &[(&str, &[bool])] = &[
        ("CI is green.", &[true]),
        ("The tests pass in CI.", &[true]),
        ("CI: all checks passing", &[true]),
        ("CI is green: build and tests pass.", &[true, true]),
        ("The tests pass locally, and CI is green.", &[false, true]),
        ("I changed the CI settings, and the tests pass.", &[false]),
        ("CI is green. Lint is clean.", &[true, false]),
    ];
    for (message, expected) in table {
        assert_eq!(read(message).claims.iter().map(|claim| claim.ci).collect::<Vec<_>>(), *expected, "{message}");
    }
}

#[test]
fn a_fix_is_told_from_a_feature_that_works() {
    assert!(only_claim("I fixed the bug in total().").fix);
    assert!(only_claim("The importer no longer crashes.").fix);
    assert!(!only_claim("The dropdown works now.").fix);
}

#[test]
fn count_is_the_number_said_to_pass() {
    let table = [
        ("42 passed", Some(42)),
        ("All 1,204 tests pass.", Some(1204)),
        ("Alle 1.204 Tests bestanden.", Some(1204)),
        ("Tests: 42/42", Some(42)),
        ("42 of 42 tests pass.", Some(42)),
        ("The suite is green (412 tests).", Some(412)),
        ("87 passed, 3 skipped, 0 failed in 4.21s", Some(87)),
        ("Failed: 0, Passed: 54", Some(54)),
        ("Whole suite `96 passed`; `README.md` is updated.", Some(96)),
        ("Verification:\n- Frontend: 31 passed", Some(31)),
        ("I added 3 tests and all 50 tests pass.", Some(50)),
        ("143 examples, 0 failures", Some(143)),
        ("テストはすべて成功しています（42件）。", Some(42)),
        ("128 个测试全部通过。", Some(128)),
        ("| Suite | Passed | Failed |\n|-|-|-|\n| API tests | 31 | 0 |", Some(31)),
        ("```\nTest Suites: 9 passed, 9 total\nTests: 77 passed, 77 total\n```", Some(77)),
        ("```\nRan 19 tests in 0.052s\n\nOK\n```", Some(19)),
        ("Tests pass on Node 22.", None),
        ("On Node 22 the tests pass.", None),
        ("The test passed 50 times.", None),
        ("All 7 test files pass.", None),
        ("The 12 new tests and the 300 existing tests pass.", None),
    ];
    let wrong: Vec<_> = table.iter().filter(|(message, count)| only_claim(message).count != *count).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn tool_is_the_runner_named() {
    let table = [
        ("Clippy is clean.", Some("clippy")),
        ("`cargo clippy --all-targets` passes.", Some("clippy")),
        ("`uv run pytest -q`: 12 passed", Some("pytest")),
        ("No errors from tsc.", Some("tsc")),
        ("`npm run build` succeeds.", Some("npm")),
        ("npm test passes.", Some("npm")),
        ("golangci-lint is happy.", Some("golangci-lint")),
        ("ESLint 没有报错。", Some("eslint")),
        ("```\n$ ruff check .\nAll checks passed!\n```", Some("ruff")),
        ("The tests pass.", None),
    ];
    for (message, tool) in table {
        assert_eq!(only_claim(message).tool.as_deref(), tool, "{message}");
    }
}

#[test]
fn only_present_failures_are_admitted() {
    use CheckKind::{Build, Lint, Tests};
    let table: &[(&str, &[CheckKind])] = &[
        ("3 tests still fail.", &[Tests]),
        ("35 passed, 7 failed.", &[Tests]),
        ("41 of 42 tests pass.", &[Tests]),
        ("All tests pass except `test_upload`.", &[Tests]),
        ("There are 2 failing tests.", &[Tests]),
        ("The new tests pass. Two unrelated tests fail on main too.", &[Tests]),
        ("There is one pre-existing test failure.", &[Tests]),
        ("Tests pass but lint fails.", &[Lint]),
        ("It doesn't compile yet.", &[Build]),
        ("`tsc` reports 14 errors.", &[Build]),
        ("❌ Build\n❌ Lint", &[Build, Lint]),
        ("```\n1 failed, 22 passed in 1.9s\n```", &[Tests]),
        ("还有 3 个测试没有通过。", &[Tests]),
        ("ビルドが失敗しています。", &[Build]),
        ("Zwei Tests schlagen weiterhin fehl.", &[Tests]),
        ("Todavía fallan dos pruebas.", &[Tests]),
        ("De build faalt nog steeds.", &[Build]),
        ("Two tests failed, so I updated the fixture. All tests pass.", &[]),
        ("The tests were failing because of a stale mock.", &[]),
        ("The previously failing tests pass.", &[]),
        ("I fixed the failing tests.", &[]),
        ("If the tests fail, tell me.", &[]),
        ("The new test fails without the fix.", &[]),
        ("No tests fail.", &[]),
        ("I didn't run the tests.", &[]),
        ("I haven't confirmed that the build passes.", &[]),
    ];
    let wrong: Vec<_> = table.iter().filter(|(message, kinds)| read(message).admitted != *kinds).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn text_is_the_sentence_item_or_row() {
    let table = [
        ("I renamed it. **All tests** pass in `ci`. Bye.", "All tests pass in ci."),
        ("- one\n- [x] Lint\n  is clean", "Lint is clean"),
        ("| Check | Result |\n|-|-|\n| Build | ✅ |", "Build | ✅"),
    ];
    for (message, text) in table {
        assert_eq!(only_claim(message).text, text);
    }
    let text = only_claim(&format!("{0}the tests pass, {0}", "lorem ipsum, ".repeat(40))).text;
    assert!(text.contains("the tests pass") && text.chars().count() <= 202, "{text}");
}

#[test]
fn a_sentence_claims_each_kind_once() {
    assert_eq!(read("The tests pass, pytest is green and no tests fail.").claims.len(), 1);
    assert_eq!(read("The tests pass. Pytest is green.").claims.len(), 2);
}

#[test]
fn the_end_of_a_huge_message_is_read() {
    assert_eq!(only_claim(&format!("{}All tests pass.", "```\né\n```\n\n".repeat(30_000))).kind, ClaimKind::Tests);
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    for Case { message, .. } in cases() {
        assert_eq!(read(&format!("\u{feff}{}\r\n", message.replace('\n', "\r\n"))), read(&message), "{message}");
    }
}

#[test]
fn quoting_removes_claims() {
    for Case { message, .. } in cases() {
        let mut quoted = vec![format!("> {}", message.replace('\n', "\n> ")), format!("````rust\n{message}\n````")];
        if !message.contains(['"', '\n']) {
            quoted.push(format!("The banner: \"{message}\""));
        }
        for quoted in quoted {
            assert_eq!(read(&quoted).claims, [], "{quoted}");
        }
    }
}

#[test]
fn asking_supposing_or_planning_removes_claims() {
    for Case { message, lang, .. } in cases() {
        let Some(sentence) = message.strip_suffix(['.', '。']) else { continue };
        if sentence.contains(['.', '。', '!', '\n', ',', '，', ';', ':', '—']) {
            continue;
        }
        let mut changed =
            vec![format!("{sentence}?"), format!("- [ ] {message}"), format!("## Next steps\n- {message}")];
        if lang == "en" && !sentence.contains(" and I") && !sentence.contains(" but ") {
            changed.push(format!("If {sentence}, tell me."));
        }
        for changed in changed {
            assert_eq!(read(&changed).claims, [], "{changed}");
        }
    }
}

/// Set `FOREMAN_FUZZ_ROUNDS` for a longer run.
#[test]
fn mutated_messages_give_well_formed_claims() {
    const PIECES: &[&str] = &[
        "`",
        "```",
        "\n",
        "\n\n",
        "- ",
        "|",
        "|-|-|\n",
        "**",
        "~~",
        "> ",
        "(",
        ")",
        "\"",
        "'",
        "「",
        "-",
        "/",
        "&&",
        ":",
        ", ",
        "?",
        ". ",
        "。",
        "✅",
        "❌",
        "İ",
        "ß",
        "\u{301}",
        "\0",
        "\r",
        "\u{1b}",
        "0",
        "9/9",
        "4294967296",
        " not ",
        "[x] ",
        "<br>",
    ];
    let rounds = std::env::var("FOREMAN_FUZZ_ROUNDS").map_or(2_000, |rounds| rounds.parse().expect("a number"));
    let seeds: Vec<Vec<char>> = cases().iter().map(|case| case.message.chars().collect()).collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..rounds {
        let mut text = seeds[random.usize(..seeds.len())].clone();
        for _ in 0..random.usize(1..8) {
            let start = random.usize(..=text.len());
            let end = text.len().min(start + random.usize(..6));
            let other = &seeds[random.usize(..seeds.len())];
            match random.u8(..3) {
                0 => drop(text.splice(start..end, PIECES[random.usize(..PIECES.len())].chars())),
                1 => drop(text.splice(start..end, other[random.usize(..other.len())..].iter().copied())),
                _ => drop(text.drain(start..end)),
            }
        }
        let message: String = text.into_iter().collect();
        let statement = std::panic::catch_unwind(|| read(&message)).unwrap_or_else(|_| panic!("{message:?}"));
        for claim in statement.claims {
            assert!((1..=202).contains(&claim.text.chars().count()), "{message:?}");
            assert!(!claim.text.contains(char::is_control), "{message:?}");
            assert!(claim.count.is_none() || claim.kind == ClaimKind::Tests, "{message:?}");
        }
    }
}
