//! The trees that the experiments run on, each made from the code before and after a change.

use anyhow::Result;

use crate::{
    judge::experiments::sides::{self, Side},
    layout, lines,
    model::{Change, FileKind, Oid, Passage, Version, id_of},
    paths,
    repo::Objects,
};

pub struct Variants<'a> {
    objects: &'a Objects,
    /// The files that differ and can alter a result. All others are as in `new` in every variant.
    pub changes: Vec<Change>,
    pub new: Oid,
    pub old: Oid,
    pub old_tests_on_new_code: Oid,
    pub new_tests_on_old_code: Oid,
}

/// One hunk of source, and its file without it.
pub struct Hunk {
    pub passage: Passage,
    file: Option<Version>,
    /// Which lines of which old text stood in its place.
    replaced: (Option<Version>, std::ops::Range<usize>),
}

impl<'a> Variants<'a> {
    pub fn new(objects: &'a Objects, base: Oid, new: Oid) -> Result<Self> {
        let mut changes = objects.diff(base, new)?;
        let is_submodule = |version: &Version| version.kind == FileKind::Submodule;
        changes
            .retain(|it| paths::affects_checks(&it.path) && ![it.before, it.after].iter().flatten().any(is_submodule));
        let with = |version: &dyn Fn(&Change) -> Result<Option<Version>>| {
            let files: Result<Vec<_>> = changes.iter().map(|it| Ok((it.path.as_str(), version(it)?))).collect();
            objects.edit_tree(new, files?)
        };
        let old = with(&|change| Ok(change.before))?;
        let old_tests_on_new_code = with(&|change| mixed(objects, &change.path, change.after, change.before))?;
        let new_tests_on_old_code = with(&|change| mixed(objects, &change.path, change.before, change.after))?;
        Ok(Self { objects, changes, new, old, old_tests_on_new_code, new_tests_on_old_code })
    }

    /// The hunks that change more than layout in the source outside the tests, the largest first.
    pub fn hunks(&self) -> Result<Vec<Hunk>> {
        let mut hunks = Vec::new();
        for Change { path, before, after } in self.objects.diff(self.new_tests_on_old_code, self.new)? {
            let (old, new) = (self.objects.content(before), self.objects.content(after));
            if !paths::is_source(&path) || paths::is_generated(&path, &new) || layout::same_code(&path, &old, &new) {
                continue;
            }
            let (old, new) = (lines::split(&old), lines::split(&new));
            for (was, is) in lines::differences(&old, &new) {
                if !layout::same_code(&path, &old[was.clone()].concat(), &new[is.clone()].concat()) {
                    let passage = Passage { path: path.clone(), version: id_of(after), lines: is };
                    hunks.push(Hunk { passage, file: after, replaced: (before, was) });
                }
            }
        }
        hunks.sort_by_key(|hunk| std::cmp::Reverse(hunk.passage.lines.len() + hunk.replaced.1.len()));
        Ok(hunks)
    }

    /// The new tree without one hunk.
    pub fn without(&self, Hunk { passage, file, replaced: (before, was) }: &Hunk) -> Result<Oid> {
        let version = match file.zip(*before) {
            Some((file, _)) => {
                let (old, new) = (self.objects.content(*before), self.objects.content(Some(file)));
                let mut text = lines::split(&new);
                text.splice(passage.lines.clone(), lines::split(&old).drain(was.clone()));
                Some(Version { id: self.objects.write_blob(&text.concat())?, ..file })
            }
            None => *before,
        };
        self.objects.edit_tree(self.new, [(passage.path.as_str(), version)])
    }
}

/// A file with the code of one version and the tests of another.
fn mixed(objects: &Objects, path: &str, code: Option<Version>, tests: Option<Version>) -> Result<Option<Version>> {
    match (sides::of(path), code) {
        (Side::Tests, _) => Ok(tests),
        (Side::Both, Some(version)) if tests.is_some() || path.ends_with(".rs") => {
            let texts = [code, tests].map(|version| String::from_utf8(objects.content(version)));
            let [Ok(code_text), Ok(tests_text)] = texts else { return Ok(code) };
            let grafted = sides::graft(path, &code_text, &tests_text);
            // If the two have the same code, blank lines between its tests are no difference.
            if sides::graft(path, &tests_text, &code_text).split_whitespace().eq(code_text.split_whitespace())
                && grafted != code_text
                && tests.is_some()
            {
                return Ok(tests);
            }
            Ok(Some(Version { id: objects.write_blob(grafted.as_bytes())?, ..version }))
        }
        _ => Ok(code),
    }
}
