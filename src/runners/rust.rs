//! Rust.

use super::common::{DIFF, compiler};
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    cargo_tests(tests("cargo test", &[&CARGO_TEST, &CARGO])).spelling("cargo|cross test|t").settings("cargo.toml")
        .default_for(&[("Cargo.toml", "[workspace]", "cargo test --workspace"), ("Cargo.toml", "", "cargo test")]),
    cargo_tests(tests("cargo test", &[&CARGO_TEST, &CARGO])).spelling("cargo miri|insta|hack test"),
    cargo_tests(tests("cargo nextest", &[&NEXTEST, &CARGO])).spelling("cargo nextest run|r").lenient_with("--no-tests")
        .called("nextest").settings("nextest.toml"),
    cargo_tests(tests("cargo nextest", &[&NEXTEST, &CARGO])).spelling("cargo llvm-cov nextest"),
    cargo_tests(tests("cargo test", &[&CARGO_TEST, &CARGO])).spelling("cargo llvm-cov|tarpaulin")
        .not_with("report clean show-env run nextest --no-run").lenient_with("--ignore-run-fail"),
    tests("wasm-pack test", &[&CARGO_TEST, &CARGO]).compiles(),
    cargo(build("cargo test", &[&CARGO])).spelling("cargo test|t|bench|nextest").only_with("--no-run"),
    cargo(build("cargo build", &[&CARGO])).spelling("cargo|cross build|b|zigbuild|rustc"),
    cargo(build("cargo check", &[&CARGO])).spelling("cargo|cross check|c"),
    cargo(build("cargo doc", &[&CARGO])),
    build("wasm-pack build", &[&CARGO]).spelling("wasm-pack|trunk|anchor build"),
    cargo(lint("cargo clippy", &[&CARGO])).called("clippy").fixes_with("--fix"),
    lint("cargo fmt", &[&DIFF]).only_with("--check").narrowed_by("-p: --package:").operands(Other).silent()
        .fixes_unless("--check"),
    lint("rustfmt", &[&DIFF]).only_with("--check").valued("--edition").silent().fixes_unless("--check"),
    compiler("rustc"),
    fixer("cargo fix").fixes_unless("--help").operands(Other),
];

const CARGO_VALUED: &str = "--features -F --manifest-path --target --target-dir --profile -j --jobs --color --config -Z \
    --message-format --test-threads --format -D -W -A -P --retries --out --output-path --fail-under-lines";

const fn cargo(runner: Runner) -> Runner {
    runner
        .valued(CARGO_VALUED)
        .narrowed_by("-p: --package: --exclude: --bin: --example: --test:")
        .operands(Other)
        .compiles()
}

const fn cargo_tests(runner: Runner) -> Runner {
    cargo(runner).operands(Names).not_with("--no-run --list").narrowed_by(
        "-p: --package: --exclude: --bin: --example: --test: --skip: -E: --filterset: --partition: --lib --bins --doc --ignored",
    )
}

static CARGO_TEST: Format = test_output(&[
    total("test result: ok", r"^test result: ok\.(?<tally>.*)"),
    failed("test result: FAILED", r"^test result: FAILED\.(?<tally>.*)"),
    failure("error: ", r"^error: ((doc)?test failed|\d+ targets? failed)").trails(),
    failure("FAILED", r"^test .* \.\.\. FAILED$"),
    error("failures:", r"^failures:$"),
    started("unning |Doc-tests", r"^running \d+ tests?$|^Running (unittests|tests/)|^Doc-tests "),
])
.fails_at(End, "test result: FAILED. 1 failed")
.names(&[
    failure("FAILED", r"^test (?<name>.+?)( - should panic)? \.\.\. FAILED$"),
    failure(" stdout ----", r"^---- (?<name>.+) stdout ----$"),
    ran("... ok", r"^test (?<name>.+?)( - should panic)? \.\.\. ok$"),
]);

static NEXTEST: Format = test_output(&[
    total("Summary [", r"^Summary \[.*\] +[\d/]+ tests? run: (?<tally>.*)"),
    empty("no tests to run", r"^(error|warning): no tests to run"),
    failure("test run failed", r"^error: test run failed").trails(),
    error("FAIL [", r"^FAIL \[ *[\d.]+s\]"),
]);

static CARGO: Format = format(
    STATIC,
    &[
        total("Finished ", r"^Finished (`?[\w-]+`? )?(profile )?(\[.*\] )?target\(s\)"),
        failed(
            "error: ",
            r"^error: (could not (compile|document)|failed to (run custom build|parse manifest|select a version))",
        ),
        error("error|build failed", r"^(\d+ )?error(\[E\d+\])?: |^warning: build failed"),
    ],
);
