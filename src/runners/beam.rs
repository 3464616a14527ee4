//! Elixir, Erlang and Gleam.

use super::common::COMPILER;
use super::ruby::RUBOCOP;
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    tests("mix test", &[&EXUNIT, &COMPILER]).spelling("mix test|coveralls").valued("--seed --max-failures")
        .narrowed_by("--only: --exclude: --failed --stale").compiles().called("exunit")
        .default_for(&[("mix.exs", "", "mix test")]),
    build("mix compile", &[&COMPILER]).silent(),
    build("dialyzer", &[&DIALYZER]).spelling("mix|rebar3 dialyzer").not_with("--plt")
        .lenient_with("--ignore-exit-status"),
    lint("mix credo", &[&RUBOCOP]).lenient_with("--mute-exit-status").called("credo"),
    lint("mix format", &[&COMPILER]).only_with("--check-formatted").silent().fixes_unless("--check-formatted"),
    tests("rebar3 test", &[&EXUNIT]).spelling("rebar3 eunit|ct").narrowed_by("--module: --suite: --case: -m:")
        .compiles().called("eunit").default_for(&[("rebar.config", "", "rebar3 eunit")]),
    build("rebar3 compile", &[&COMPILER]),
    tests("gleam test", &[&EXUNIT, &COMPILER]).compiles().default_for(&[("gleam.toml", "", "gleam test")]),
    build("gleam build", &[&COMPILER]).spelling("gleam build|check"),
    lint("sobelow", &[]).name_only(),
];

/// Also covers EUnit, Common Test and Gleam. An umbrella project prints one total for each application.
static EXUNIT: Format = test_output(&[
    total(" failure", r"^(?<tally>(\d+ (doctests?|propert(y|ies)|tests?|features?), )+\d+ failures?.*)"),
    total("passed", r"^All (?<passed>\d+) tests passed\.$"),
    total(" passed, no failures", r"^(?<passed>\d+) passed, no failures"),
    failed("Failed", r"^(?<table>Failed: [1-9]\d*\. +Skipped.*)|^Failed \d+ tests\."),
    empty("no tests to run|no test was executed", r"There (are|were) no tests to run|no test was executed"),
]);

static DIALYZER: Format = build_output(&[
    total("passed successfully", r"^done \(passed successfully\)"),
    failed("warnings were emitted", r"^done \(warnings were emitted\)"),
])
.guessed_for(&[]);
