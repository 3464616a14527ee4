//! Python.

use super::common::{COMPILER, ERROR_COUNT, FINDINGS, PACKAGER};
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    tests("pytest", &[&PYTEST]).spelling("pytest|py.test|pytest-3")
        .not_with("--collect-only --collectonly --co --fixtures --fixtures-per-test --markers --setup-plan \
            --setup-only --cache-show -V")
        .valued("-c -p -o -n -W -r --tb --maxfail --cov --cov-report --cov-config --cov-fail-under --rootdir \
            --timeout --durations --junitxml --junit-xml --dist --color --log-level --log-cli-level --basetemp \
            --import-mode --ds --reruns")
        .narrowed_by("-k: -m: --deselect: --ignore: --ignore-glob: --lf --last-failed --sw --stepwise --testmon \
            --picked").lenient_with("--suppress-no-test-exit-code --suppress-tests-failed-exit-code")
        .watches_with("-f --looponfail").settings("pytest.ini .pytest.ini pytest.toml setup.cfg conftest.py"),
    tests("unittest", &[&UNITTEST]).spelling("unittest discover").operands(Other).narrowed_by("-k:")
        .valued("-s --start-directory -p --pattern -t"),
    tests("unittest", &[&UNITTEST]).narrowed_by("-k:"),
    tests("nose", &[&UNITTEST]).spelling("nose|nose2|nosetests|green").called("nose2"),
    tests("doctest", &[&DOCTEST]),
    DJANGO.spelling("manage.py|django-admin|django test").everyday("django"),
    tests("setup.py test", &[&UNITTEST, &PYTEST]),
    tests("hatch test", &[&PYTEST]).spelling("hatch|rye test").narrowed_by("-k: -m:"),
    build("mypy", &[&MYPY]).not_with("-V")
        .valued("--config-file --python-version --exclude --cache-dir --follow-imports -p --package")
        .narrowed_by("-m: --module:").checks_types().settings("mypy.ini .mypy.ini"),
    build("mypy", &[&MYPY]).spelling("dmypy run|check").checks_types(),
    build("pyright", &[&ERROR_COUNT]).spelling("pyright|basedpyright").valued("-p --project --level").watches_with("-w")
        .called("pyright basedpyright").checks_types().settings("pyrightconfig.json"),
    build("ty", &[&RUFF]).spelling("ty check").lenient_with("--exit-zero").called("").checks_types(),
    build("pyrefly", &[&ERROR_COUNT]).spelling("pyrefly|pyre check").called("pyrefly pyre").checks_types(),
    build("pytype", &[&MYPY]).checks_types(),
    build("py_compile", &[&COMPILER]).silent().called(""),
    build("compileall", &[&COMPILER]).silent().called(""),
    build("python -m build", &[&PACKAGER]).spelling("build|pyproject-build").operands(Other),
    build("python -m build", &[&PACKAGER]).spelling("uv|poetry|hatch|pdm|flit|maturin build").operands(Other),
    build("setup.py build", &[&PACKAGER, &COMPILER]).spelling("setup.py build|build_ext|sdist|bdist_wheel"),
    lint("ruff format", &[&BLACK]).only_with("--check --diff").fixes_unless("--check --diff"),
    lint("ruff check", &[&RUFF, &FINDINGS]).spelling("ruff check|.")
        .not_with("--fix-only --show-files --show-settings --add-noqa")
        .valued("--config --output-format --ignore --extend-select --exclude --target-version --line-length")
        .narrowed_by("--select:").lenient_with("--exit-zero -e").watches_with("-w").called("ruff")
        .fixes_with("--fix --fix-only").fixes_unless("--diff"),
    lint("flake8", &[&FINDINGS]).spelling("flake8|pflake8")
        .valued("--config --max-line-length --ignore --extend-ignore --exclude --max-complexity")
        .narrowed_by("--select:").lenient_with("--exit-zero").silent(),
    lint("pyflakes", &[&FINDINGS]).silent(),
    lint("pycodestyle", &[&FINDINGS]).spelling("pycodestyle|pydocstyle").silent(),
    lint("vulture", &[&FINDINGS]).silent().everyday("vulture"),
    lint("pylint", &[&PYLINT, &FINDINGS]).not_with("--generate-* --list-*")
        .valued("--rcfile -d --disable -j --fail-under").lenient_with("--exit-zero"),
    lint("bandit", &[&BANDIT]).valued("-c -f -x").lenient_with("--exit-zero"),
    lint("black", &[&BLACK]).only_with("--check").valued("-l --line-length --config").everyday("black")
        .fixes_unless("--check --diff -c"),
    lint("isort", &[&FINDINGS]).only_with("--check --check-only -c").valued("--profile").silent()
        .fixes_unless("--check --check-only -c --diff"),
    tests("tox nox", &[]).name_only().settings("noxfile.py"),
    fixer("autopep8|yapf|autoflake").fixes_with("-i --in-place"),
];

static DJANGO: Runner = tests("django test", &[&UNITTEST])
    .operands(Names)
    .valued("-v --verbosity --settings --parallel")
    .narrowed_by("-k: --tag: --exclude-tag:");

pub(super) static PYTEST: Format = test_output(&[
    not_started("ERROR: ", r"^ERROR: (file or directory not found|not found: |usage: |Wrong expression passed)"),
    empty("deselected|warning", r"^(=+ )?(\d+ (deselected|warnings?),? )+in [\d.]+s"),
    total(
        "passed|failed|skipped|error",
        r"^(=+ )?(?<tally>(\d+ (subtests )?(passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|reruns?),? )+)(in [\d.]+ ?s(econds)?|=+$)",
    ),
    total("passed|failed", r"^(?<tally>(\d+ (passed|failed|skipped|deselected|xfailed|warnings?|errors?)(, |$))+)$"),
    empty("no tests ran|collected 0 items", r"^(=+ )?no tests ran|^collected 0 items$"),
    failure("FAILED|ERROR", r"^(FAILED|ERROR) \S+\.py(::|$| - )|^\S+\.py::\S+ (FAILED|ERROR)\b"),
    failure(
        "Required test coverage|during collection",
        r"^FAIL Required test coverage|Interrupted: \d+ errors? during collection",
    ),
    error(
        "= FAILURES =|= ERRORS =|INTERNALERROR|while loading conftest|E  ",
        r"^=+ (FAILURES|ERRORS) =|^INTERNALERROR|^ImportError while loading conftest|^E {3}",
    ),
    error("%]", r"^(\S+\.py )?[.sxX]*[FE][.sxXFE]* +\[ *\d+%\]"),
    started("test session starts", r"^=+ test session starts"),
])
.names(&[
    failure("FAILED |ERROR ", r"^(FAILED|ERROR) (?<name>\S+\.py(::[^ \[]+(\[.*?\])?)?)( - |$)"),
    failure(" FAILED| ERROR", r"^(?<name>\S+\.py::.+?) (FAILED|ERROR)\b"),
    ran("PASSED ", r"^PASSED (?<name>\S+\.py::.+)"),
    ran(" PASSED", r"^(?<name>\S+\.py::.+?) PASSED\b"),
]);

static UNITTEST: Format = test_output(&[
    not_started("Start directory", r"^ImportError: Start directory is not importable"),
    count("Ran ", r"^Ran (?<total>\d+) tests? in [\d.]+s"),
    total("OK", r"^OK( \((?<table>[a-z =,\d]+)\))?$").common(),
    failed("FAILED (", r"^FAILED \((?<table>[a-z]+=[a-z =,\d]+)\)"),
    empty("NO TESTS RAN|Found 0 test", r"^NO TESTS RAN|^Found 0 test"),
    error("FAIL|ERROR", r"^(FAIL|ERROR): \w+ \(|\.\.\. (FAIL|ERROR)$"),
])
.names(&[
    failure("FAIL: |ERROR: ", r"^(FAIL|ERROR): (?<name>\w+ \([\w.]+\))"),
    ran("... ok", r"^(?<name>\w+ \([\w.]+\)) \.\.\. ok$"),
]);

static DOCTEST: Format = test_output(&[
    count(" passed", r"^(?<tally>\d+ passed( and \d+ failed)?)\.$"),
    total("Test passed", r"^Test passed\.$"),
    failed("Test Failed", r"^\*\*\*Test Failed"),
])
.guessed_for(&[]);

static RUFF: Format = lint_output(&[
    empty("No Python files found", r"No Python files found"),
    total("All checks passed!", r"^All checks passed!$"),
    total(" remaining)", r"^Found \d+ errors? \(\d+ fixed, (?<failed>\d+) remaining\)"),
    failed("Found ", r"^Found [1-9]\d* errors?\.$"),
    error(" diagnostic", r"^Found [1-9]\d* diagnostics?$"),
    error(
        "fixable with|No fixes available|error[|ruff failed",
        r"^\[\*\] \d+ fixable with|^No fixes available|^error\[[a-z-]+\]|^ruff failed",
    )
    .trails(),
])
.guessed_for(LINT);

static BLACK: Format = lint_output(&[
    failed("would ", r"^\d+ files? would (be reformatted|fail to reformat)"),
    total("unchanged|already formatted", r"^\d+ files? (would be left unchanged|already formatted)"),
    failure("ould reformat|Oh no!", r"^[Ww]ould reformat|^Oh no!"),
]);

static PYLINT: Format =
    lint_output(&[total("rated at 10", r"rated at 10\.00/10"), error("rated at ", r"^Your code has been rated at")]);

/// Also covers Brakeman.
pub(super) static BANDIT: Format = lint_output(&[
    total("No issues identified|No warnings found", r"^No (issues identified|warnings found)"),
    error(">> Issue:|Security Warnings:", r"^>> Issue:|^Security Warnings: [1-9]"),
])
.guessed_for(&[]);

static MYPY: Format = build_output(&[
    not_started("mypy: ", r"^mypy: (can't read file|error: (Missing target|Cannot find config))"),
    total("Success: no ", r"^Success: no (issues|errors) found"),
    failed("Found ", r"^Found \d+ errors? in \d+ files? \("),
    failure(": error: ", r"^\S+\.pyi?(:\d+)*: error: "),
]);
