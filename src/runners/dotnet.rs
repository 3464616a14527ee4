//! .NET.

use super::common::FINDINGS;
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    tests("dotnet test", &[&DOTNET_TEST, &MSBUILD]).spelling("dotnet test|vstest").not_with("-t")
        .narrowed_by("--filter: *.csproj *.fsproj *.vbproj").operands(Other).compiles()
        .settings("*.csproj *.props *.runsettings")
        .default_for(&[("*.sln *.slnx *.csproj *.fsproj", "", "dotnet test")]),
    build("dotnet build", &[&MSBUILD]).spelling("dotnet build|publish|pack|msbuild").operands(Other),
    build("msbuild", &[&MSBUILD]).operands(Other),
    lint("dotnet format", &[&FINDINGS]).only_with("--verify-no-changes").operands(Other).silent()
        .fixes_unless("--verify-no-changes"),
    lint("csharpier", &[&FINDINGS]).spelling("dotnet csharpier").only_with("check --check").operands(Other),
    tests("xunit nunit mstest", &[]).name_only(),
    lint("stylecop", &[]).name_only(),
];

static DOTNET_TEST: Format = test_output(&[
    part("! ", r"^(Passed|Failed|Skipped)! +- (?<table>Failed:.*)"),
    total("Test summary:", r"^Test summary: (?<table>total.*)"),
    part("Test Run Successful|Test run summary: Passed", r"^Test Run Successful|^Test run summary: Passed"),
    failure(
        "Test Run |Test run summary: Failed|[FAIL]",
        r"^Test Run (Failed|Aborted)|^Test run summary: Failed|\[FAIL\]$",
    ),
    error("Failed ", r"^Failed \S+ \[.*s\]$"),
    empty("No test |Zero tests ran", r"^No test (is available|matches)|Zero tests ran"),
])
.fails_at(Anywhere, "Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3");

static MSBUILD: Format = build_output(&[
    not_started("error MSB10", r"error MSB10(01|03|09|11):"),
    total("Build succeeded", r"^Build succeeded"),
    failed("Build FAILED|Build failed with", r"^Build (FAILED|failed with)"),
    failure(": error ", r": error [A-Z]+\d+:"),
    total(" Error(s)", r"^(?<failed>\d+) Error\(s\)$"),
]);
