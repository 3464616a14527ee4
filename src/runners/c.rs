//! C and C++.

use super::common::{COMPILER, FINDINGS, NATIVE, compiler};
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    compiler("cc").spelling("cc|gcc|clang|gcc-*|clang-1*|clang-2*|*-gcc|cl|gfortran|nvcc")
        .called("gcc clang nvcc gfortran msvc").everyday("gcc clang"),
    compiler("c++").spelling("c++|g++|clang++|g++-*|clang++-*|*-g++").called("g++"),
    tests("ctest", &[&CTEST]).not_with("-N --show-only --print-labels")
        .narrowed_by("-R: -E: -L: -LE: -I: --tests-regex: --rerun-failed").operands(Other).settings("cmakelists.txt")
        .fallback_for(&[("CMakeLists.txt", "enable_testing", CMAKE_TEST), ("CMakeLists.txt", "CTest", CMAKE_TEST)]),
    tests("ctest", &[&CTEST, &COMPILER]).spelling("cmake").only_with("--target=test --target=check -t=test")
        .valued("--target -t").operands(Other),
    build("cmake --build", &[&NATIVE, &COMPILER]).spelling("cmake").only_with("--build")
        .not_with("--target=clean --target=test --target=check --target=help --target=format -t=test")
        .narrowed_by("--target: -t:").operands(Other).called("cmake"),
    tests("ninja test", &[&CTEST, &MESON, &COMPILER]).spelling("ninja test|check").valued("-C -j").compiles(),
    build("ninja", &[&NATIVE, &COMPILER]).not_with("-t -n clean test check install").valued("-C -j -k -f")
        .operands(Names).everyday("ninja"),
    tests("meson test", &[&MESON]).not_with("--list").valued("-C").narrowed_by("--suite:").operands(Names).compiles()
        .fallback_for(&[("meson.build", "", "meson setup build && meson test -C build")]),
    build("meson compile", &[&NATIVE, &COMPILER]).valued("-C").operands(Names),
    build("scons", &[&NATIVE, &COMPILER]).not_with("-c -n").operands(Other),
    lint("clang-tidy", &[&COMPILER]).spelling("clang-tidy|clang-tidy-*|run-clang-tidy").not_with("--list-checks")
        .valued("-p"),
    lint("clang-format", &[&FINDINGS]).spelling("clang-format|clang-format-*").only_with("--dry-run -n")
        .lenient_with("*").silent().fixes_with("-i --in-place"),
    lint("cppcheck", &[&COMPILER]),
    lint("cpplint", &[&FINDINGS]),
    tests("gtest googletest", &[&GOOGLE_TEST]).name_only(),
    tests("catch2", &[&CATCH]).name_only(),
];

const CMAKE_TEST: &str = "cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure";

static CTEST: Format = test_output(&[
    total("% tests passed", r"^\d+% tests passed(, (?<failed>\d+) tests? failed)? out of (?<total>\d+)"),
    failure("tests FAILED|while running CTest", r"^The following tests FAILED|^Errors while running CTest").trails(),
    error("***", r"\*\*\*(Failed|Exception|Timeout|Not Run)"),
    empty("No tests were found|No test configuration", r"^No tests were found|^No test configuration file found"),
]);

/// Automake's summary has the same shape.
static MESON: Format = test_output(&[
    count("Ok:|# PASS:", r"^(Ok|# PASS): +(?<passed>\d+)$"),
    total("Fail:|# FAIL:", r"^(Fail|# FAIL): +(?<failed>\d+)$"),
    failure("Timeout:|Unexpected Pass:|# ERROR:|# XPASS:", r"^(Timeout|Unexpected Pass|# ERROR|# XPASS): +[1-9]\d*$")
        .trails(),
    empty("No tests defined|No suitable tests", r"^No (suitable )?tests defined"),
]);

static GOOGLE_TEST: Format = test_output(&[
    total("[  PASSED  ]", r"^\[  PASSED  \] (?<passed>\d+) test"),
    count("[  FAILED  ]", r"^\[  FAILED  \] (?<failed>\d+) test").trails(),
    failure("FAILED", r"^\[  FAILED  \]|^\d+ FAILED TESTS?$").trails(),
])
.fails_at(End, "[  FAILED  ] 1 test, listed below:");

/// Catch2, doctest, Boost.Test and Unity.
static CATCH: Format = test_output(&[
    total("All tests passed (", r"^All tests passed \(\d+ assertions? in (?<passed>\d+) test cases?\)"),
    total("test cases:", r"^(\[doctest\] )?test cases: +\d+ \|(?<tally>.*)"),
    total("*** No errors detected", r"^\*\*\* No errors detected"),
    failed("detected in the test module", r"^\*\*\* (?<failed>\d+) failures? (is|are) detected"),
    total(" Failures ", r"^(?<tally>\d+ Tests \d+ Failures \d+ Ignored)"),
]);
