//! The versions of files that linking reads.

use std::{
    cell::RefCell,
    collections::{HashMap, VecDeque},
    rc::Rc,
};

use crate::{
    judge::Blobs,
    layout::Syntax,
    model::{Oid, Version, id_of},
    passages::{Difference, Passages},
    repo::Objects,
};

/// How many prepared versions are kept. Commits are read in order, so a few are enough for a range of any length.
const KEPT: usize = 16;

/// A difference of up to this many statements is kept, so that its versions need not be prepared again.
const SMALL: usize = 200;

type Compared = (Syntax, [Option<Oid>; 2]);
type Prepared = ((Syntax, Option<Oid>), Rc<Passages>);

pub struct Contents<'a> {
    pub blobs: &'a dyn Blobs,
    /// The commits' trees. Without them, only the files that commits change are known.
    trees: Option<&'a Objects>,
    /// The latest used first.
    prepared: RefCell<VecDeque<Prepared>>,
    differences: RefCell<HashMap<Compared, Rc<Difference>>>,
}

impl<'a> Contents<'a> {
    pub fn new(blobs: &'a dyn Blobs) -> Self {
        Self { blobs, trees: None, prepared: RefCell::default(), differences: RefCell::default() }
    }

    pub fn with_trees(objects: &'a Objects) -> Self {
        Self { trees: Some(objects), ..Self::new(objects) }
    }

    pub fn bytes(&self, version: Option<Version>) -> Vec<u8> {
        version.and_then(|version| self.blobs.read(version.id)).unwrap_or_default()
    }

    /// Whether this clone knows what a version holds.
    pub fn has(&self, version: Option<Version>) -> bool {
        version.is_none_or(|version| !self.blobs.is_lost(version.id))
    }

    /// A file as a commit has it, if that is known.
    pub fn in_commit(&self, commit: Oid, path: &str) -> Option<Option<Version>> {
        self.in_tree(self.trees?.tree_of(Some(commit)).ok()?, path)
    }

    pub fn in_tree(&self, tree: Oid, path: &str) -> Option<Option<Version>> {
        self.trees.filter(|trees| !trees.is_lost(tree))?.version_at(tree, path).ok()
    }

    pub fn difference(&self, syntax: Syntax, before: Option<Version>, after: Option<Version>) -> Rc<Difference> {
        let (mut known, key) = (self.differences.borrow_mut(), (syntax, [before, after].map(id_of)));
        known.get(&key).cloned().unwrap_or_else(|| {
            let difference = Rc::new(self.of(syntax, before).difference(&self.of(syntax, after)));
            known.extend((difference.size() <= SMALL).then(|| (key, difference.clone())));
            difference
        })
    }

    /// A version, prepared for searching.
    pub fn of(&self, syntax: Syntax, version: Option<Version>) -> Rc<Passages> {
        let (mut prepared, key) = (self.prepared.borrow_mut(), (syntax, id_of(version)));
        let known = prepared.iter().position(|(known, _)| *known == key).and_then(|at| prepared.remove(at));
        let passages = known.map_or_else(|| Rc::new(Passages::new(syntax, &self.bytes(version))), |known| known.1);
        prepared.push_front((key, passages.clone()));
        prepared.truncate(KEPT);
        passages
    }
}
