//! What a package manifest depends on, and which scripts it runs on installation.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::syntax::pattern::Pattern;
use crate::{
    paths::Parts,
    words::{entries, fits_any},
};

/// The keys under which manifests in JSON and TOML list dependencies, at any depth.
const LISTS: &str = "dependencies devDependencies optionalDependencies peerDependencies dev-dependencies \
    build-dependencies require require-dev requires packages dev-packages";
/// These hold a list for each group.
const GROUPS: &str = "optional-dependencies dependency-groups";
const INSTALL_SCRIPTS: &str = "preinstall install postinstall prepare pre-install-cmd post-install-cmd";
/// What manifests list among packages, but is the language itself.
const PLATFORMS: &str = "python php ext-* flutter flutter_test sdk pip";
/// How a version starts that stands for a package of the same repository.
const LOCAL: &str = "workspace:* file:* link:* portal:*";
/// And one that comes from somewhere else than the registry's package of that name.
const ELSEWHERE: &str = "git* http* npm:*";

/// For other manifests, the pattern whose group is a dependency's name.
static BY_PATTERN: [(&str, Pattern); 9] = [
    (
        "requirements*.txt *-requirements.txt *_requirements.txt requirements*.in requirements/*.txt",
        Pattern::new(r"^\s*(?:-e\s+)?(?:(?:git\+)?\w+://(?:[^/\s]*@)?([^\s@\#]+)|([A-Za-z0-9][\w.-]*))"),
    ),
    ("go.mod", Pattern::new(r"^\s*(?:require\s+)?([\w.~/-]+?)(?:/v\d+)?\s+v\d\S*\s*(?:$|//\s*[^i\s])")),
    ("gemfile *.gemspec podfile", Pattern::new(r#"^\s*(?:gem|pod|\w+\.add_\w*dependency)[\s(]+["']([^"']+)"#)),
    ("pom.xml", Pattern::new(r"<dependency>\s*(?:<groupId>[^<]*</groupId>\s*)?<artifactId>([^<]+)")),
    (
        "*.gradle *.gradle.kts *.versions.toml",
        Pattern::new(
            r#"^\s*(?:\w*(?:[iI]mplementation|[aA]pi|Only|Processor)|kapt|ksp|.*\bmodule\s*=)[\s(]+["']([\w.-]+:[\w.-]+)"#,
        ),
    ),
    ("*.csproj *.fsproj directory.packages.props", Pattern::new(r#"<Package(?:Reference|Version)\s+Include="([^"]+)"#)),
    ("mix.exs", Pattern::new(r#"\{:(\w+),\s*(?:"[~>=\d]|git)"#)),
    ("package.swift", Pattern::new(r#"\.package\(.*url:\s*"\w+://(?:[^/"]*@)?([^"]+)"#)),
    ("pubspec.yaml", Pattern::new(r#"^\ \ (\w+):\ +["']?(?:[\^>\d]|any\b)"#)),
];
static SETUP_LIST: Pattern = Pattern::new(
    r#"\b(?:install_requires|tests_require)\s*=\s*(?:\[(?:"[^"]*"|'[^']*'|[^\]])*|(?:\r?\n[\ \t]+\S.*)+)"#,
);
static SETUP_ENTRY: Pattern = Pattern::new(r#""[^"]*" | '[^']*' | ^[\ \t]+\w.*"#);

#[derive(Default)]
pub struct Manifest {
    pub dependencies: BTreeSet<String>,
    /// Each script's name and command.
    pub install_scripts: BTreeMap<String, String>,
}

impl Manifest {
    /// `None` if the file is no manifest, or cannot be parsed. An absent one is empty.
    pub fn read(path: &str, text: Option<&str>) -> Option<Self> {
        let (parts, text) = (Parts::of(path), text.unwrap_or_default().trim_start_matches('\u{feff}'));
        let mut manifest = Self::default();
        if parts.is("package.json composer.json") {
            let root: Value = if text.trim().is_empty() { Value::Null } else { serde_json::from_str(text).ok()? };
            entries(LISTS)
                .filter(|key| key.starts_with("require") || key.ends_with("ependencies"))
                .for_each(|key| manifest.add_list(&root[key]));
            let script =
                |name: &str| root["scripts"].get(name).map(|it| it.as_str().map_or(it.to_string(), str::to_owned));
            manifest.install_scripts =
                entries(INSTALL_SCRIPTS).filter_map(|it| Some((it.to_owned(), script(it)?))).collect();
        } else if parts.is("cargo.toml pyproject.toml pipfile") {
            manifest.add_tables(&toml::from_str(text).ok()?, parts.is("pipfile"));
        } else if parts.is("setup.py setup.cfg") {
            for list in SETUP_LIST.find_all(text).filter_map(|at| text.get(at)) {
                SETUP_ENTRY.find_all(list).filter_map(|at| list.get(at)).for_each(|it| manifest.add_requirement(it));
            }
        } else {
            let (files, pattern) = BY_PATTERN.iter().find(|(files, _)| parts.is(files))?;
            for name in pattern.groups(text).filter_map(|at| text.get(at)) {
                manifest.add(&if files.starts_with("requirements") { python_name(name) } else { name.to_owned() });
            }
        }
        Some(manifest)
    }

    fn add_tables(&mut self, table: &Value, is_pipfile: bool) {
        for (key, value) in table.as_object().into_iter().flatten() {
            // In other files than a Pipfile, `packages` lists the project's own. In a Pipfile, `requires` names Python.
            let is_other = key == if is_pipfile { "requires" } else { "packages" };
            match value.as_object() {
                _ if is_other || key == "dynamic" => {}
                _ if fits_any(LISTS, key) => self.add_list(value),
                Some(groups) if fits_any(GROUPS, key) => groups.values().for_each(|group| self.add_list(group)),
                _ => self.add_tables(value, is_pipfile),
            }
        }
    }

    /// Either Python's requirements, or a table from names to versions.
    fn add_list(&mut self, list: &Value) {
        list.as_array().into_iter().flatten().filter_map(Value::as_str).for_each(|it| self.add_requirement(it));
        for (name, source) in list.as_object().into_iter().flatten() {
            let version = source.as_str().unwrap_or_default();
            if fits_any(LOCAL, version) || source.get("path").or(source.get("workspace")).is_some() {
                continue;
            }
            let name = source["package"].as_str().unwrap_or(name);
            let is_foreign = fits_any(ELSEWHERE, version) || source.get("git").or(source.get("url")).is_some();
            self.add(&if is_foreign { format!("{name} (from another source)") } else { name.to_owned() });
        }
    }

    fn add_requirement(&mut self, requirement: &str) {
        let requirement = requirement.trim_start_matches([' ', '\t', '"', '\'']);
        let name = requirement.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).next();
        self.add(&python_name(name.unwrap_or_default()));
    }

    fn add(&mut self, name: &str) {
        if !name.is_empty() && !fits_any(PLATFORMS, name) {
            self.dependencies.insert(name.to_owned());
        }
    }
}

/// Python's index takes `Foo_Bar` and `foo-bar` for one name.
fn python_name(name: &str) -> String {
    name.to_lowercase().replace('_', "-")
}
