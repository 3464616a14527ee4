//! Which suite a run is of, whether it ran at all, and which tests it names.

use super::read;

#[test]
fn another_settings_file_or_tag_is_another_suite() {
    for (later, earlier, includes) in [
        ("jest -c jest.unit.config.js", "jest -c jest.e2e.config.js", false),
        ("jest", "jest --config jest.e2e.config.js", false),
        ("jest -c ./e2e.json", "jest --config=e2e.json", true),
        ("tsc -p tsconfig.json", "tsc --noEmit", true),
        ("tsc -p tsconfig.node.json", "tsc", false),
        ("go test ./...", "go test -tags=integration ./...", false),
        ("go test -tags=integration ./...", "go test ./...", true),
        ("python -m unittest discover -s unit", "python -m unittest discover -s integration", false),
        ("vitest run", "vitest run --project web", true),
        ("pytest -p no:cacheprovider", "pytest -s", true),
    ] {
        assert_eq!(read(later, 0, "")[0].includes_suite_of(&read(earlier, 1, "")[0]), includes, "{later}, {earlier}");
    }
}

#[test]
fn a_check_that_was_only_named_never_ran() {
    for (line, exit, output, never_ran) in [
        ("cd api && pytest", 1, "bash: line 1: cd: api: No such file or directory", true),
        ("pytest | tail", 0, "bash: pytest: command not found", true),
        ("if [ -f setup.py ]; then pytest | tail -1; fi", 0, "", true),
        ("pytest | grep cart; ruff check", 127, "bash: ruff: command not found", false),
        ("pytest | grep cart", 0, "", false),
    ] {
        let check = &read(line, exit, output)[0];
        assert_eq!((check.never_ran(), check.is_unreadable()), (never_ran, !never_ran), "{line}");
    }
}

#[test]
fn a_hook_stands_for_all_only_if_the_whole_report_is_shown() {
    let report = "flake8......Passed\nmypy......Passed";
    let selection = |line, output: &str| read(line, 0, output)[0].selection.clone();
    assert_eq!(selection("prek run -a | tail -20", report), None);
    assert_eq!(selection("prek run -a | tail -2", report).as_deref(), Some("flake8"));
    assert_eq!(
        selection("git commit 2>&1 | cat", &format!("{report}\nhouse rules......Failed")).as_deref(),
        Some("flake8")
    );
    let stashed = format!("[WARNING] Unstaged files detected.\n{report}");
    assert_eq!(selection("git commit", &stashed).as_deref(), Some("the staged files"));
}

#[test]
fn a_summary_that_is_printed_twice_counts_once() {
    for (line, summary) in
        [("pytest", "3 passed in 0.12s"), ("jest", "Tests: 3 passed, 3 total"), ("make test", "3 passed in 0.12s")]
    {
        assert_eq!(read(line, 0, &format!("{summary}\n{summary}"))[0].passed, Some(3), "{line}");
    }
    let twice = "Tests: 3 passed, 3 total\nTests: 3 passed, 3 total";
    assert_eq!(read("npm test --workspaces", 0, twice)[0].passed, Some(6));
}

#[test]
fn the_common_runners_name_their_tests() {
    for (line, output, passed, failed) in [
        (
            "pytest -v",
            "t.py::test_a PASSED [ 50%]\nt.py::test_b[x - y] FAILED [100%]\nFAILED t.py::test_b[x - y] - assert 0\n1 failed, 1 passed in 1s",
            "t.py::test_a",
            "t.py::test_b[x - y]",
        ),
        (
            "python -m unittest -v",
            "test_a (t.A.test_a) ... ok\nFAIL: test_b (t.A.test_b)\nRan 2 tests in 0.1s\nFAILED (failures=1)",
            "test_a (t.A.test_a)",
            "test_b (t.A.test_b)",
        ),
        (
            "jest",
            "✓ adds (2 ms)\n● Console\n● cart › counts\nTests: 1 failed, 1 passed, 2 total",
            "adds",
            "cart › counts",
        ),
        (
            "vitest run",
            "✓ a.test.ts > cart > adds 1ms\nFAIL  a.test.ts > cart > counts\nTests  1 failed | 1 passed (2)",
            "a.test.ts > cart > adds",
            "a.test.ts > cart > counts",
        ),
        ("go test -v", "--- PASS: TestAdd (0.00s)\n--- FAIL: TestCount (0.00s)\nFAIL", "TestAdd", "TestCount"),
        (
            "cargo test",
            "test cart::adds ... ok\ntest cart::counts ... FAILED\ntest result: FAILED. 1 passed; 1 failed",
            "cart::adds",
            "cart::counts",
        ),
    ] {
        let check = &read(line, 1, output)[0];
        assert_eq!([check.passed_tests.join("|"), check.failed_tests.join("|")], [passed, failed], "{line}");
    }
}
