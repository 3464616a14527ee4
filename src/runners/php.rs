//! PHP.

use super::common::SYNTAX;
use super::javascript_tests::JEST;
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    PHPUNIT_LIKE.named("artisan test").spelling("artisan|sail test")
        .default_for(&[("artisan", "", "php artisan test")]),
    PHPUNIT_LIKE.named("pest").everyday("pest").default_for(&[("tests/Pest.php", "", "vendor/bin/pest")]),
    PHPUNIT_LIKE.spelling("phpunit|phpunit.phar|simple-phpunit|paratest").called("phpunit paratest")
        .settings("phpunit.xml*")
        .default_for(&[("phpunit.xml phpunit.xml.dist phpunit.dist.xml", "", "vendor/bin/phpunit")]),
    tests("codecept", &[&PHPUNIT]).spelling("codecept run").operands(Names).called("codecept codeception"),
    lint("phpstan", &[&PHPSTAN]).compiles().spelling("phpstan|phpstan.phar")
        .not_with("clear-result-cache --generate-baseline -b").operands(Other).called("phpstan larastan")
        .checks_types(),
    lint("psalm", &[&PHPSTAN]).compiles().not_with("--alter --set-baseline").checks_types(),
    lint("php -l", &[&SYNTAX]).spelling("php").only_with("-l"),
    lint("phpcs", &[&PHPSTAN]).not_with("-i").silent(),
    lint("php-cs-fixer", &[&PHPSTAN]).spelling("php-cs-fixer check"),
    lint("php-cs-fixer", &[&PHPSTAN]).spelling("php-cs-fixer fix").only_with("--dry-run").fixes_unless("--dry-run"),
    lint("pint", &[&PHPSTAN]).only_with("--test").everyday("pint").fixes_unless("--test"),
    tests("phpspec", &[]).name_only(),
];

static PHPUNIT_LIKE: Runner = tests("phpunit", &[&PHPUNIT, &JEST])
    .not_with("--list-* --generate-configuration --migrate-configuration")
    .valued("-c --configuration -d --bootstrap --log-junit --coverage-html --coverage-clover")
    .narrowed_by("--filter: --group: --exclude-group: --testsuite: --dirty");

static PHPUNIT: Format = test_output(&[
    total("OK (", r"^OK \((?<passed>\d+) tests?, \d+ assertions?\)"),
    total("Assertions: ", r"^(?<table>Tests: \d+, Assertions: \d+.*)"),
    failure("FAILURES!|ERRORS!", r"^(FAILURES|ERRORS)!$"),
    empty("No tests executed", r"^No tests executed"),
    error("Fatal error", r"^(PHP )?Fatal error"),
]);

/// Also covers the other checkers of PHP, and SQLFluff.
pub(super) static PHPSTAN: Format = lint_output(&[
    total(
        "No errors|Found 0 of|PASS ",
        r"^\[OK\] No errors|^No errors found!|^Found 0 of \d+ files|^PASS +\.+ \d+ files",
    ),
    failed(
        "Found |errors found|style issue",
        r"^\[ERROR\] Found \d+ errors?|^[1-9]\d* errors found|^Found [1-9]\d* of \d+ files|^FAIL .* style issues?",
    ),
    failed("A TOTAL OF ", r"^A TOTAL OF [1-9]\d* ERRORS? "),
    error("FOUND |] FAIL", r"^FOUND \d+ ERRORS?|^== \[.*\] FAIL"),
]);
