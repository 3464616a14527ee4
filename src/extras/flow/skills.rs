//! Managed skills: the user's library of instructions, of which the lead and every node get an index.

use std::{
    collections::HashMap,
    env, fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use yaml_rust2::{Event, parser::Parser};

use crate::{error::problem, repo::slashed, text};

const MANIFEST: &str = "SKILL.md";
const MAX_NAME: usize = 64;
const MAX_DESCRIPTION: usize = 1024;
const MAX_FILES: usize = 1000;
const MAX_BYTES: u64 = 32 << 20;
/// What tools leave in a folder by themselves. It is not copied, and does not change a skill's hash.
const IGNORED: [&str; 4] = [".git", ".DS_Store", "Thumbs.db", "__pycache__"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Its `SKILL.md`.
    pub path: PathBuf,
    /// Covers every file in its folder, since the instructions may point to those.
    pub hash: String,
}

/// `foreman/skills` in the user's configuration directory.
pub fn library() -> Result<PathBuf> {
    let variable = |name: &str| env::var_os(name).map(PathBuf::from).filter(|dir| dir.is_absolute());
    let config = variable("XDG_CONFIG_HOME")
        .or_else(|| variable("APPDATA").filter(|_| cfg!(windows)))
        .or_else(|| Some(env::home_dir()?.join(".config")));
    Ok(config
        .with_context(|| problem!("there is no home directory"; "set XDG_CONFIG_HOME"))?
        .join("foreman")
        .join("skills"))
}

/// Every skill, by name. One that is invalid is an error, as a session must not start without it unnoticed.
pub fn load() -> Result<Vec<Skill>> {
    let library = library()?;
    let folders = match entries(&library) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.with_context(|| format!("cannot read {}", library.display()))?,
    };
    let load_one = |dir: &PathBuf| {
        let folder = dir.file_name().unwrap_or_default().to_string_lossy();
        let named = read(dir).and_then(|skill| {
            ensure!(skill.name == folder, "its name is {:?}, which is not its folder's", skill.name);
            Ok(skill)
        });
        let way_out = format!("repair it, or run `git foreman flow skills rm {}`", text::shell_word(&folder));
        named.with_context(|| problem!("the skill in {} is invalid", dir.display(); "{way_out}"))
    };
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    folders.iter().filter(|path| !path.is_file() && !is_hidden(path)).map(load_one).collect()
}

/// What a session's first prompt says about `skills`: nothing if there are none.
pub fn index(skills: &[Skill]) -> String {
    if skills.is_empty() {
        return String::new();
    }
    let entry = |skill: &Skill| format!("- {}: {} ({})\n", skill.name, skill.description, skill.path.display());
    let listed: String = skills.iter().map(entry).collect();
    format!("The user keeps these skills. Where one fits your task, read its file and follow it.\n{listed}")
}

/// Copies the skill in `dir` into the library. One that is there already is never overwritten.
pub fn add(dir: &Path) -> Result<Skill> {
    let skill = read(dir).with_context(|| format!("{} is not a valid skill", dir.display()))?;
    let library = library()?;
    let target = library.join(&skill.name);
    if target.symlink_metadata().is_ok() {
        let name = &skill.name;
        return read(&target).ok().filter(|present| present.hash == skill.hash).with_context(|| {
            problem!("a different skill named {name} exists already"; "run `git foreman flow skills rm {name}` first")
        });
    }
    let files = files(dir)?;
    let copy = || -> io::Result<()> {
        fs::create_dir_all(&library)?;
        // Hidden, so that half a copy is never taken for a skill.
        let staged = tempfile::Builder::new().prefix(".new").tempdir_in(&library)?;
        for file in &files {
            let to = staged.path().join(file);
            to.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::copy(dir.join(file), to)?;
        }
        fs::rename(staged.path(), &target)
    };
    copy().with_context(|| format!("cannot write to {}", library.display()))?;
    read(&target)
}

/// Deletes a skill from the library, valid or not. Of a linked one, only the link goes.
pub fn remove(name: &str) -> Result<()> {
    let found = entries(&library()?).unwrap_or_default().into_iter().find(|dir| dir.file_name() == Some(name.as_ref()));
    let dir = found.with_context(|| problem!("there is no skill named {name:?}"; "see `git foreman flow skills`"))?;
    fs::remove_dir_all(&dir).with_context(|| format!("cannot remove {}", dir.display()))
}

fn read(dir: &Path) -> Result<Skill> {
    let path = dir.join(MANIFEST);
    ensure!(path.is_file(), "it has no {MANIFEST}");
    let mut listing = String::new();
    for file in files(dir)? {
        let content = fs::read(dir.join(&file)).with_context(|| format!("cannot read {}", file.display()))?;
        listing += &format!("{} {}\0", text::digest(&content), slashed(&file));
    }
    let fields = front_matter(&text::decode(&fs::read(&path)?))?;
    let field = |key: &str| {
        let value = fields.get(key).map(|value| text::clip(value, usize::MAX)).filter(|value| !value.is_empty());
        value.with_context(|| format!("the front matter of {MANIFEST} has no `{key}`"))
    };
    let (name, description) = (field("name")?, field("description")?);
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    ensure!(
        name.len() <= MAX_NAME && name.split('-').all(is_word),
        "its name {name:?} must be lower-case words joined by hyphens, in at most {MAX_NAME} characters"
    );
    ensure!(description.chars().count() <= MAX_DESCRIPTION, "its description is over {MAX_DESCRIPTION} characters");
    Ok(Skill { name, description, path, hash: text::digest(listing.as_bytes()) })
}

/// The top-level keys that have plain values. YAML is read as events, so aliases are never expanded.
fn front_matter(manifest: &str) -> Result<HashMap<String, String>> {
    let lines: Vec<&str> = manifest.trim_start().lines().collect();
    let is_fence = |line: &&str| line.trim_end() == "---";
    let fenced = lines.split_first().filter(|(first, _)| is_fence(first));
    let yaml = fenced.and_then(|(_, rest)| Some(rest[..rest.iter().position(is_fence)?].join("\n")));
    let yaml = yaml.with_context(|| {
        format!("{MANIFEST} must begin with front matter: `name:` and `description:` between two `---` lines")
    })?;
    let (mut parser, mut depth, mut members) = (Parser::new_from_str(&yaml), 0, Vec::new());
    loop {
        let (event, _) = parser.next_token().with_context(|| format!("the front matter of {MANIFEST} is not YAML"))?;
        match event {
            Event::StreamEnd => break,
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => {
                depth -= 1;
                members.extend((depth == 1).then(String::new));
            }
            Event::Scalar(value, ..) if depth == 1 => members.push(value),
            Event::Alias(_) if depth == 1 => members.push(String::new()),
            _ => {}
        }
    }
    Ok(members.as_chunks().0.iter().map(|[key, value]| (key.clone(), value.clone())).collect())
}

/// The files below `dir`, relative to it and in order.
fn files(dir: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut folders, mut bytes) = (Vec::new(), vec![dir.to_owned()], 0);
    while let Some(folder) = folders.pop() {
        for path in entries(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let (metadata, relative) = (path.symlink_metadata()?, path.strip_prefix(dir)?.to_owned());
            if metadata.is_dir() {
                folders.push(path);
            } else if metadata.is_file() {
                bytes += metadata.len();
                found.push(relative);
            } else {
                bail!("{} is a symlink or a special file; a skill holds only plain files", relative.display());
            }
        }
        let is_small = found.len() <= MAX_FILES && bytes <= MAX_BYTES;
        ensure!(is_small, "it holds more than {MAX_FILES} files or {} MiB", MAX_BYTES >> 20);
    }
    Ok(found)
}

fn entries(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| !IGNORED.iter().any(|name| path.ends_with(name)));
    paths.sort();
    Ok(paths)
}
