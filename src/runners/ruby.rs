//! Ruby.

use super::common::{ERROR_COUNT, SYNTAX};
use super::python::BANDIT;
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    tests("rspec", &[&RSPEC]).spelling("rspec|parallel_rspec").not_with("-v")
        .valued("-f --format -r --require -o --out --seed --order -I")
        .narrowed_by("-e: --example: -t: --tag: -P: --pattern: --only-failures -n --next-failure")
        .lenient_with("--failure-exit-code").settings(".rspec spec_helper.rb")
        .default_for(&[(".rspec spec/spec_helper.rb", "", "bundle exec rspec")]),
    tests("rails test", &[&MINITEST]).narrowed_by("-n: --name: -i:")
        .spelling("rails test|t|test:all|test:system|test:models|test:controllers|test:integration")
        .settings("test_helper.*").default_for(&[("bin/rails", "", "bin/rails test")]),
    lint("rubocop", &[&RUBOCOP]).spelling("rubocop|standardrb").not_with("--auto-gen-config --show-cops -V -v -L -x")
        .valued("-c --config -f --format").narrowed_by("--only:").called("rubocop standardrb")
        .fixes_with("-a -A -x --autocorrect --autocorrect-all --auto-correct --fix"),
    lint("brakeman", &[&BANDIT]).lenient_with("--no-exit-on-warn"),
    build("sorbet", &[&ERROR_COUNT]).spelling("srb tc|typecheck").called("sorbet srb").checks_types(),
    build("steep check", &[&ERROR_COUNT]).everyday("steep").checks_types(),
    build("ruby -c", &[&SYNTAX]).spelling("ruby").only_with("-c -wc -cw"),
    tests("minitest", &[]).name_only().default_for(&[("Rakefile", "TestTask", "bundle exec rake test")]),
];

/// Jasmine, Hspec, ShellSpec and Crystal copy its summary.
pub(super) static RSPEC: Format = test_output(&[
    total(" failure", r"^(?<tally>\d+ (example|spec)s?, \d+ failures?.*)"),
    empty(
        "No examples found|No specs found|examples were filtered",
        r"^No (examples|specs) found|^All examples were filtered out",
    ),
    failure("Failed examples:|rspec ./", r"^Failed examples:|^rspec \./\S+ # ").trails(),
]);

static MINITEST: Format =
    test_output(&[total(" assertions, ", r"^(?<tally>\d+ (runs|tests), \d+ assertions, \d+ failures, \d+ errors.*)")]);

/// Also covers Credo.
pub(super) static RUBOCOP: Format = lint_output(&[
    empty("0 files inspected", r"^0 files inspected"),
    total("no offenses|found no issues", r"inspected, no offenses detected|mods/funs, found no issues"),
    total(" corrected", r"inspected, (?<due>\d+) offenses? detected, (?<done>\d+) offenses? corrected"),
    error("offense|mods/funs", r"inspected, \d+ offenses? detected|mods/funs, found \d"),
]);
