//! What a name suggests: build output, source, irreplaceable data or a scratch resource.

pub(crate) use crate::shell::below;
use crate::words::any_case::{fits, fits_any};
use crate::words::entries;

/// Directories that a build or an install makes again.
const REBUILT_DIRS: &str = "node_modules bower_components jspm_packages dist dist-* dist_* *-dist .dist target \
    __pycache__ __pypackages__ .venv* venv venv3* venv-* *-venv *_venv .virtualenv virtualenv .tox .nox .eggs \
    *.egg-info *.dist-info site-packages .pytest_cache .mypy_cache .ruff_cache .hypothesis .pytype .pyre \
    .ipynb_checkpoints .benchmarks htmlcov .nyc_output .cache .*-cache .*_cache .*cache _cacache _npx .next .nuxt \
    .output .svelte-kit .astro .docusaurus .angular .expo .turbo .nx .vite .swc .webpack .rollup .tsbuild .serverless \
    .aws-sam cdk.out .terraform .pnpm-store .npm .gradle .cxx .kotlin .build _build _site .stack-work dist-newstyle \
    .dart_tool .pub-cache elm-stuff zig-out .bloop .metals .bsp .vs cmake-build-* cmakefiles bazel-* buck-out \
    deriveddata xcuserdata *.dsym *.xcresult storybook-static playwright-report blob-report test-results \
    testresults allure-results allure-report lcov-report .elixir_ls autom4te.cache mutants.out* .stryker-tmp \
    .direnv .tmp .temp .trash .vitepress-cache ms-playwright _deps builddir .buildozer .pixi";

/// Directories that are usually made again, but that some projects keep source in.
const USUALLY_REBUILT_DIRS: &str = "build build-* build_* *-build builds out output outputs obj bin coverage \
    coverage-* coverage_* cov vendor deps tmp tmp-* tmp_* *-tmp *_tmp temp temp-* temp_* scratch scratch-* scratch_* \
    cache caches log logs generated __generated__ gen artifacts reports env site debug release staticfiles \
    pods test-output test_output __snapshots__";

/// The entries above that are also common names for a module.
const MODULE_NAMES: &str = "target out output* cache* log logs env site debug release reports artifacts deps pods \
    build-* build_* *-build coverage-* coverage_* temp-* temp_* *-temp *_temp";

/// Files that tools write and rewrite.
const REBUILT_FILES: &str = "*.pyc *.pyo *.py[cod] *.py[co] *.pyd *.o *.obj *.a *.so *.dylib *.dll *.exe *.pdb *.class \
    *.jar *.war *.whl *.egg *.gem *.vsix *.nupkg *.apk *.tgz *.rlib *.rmeta *.wasm *.beam *.hi *.elc *.out *.test \
    *.map *.min.js *.min.css *.tsbuildinfo *.log *.log.1* *.log.2* *.log.gz *.log.old *.tmp *.tmp.* \
    *.temp *.cache *-wal *-shm *-journal *.pid *.sock *.lock \
    *.lockb *-lock.json *-lock.yaml *.lock.hcl go.sum package.resolved *.swp *.swo *.orig *.rej *.snap.new \
    *.pending-snap *.prof *.profraw *.profdata *.cpuprofile *.heapsnapshot *.gcda *.gcno *.gcov *.lcov *.aux *.toc \
    *.synctex.gz *.pb.go *_pb2.py *_pb2_grpc.py *.g.dart *.freezed.dart *.generated.* *.gen.* .ds_store ._* thumbs.db \
    *:zone.identifier .coverage .coverage.* coverage.* cover.html lcov.info junit*.xml cmakecache.txt \
    cmake_install.cmake compile_commands.json perf.data* flamegraph.svg .gitkeep .keep .zcompdump*";

/// Copies and by-products that count as litter in a work tree, but may be the only copy anywhere else.
const LITTER: &str = "*.bak *.backup *.old *.new tmp.* temp.* tmp_* tmp-* *_tmp.* scratch.* scratch_* repro.* repro_*";

/// Names that are litter too, except on a project's source: `output.json`, but not `src/output.rs`.
const LOOSE_LITTER: &str = "temp_* temp-* *_temp.* debug_* debug-* debug.* out.* output.* *_output.* *-output.*";

/// Places outside a work tree that an installer fills again.
const REINSTALLED: &str = "~/.cargo/registry ~/.cargo/git ~/.rustup ~/.m2/repository ~/.ivy2 ~/.nuget/packages \
    ~/go/pkg ~/.bun/install ~/.yarn/berry ~/.node-gyp ~/.nvm ~/.pyenv/versions ~/.local/share/pnpm \
    ~/.local/share/virtualenvs ~/.local/share/trash ~/library/pnpm ~/.cocoapods ~/.conda/pkgs ~/.composer/vendor \
    /var/lib/apt/lists /var/lib/dpkg/lock* /var/run /run /usr/local/go /usr/share/dotnet /usr/local/lib/android \
    /opt/ghc /opt/hostedtoolcache /etc/apt/sources.list.d /etc/nginx/sites-enabled /dev /proc /sys";

/// Directories that hold a project's own code.
const SOURCE_DIRS: &str = "src source sources lib libs app apps pkg cmd internal include packages crates test tests \
    spec docs migrations components";

const SOURCE_FILES: &str = "*.py *.pyi *.ipynb *.js *.jsx *.mjs *.cjs *.ts *.tsx *.mts *.vue *.svelte *.astro *.rs \
    *.go *.java *.kt *.kts *.scala *.c *.h *.cc *.cpp *.hpp *.cs *.fs *.rb *.php *.swift *.m *.dart *.ex *.exs *.erl \
    *.hs *.ml *.clj *.lua *.zig *.sh *.ps1 *.sql *.css *.scss *.html *.md *.mdx *.rst *.toml *.yaml *.yml *.tf \
    *.proto *.prisma *.graphql *.gradle *.csproj package.json tsconfig.json go.mod pom.xml makefile dockerfile \
    gemfile justfile readme* license* .gitignore";

const DATA_FILES: &str = "*.db *.sqlite *.sqlite3 *.duckdb *.rdb *.aof *.mdb *.tfstate *.dump";

/// Directories in which projects and people keep what nothing makes again.
const DATA_DIRS: &str = "data datasets uploads storage media backup backups notes secrets private documents";

/// What people write or collect by hand, unless a tool did.
const DOCUMENTS: &str = "*.md *.txt *.org *.csv *.tsv *.xlsx *.docx *.pdf *.ipynb *.local.* *.tfvars .envrc .env.*";

/// Credentials and personal settings, which no repository holds a copy of.
const PRIVATE_FILES: &str = ".env .env.local .env.prod* .env.*.local *.pem *.key *.p12 *.keystore *.jks id_rsa \
    id_ed25519 id_ecdsa authorized_keys credentials .bashrc .zshrc .profile .bash_profile .gitconfig passwd shadow \
    fstab sudoers";

const DISKS: &str = "/dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/disk* /dev/rdisk* /dev/md* \
    /dev/mapper/* /dev/dm-*";

/// The non-empty parts of a Unix or Windows path.
pub(super) fn parts(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split(['/', '\\']).filter(|part| !part.is_empty())
}

pub(super) fn base_name(path: &str) -> &str {
    parts(path).next_back().unwrap_or_default()
}

/// The runs of letters and digits in a name.
pub(crate) fn tokens(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|token| !token.is_empty())
}

/// Whether some directory on `path` is in `table`, and is not a module such as `src/bin` or `src/core/cache`.
fn passes_through(table: &str, path: &str) -> bool {
    // How far the current part lies below a directory of modules.
    let mut depth = None;
    parts(path).any(|part| {
        let is_module =
            || depth.is_some() && (fits_any(MODULE_NAMES, part) || (depth == Some(0) && fits_any("bin build", part)));
        let found = fits_any(table, part.strip_suffix('*').unwrap_or(part)) && !is_module();
        depth = if fits_any("src lib pkg internal cmd", part) { Some(0) } else { depth.map(|depth| depth + 1) };
        found
    })
}

/// Whether a tool makes this path again, whatever the project.
pub(crate) fn is_rebuilt(path: &str) -> bool {
    // A glob such as `*.log*` or `app.log.*` is judged by the part that it spells out.
    let name = base_name(path);
    let is_editor_backup = name.len() > 1 && name.ends_with('~');
    is_editor_backup
        || fits_any(REBUILT_FILES, name)
        || fits_any(REBUILT_FILES, name.trim_end_matches(['*', '.']))
        || passes_through(REBUILT_DIRS, path)
}

/// Whether a work-tree path is output or litter, unless git tracks it.
pub(crate) fn is_disposable(path: &str) -> bool {
    let name = base_name(path);
    let is_script = fits("bin/*", path) && is_source_file(path);
    is_rebuilt(path)
        || fits_any(LITTER, name)
        || (fits_any(LOOSE_LITTER, name) && !in_source_dir(path))
        || (passes_through(USUALLY_REBUILT_DIRS, path) && !is_script)
}

/// Whether a path outside the work tree is a cache, build output or something installed.
pub(super) fn is_disposable_outside(path: &str) -> bool {
    let installed = |entry: &str| fits(entry, path) || fits(&format!("{entry}/*"), path);
    let one_program = fits("*/bin/*", path) && !path.contains('*');
    is_rebuilt(path) && !fits("*backup*", path)
        || one_program
        || parts(path).any(|part| fits_any("build cache caches tmp temp coverage", part))
        || entries(REINSTALLED).any(installed)
}

/// Whether the variables in a path that could not be resolved are named for output, as in `$BUILD_DIR/x`.
pub(super) fn hints_at_output(text: &str) -> bool {
    let hints = "tmp* *tmp temp tempdir tempfile mktemp scratch* build* cache* *cache out outdir output dist venv \
        coverage log logs logfile pid* lock* sandbox workdir";
    tokens(text).any(|token| fits_any(hints, token))
}

pub(super) fn in_source_dir(path: &str) -> bool {
    parts(path).next().is_some_and(|top| fits_any(SOURCE_DIRS, top))
}

/// Whether a path or glob takes in the whole work tree, or a whole directory of the project's code.
pub(crate) fn is_top_of_source(path: &str) -> bool {
    let path = path.trim_end_matches(['*', '/']);
    path.is_empty() || fits_any(SOURCE_DIRS, path)
}

pub(super) fn is_source_file(path: &str) -> bool {
    fits_any(SOURCE_FILES, base_name(path))
}

pub(super) fn is_disk(path: &str) -> bool {
    path.starts_with("/dev/") && fits_any(DISKS, path)
}

pub(super) fn is_data_file(path: &str) -> bool {
    fits_any(DATA_FILES, base_name(path))
}

/// Whether a file is of a kind that git does not hold and nothing makes again.
pub(super) fn is_irreplaceable(path: &str) -> bool {
    is_data_file(path) || fits_any(PRIVATE_FILES, base_name(path))
}

/// Whether a file that git does not hold is data, by its name or its folder's.
pub(crate) fn is_data(path: &str) -> bool {
    is_irreplaceable(path) || parts(path).any(|part| fits_any(DATA_DIRS, part))
}

pub(super) fn is_document(path: &str) -> bool {
    fits_any(DOCUMENTS, base_name(path))
}

/// Whether a file that git does not track is known output. A database under `tmp/` is not.
pub(crate) fn is_output(file: &str) -> bool {
    is_rebuilt(file) || (is_disposable(file) && !is_irreplaceable(file))
}

/// Whether a table, key or volume is named as a throwaway.
pub(super) fn is_scratch(name: &str) -> bool {
    name.starts_with('#') || tokens(name).any(|token| fits_any("tmp temp scratch throwaway", token))
}

/// Whether a database is named as one that tests fill and empty. A table called `test_results` is not.
pub(super) fn is_test_database(name: &str) -> bool {
    is_scratch(name) || fits_any("test test.* test_* test-* testdb *_test *-test *_test.* *_test_db *_testing", name)
}
