//! Zig, Crystal, Nim, D and Solidity.

use super::common::{COMPILER, FILE_LIST, NATIVE};
use super::ruby::RSPEC;
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    tests("zig test", &[&ZIG, &COMPILER]).spelling("zig build test").narrowed_by("-Dtest-filter:").compiles().silent()
        .default_for(&[("build.zig", "", "zig build test")]),
    tests("zig test", &[&ZIG, &COMPILER]).narrowed_by("--test-filter:").compiles(),
    build("zig build", &[&ZIG, &COMPILER]).spelling("zig build|build-exe|build-lib").not_with("test run -l")
        .operands(Other).silent(),
    lint("zig fmt", &[&FILE_LIST]).only_with("--check").silent().fixes_unless("--check"),
    tests("crystal spec", &[&RSPEC, &COMPILER]),
    build("crystal build", &[&COMPILER]).spelling("crystal|shards build").operands(Other),
    tests("nimble test", &[&COMPILER]),
    build("nimble build", &[&COMPILER]),
    tests("dub test", &[&COMPILER]),
    tests("forge test", &[&FORGE, &COMPILER]).narrowed_by("--match-test: --match-contract: --match-path: --mt: --mc:")
        .compiles().default_for(&[("foundry.toml", "", "forge test")]),
    build("forge build", &[&NATIVE, &COMPILER]).called("solc"),
];

static ZIG: Format = format(
    &[crate::model::CheckKind::Tests, crate::model::CheckKind::Build],
    &[
        total("tests passed.", r"^All (?<passed>\d+) tests passed\.$"),
        total(" passed; ", r"^(?<tally>\d+ passed; \d+ skipped; \d+ failed)\.$"),
        total(
            "Build Summary:",
            r"^Build Summary: (?<done>\d+)/(?<due>\d+) steps succeeded(.*?(?<passed>\d+)/\d+ tests passed)?",
        ),
        failure("the following", r"^error: the following (build|test) command failed").trails(),
    ],
)
.guessed_for(TESTS);

static FORGE: Format = test_output(&[
    total(
        " test suite",
        r"^Ran \d+ test suites?.*: (?<passed>\d+) tests? passed, (?<failed>\d+) failed, (?<skipped>\d+) skipped",
    ),
    failure("Suite result: FAILED|failing tests", r"^Suite result: FAILED|^Encountered a total of \d+ failing")
        .trails(),
    empty("No tests ", r"^No tests (match|found)"),
]);
