//! The test runners of JavaScript and TypeScript.

use super::common::{COMPILER, TAP};
use super::javascript::TSC;
use super::ruby::RSPEC;
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    JEST_LIKE.settings("jest.config.*"),
    JEST_LIKE.spelling("react-scripts|craco|react-app-rewired|rescripts test"),
    VITEST_LIKE.spelling("vitest run").settings("vitest.config.* vite.config.*"),
    VITEST_LIKE,
    tests("mocha", &[&MOCHA]).spelling("mocha|_mocha|ts-mocha|electron-mocha").not_with("init -V --list-reporters")
        .valued("-r --require -R --reporter -t --timeout --config -u --ui --extension --loader --import -p")
        .narrowed_by("-g: --grep: -f: --fgrep:").lenient_with("--pass-on-failing-test-suite").watches_with("-w")
        .settings(".mocharc*"),
    tests("node --test", &[&NODE_TEST, &TAP]).spelling("node|tsx").only_with("--test")
        .valued("--import --loader -r --require --test-reporter --test-reporter-destination --env-file")
        .narrowed_by("--test-name-pattern: --test-skip-pattern: --test-shard: --test-only"),
    tests("deno test", &[&DENO, &COMPILER]).not_with("--no-run").valued("-c --config").narrowed_by("--filter:")
        .default_for(&[("deno.json deno.jsonc", "", "deno test")]),
    tests("bun test", &[&BUN]).valued("--timeout --preload --reporter").narrowed_by("-t: --test-name-pattern: --only")
        .lenient_with("--pass-with-no-tests").default_for(&[("bun.lock bun.lockb", "", "bun test")]),
    tests("playwright", &[&PLAYWRIGHT]).spelling("playwright test").not_with("--list")
        .valued("-c --config --reporter --workers -j --timeout --retries --trace")
        .narrowed_by("-g: --grep: --grep-invert: --project: --shard: --last-failed --only-changed")
        .lenient_with("--pass-with-no-tests").watches_with("--ui --debug").settings("playwright.config.*"),
    tests("cypress", &[&CYPRESS, &MOCHA]).spelling("cypress run").operands(Other).narrowed_by("-s: --spec:")
        .settings("cypress.config.*"),
    tests("ava", &[&AVA]).narrowed_by("-m: --match:").watches_with("-w").everyday("ava"),
    tests("tap", &[&NODE_TEST, &TAP]).spelling("tap|tape|qunit|uvu|borp").called("qunit uvu"),
    tests("jasmine", &[&RSPEC]).not_with("init examples").narrowed_by("--filter:"),
    tests("karma", &[&KARMA]).spelling("karma start").operands(Other).everyday("karma").settings("karma.conf.*"),
    tests("ng test", &[&KARMA, &JEST, &VITEST, &TSC]).operands(Names).valued("--browsers").narrowed_by("--include:"),
    tests("cucumber", &[&CUCUMBER]).spelling("cucumber|cucumber-js|behave|behat").narrowed_by("-t: --tags: -n: --name:")
        .called("cucumber behave behat").everyday("behave"),
    tests("wdio", &[&MOCHA]).spelling("wdio run").operands(Other).narrowed_by("--spec: --suite:")
        .called("wdio webdriverio"),
    tests("hardhat test", &[&MOCHA]).narrowed_by("--grep:").valued("--network"),
    tests("ember test", &[&NODE_TEST, &TAP]).narrowed_by("-f: --filter:").watches_with("-s --server"),
    tests("detox", &[&JEST]).spelling("detox test").valued("-c --configuration").everyday("detox"),
    tests("testcafe nightwatch newman", &[]).name_only(),
];

static JEST_LIKE: Runner = tests("jest", &[&JEST])
    .not_with("--listTests --clearCache -v")
    .valued("-c --config --maxWorkers -w --rootDir --env --reporters --testTimeout --outputFile --coverageDirectory --coverageReporters --collectCoverageFrom")
    .narrowed_by(
        "-t: --testNamePattern: --testPathPattern: --testPathPatterns: --testPathIgnorePatterns: --selectProjects: \
         --shard: --changedSince: -o --onlyChanged -f --onlyFailures --lastCommit --findRelatedTests",
    )
    .lenient_with("--passWithNoTests --testFailureExitCode");

static VITEST_LIKE: Runner = tests("vitest", &[&VITEST])
    .not_with("list init bench -v")
    .valued("-c --config -r --root --reporter --pool --environment --mode --outputFile --testTimeout --maxWorkers --bail --retry")
    .narrowed_by("-t: --testNamePattern: --project: --shard: --dir: --exclude: --changed")
    .lenient_with("--passWithNoTests")
    .watches_with("watch dev -w --ui");

/// Pest and `artisan test` copy its summary.
pub(super) static JEST: Format = test_output(&[
    not_started(
        "Can't find a root|Could not find a config|Unrecognized CLI|Validation Error",
        r"^Error: (Can't find a root directory|Could not find a config file)|^● (Unrecognized CLI|Validation Error)",
    ),
    failed("Test Suites:", r"^Test Suites: .*\b[1-9]\d* failed"),
    total("Test Suites:", r"^Test Suites: .*\b[1-9]\d* passed"),
    total("Tests:", r"^Tests: +(?<tally>\d+ [a-z]+.* total)$").trails().partial(),
    total("Tests:", r"^Tests: +(?<tally>\d+ [a-z]+.*)").trails(),
    failure("Snapshots:", r"^Snapshots: +[1-9]\d* failed").trails(),
    failure("FAIL", r"^FAIL +(\S+ )?\S+\.[cm]?[jt]sx?\b|^FAIL(ED)? +Tests\\"),
    failure("threshold|failed to run", r"^Jest: .*threshold.* not met|Test suite failed to run"),
    error("✕", r"^✕ "),
    empty("No tests found", r"No tests found"),
])
.names(&[
    count("● ", r"^● (Console|Test suite failed to run|.*(Warning|Error):?)$"),
    failure("● ", r"^● (?<name>.+)"),
    ran("✓ ", r"^✓ (?<name>.+?)( \(\d+ m?s\))?$"),
]);

static VITEST: Format = test_output(&[
    not_started("CACError", r"CACError: "),
    failed("Test Files", r"^Test Files +[1-9]\d* failed"),
    total("Test Files", r"^Test Files +[1-9]\d* passed"),
    total("Tests ", r"^Tests +(?<tally>\d+ (passed|failed|skipped|todo).*)").trails().partial(),
    failure("Errors ", r"^Errors +[1-9]\d* errors?$").trails(),
    failure(
        "FAIL|Unhandled|Failed |threshold",
        r"^FAIL +(\S+ )?\S+\.[cm]?[jt]sx?\b|⎯ (Unhandled (Errors|Rejection)|Failed (Tests|Suites))|^ERROR: Coverage for .* threshold",
    ),
    error("×|failed)", r"^× |\| \d+ failed\)"),
    empty("No test files found|no tests", r"^No test files found|^Tests +no tests"),
])
.names(&[
    failure("FAIL ", r"^FAIL +(\S+ +)??(?<name>\S+ > .+)"),
    ran("✓ ", r"^✓ +(\S+ +)??(?<name>\S+ > .+?)( \d+ms)?$"),
]);

static MOCHA: Format = test_output(&[
    total(" passing", r"^(?<passed>\d+) passing( \(.*\))?$"),
    count(" failing| pending", r"^(?<tally>\d+ (failing|pending))$").trails(),
    empty("No test files found", r"^Error: No test files found"),
])
.fails_at(End, "  2 failing");

static NODE_TEST: Format = test_output(&[
    total(" fail ", r"^(#|ℹ) fail +(?<failed>\d+)$"),
    count(" pass ", r"^(#|ℹ) pass +(?<passed>\d+)$"),
    count(" cancelled | skipped | todo ", r"^(#|ℹ) (?<table>(cancelled|skipped|todo) \d+)$").trails(),
    empty(" tests 0", r"^(#|ℹ) tests 0$"),
    total("# ok", r"^# ok$"),
    total("# { total", r"^# \{ (?<table>total: .*) \}"),
    failure("failing tests:", r"^✖ failing tests:").trails(),
]);

static BUN: Format = test_output(&[
    count(" pass| skip| todo", r"^(?<tally>\d+ (pass|skip|todo))$"),
    total(" fail", r"^(?<failed>\d+) fail$"),
    failure("Unhandled error|(fail)", r"^# Unhandled error between tests|^\(fail\) "),
    empty(
        "No tests found|did not match any test|Ran 0 tests",
        r"^No tests found|did not match any test files|^Ran 0 tests across",
    ),
])
.names(&[
    failure("(fail) ", r"^\(fail\) (?<name>.+?)( \[[\d.]+m?s\])?$"),
    ran("(pass) ", r"^\(pass\) (?<name>.+?)( \[[\d.]+m?s\])?$"),
]);

static DENO: Format = test_output(&[
    total(" passed", r"^ok \| (?<tally>\d+ passed.*)"),
    failed(" passed", r"^FAILED \| (?<tally>\d+ passed.*)"),
    empty("No test modules", r"No test modules found"),
]);

static PLAYWRIGHT: Format = test_output(&[
    total(" passed (", r"^(?<passed>\d+) passed \([\d.]+m?[smh]\)$"),
    count(" failed| skipped", r"^(?<tally>\d+ (failed|skipped))$"),
    unfinished(" interrupted| did not run", r"^\d+ (interrupted|did not run)$"),
    failure("not a part of any test", r"not a part of any test").trails(),
    error(" › ", r"^(\d+\) |✘ |\[[\w -]+\] › )"),
    empty("No tests found", r"^Error: No tests found"),
])
.fails_at(NearEnd, "  2 failed");

static CYPRESS: Format = test_output(&[
    total("All specs passed", r"All specs passed!"),
    failed(" failed (", r"\d+ of \d+ failed \(\d+%\)"),
    empty("no spec files", r"no spec files were found"),
]);

static AVA: Format = test_output(&[
    total(" passed", r"^(?<passed>\d+) tests? passed$"),
    count(" failed", r"^(?<failed>\d+) tests? failed$").trails(),
    failure("uncaught exception|unhandled rejection", r"^\d+ (uncaught exception|unhandled rejection)s?$").trails(),
])
.fails_at(NearEnd, "  2 tests failed");

static KARMA: Format = test_output(&[
    failure("FAILED", r"Executed \d+ of \d+ \((?<failed>\d+) FAILED\)|^TOTAL: \d+ FAILED"),
    empty("Executed 0 of 0", r"Executed 0 of 0"),
    total("TOTAL: ", r"^TOTAL: (?<passed>\d+) SUCCESS"),
    total(" SUCCESS (", r"Executed (?<passed>\d+) of \d+ .*SUCCESS \([\d.]+ (secs|min.*) / [\d.]*[1-9]"),
])
.cumulative();

static CUCUMBER: Format = test_output(&[
    total(" scenario", r"^\d+ scenarios? \((?<tally>.*)\)$"),
    total(" scenario", r"^(?<passed>\d+) scenarios? passed, (?<failed>\d+) failed"),
    empty("0 scenarios", r"^0 scenarios$"),
]);
