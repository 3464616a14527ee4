//! Perl, Lua, R, Julia, PowerShell and shell.

use super::common::{COMPILER, DIFF, FINDINGS, PROBLEM_COUNT, SYNTAX, TAP};
use super::ruby::RSPEC;
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    tests("prove", &[&PROVE]).valued("-I -j").called("").fallback_for(&[("t/*.t", "", "prove -lr t")]),
    build("perl -c", &[&SYNTAX]).spelling("perl").only_with("-c -wc -cw"),
    lint("perlcritic", &[&FINDINGS]),
    tests("busted", &[&BUSTED]).not_with("--list -l").narrowed_by("--filter: -t: --tags:").everyday("busted")
        .default_for(&[(".busted", "", "busted")]),
    lint("luacheck", &[&PROBLEM_COUNT, &FINDINGS]),
    lint("selene", &[&PROBLEM_COUNT]),
    lint("stylua", &[&DIFF]).only_with("--check -c").silent(),
    tests("testthat", &[&TESTTHAT]).spelling("rscript|r")
        .only_with("*devtools::test(* *testthat::test_* *test_check(* *tinytest::*")
        .lenient_with("*devtools::test(* *tinytest::*").operands(Other)
        .default_for(&[("tests/testthat.R", "", "Rscript -e 'testthat::test_local()'")]),
    tests("R CMD check", &[&TESTTHAT]).spelling("r CMD check").operands(Other).everyday("R"),
    tests("R CMD check", &[&TESTTHAT]).spelling("rscript|r").only_with("*devtools::check(* *rcmdcheck(*")
        .operands(Other),
    lint("lintr", &[&FINDINGS]).spelling("rscript|r").only_with("*lintr::lint*").lenient_with("*").operands(Other)
        .silent(),
    tests("julia test", &[&JULIA]).spelling("julia").only_with("*Pkg.test(* *runtests.jl").operands(Other)
        .default_for(&[("test/runtests.jl", "", "julia --project -e 'using Pkg; Pkg.test()'")]),
    tests("bats", &[&BATS, &TAP]).not_with("-c --count").valued("-j --jobs -F --formatter")
        .narrowed_by("-f: --filter: --filter-tags:")
        .fallback_for(&[("test/*.bats", "", "bats -r test"), ("tests/*.bats", "", "bats -r tests")]),
    tests("shellspec", &[&RSPEC]),
    tests("pester", &[&PESTER]).spelling("invoke-pester").lenient_with("*").operands(Other),
    lint("shellcheck", &[&SHELLCHECK, &FINDINGS]).not_with("-V").valued("-s -e -f -S --shell --exclude --severity")
        .silent(),
    lint("shfmt", &[&DIFF]).only_with("-d --diff").not_with("-w").valued("-i").silent().fixes_with("-w"),
    build("sh -n", &[&COMPILER]).spelling("bash|sh|zsh|dash").only_with("-n").silent(),
    lint("psscriptanalyzer", &[]).name_only(),
];

static BUSTED: Format = test_output(&[total(" success", r"^(?<tally>\d+ success(es)? / \d+ failures? / .* pending)")]);

/// Also covers `R CMD check` and dbt.
pub(super) static TESTTHAT: Format = test_output(&[
    total("[ FAIL ", r"^\[ (?<table>FAIL \d+ \| WARN.*) \]$"),
    total("Done. PASS=", r"Done\. (?<table>PASS=.*)"),
    failed("Status: |Error: Test failures", r"^Status: .*\d ERROR|^Error: Test failures"),
    total("Status: ", r"^Status: (OK|\d+ (NOTE|WARNING).*)$"),
    total(" | ", r"^(?<failed>\d+) errors? \S+ \| \d+ warnings? "),
])
.cumulative();

static JULIA: Format = test_output(&[
    total(" tests passed", r"^Testing \S+ tests passed"),
    failed("did not pass", r"Some tests did not pass: (?<tally>.*)"),
    failure(
        "Test Failed at|errored during testing|Error During Test",
        r"Test Failed at|errored during testing|Error During Test at",
    )
    .trails(),
]);

static PROVE: Format = test_output(&[
    count("Files=", r"^Files=\d+, Tests=(?<total>\d+)"),
    total("Result: PASS", r"^Result: PASS$"),
    failed("Result: FAIL", r"^Result: FAIL$"),
    empty("Result: NOTESTS", r"^Result: NOTESTS"),
]);

static BATS: Format = test_output(&[total(" failure", r"^(?<tally>\d+ tests?, \d+ failures?.*)")]);

static PESTER: Format = test_output(&[total("Tests Passed:", r"^Tests (?<table>Passed: \d+,.*)")]);

static SHELLCHECK: Format = diagnostics(&[error("SC|In ", r"\bSC\d{4}\b|^In \S+ line \d+:$")]);
