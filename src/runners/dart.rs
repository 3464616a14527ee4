//! Dart and Flutter.

use super::common::{COMPILER, NATIVE};
use super::jvm::GRADLE;
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    tests("flutter test", &[&DART_TEST]).valued("-r --reporter -d").narrowed_by("--name: --plain-name: -t: --tags:")
        .default_for(&[("pubspec.yaml", "sdk: flutter", "flutter test")]),
    tests("dart test", &[&DART_TEST]).valued("-r --reporter -p")
        .narrowed_by("-n: -N: --name: --plain-name: -t: --tags:").default_for(&[("pubspec.yaml", "", "dart test")]),
    lint("dart analyze", &[&DART_ANALYZE]).spelling("dart|flutter analyze").compiles(),
    lint("dart format", &[&DART_ANALYZE]).only_with("--set-exit-if-changed").valued("-o --output")
        .fixes_unless("--help"),
    build("flutter build", &[&NATIVE, &GRADLE, &COMPILER]).operands(Other),
    build("dart compile", &[&NATIVE, &COMPILER]).operands(Other),
];

static DART_TEST: Format = test_output(&[
    total("tests passed!", r"\+(?<passed>\d+)( ~(?<skipped>\d+))?: All (other )?tests passed!"),
    total("All tests passed!", r"^All tests passed!$").common(),
    failed("Some tests failed", r"(\+(?<passed>\d+)( ~(?<skipped>\d+))? -(?<failed>\d+): |^)Some tests failed\."),
    error(" -", r"^\d\d:\d\d \+\d+( ~\d+)? -\d+: "),
    empty("No tests |All tests skipped", r"No tests (ran|were found|match)|All tests skipped"),
]);

static DART_ANALYZE: Format = lint_output(&[
    total("No issues found!", r"^No issues found!"),
    total(" changed)", r"^Formatted \d+ files? \((?<failed>\d+) changed\)"),
    error(" found.|error ", r"^\d+ issues? found\.|^error (-|•) "),
]);
