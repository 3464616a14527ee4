//! The type checkers, bundlers and linters of JavaScript and TypeScript.

use super::common::{COMPILER, DIFF, ERROR_COUNT, FILE_LIST, FINDINGS, PROBLEM_COUNT};
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    TSC_LIKE.spelling("tsc|tsgo|tspc").called("tsc tsgo").settings("tsconfig*.json"),
    TSC_LIKE.named("vue-tsc"),
    build("svelte-check", &[&ERROR_COUNT]).operands(Other).checks_types(),
    build("astro check", &[&ERROR_COUNT]).checks_types(),
    build("flow", &[&ERROR_COUNT]).spelling("flow check|status").called("").checks_types(),
    build("deno check", &[&COMPILER, &TSC]).checks_types(),
    build("node --check", &[&COMPILER]).spelling("node").only_with("--check -c").silent(),
    build("nuxt typecheck", &[&TSC]).spelling("nuxt|nuxi typecheck").checks_types(),
    bundler("vite build").called("vite"),
    bundler("next build").called("turbopack"),
    bundler("nuxt build").spelling("nuxt|nuxi build|generate"),
    bundler("astro build"),
    bundler("ng build"),
    bundler("nest build").everyday("nest"),
    bundler("parcel build").called("parcel").everyday("parcel"),
    bundler("gatsby build"),
    bundler("remix build").spelling("remix|react-router build|vite:build").everyday("remix"),
    bundler("react-scripts build").spelling("react-scripts|craco build"),
    bundler("vue-cli-service build"),
    bundler("rsbuild build").spelling("rsbuild|rspack|rslib build").called("rspack"),
    bundler("bun build"),
    bundler("deno compile"),
    bundler("hardhat compile"),
    bundler("webpack").spelling("webpack|webpack-cli").not_with("serve init info -v"),
    bundler("rollup").not_with("-v"),
    bundler("esbuild"),
    bundler("tsup").spelling("tsup|tsdown|unbuild"),
    lint("eslint", &[&ESLINT]).spelling("eslint|eslint_d").not_with("-v --env-info --inspect-config")
        .valued("-c --config --ext -f --format --max-warnings --rule --ignore-pattern --cache-location -o").silent()
        .says_error().settings(".eslintrc*").fixes_with("--fix"),
    lint("next lint", &[&ESLINT]).narrowed_by("--file: --dir:"),
    lint("ng lint", &[&ESLINT]).operands(Names),
    lint("expo lint", &[&ESLINT]),
    lint("biome", &[&BIOME]).spelling("biome|ultracite check|lint|ci").narrowed_by("--changed --staged --only:")
        .settings("biome.json").fixes_with("--write --apply --apply-unsafe --fix"),
    lint("biome", &[&BIOME]).spelling("biome format").not_with("--write --fix"),
    lint("oxlint", &[&PROBLEM_COUNT]).valued("-c --config -D -A -W").fixes_with("--fix"),
    lint("prettier", &[&PRETTIER]).only_with("--check -c").not_with("--write -w").valued("--config --ignore-path")
        .fixes_with("-w --write"),
    lint("prettier", &[&FILE_LIST]).only_with("-l --list-different").not_with("--write -w").silent(),
    lint("stylelint", &[&ESLINT]).valued("--config").silent().fixes_with("--fix"),
    lint("standard", &[&FINDINGS]).spelling("standard|ts-standard|jshint|tslint").silent().called("tslint")
        .fixes_with("--fix"),
    lint("xo", &[&ESLINT]).silent().called(""),
    lint("deno lint", &[&DENO_LINT]),
    lint("deno fmt", &[&DENO_LINT]).only_with("--check").fixes_unless("--check"),
    lint("dprint check", &[&DIFF]).silent().called("dprint"),
    lint("knip", &[&FINDINGS]).lenient_with("--no-exit-code"),
    lint("markdownlint", &[&FINDINGS, &PROBLEM_COUNT]).spelling("markdownlint|markdownlint-cli|markdownlint-cli2")
        .silent().fixes_with("--fix"),
    build("swc", &[]).name_only(),
    fixer("dprint fmt").fixes_unless("--check"),
];

static TSC_LIKE: Runner = build("tsc", &[&TSC])
    .not_with("-v --all --listFilesOnly --clean --noCheck")
    .valued("-p --project --outDir --target -t --module -m --lib --jsx --moduleResolution --types --rootDir")
    .watches_with("-w")
    .silent()
    .says_error()
    .checks_types();

static BUNDLERS: Runner = build("", &[&BUNDLER, &TSC]).operands(Other).watches_with("-w watch serve dev --serve");

const fn bundler(name: &'static str) -> Runner {
    BUNDLERS.named(name)
}

pub(super) static ESLINT: Format = lint_output(&[
    not_started(
        "No files matching|couldn't find a|Invalid option",
        r"^No files matching the pattern|^ESLint couldn't find (an? |the )\S*\s?config|^Invalid option '",
    ),
    total(" problem", r"^(✖ |⚠ |× )?\d+ problems? \((?<failed>\d+) errors?, \d+ warnings?\)"),
    failure(
        "too many warnings|Oops!|Max warnings exceeded",
        r"found too many warnings|^Oops! Something went wrong|^Max warnings exceeded",
    )
    .trails(),
    total("No ESLint warnings|All files pass", r"No ESLint warnings or errors|^All files pass linting"),
    error("rror|✖", r"^\d+:\d+ +(error|Error:|✖) |^[1-9]\d* errors? and \d+ warnings? potentially fixable"),
]);

static BIOME: Format = lint_output(&[
    empty("Checked 0 files|No files were processed", r"^Checked 0 files|No files were processed"),
    total("Checked ", r"^Checked \d+ files? in "),
    failure("Found |were emitted", r"^Found [1-9]\d* errors?\.$|Some (errors|warnings) were emitted").trails(),
])
.fails_at(End, "Found 2 errors.");

static PRETTIER: Format = lint_output(&[
    total("All matched files", r"^All matched files use Prettier code style"),
    failed("Code style issues", r"Code style issues found"),
    error("[warn] |[error] ", r"^\[(warn|error)\] "),
]);

static DENO_LINT: Format = lint_output(&[
    failure("Found ", r"^(error: )?Found [1-9]\d* (problems?|not formatted)"),
    total("Checked ", r"^Checked \d+ files?$"),
])
.fails_at(NearEnd, "Found 2 problems")
.guessed_for(&[]);

pub(super) static TSC: Format = build_output(&[
    not_started("error TS|tsc: The", r"^error TS(5023|5025|5042|5057|5058|5112|6053):|^tsc: The TypeScript Compiler"),
    failure("error TS", r"\berror TS\d+:"),
    error(
        "is not assignable|are incompatible|is missing",
        r"^(Types? |Property |Argument of ).* (is not assignable|are incompatible|is missing)",
    ),
    error("Errors  Files|.ts", r"^Errors  Files$|^\d+  \S+\.tsx?:\d+$").trails(),
    total("Found ", r"^Found (?<failed>\d+) errors?( in (\d+ files\.|the same file.*|\S+:\d+))$"),
]);

static BUNDLER: Format = build_output(&[
    failure("ail|rror", r"^(Failed to compile|error during build|Build error occurred|> Build (error|failed)|Type error: |Module not found: )|[Bb]uild failed( in| with|\.|$)|compiled with \d+ errors?|generation failed|Failed to type check"),
    error("ERROR|[!]|rror", r"^(✘ |X )?\[ERROR\]|^ERROR in |^\[!\] |^Error occurred prerendering|^DTS Build error"),
    total("uilt in ", r"^(✓ |✨ )?[Bb]uilt in [\d.]+ ?m?s"),
    total("compiled ", r"^(webpack|Rspack) .*compiled (successfully|with \d+ warnings?)"),
    total("(Static)|(Dynamic)|First Load JS shared", r"\((Static|Dynamic)\) +\w|First Load JS shared by all"),
    total("Compiled |build folder", r"^Compiled (successfully|with warnings)\.$|^The build folder is ready"),
    total("omplete|Build success", r"bundle generation complete|(^|\[build\] )Complete!|Build success in|Build complete"),
    total("created |Done in", r"^created \S+.* in [\d.]+m?s|^⚡ Done in"),
    total("Bundled |Successfully compiled", r"^Bundled \d+ modules? in |Successfully compiled:? \d+ files?"),
    part("✓ ", r"^✓ (Compiled successfully|Finalizing page optimization)"),
    started("Linting and checking|Running TypeScript|Build start|building ", r"^(Linting and checking|Running TypeScript)|Build start$|^vite v.* building "),
])
.fails_at(End, "error during build: Failed to compile. Build failed with 1 error");
