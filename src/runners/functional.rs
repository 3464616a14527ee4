//! Haskell, OCaml and Elm.

use super::common::{COMPILER, DIFF, FINDINGS, PROBLEM_COUNT, compiler};
use super::ruby::RSPEC;
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    compiler("ghc"),
    tests("stack test", &[&HASKELL, &RSPEC, &COMPILER]).skips_with("--no-run-tests")
        .narrowed_by("--ta: --test-arguments:").operands(Other).compiles()
        .default_for(&[("stack.yaml", "", "stack test")]),
    tests("cabal test", &[&HASKELL, &RSPEC, &COMPILER]).spelling("cabal test|v2-test|new-test").operands(Other)
        .compiles().default_for(&[("cabal.project *.cabal", "", "cabal test all")]),
    build("cabal build", &[&COMPILER]).spelling("cabal build|v2-build|new-build").operands(Other),
    build("stack build", &[&COMPILER]).operands(Other).may_test(),
    lint("hlint", &[&PROBLEM_COUNT, &FINDINGS]).lenient_with("--no-exit-code"),
    tests("dune test", &[&ALCOTEST, &COMPILER]).spelling("dune test|runtest").watches_with("-w").compiles()
        .default_for(&[("dune-project", "", "dune test")]),
    tests("dune test", &[&ALCOTEST, &COMPILER]).spelling("dune build @runtest").watches_with("-w").compiles(),
    lint("dune fmt", &[&DIFF]).spelling("dune build @fmt").not_with("--auto-promote").silent(),
    build("dune build", &[&COMPILER]).not_with("@runtest @fmt").watches_with("-w").operands(Other).silent(),
    tests("elm-test", &[&ALCOTEST]).not_with("init install"),
    build("elm make", &[&COMPILER]).operands(Other),
    tests("hspec", &[]).name_only(),
    lint("ormolu fourmolu ocamlformat", &[]).name_only(),
];

static HASKELL: Format = test_output(&[
    total("tests passed (", r"^All (?<passed>\d+) tests passed \("),
    failed("tests failed", r"^(?<failed>\d+) out of (?<total>\d+) tests failed"),
    part("Test suite ", r"^Test suite \S+: PASS|Test suite \S+ passed$"),
    failure("Test suite |Tests failed for", r"^Test suite \S+: FAIL|Test suite (\S+ failed|failure)|Tests failed for")
        .trails(),
])
.fails_at(End, "Test suite spec: FAIL");

/// Also covers elm-test.
static ALCOTEST: Format = test_output(&[
    part("Test Successful", r"^Test Successful in [\d.]+s\. (?<passed>\d+) tests? run"),
    failed("! in ", r"^(?<failed>\d+) failures?! in [\d.]+s\. (?<total>\d+) tests? run"),
    part("TEST RUN PASSED", r"^TEST RUN PASSED"),
    failure("TEST RUN FAILED|[FAIL]", r"^TEST RUN FAILED|^(> )?\[FAIL\] "),
])
.fails_at(Anywhere, "1 failure! in 0.01s. 3 tests run.");
