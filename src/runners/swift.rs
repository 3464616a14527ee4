//! Swift and Xcode.

use super::common::{COMPILER, FINDINGS, NATIVE, compiler};
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    compiler("swiftc"),
    tests("swift test", &[&XCTEST, &COMPILER]).not_with("list -l").narrowed_by("--filter: --skip:").operands(Other)
        .compiles().called("xctest").default_for(&[("Package.swift", "", "swift test")]),
    build("swift build", &[&NATIVE, &COMPILER]).not_with("--show-bin-path").narrowed_by("--target: --product:")
        .operands(Other),
    tests("xcodebuild test", &[&XCODE_TEST, &XCTEST, &XCTEST_SUITES, &COMPILER]).spelling("xcodebuild")
        .goals("test test-without-building").valued(XCODE_VALUED).narrowed_by("-only-testing* -skip-testing*")
        .operands(Other).compiles(),
    build("xcodebuild", &[&NATIVE, &COMPILER]).goals("build archive build-for-testing").valued(XCODE_VALUED)
        .operands(Other),
    build("xcodebuild", &[&NATIVE, &COMPILER])
        .not_with("test test-without-building clean -list -show* -resolve* -download* -runFirstLaunch -license \
            -export*").operands(Other),
    lint("swiftlint", &[&SWIFTLINT]).not_with("version rules --fix autocorrect").operands(Other).fixes_with("--fix"),
    lint("swift-format", &[&FINDINGS]).spelling("swift-format lint").silent(),
    lint("swiftformat", &[&FINDINGS]).only_with("--lint").fixes_unless("--lint"),
];

const XCODE_VALUED: &str = "-scheme -project -workspace -destination -configuration -sdk -target -derivedDataPath";

static XCTEST: Format = test_output(&[
    total(
        "Executed ",
        r"^Executed (?<total>[1-9]\d*) tests?, with ((?<skipped>\d+) tests? skipped and )?(?<failed>\d+) failures?",
    ),
    empty(
        "Executed 0 tests|with 0 tests|No matching test",
        r"^Executed 0 tests|Test run with 0 tests|No matching test cases",
    ),
    total("Test run with", r"Test run with (?<passed>\d+) tests? .*passed"),
    failure("failed", r"Test run with \d+ tests? .*failed|^Test (Suite|[Cc]ase) '.*' failed"),
    started("started at", r"^Test Suite '.*' started at"),
])
.fails_at(End, "Executed 3 tests, with 1 failure (0 unexpected)")
.cumulative();

/// What is left of XCTest's report after a `grep` for "passed" and "failed".
static XCTEST_SUITES: Format = test_output(&[part(" tests' passed", r"^Test Suite '(All|Selected) tests' passed at")])
    .fails_at(Anywhere, "Test Suite 'All tests' failed at")
    .guessed_for(&[]);

static XCODE_TEST: Format = test_output(&[
    total("SUCCEEDED **|Test Succeeded", r"^\*\* TEST (EXECUTE )?SUCCEEDED|Test Succeeded$"),
    failed("FAILED **", r"^\*\* (TEST|BUILD) (\w+ )?FAILED"),
]);

static SWIFTLINT: Format =
    lint_output(&[total("Done linting", r"^Done linting! Found \d+ violations?, (?<failed>\d+) serious")]);
