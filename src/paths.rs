//! What a file is, told from its path. Paths have forward slashes and any letter case.
//!
//! The tables are [word lists](crate::words) of lower-case patterns.

use crate::runners;
use crate::words::{entries, fits, fits_any};

const SOURCE: &str = "rs py pyi pyx pxd ipynb js jsx mjs cjs ts tsx mts cts vue svelte astro go java kt kts scala sc \
    groovy clj cljs cljc c h cc cpp cxx hh hpp hxx cu cuh m mm cs fs fsx vb swift rb rake erb php pl pm t lua r jl ex \
    exs heex erl hrl hs ml mli elm dart zig nim cr d v sv vhd sol sh bash zsh fish bats ps1 psm1 bat cmd sql asm s f \
    f90 tf hcl nix proto graphql gql prisma css scss sass less html htm cshtml razor jsp twig gleam rkt scm lisp el \
    coffee tcl gd glsl wgsl hlsl cue rego jsonnet";
/// The settings of runners are in their rows.
const BUILD: &str = "makefile gnumakefile makefile.* justfile .justfile taskfile.* rakefile gemfile podfile pipfile \
    dockerfile dockerfile.* *.dockerfile containerfile docker-compose* compose.yml compose.yaml *.cmake *.mk meson.build \
    configure.ac *.bazel *.bzl package.json pnpm-workspace.yaml jsconfig.json deno.json deno.jsonc turbo.json nx.json \
    angular.json .babelrc* .swcrc *.config.json rust-toolchain* go.mod go.work pyproject.toml tox.ini requirements*.txt \
    *-requirements.txt constraints*.txt requirements*.in requirements/*.txt environment.yml *.versions.toml *.sbt \
    *.fsproj *.vbproj *.sln *.targets *.gemspec *.podspec composer.json pubspec.yaml *.cabal stack.yaml rebar.config \
    deps.edn dune dune-project *.pbxproj vcpkg.json conanfile.txt mise.toml .mise.toml .cargo/config.toml";
const LOCKS: &str = "*.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.json *.lock.hcl *.lock.yml \
    npm-shrinkwrap.json go.sum go.work.sum package.resolved cartfile.resolved pylock*.toml cabal.project.freeze";

pub(crate) const MARKUP: &str = "md markdown mdown mkd rst adoc asciidoc textile rdoc org";
const NOTICES: &str = "readme license license-* licence licence-* unlicense copying copyright notice authors \
    contributors maintainers changelog changes history news contributing code_of_conduct todo thanks credits patents";
const ILLUSTRATIONS: &str = "png jpg jpeg gif svg webp avif ico pdf mp4 webm drawio excalidraw puml mmd txt mdx";
const DOC_FOLDERS: &str = "doc docs documentation .github";
const AGENT_NOTES: &str = "agents claude gemini";
/// Folders in which markup is as often text that the program loads, such as a prompt or a template.
const TEXT_FOLDERS: &str = "src lib prompts templates";

const TEST_FOLDERS: &str = "test tests __tests__ spec specs e2e cypress testing unittests testsuite androidtest \
    integrationtest commontest jvmtest *.tests *.test *.unittests *.integrationtests *_tests *-tests integration_test";
const FIXTURE_FOLDERS: &str = "fixture fixtures __fixtures__ testdata test-data test_data __snapshots__ snapshots \
    __mocks__ golden goldens";
const TEST_STEMS: &str = "test_* *_test *_tests *_unittest *_spec *.test *.spec *.tests *-test *-spec *.cy *.e2e \
    *.test-d test tests conftest";

const TOOL_FOLDERS: &str = "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .venv \
    *.egg-info htmlcov node_modules .nyc_output lcov-report .next .nuxt .svelte-kit .turbo .parcel-cache .vite .gradle \
    .dart_tool .phpunit.cache .zig-cache playwright-report surefire-reports .ipynb_checkpoints cmakefiles";
/// Folders of output whose names a project may also give to its own source.
const RESULT_FOLDERS: &str = "test-results testresults allure-results";
const BUILD_FOLDERS: &str = "target/debug target/release target/classes target/test-classes obj/debug bin/debug";
const SOURCE_FOLDERS: &str = "src lib";
/// Languages whose files a program in another language neither compiles nor reads as data.
const STANDALONE: &str = "py pyi ipynb js jsx mjs cjs ts tsx mts cts vue svelte astro go java kt scala cs swift rb php ex \
    exs dart";
const BYPRODUCTS: &str = "*.pyc *.pyo .coverage .coverage.* coverage.xml coverage.json coverage-final.json \
    coverage-summary.json coverage.out coverage.txt coverage.html cover.out *.coverprofile lcov.info *.lcov \
    cobertura*.xml *.cobertura.xml clover.xml jacoco*.exec junit*.xml *.junit.xml *-junit.xml test-results.* \
    test-report.* nosetests.xml *.trx *.log *.tsbuildinfo .ds_store thumbs.db .eslintcache .stylelintcache \
    .phpunit.result.cache .rspec_status .dmypy.json *.profraw *.profdata *.gcda *.gcno *.gcov *.o *.class *.snap.new \
    *.pending-snap nohup.out";

const GENERATED_FOLDERS: &str = "vendor vendored _vendor third_party third-party node_modules bower_components dist \
    generated __generated__ __snapshots__ .yarn pods";
const GENERATED: &str = "*.min.js *.min.mjs *.min.css *.bundle.js *.js.map *.css.map *.snap *.ambr *.golden *.pb.go \
    *.pb.gw.go *.pb.cc *.pb.h *.pb.swift *.pb.dart *_pb2.py *_pb2.pyi *_pb2_grpc.py *_pb.js *_pb.ts *_pb.d.ts *_pb.rb \
    *.g.dart *.freezed.dart *.g.cs *.designer.cs *_gen.go *.gen.go *.gen.ts zz_generated*";
const GENERATED_MARKS: [&str; 9] = [
    "@generated",
    "code generated by",
    "auto-generated",
    "autogenerated",
    "automatically generated",
    "generated automatically",
    "file is generated",
    "file was generated",
    "generated by the protocol buffer",
];

pub(crate) const CI_FILES: &str = ".gitlab-ci.y*ml *.gitlab-ci.yml .travis.yml jenkinsfile jenkinsfile.* \
    azure-pipelines*.yml azure-pipelines*.yaml bitbucket-pipelines.yml .drone.yml .woodpecker.y*ml appveyor.yml \
    .appveyor.yml .cirrus.yml cloudbuild.y*ml buildspec.y*ml codemagic.yaml";
pub(crate) const CI_FOLDERS: &str = ".github/workflows .github/actions .gitea/workflows .forgejo/workflows \
    .gitlab/ci .circleci .buildkite .woodpecker .azure-pipelines";

/// A path in lower case, taken apart.
pub(crate) struct Parts {
    lower: String,
    name_at: usize,
}

impl Parts {
    pub(crate) fn of(path: &str) -> Self {
        Self { lower: path.to_ascii_lowercase(), name_at: path.rfind('/').map_or(0, |slash| slash + 1) }
    }

    pub(crate) fn name(&self) -> &str {
        &self.lower[self.name_at..]
    }

    pub(crate) fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    pub(crate) fn extension(&self) -> &str {
        self.name().rsplit_once('.').map_or("", |(_, extension)| extension)
    }

    /// Whether the path's last parts fit one of the patterns.
    pub(crate) fn is(&self, patterns: &str) -> bool {
        entries(patterns).any(|pattern| ends_in(&self.lower, pattern))
    }

    /// Whether a folder on the way to the file fits one of the patterns.
    pub(crate) fn is_under(&self, patterns: &str) -> bool {
        let mut folders = self.lower.match_indices('/').map(|(slash, _)| &self.lower[..slash]);
        folders.any(|folder| entries(patterns).any(|pattern| ends_in(folder, pattern)))
    }

    pub(crate) fn is_source(&self) -> bool {
        fits_any(SOURCE, self.extension())
    }
}

fn ends_in(path: &str, pattern: &str) -> bool {
    let mut parts = path.rsplit('/');
    pattern.rsplit('/').all(|wanted| parts.next().is_some_and(|part| fits(wanted, part)))
}

/// Whether a change to this file can alter a check's result. Any file can, unless it is known not to.
pub fn affects_checks(path: &str) -> bool {
    !(is_prose(path) || is_byproduct(path) || path.ends_with(".gitignore") || path.starts_with(".foreman-team/"))
}

/// Documentation, whose change cannot alter the result of a check.
pub fn is_prose(path: &str) -> bool {
    let parts = Parts::of(path);
    // `specs/` holds design documents as often as tests, so it does not make a fixture.
    let in_tests = parts.is_under(TEST_FOLDERS) && !parts.is_under("specs docs");
    if parts.is_under(FIXTURE_FOLDERS) || (in_tests && parts.stem() != "readme") || is_code(path) {
        return false;
    }
    fits_any(MARKUP, parts.extension())
        || (fits_any(NOTICES, parts.name()) && matches!(parts.extension(), "" | "0"))
        || (fits_any(NOTICES, parts.stem()) && parts.extension() == "txt")
        || (parts.is_under(DOC_FOLDERS) && fits_any(ILLUSTRATIONS, parts.extension()))
}

/// Source in a programming language, or build and dependency configuration: what a check is expected to cover.
/// To ask whether a check is out of date, use [`affects_checks`].
pub fn is_code(path: &str) -> bool {
    let parts = Parts::of(path);
    let configures = || parts.is(BUILD) || parts.is(LOCKS) || runners::configured_by(parts.name()).next().is_some();
    parts.is_source() || (!fits_any(MARKUP, parts.extension()) && configures())
}

/// Source in a language where a word without quotes is an expression, so not a shell script.
pub(crate) fn is_source(path: &str) -> bool {
    let parts = Parts::of(path);
    parts.is_source() && !fits_any("sh bash zsh bat cmd ipynb html", parts.extension())
}

/// What running checks leaves behind.
pub fn is_byproduct(path: &str) -> bool {
    let parts = Parts::of(path);
    // `coverage` is also a name for source folders, so only a report's kinds of file count there.
    let report = parts.lower.starts_with("coverage/") && fits_any("html css json xml info png", parts.extension())
        || parts.is("coverage/prettify.js coverage/sorter.js coverage/block-navigation.js");
    report
        || parts.is_under(TOOL_FOLDERS)
        || (parts.is_under(RESULT_FOLDERS) && !is_source(path) && !parts.is_under(SOURCE_FOLDERS))
        || (parts.is_under(BUILD_FOLDERS) && !(parts.is_source() && parts.is_under(SOURCE_FOLDERS)))
        || (parts.is(BYPRODUCTS) && !parts.is_under(FIXTURE_FOLDERS) && !parts.is_source())
}

/// Named like a by-product or like documentation, but source or data if it is part of the project.
pub(crate) fn may_be_input(path: &str) -> bool {
    let parts = Parts::of(path);
    if is_byproduct(path) {
        return is_source(path) || (is_test(path) && !parts.is_under(TOOL_FOLDERS));
    }
    let is_for_readers =
        parts.is_under(DOC_FOLDERS) || fits_any(NOTICES, parts.stem()) || fits_any(AGENT_NOTES, parts.stem());
    fits_any(MARKUP, parts.extension()) && parts.is_under(TEXT_FOLDERS) && !is_for_readers
}

/// Source that the tests and builds of other languages do not read, unlike C, SQL, templates and shell scripts.
pub(crate) fn is_standalone_source(path: &str) -> bool {
    fits_any(STANDALONE, Parts::of(path).extension())
}

/// A test, or a helper or fixture of tests.
pub fn is_test(path: &str) -> bool {
    let parts = Parts::of(path);
    if parts.is_under(FIXTURE_FOLDERS) || parts.is_under(TEST_FOLDERS) || fits_any("bats t feature", parts.extension())
    {
        return true;
    }
    // Letter case tells `UserTest` from `Latest`.
    let stem = &path[parts.name_at..parts.name_at + parts.stem().len()];
    let class_name = ["Test", "Tests", "TestCase"].iter().any(|suffix| stem.ends_with(suffix))
        || (stem.ends_with("Spec") && fits_any("scala groovy kt swift hs", parts.extension()));
    let in_target = path[..parts.name_at].split('/').any(|folder| folder.ends_with("Tests"));
    parts.is_source() && (class_name || in_target || fits_any(TEST_STEMS, parts.stem()))
}

/// Data that tests read, even where it looks like a test itself.
pub(crate) fn is_fixture(path: &str) -> bool {
    Parts::of(path).is_under(FIXTURE_FOLDERS)
}

/// A package manager's record of resolved versions.
pub fn is_lock(path: &str) -> bool {
    Parts::of(path).is(LOCKS)
}

/// Written by a tool or copied from elsewhere, by its name or by a comment at its top.
pub fn is_generated(path: &str, content: &[u8]) -> bool {
    const HEADER_BYTES: usize = 2048;
    let parts = Parts::of(path);
    if parts.is(GENERATED) || parts.is_under(GENERATED_FOLDERS) || fits_any("*.generated *_generated", parts.stem()) {
        return true;
    }
    let header = String::from_utf8_lossy(&content[..content.len().min(HEADER_BYTES)]).to_ascii_lowercase();
    let lines = header.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty());
    lines.take_while(|line| line.starts_with(['/', '#', '*', '<', '-', ';', '%', '"'])).any(|line| {
        GENERATED_MARKS.iter().any(|mark| line.contains(mark))
            || (line.contains("generated") && line.contains("do not"))
    })
}

/// The definition of a CI pipeline.
pub(crate) fn is_ci(path: &str) -> bool {
    let parts = Parts::of(path);
    parts.is(CI_FILES) || parts.is_under(CI_FOLDERS)
}

/// The lower-case words of a path or identifier: `src/JWTAuthGuard` has `src`, `jwt`, `auth` and `guard`.
pub(crate) fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty()) {
        let bytes = part.as_bytes();
        let mut start = 0;
        for at in 1..bytes.len() {
            let opens_word = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if bytes[at].is_ascii_uppercase() && (bytes[at - 1].is_ascii_lowercase() || opens_word) {
                words.push(part[start..at].to_ascii_lowercase());
                start = at;
            }
        }
        words.push(part[start..].to_ascii_lowercase());
    }
    words
}

/// What follows the last slash.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
