//! Go.

use super::common::{COMPILER, DIFF, FILE_LIST, FINDINGS};
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    GO_TESTS.spelling("go|richgo test").default_for(&[("go.mod", "", "go test ./...")]),
    GO_TESTS.spelling("gotestsum").called("gotestsum"),
    go(tests("ginkgo", &[&GO_TEST, &COMPILER])).not_with("bootstrap generate build version watch")
        .narrowed_by("--focus:").compiles(),
    build("go test", &[&COMPILER]).only_with("-c").valued("-o").operands(Patterns).silent(),
    go(build("go build", &[&COMPILER])).not_with("-n").silent(),
    go(lint("go vet", &[&FINDINGS])).compiles().silent().called("vet govet"),
    go(lint("golangci-lint", &[&GOLANGCI, &FINDINGS])).spelling("golangci-lint run")
        .narrowed_by("--new-from-rev: --new -n --enable-only:").lenient_with("--issues-exit-code=0").silent()
        .called("golangci-lint golangci").fixes_with("--fix"),
    go(lint("staticcheck", &[&FINDINGS])).silent(),
    go(lint("errcheck", &[&FINDINGS])).silent(),
    go(lint("revive", &[&FINDINGS])).spelling("revive|golint").lenient_with("*").silent().called("revive golint")
        .everyday("revive"),
    lint("gofmt", &[&FILE_LIST, &DIFF]).spelling("gofmt|gofumpt|goimports").only_with("-l -d").not_with("-w")
        .lenient_with("*").silent().called("gofmt gofumpt goimports").fixes_with("-w"),
    fixer("go fmt").fixes_unless("-n").operands(Patterns),
    tests("terratest", &[]).name_only(),
    lint("gosec", &[]).name_only(),
];

const GO_VALUED: &str = "-o -C -tags -ldflags -gcflags -mod -count -timeout -p -parallel -coverprofile -covermode -coverpkg \
    -bench -benchtime -fuzz -fuzztime -cpu -shuffle --format -f --junitfile --timeout -c --config";

const fn go(runner: Runner) -> Runner {
    runner.valued(GO_VALUED).operands(Patterns)
}

static GO_TESTS: Runner = go(tests("go test", &[&GO_TEST, &COMPILER]))
    .not_with("-list -c -n")
    .skips_with("-run=^$ -run=NONE -run=XXX -run=xxx")
    .narrowed_by("-run: --run: -skip: -short")
    .compiles();

static GO_TEST: Format = test_output(&[
    not_started(
        "directory not found|no Go files|main module|flag provided",
        r"^stat \S+: directory not found|^no Go files in |does not contain main module|^flag provided but not defined",
    ),
    empty(
        "[no test|no tests to run|matched no packages",
        r"\[no (test files|tests to run)\]|^testing: warning: no tests to run|matched no packages",
    ),
    part("ok", r"^ok\s+\S+\s+([\d.]+s|\(cached\))"),
    failure("FAIL", r"^FAIL(\s+\S+\s+([\d.]+s|\[.*\]))?$").trails(),
    count("--- ", r"^--- (PASS(?<passed>)|FAIL(?<failed>)|SKIP(?<skipped>)): "),
    failure(r#""Action":"fail""#, r"^\{"),
    total("DONE ", r"^DONE (?<tally>\d+ tests?.*) in "),
    total(" Passed |", r"^(SUCCESS|FAIL)! -- (?<tally>.*)"),
    error("panic: ", r"^panic: "),
])
.fails_at(End, "FAIL\texample.com/app\t0.01s")
.names(&[failure("--- FAIL", r"^--- FAIL: (?<name>\S+)"), ran("--- PASS", r"^--- PASS: (?<name>\S+)")]);

/// Also covers TFLint.
pub(super) static GOLANGCI: Format = lint_output(&[
    total(" issue", r"^(?<failed>\d+) issue(s?[.:]|\(s\) found:)$"),
    error("level=error|* ", r"^level=error|^\* [a-z]+: \d+$").trails(),
]);
