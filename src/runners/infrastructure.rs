//! Build systems for any language, containers, infrastructure and documentation.

use super::common::{COMPILER, DIFF, FILE_LIST, FINDINGS, PACKAGER};
use super::go::GOLANGCI;
use super::javascript::ESLINT;
use super::javascript_tests::JEST;
use super::php::PHPSTAN;
use super::python::PYTEST;
use super::scripting::TESTTHAT;
use super::{output::*, runner::*};

#[rustfmt::skip]
pub(super) static RUNNERS: &[Runner] = &[
    bazel(tests("bazel test", &[&BAZEL_TEST, &BAZEL]), "bazel|bazelisk test|coverage")
        .default_for(&[("MODULE.bazel WORKSPACE WORKSPACE.bazel", "", "bazel test //...")]),
    bazel(build("bazel build", &[&BAZEL]), "bazel|bazelisk build"),
    bazel(tests("buck test", &[&BAZEL]), "buck|buck2 test"),
    bazel(build("buck build", &[&BAZEL]), "buck|buck2 build"),
    tests("pants test", &[&PYTEST]).operands(Other),
    tests("nix flake check", &[&COMPILER]).not_with("--no-build").operands(Other)
        .fallback_for(&[("flake.nix", "checks", "nix flake check")]),
    build("nix build", &[&COMPILER]).operands(Other),
    build("nix build", &[&COMPILER]).spelling("nix-build").operands(Other),
    IMAGE.spelling("docker|podman|nerdctl|buildah|docker-compose|podman-compose build"),
    IMAGE.spelling("docker|podman buildx|compose|image build|bake"),
    lint("hadolint", &[&FINDINGS]).lenient_with("--no-fail").silent(),
    tests("terraform test", &[&TERRAFORM]).spelling("terraform|tofu test").narrowed_by("-filter:"),
    lint("terraform validate", &[&TERRAFORM]).spelling("terraform|tofu|terragrunt validate").compiles(),
    lint("terraform fmt", &[&FILE_LIST, &DIFF]).spelling("terraform|tofu fmt").only_with("-check --check").silent()
        .fixes_unless("--check -check"),
    lint("tflint", &[&GOLANGCI]).lenient_with("--force").silent(),
    lint("helm lint", &[&HELM]).operands(Other),
    tests("helm unittest", &[&JEST]).operands(Other),
    lint("ansible-lint", &[&HELM]).operands(Other),
    lint("yamllint", &[&ESLINT, &COMPILER]).valued("-c -d -f").silent(),
    lint("actionlint", &[&FINDINGS]).silent(),
    lint("buf lint", &[&FINDINGS]).silent(),
    lint("sqlfluff", &[&PHPSTAN]).spelling("sqlfluff lint").valued("-d --dialect").lenient_with("--nofail"),
    lint("codespell", &[&FINDINGS]).not_with("-w").silent(),
    lint("typos", &[&COMPILER]).not_with("-w --write-changes").silent().called(""),
    tests("dbt test", &[&TESTTHAT]).narrowed_by("-s: --select:").operands(Other),
    build("mkdocs build", &[&PACKAGER]).spelling("mkdocs|mdbook|jekyll|docusaurus build").operands(Other),
    build("sphinx-build", &[&PACKAGER]).operands(Other).called("sphinx sphinx-build").everyday("sphinx"),
    fixer("sqlfluff fix").fixes_unless("--dry-run"),
    tests("molecule", &[]).name_only().everyday("molecule"),
    build("latexmk pdflatex", &[]).name_only(),
    lint("semgrep tfsec checkov kubeconform spectral vale", &[]).name_only().everyday("spectral vale"),
];

const fn bazel(runner: Runner, spelling: &'static str) -> Runner {
    runner
        .spelling(spelling)
        .valued("--config -c")
        .narrowed_by("--test_filter: --test_tag_filters:")
        .operands(Patterns)
        .compiles()
}

static IMAGE: Runner = build("docker build", &[&DOCKER])
    .not_with("--check --print")
    .valued("-f --file -p --project-name --profile --env-file --context")
    .operands(Other);

static BAZEL_TEST: Format = test_output(&[
    failed("Executed ", r"^Executed \d+ out of \d+ tests?:.* fails?\b"),
    total("Executed ", r"^Executed \d+ out of \d+ tests?: (?<passed>\d+) tests? pass"),
    failure("FAILED|TIMEOUT", r"^//\S+ +(FAILED|TIMEOUT)"),
    empty("No test targets", r"No test targets were found"),
]);

static TERRAFORM: Format = format(
    ANY,
    &[
        total("Success! ", r"^Success! (The configuration is valid|(?<tally>\d+ passed.*))"),
        failed("Failure! ", r"^Failure! (?<tally>\d+ passed.*)"),
        error("Error: ", r"^(│ )?Error: "),
    ],
)
.guessed_for(LINT);

/// Also covers ansible-lint.
static HELM: Format = lint_output(&[
    total("chart(s) linted", r"chart\(s\) linted, (?<failed>\d+) chart\(s\) failed"),
    total("failure(s)", r"^(Passed|Failed).*: (?<failed>\d+) failure\(s\)"),
]);

static BAZEL: Format = build_output(&[
    total("Build completed successfully|BUILD SUCCEEDED", r"^INFO: Build completed successfully|^BUILD SUCCEEDED"),
    failed("did NOT complete", r"Build did NOT complete successfully"),
]);

static DOCKER: Format = build_output(&[
    failed("failed to |non-zero code", r"failed to (solve|build)|returned a non-zero code"),
    error("ERROR", r"^(#\d+ |=> )ERROR"),
    part("naming to|writing image|Successfully |Built|FINISHED", r"^(#\d+ |=> => )(naming to|writing image)|^Successfully (built|tagged) |^(✔ )?(Service |Image )?\S+ +Built( +[\d.]+s)?$"),
])
.fails_at(End, "ERROR: failed to solve: error");
