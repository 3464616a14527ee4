//! Turns absolute paths into the work tree into paths into the copy.

use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;

use crate::repo::{resolved, slashed};

pub struct Relocation {
    /// Each folder that was copied, and its copy. The work tree comes first.
    moves: Vec<(PathBuf, PathBuf)>,
}

impl Relocation {
    pub fn new(root: &Path, copy: &Path) -> Self {
        Self { moves: vec![(root.to_owned(), copy.to_owned())] }
    }

    pub fn add(&mut self, original: PathBuf, copy: PathBuf) {
        self.moves.push((original, copy));
    }

    /// Where the copy has what an absolute path leads to.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        let moved = |path: &Path| self.moves.iter().find_map(|(from, to)| Some(to.join(path.strip_prefix(from).ok()?)));
        moved(path).or_else(|| moved(&resolved(path)))
    }

    /// `None` if it names no such path.
    pub fn bytes(&self, text: &[u8]) -> Option<Vec<u8>> {
        let mut moved: Option<Vec<u8>> = None;
        for (from, to) in &self.moves {
            let native = |path: &Path| path.to_string_lossy().into_owned();
            let mut spellings = vec![(slashed(from), slashed(to)), (native(from), native(to))];
            spellings.dedup();
            for (from, to) in spellings {
                moved = replace(moved.as_deref().unwrap_or(text), &from, &to).or(moved);
            }
        }
        moved
    }

    pub fn text(&self, text: &str) -> String {
        self.bytes(text.as_bytes()).map_or_else(|| text.to_owned(), |moved| moved.to_str_lossy().into_owned())
    }
}

/// Replaces a path where it is not part of another name.
fn replace(text: &[u8], from: &str, to: &str) -> Option<Vec<u8>> {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._-@~".contains(byte);
    let (mut moved, mut done) = (Vec::new(), 0);
    for at in text.find_iter(from) {
        if !text[..at].last().is_some_and(in_name) && !text.get(at + from.len()).is_some_and(in_name) {
            moved.extend([&text[done..at], to.as_bytes()].concat());
            done = at + from.len();
        }
    }
    (done > 0).then(|| [&moved, &text[done..]].concat())
}
