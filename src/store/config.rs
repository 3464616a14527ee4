//! Settings: the user's `config.json`, and the rule keys that it shares with a project's `policy.json`.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read},
    path::PathBuf,
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{home::Home, ignored_paths::IgnoredPaths, preferences::Preferences};
use crate::{
    error::problem,
    model::{CheckKind, Finding, Level, Rule, Subject},
    text,
};

pub const POLICY: &str = ".foreman-team/policy.json";
const MAX_BYTES: usize = 1 << 20;

/// How sessions are judged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    /// Paths that the rules on files pass over, as in `.gitignore`.
    pub ignore: Vec<String>,
    pub disable_rules: Vec<Rule>,
    /// The least level of each of a rule's findings.
    pub levels: BTreeMap<Rule, Level>,
    pub mass_rewrite_min_lines: usize,
    pub mass_rewrite_ratio: f64,
    /// A project's own check commands.
    pub checks: BTreeMap<CheckKind, Vec<String>>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            ignore: Vec::new(),
            disable_rules: Vec::new(),
            levels: BTreeMap::new(),
            mass_rewrite_min_lines: 50,
            mass_rewrite_ratio: 0.4,
            checks: BTreeMap::new(),
        }
    }
}

impl Rules {
    pub fn is_on(&self, rule: Rule) -> bool {
        !rule.can_be_disabled() || !self.disable_rules.contains(&rule)
    }

    /// Whether a finding stands under these rules, which need not be those that it was found under.
    pub fn keeps(&self, finding: &Finding) -> bool {
        let path = finding.path.as_ref().filter(|_| !self.ignore.is_empty() && finding.rule.subject() == Subject::Diff);
        self.is_on(finding.rule) && !path.is_some_and(|path| self.ignored().is_ok_and(|ignored| ignored.is_match(path)))
    }

    /// A finding at no less than its rule's least level. A settled one rises no higher than it was.
    pub fn raised(&self, mut finding: Finding) -> Finding {
        let least = self.levels.get(&finding.rule).copied().unwrap_or(Level::Low);
        let least = finding.settled.as_ref().map_or(least, |settled| least.min(settled.was));
        finding.severity = finding.severity.max(least);
        finding
    }

    pub fn ignored(&self) -> Result<IgnoredPaths> {
        IgnoredPaths::new(&self.ignore)
    }

    /// `may_be_later` says whether an unknown name can be a later version's rule, and so is no slip.
    fn validate(&self, may_be_later: fn(&str) -> bool) -> Result<()> {
        let disabled = self.disable_rules.iter().map(|rule| ("disable_rules", rule));
        for (key, rule) in disabled.chain(self.levels.keys().map(|rule| ("levels", rule))) {
            if !may_be_later(rule.as_str()) {
                rule.as_str().parse::<Rule>().map_err(anyhow::Error::msg).context(format!("`{key}` is not valid"))?;
            }
        }
        ensure!((0.0..=1.0).contains(&self.mass_rewrite_ratio), "`mass_rewrite_ratio` must be between 0 and 1");
        self.ignored().map(drop)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    #[serde(flatten)]
    pub rules: Rules,
    /// Tell an agent what is missing when its turn ends on an unproven claim.
    pub challenge: bool,
    /// Run `prove` in the background when a turn ends on changed code.
    pub prove_automatically: bool,
    /// Put the first sentence of each session's task into its record, for teammates and pull requests.
    pub share_titles: bool,
    /// How often one run of a local flow may call `agent()` and `phase()`.
    pub flow_max_agents: Option<usize>,
    pub flow_max_phases: Option<usize>,
}

impl Config {
    pub fn path(home: &Home) -> PathBuf {
        home.dir.join("config.json")
    }

    /// The file's text; empty if there is none.
    pub fn source(home: &Home) -> Result<String> {
        // In UTF-16 too, this is enough to be over the limit.
        let (mut bytes, enough) = (Vec::new(), 4 * MAX_BYTES as u64);
        match File::open(Self::path(home)).and_then(|file| file.take(enough).read_to_end(&mut bytes)).map(|_| bytes) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            bytes => Ok(text::decode(&bytes.with_context(|| format!("cannot read {}", Self::path(home).display()))?)
                .into_owned()),
        }
    }

    pub fn load(home: &Home) -> Result<Self> {
        load(home, Self::parse)
    }

    pub fn parse(source: &str) -> Result<Self> {
        let config: Self = parse_settings(source, &keys::<Preferences>())?;
        config.rules.validate(|_| false)?;
        Ok(config)
    }
}

/// Reads one part of the user's `config.json`.
pub(super) fn load<T>(home: &Home, parse: fn(&str) -> Result<T>) -> Result<T> {
    parse(&Config::source(home)?).map_err(|error| {
        anyhow!(problem!(
            "{}: {error:#}", Config::path(home).display();
            "correct the file, or delete it to get the defaults"
        ))
    })
}

pub(super) fn keys<T: Default + Serialize>() -> Vec<String> {
    let defaults = serde_json::to_value(T::default()).expect("settings are plain data");
    defaults.as_object().into_iter().flat_map(Map::keys).cloned().collect()
}

/// A JSON object with comments. Keys may be in any case; an unknown one is an error, as it is usually a slip.
pub fn parse_settings<T: Default + Serialize + DeserializeOwned>(source: &str, also: &[String]) -> Result<T> {
    ensure!(source.len() <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
    let source = &text::with_newlines(source);
    let Some(given) = jsonc_parser::parse_to_serde_value::<Option<Map<String, Value>>>(source, &Default::default())?
    else {
        return Ok(T::default());
    };
    let known = keys::<T>();
    let mut settings = Map::new();
    for (key, value) in given {
        let key = key.trim().to_lowercase();
        if value.is_null() || key.starts_with(['$', '_', '/']) || also.contains(&key) {
            continue;
        }
        let names = || [&known, also].concat().join(", ");
        ensure!(known.contains(&key), "`{key}` is not a setting; they are {}", names());
        let alone = Map::from_iter([(key.clone(), as_meant(&key, value)?)]);
        T::deserialize(&alone).with_context(|| format!("`{key}` is not valid"))?;
        settings.extend(alone);
    }
    Ok(T::deserialize(&settings)?)
}

/// Reads `50.0` as 50, as some programs write it so. Refuses text that was not UTF-8, which would match nothing.
fn as_meant(key: &str, value: Value) -> Result<Value> {
    ensure!(!value.to_string().contains(char::REPLACEMENT_CHARACTER), "`{key}` is not UTF-8, so save the file as that");
    let whole = value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0);
    Ok(whole.map_or(value, |number| (number as i64).into()))
}

/// A project's `policy.json`. At the gate it wins over the user's settings.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    #[serde(flatten)]
    pub rules: Rules,
    /// The level from which a session needs approval.
    pub level: Option<Level>,
    /// An approval counts only from someone other than the session's owner.
    pub require_second_reviewer: bool,
    /// Records go to the team's remote with the work that they are about, and are fetched from there.
    pub share_on_push: bool,
    /// An approving review on the forge counts as an approval.
    pub forge_reviews: bool,
}

impl Policy {
    pub fn parse(source: &str) -> Result<Self> {
        let policy: Self = parse_settings(source, &[])?;
        // Members run different versions, so only a name that is nearly a known rule's counts as misspelt.
        policy.rules.validate(|name| {
            let known: Vec<&str> = Rule::ALL.iter().map(|rule| rule.as_str()).collect();
            similar::get_close_matches(name.to_lowercase().as_str(), &known, 1, 0.85).is_empty()
        })?;
        Ok(policy)
    }
}
