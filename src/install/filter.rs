//! The git filter, set up so that it displaces no other.
//!
//! A file has one filter, and a later rule or a nearer file wins. So our rule goes at the top of the user's global
//! attributes, where all of theirs outrank it. Git ignores it in a repository that does not configure the driver.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{
    Step,
    backup::{Backups, block},
};
use crate::{
    cache,
    error::problem,
    repo::{FILTER_PROCESS, Location, files_in, resolved},
    store::home::Home,
    text,
};

const DRIVER: &str = "the git filter";
const ITS_RULE: &str = "the git filter's rule";
const RULE: &str = "# Keep this first, so that your own rules win. It acts only where `init --filter` was run.\n\
    * filter=foreman";
const BOM: &str = "\u{feff}";

/// What `git foreman filter --probe` prints.
pub const READY: &str = "ready";

/// Git fails if a filter does not answer its handshake. So if ours cannot run, the shell answers and offers nothing.
const PROCESS: &str = "exec 2>/dev/null; test \"$(git-foreman filter --probe </dev/null)\" = ready \
    && exec git-foreman filter; printf 0015git-filter-server000dversion=200000000; cat >/dev/null";

/// A repository that relies on our rule in an attributes file.
#[derive(Serialize, Deserialize)]
struct Reliance {
    config: PathBuf,
    attributes: PathBuf,
}

fn config_file(location: &Location) -> PathBuf {
    location.common_dir.join("config")
}

fn driver_in(config: &Path, location: &Location) -> Option<String> {
    location.git().args(["config", "--file"]).args([config]).args([FILTER_PROCESS]).text().ok()
}

pub(super) fn is_wanted(location: &Location) -> bool {
    driver_in(&config_file(location), location).is_some()
}

fn configure(location: &Location, args: [&str; 2]) -> Result<()> {
    location.git().args(["config", "--local"]).args(args).bytes().map(drop)
}

/// The user's global attributes file, as this repository sees it.
pub(super) fn attributes_file(location: &Location) -> Result<PathBuf> {
    let set = location.git().args(["config", "--type=path", "core.attributesFile"]).text().ok();
    let xdg = env::var_os("XDG_CONFIG_HOME").filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let default = xdg.or_else(|| Some(env::home_dir()?.join(".config"))).map(|dir| dir.join("git/attributes"));
    let file = set.map(|file| location.root.join(file)).or(default).context("there is no home directory")?;
    ensure!(
        !file.exists() || file.is_file(),
        problem!("core.attributesFile names {}, which cannot hold a rule", file.display(); "unset it, or name a file")
    );
    Ok(file)
}

fn rules_in(file: &Path) -> String {
    text::decode(&fs::read(file).unwrap_or_default()).into_owned()
}

fn names_filter(rules: &str) -> bool {
    let rules = rules.lines().filter(|line| !line.trim_start().starts_with('#'));
    rules.flat_map(|line| line.split_whitespace().skip(1)).any(|attribute| attribute.starts_with("filter="))
}

/// The system's attributes rank below the user's, so a filter that is named there would lose to ours.
pub(super) fn system_file_with_filter(location: &Location) -> Option<PathBuf> {
    // Before 2.42, git cannot say where the file is.
    let usual = || env::var_os("GIT_ATTR_NOSYSTEM").is_none().then(|| "/etc/gitattributes".to_owned());
    let file = location.git().args(["var", "GIT_ATTR_SYSTEM"]).text().ok().or_else(usual);
    file.map(PathBuf::from).filter(|file| names_filter(&rules_in(file)))
}

/// Whether a filter is named above our rule, and so loses to it. `None` if our rule is not there.
pub(super) fn displaces_in(file: &Path) -> Option<bool> {
    rules_in(file).split_once(block::START).map(|(above, _)| names_filter(above))
}

fn with_rule_first(rules: &str) -> String {
    let theirs = block::without(rules).unwrap_or_else(|| rules.to_owned());
    let (bom, theirs) = theirs.strip_prefix(BOM).map_or(("", theirs.as_str()), |rest| (BOM, rest));
    format!("{bom}{}\n{RULE}\n{}\n{theirs}", block::START, block::END)
}

fn add_rule(file: &Path, location: &Location, home: &Home) -> Result<bool> {
    if let Some(system) = system_file_with_filter(location) {
        bail!(problem!(
            "{} names a filter, which ours would displace", system.display();
            "move that rule to your own attributes, or record with `git foreman watch`"
        ));
    }
    let changed =
        Backups(home.folder("installed")?).edit(file, |rules| Ok(with_rule_first(rules.unwrap_or_default())))?;
    let reliance = serde_json::to_vec(&Reliance { config: config_file(location), attributes: resolved(file) })?;
    cache::replace(&home.folder("filters")?.join(text::short_digest([text::decode(&reliance)])), &reliance)?;
    Ok(changed)
}

pub fn install(location: &Location, home: &Home) -> Vec<Step> {
    let config = config_file(location);
    let rule = match attributes_file(location) {
        Ok(file) => Step::of(file.clone(), ITS_RULE, add_rule(&file, location, home)),
        Err(error) => Step::of(config.clone(), DRIVER, Err(error)),
    };
    if matches!(rule, Step::Failed { .. }) {
        return vec![rule];
    }
    let is_new = driver_in(&config, location).as_deref() != Some(PROCESS);
    vec![Step::of(config, DRIVER, configure(location, [FILTER_PROCESS, PROCESS]).map(|()| is_new)), rule]
}

fn remove_rule(file: &Path, home: &Home) -> Result<bool> {
    Backups(home.folder("installed")?).undo(file, |rules| {
        Ok(block::without(rules).map_or(Some(rules.to_owned()), |rest| (!rest.is_empty()).then_some(rest)))
    })
}

pub fn uninstall(location: &Location, home: &Home) -> Vec<Step> {
    if !is_wanted(location) {
        return Vec::new();
    }
    let (config, removed) = (config_file(location), configure(location, ["--remove-section", "filter.foreman"]));
    let mut steps = vec![Step::of(config.clone(), DRIVER, removed.map(|()| true))];
    // `core.attributesFile` may have named another file at `init`.
    let mut files: Vec<PathBuf> = attributes_file(location).iter().map(|file| resolved(file)).collect();
    let mut needed = Vec::new();
    for marker in files_in(&home.dir.join("filters")) {
        match fs::read(&marker).ok().and_then(|bytes| serde_json::from_slice::<Reliance>(&bytes).ok()) {
            Some(other) if driver_in(&other.config, location).is_some() => needed.push(other.attributes),
            Some(own) if own.config == config => {
                files.push(own.attributes);
                fs::remove_file(marker).ok();
            }
            _ => {}
        }
    }
    let unneeded = files.into_iter().filter(|file| !needed.contains(file));
    steps.extend(unneeded.map(|file| Step::of(file.clone(), ITS_RULE, remove_rule(&file, home))));
    steps
}
