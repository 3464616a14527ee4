//! The output formats that runners of several ecosystems share.

use super::{output::*, runner::*};

static ANY_COMPILER: Runner = build("", &[&COMPILER])
    .not_with("-E -M -MM -V -vV --print -print-* -dump*")
    .valued("-o -I -L -l -D -d -cp -classpath -isystem --edition")
    .only_with("*.*")
    .silent();

/// A compiler that is run on source files directly.
pub(super) const fn compiler(name: &'static str) -> Runner {
    ANY_COMPILER.named(name)
}

/// What a project's own harness tends to print.
pub(super) static HOME_MADE: Format = test_output(&[
    total(
        "passed|failed",
        r"^(=+ )?((Test )?([Rr]esults?|[Ss]ummary)|Total|Done): *(?<tally>\d+ (tests? )?(passed|failed)[,;] \d+ (passed|failed).*)",
    ),
    total("assed", r"^(?<table>Passed: \d+,? +Failed: \d+.*)"),
    total(" passed", r"^(?<done>(?<passed>\d+))/(?<due>\d+) (tests )?passed"),
    error("FAIL|AssertionError", r"^FAIL(ED)?\b|^AssertionError"),
]);

pub(super) static TAP: Format = test_output(&[
    ran("# TODO|# todo", r"^not ok .*# (TODO|todo)"),
    failure("not ok|Bail out!", r"^not ok \d|^Bail out!"),
    empty("# skip|# SKIP|1..0", r"^ok \d.*# (skip|SKIP)|^1\.\.0\b"),
    part("ok ", r"^ok \d+( |$)"),
])
.fails_at(Anywhere, "not ok 2 name");

/// One finding a line, from a linter that fails on any.
pub(super) static FINDINGS: Format = diagnostics(&[
    error(
        ":",
        r"^(vet: )?\S*[A-Za-z]\S*\.\w+(:\d+(:\d+)?|\(\d+,\d+\))(:| - | error | [A-Z]{2}\d)|^\S*Dockerfile\S*:\d+ ",
    ),
    error("--> ", r"^--> \S+\.pyi?:\d+:\d+$"),
    error("ERROR: ", r"^ERROR: .*Imports are incorrectly sorted"),
    error("  ", r"^\d+ {2,}[A-Z]+\d{3} "),
]);

/// The names of the files that a formatter would change.
pub(super) static FILE_LIST: Format =
    diagnostics(&[failure(".", r"^\S+\.(go|tf|tfvars|zig|[cm]?[jt]sx?|json|s?css|md|ya?ml|html|vue)$")])
        .guessed_for(&[]);

pub(super) static DIFF: Format = diagnostics(&[error("Diff in |@@ |diff ", r"^Diff in \S+|^@@ -\d|^diff \S")]);

/// Linters that end by counting what they found: oxlint, markdownlint, Luacheck, clj-kondo and HLint.
pub(super) static PROBLEM_COUNT: Format = lint_output(&[
    total(" and ", r"^Found \d+ warnings? and (?<failed>\d+) errors?"),
    total("Summary: ", r"^Summary: (?<failed>\d+) error"),
    total("Total: 0 ", r"^Total: 0 warnings / 0 errors in"),
    failed("Total: ", r"^Total: \d+ warnings? / \d+ errors? in"),
    total("linting took", r"errors: (?<failed>\d+), warnings"),
    total("No hints", r"^No hints$"),
    failed(" hint", r"^[1-9]\d* hints?$"),
]);

/// Diagnostics in the shapes that most compilers share.
pub(super) static COMPILER: Format = diagnostics(&[
    error(
        "rror",
        r"^\S+:\d+(:\d+)?(-\d+)?:? (fatal |\[)?[Ee]rror\b|^(fatal )?[Ee]rror(\[\S+\])?:|^\S+: (fatal )?error:|^\d+ errors?( generated\.)?$",
    ),
    error(".go:", r"^(vet: )?\S+\.go:\d+:\d+: "),
    error(
        "Error|syntax error",
        r"^(Syntax|Indentation|Tab|ModuleNotFound|Import)Error\b|^\*\*\* Error compiling|: syntax error",
    ),
    error(
        "undefined reference|** (|ompilation |Traceback (",
        r"undefined reference to|^\*\* \(\S*(Error|Mix)\)|^(== )?Compilation (error|failed)|^Traceback \(most recent",
    ),
    error(
        "Segmentation fault|core dumped|heap out of memory",
        r"Segmentation fault|\(core dumped\)|heap out of memory",
    ),
]);

/// Type checkers that end by counting their errors.
pub(super) static ERROR_COUNT: Format = build_output(&[
    total(" error", r"^(?<failed>\d+) errors?, \d+ warnings?, \d+ (informations?|notes?)"),
    total("svelte-check found", r"^svelte-check found (?<failed>\d+) errors?"),
    total(" error", r"^(- |INFO )(?<failed>\d+) error"),
    total("No errors!|No type error", r"^No (errors!|type errors? (detected|found))"),
    failed("Errors: |Detected ", r"^Errors: [1-9]\d*$|^Detected [1-9]\d* problems?"),
    error(" - error", r":\d+:\d+ - error"),
]);

pub(super) static NATIVE: Format = build_output(&[
    failure(
        "ninja: |scons: |FAILED",
        r"^ninja: (build stopped|error)|^scons: (\*\*\*|building terminated)|^\*\* (\w+ )+FAILED \*\*",
    ),
    total("Built target", r"^\[100%\] Built target"),
    part("Linking ", r"^\[\d+/\d+\] Linking "),
    total(
        "no work to do|done building|SUCCEEDED",
        r"^ninja: no work to do|^scons: done building|^\*\* ((TEST )?BUILD|ARCHIVE) SUCCEEDED",
    ),
    total(
        "omplete!|Built |run successful",
        r"^(Build|Compiling|Build of .*) complete!|^✓ +Built |^Compiler run successful",
    ),
    total("Nothing to be done|is up to date", r"^g?make: (Nothing to be done for|\S+ is up to date)"),
])
.fails_at(End, "error: ninja: build stopped: make: *** [all] Error 1");

/// Python packages and documentation sites.
pub(super) static PACKAGER: Format = build_output(&[
    total(
        "uilt |build succeeded",
        r"^Successfully built \S|Built (wheel|\S+\.whl)|Documentation built in|^build succeeded",
    ),
    failure(
        "ERROR Backend|Failed to build|Aborted with|with problems",
        r"^ERROR Backend|Failed to build|^Aborted with|^build finished with problems",
    ),
])
.fails_at(End, "ERROR error: Failed to build");

/// An interpreter's check of one file after another.
pub(super) static SYNTAX: Format = format(
    STATIC,
    &[
        part("yntax", r"^Syntax OK$|^No syntax errors detected| syntax OK$"),
        failure("rror", r"syntax error|^Errors parsing|had compilation errors|SyntaxError"),
    ],
)
.fails_at(Anywhere, "Parse error: syntax error")
.guessed_for(&[]);
