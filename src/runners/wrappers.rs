//! What shells and task runners print around any check.

use super::output::*;

/// Signs that a command never started, was stopped or crashed.
pub static SHELL: Format = diagnostics(&[
    not_started(
        "not found",
        r"command not found|^\S*sh: (line )?(\d+: )?\S+: not found|executable file not found|^error Command .* not found|Command .* not found$|^error: Script not found",
    ),
    not_started(
        "No such file|Permission denied",
        r"^(\S*sh|env|timeout|make(\[\d+\])?|\S*python\S*): .*(No such file or directory|Permission denied)",
    ),
    not_started("is not recognized", r"is not recognized as"),
    not_started("No module named", r"^\S*python[\d.]*(\.exe)?: No module named"),
    not_started(
        "issing script|find a script|ERR_PNPM|None of the selected|Unknown option",
        r"[Mm]issing script|Couldn't find a script|ERR_PNPM_(RECURSIVE_RUN_)?NO_(SCRIPT|PKG_MANIFEST|IMPORTER)|^None of the selected packages has|^ERROR\W+Unknown options?: ",
    ),
    not_started("npm ", r"^npm (error|ERR!) (code ENOENT|could not determine executable|canceled)"),
    not_started("No rule to make|no makefile", r"No rule to make target \S+\.  ?Stop|no makefile found"),
    not_started(
        "does not contain recipe|does not exist|no task|No justfile",
        r#"does not contain recipe|^task: Task ".*" does not exist|ERROR no task|No justfile found"#,
    ),
    not_started(
        "error: ",
        r"^error: (no such (sub)?command|Failed to spawn|could not find `Cargo.toml`|unexpected argument|'cargo-\w+' is not installed|no test target named|package ID specification)",
    ),
    not_started(
        "npm |ailed to download|ailed to fetch|go: |ERR_PNPM",
        r"^npm (error|ERR!) code (E404|ENOTFOUND|ECONN|EAI_AGAIN|ETIMEDOUT)|^(error:|×) [Ff]ailed to (download|fetch)|^go: .*dial tcp|ERR_PNPM_(META_)?FETCH",
    ),
    not_started(
        "main module|directory not found|xcodebuild: error|manifest path|find a package.json",
        r"does not contain main module|^go: cannot find main module|^stat \S+: directory not found|^xcodebuild: error: (The (project|workspace|directory)|Unable to find a|'.*' does not exist|invalid option)|^error: manifest path .* does not exist|Couldn't find a package.json",
    ),
    not_started("unrecognized arguments", r"error: unrecognized arguments"),
    not_started(
        "Docker daemon|is not running|No such container",
        r#"Cannot connect to the Docker daemon|^service ".*" is not running|No such container"#,
    ),
    not_started(
        "Could not open input|Could not locate Gemfile|go.mod file not|not the tsc",
        r"^Could not (open input file|locate Gemfile)|go.mod file not found|This is not the tsc command",
    ),
    unfinished(
        "Terminated|Killed|^C",
        r"^(Terminated|Killed)(: \d+)?$|^\^C|: line \d+: +\d+ (Killed|Terminated)|\*\*\* .* (Terminated|Killed)$",
    ),
    unfinished(
        "Interrupt|interrupt",
        r"^!* ?KeyboardInterrupt|^signal: interrupt|^Interrupted\b|\*\*\* .* Interrupt|interrupted by user|_pytest.outcomes.Exit",
    ),
    crashed(
        "egmentation fault|bort|us error|llegal |loating point exception|trap|killed|terminated|core dumped",
        r"(?i)(^|^\S*sh: (line \d+: )? *(\d+ +)?|\*\*\* .* )(Segmentation fault|Abort(ed| trap)?|Bus error|Illegal (hardware )?instruction|Floating point exception|Trace/\w+ trap|killed|terminated)($|: \d+|  )|\(core dumped\)",
    ),
    crashed(
        "SIG|signal: |Fatal Python error|FATAL ERROR|fatal runtime error|Out of memory",
        r"(signal:?|with|by) (\d+, )?.?SIG(SEGV|ABRT|BUS|ILL|KILL|TERM)|^signal: (segm|abort|killed|bus)|^(Fatal Python error|FATAL ERROR|fatal runtime error|Out of memory)",
    ),
    unfinished("ommand timed out|sending signal", r"^(Error: )?[Cc]ommand timed out|^timeout: sending signal"),
    unfinished(
        "for file changes|Watch Usage|watch mode|for changes",
        r"(Waiting|[Ww]atching) for (file )?changes|^Watch Usage|compilation in watch mode",
    ),
]);

/// A task runner's report that its task failed.
pub static TASK: Format = diagnostics(&[
    failure("make", r"^g?make(\[\d+\])?: (\*\*\* |\[.*\] Error \d+ \(ignored\))"),
    failure(
        "npm ",
        r"^npm (ERR!|error) (Test failed|Lifecycle script|code ELIFECYCLE|code \d|command failed|Exit status)",
    ),
    failure("ELIFECYCLE|ERR_PNPM", r"ELIFECYCLE|ERR_PNPM_RECURSIVE_(RUN_FIRST_FAIL|FAIL|EXEC_FIRST_FAIL)"),
    failure(
        "with exit code|exited with code",
        r#"^error Command failed with exit code|^error: [Rr]ecipe .* failed|^error: script ".*" exited with code"#,
    ),
    failure("Exit status |exited with code", r"^Exit status [1-9]\d*$| exited with code [1-9]\d*$"),
    failure("Failed to run task|task failed", r"^task: Failed to run task|ERROR task failed"),
    failure("rake aborted|returned with error code", r"^rake aborted!|^Script .* returned with error code"),
]);

/// Make runs nothing for a target that shares its name with a file, such as the directory `test`.
pub static IDLE_MAKE: Format = diagnostics(&[empty("make: ", r"^g?make: (Nothing to be done for|\S+ is up to date)")]);

/// Runners that go through many packages or environments and sum them up at the end.
pub static WORKSPACE: Format = format(
    ANY,
    &[
        empty(
            "Tasks:|No tasks were|No projects",
            r"^Tasks: +0 successful, 0 total|No tasks were (executed|run)|No projects (matched|were run|with target)",
        ),
        total("Tasks:", r"^Tasks: +(?<done>\d+) successful, (?<due>\d+) total"),
        failure("run failed|Failed:", r"ERROR +run failed|^Failed: +\S+#").trails(),
        total("Successfully ran target", r"(NX|Lerna.*) +Successfully ran target"),
        failed("arget", r"(NX|Lerna.*) +(Running targets? .* failed|Ran targets? .* for )"),
        total("congratulations", r"^congratulations :\)"),
        failure(
            "evaluation failed|: FAIL code|commands failed",
            r"^evaluation failed :\(|^\S+: FAIL code|^ERROR: +\S+: commands failed",
        ),
        failure("nox >", r"^nox > (Session \S+ failed|\* \S+: failed)"),
        total("nox >", r"^nox > Session \S+ was successful"),
    ],
)
.fails_at(End, "ERROR run failed");
