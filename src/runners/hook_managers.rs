//! Programs that run a project's git hooks and report on each. In their patterns, the group `name` is the hook.

use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    PRE_COMMIT_LIKE.spelling("pre-commit|prek run"),
    PRE_COMMIT_LIKE.spelling("pre-commit|prek").called("prek")
        .not_with("*install* auto*update clean gc init* *-config *-manifest try-repo list cache self help hook-impl util -V"),
    lint("lefthook", &[&LEFTHOOK]).spelling("lefthook run").operands(Other)
        .narrowed_by("--command: --commands: --job: --jobs: --tag: --file: --files:"),
    lint("lint-staged", &[&LINT_STAGED]).operands(Other),
];

static PRE_COMMIT_LIKE: Runner = lint("pre-commit", &[&PRE_COMMIT])
    .narrowed_by("--files:")
    .valued("--hook-stage -c --config --from-ref --to-ref --color")
    .operands(Names);

pub static MANAGERS: &[&Format] = &[&PRE_COMMIT, &LEFTHOOK, &LINT_STAGED];

static PRE_COMMIT: Format = lint_output(&[
    failure("..Failed", r"^(?<name>.*?)\.{2,}Failed$"),
    failure("- exit code|- files were", r"^- (exit code: [1-9]|files were modified)"),
    part("..Passed", r"^(?<name>.*?)\.{2,}Passed$"),
    empty("Skipped", r"^(?<name>.*?)\.{2,}(\(no files to check\))?Skipped$"),
    not_started("No hook|InvalidConfig", r"No hooks? (with id|found)|InvalidConfigError"),
])
.fails_at(Anywhere, "hook....Failed");

static LEFTHOOK: Format = lint_output(&[
    ran("(done in| passed · | failed · ", r"^(summary|SUMMARY): \(done in|^\S+ \d+ (passed|failed) · "),
    part("✓ |✔️ ", r"^(✓|✔️) +(?<name>.+?)( +· .*| \([\d.]+ seconds\))$"),
    failure("✗ ", r"^✗ +(?<name>.+?)( +· .*| \([\d.]+ seconds\)|: .*)$"),
    failure("🥊 ", r"^🥊 +(?<name>.+?)( \([\d.]+ seconds\)|: .*)?$"),
])
.fails_at(Anywhere, "✗ hook · 1ms")
.guessed_for(&[]);

pub static LINT_STAGED: Format = lint_output(&[
    empty("staged files", r"No staged files|not find any staged files"),
    ran(
        " — |Running tasks|original state|temporary files|from tasks",
        r" — (\d+|no) files?$|Running tasks for|(Backing|Backed) up original state|Cleaning up temporary files|modifications from tasks",
    ),
    part("[COMPLETED] |[SUCCESS] |✔ ", r"^(\[(COMPLETED|SUCCESS)\]|✔) (?<name>.*[^.]|.* \.)$"),
    failure("[FAILED]|✖ ", r"^(\[FAILED\]|✖) (?<name>.+) \[(FAILED|\d+)\]$"),
])
.fails_at(Anywhere, "[FAILED] hook [FAILED]")
.guessed_for(&[]);
