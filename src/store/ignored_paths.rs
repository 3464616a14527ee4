//! The `ignore` setting: patterns as in `.gitignore`, of which the last that matches decides.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, ensure};
use gix::utils::str::{decompose, precompose};
use globset::{GlobBuilder, GlobSet};

use crate::text;

pub struct IgnoredPaths {
    globs: GlobSet,
    /// For each glob, whether its pattern began with `!`, and so takes paths back in.
    negated: Vec<bool>,
}

impl IgnoredPaths {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let (mut set, mut negated) = (GlobSet::builder(), Vec::new());
        for pattern in patterns {
            let named = || format!("`ignore` has `{}`", text::clip(pattern, 100));
            let from_windows = pattern.split('\\').skip(1).any(|part| part.starts_with(char::is_alphanumeric));
            ensure!(!from_windows, "{}, where `/` must part the folders", named());
            let name = pattern.trim().trim_end_matches('/');
            let (name, is_negated) = name.strip_prefix('!').map_or((name, false), |name| (name, true));
            let anchored =
                if name.contains('/') { name.trim_start_matches('/').to_owned() } else { format!("**/{name}") };
            // An accent is one character or two, as the editor and the file system each see fit.
            let spellings = [precompose, decompose].map(|spell| spell(anchored.as_str().into()).into_owned());
            for glob in BTreeSet::from(spellings).into_iter().flat_map(|name| [format!("{name}/**"), name]) {
                let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                set.add(glob.map_err(|error| anyhow!("{}: {}", named(), error.kind()))?);
                negated.push(is_negated);
            }
        }
        Ok(Self { globs: set.build().ok().context("`ignore` has too many patterns, or too intricate ones")?, negated })
    }

    pub fn is_match(&self, path: &str) -> bool {
        self.globs.matches(path).into_iter().max().is_some_and(|last| !self.negated[last])
    }
}
