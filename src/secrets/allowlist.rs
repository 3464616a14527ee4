//! The allow lists of a `.gitleaks.toml`.

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::bytes::contains;

/// Secrets that a project has declared harmless.
#[derive(Clone, Debug, Default)]
pub struct Allowlist {
    lists: Vec<List>,
}

#[derive(Clone, Debug)]
struct List {
    paths: Vec<Regex>,
    regexes: Vec<Regex>,
    target: Target,
    stopwords: Vec<String>,
    /// Every kind of criterion must hold, rather than any.
    needs_all: bool,
}

#[derive(Clone, Copy, Debug)]
enum Target {
    Secret,
    Match,
    Line,
}

#[derive(Deserialize)]
struct File {
    allowlist: Option<Table>,
    #[serde(default)]
    allowlists: Vec<Table>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Table {
    paths: Vec<String>,
    regexes: Vec<String>,
    regex_target: String,
    #[serde(alias = "stopWords")]
    stopwords: Vec<String>,
    condition: String,
    commits: Vec<String>,
    target_rules: Vec<String>,
}

/// A secret with what surrounds it.
pub(super) struct Candidate<'a> {
    pub path: &'a str,
    pub secret: &'a [u8],
    /// The secret with the name that introduces it.
    pub matched: &'a [u8],
    pub line: &'a [u8],
}

impl Allowlist {
    /// Reads `[allowlist]` and `[[allowlists]]`. Lists tied to gitleaks's rules or to commits are ignored.
    pub fn parse(gitleaks_toml: &str) -> Result<Allowlist, String> {
        let file: File = toml::from_str(gitleaks_toml.trim_start_matches('\u{feff}'))
            .map_err(|error| error.to_string().trim_end().to_owned())?;
        let mut lists = Vec::new();
        for table in file.allowlist.into_iter().chain(file.allowlists) {
            let list = List::new(&table)?;
            if table.target_rules.is_empty() && (table.commits.is_empty() || !list.needs_all) {
                lists.push(list);
            }
        }
        Ok(Allowlist { lists })
    }

    pub(super) fn allows(&self, candidate: &Candidate) -> bool {
        self.lists.iter().any(|list| list.allows(candidate))
    }
}

impl List {
    fn new(table: &Table) -> Result<Self, String> {
        let target = match table.regex_target.as_str() {
            "" | "secret" => Target::Secret,
            "match" => Target::Match,
            "line" => Target::Line,
            other => return Err(format!("regexTarget is `{other}`; it must be `secret`, `match` or `line`")),
        };
        let needs_all = match table.condition.to_ascii_uppercase().as_str() {
            "" | "OR" | "||" => false,
            "AND" | "&&" => true,
            _ => return Err(format!("condition is `{}`; it must be `OR` or `AND`", table.condition)),
        };
        let stopwords = table.stopwords.iter().filter(|word| !word.is_empty()).cloned().collect();
        let (paths, regexes) = (compile("paths", &table.paths)?, compile("regexes", &table.regexes)?);
        Ok(Self { paths, regexes, target, stopwords, needs_all })
    }

    fn allows(&self, candidate: &Candidate) -> bool {
        let subject = match self.target {
            Target::Secret => candidate.secret,
            Target::Match => candidate.matched,
            Target::Line => candidate.line,
        };
        let any = |regexes: &[Regex], text| (!regexes.is_empty()).then(|| regexes.iter().any(|re| re.is_match(text)));
        let stopped =
            (!self.stopwords.is_empty()).then(|| self.stopwords.iter().any(|word| contains(candidate.secret, word)));
        let answers = [any(&self.paths, candidate.path.as_bytes()), any(&self.regexes, subject), stopped];
        answers.contains(&Some(true)) && !(self.needs_all && answers.contains(&Some(false)))
    }
}

fn compile(key: &str, patterns: &[String]) -> Result<Vec<Regex>, String> {
    let build = |pattern: &String| {
        // Without Unicode a pattern compiles far faster, and `\w` means what it does in Go.
        let ascii = RegexBuilder::new(pattern).unicode(false).build();
        ascii.or_else(|_| Regex::new(pattern)).map_err(|error| format!("`{pattern}` in {key} is not valid: {error}"))
    };
    patterns.iter().map(build).collect()
}
