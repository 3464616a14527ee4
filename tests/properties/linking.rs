//! A session's change is found in commits that hold it, and in no others; an alteration of it is noticed.

use std::{cell::RefCell, collections::HashMap};

use fastrand::Rng;
use git_foreman::{
    gate::{
        lapse,
        link::{Contents, Linker},
    },
    judge::Blobs,
    lines,
    model::{Assessment, Change, FileChange, FileKind, Oid, Segment, Version},
    repo::history::Commit,
    text,
};

use crate::seeds;

#[derive(Default)]
struct Store(RefCell<HashMap<Oid, Vec<u8>>>);

impl Blobs for Store {
    fn read(&self, id: Oid) -> Option<Vec<u8>> {
        self.0.borrow().get(&id).cloned()
    }

    fn is_lost(&self, _: Oid) -> bool {
        false
    }
}

impl Store {
    fn put(&self, content: String) -> Option<Version> {
        let id = text::digest(content.as_bytes()).parse().unwrap();
        self.0.borrow_mut().insert(id, content.into_bytes());
        Some(Version { id, kind: FileKind::Plain })
    }
}

/// Part of a file, before and after the session.
#[derive(Clone)]
struct Block {
    before: String,
    after: String,
}

/// Like real code, a third of it is lines that occur all over the file.
fn code(rng: &mut Rng, lines: usize) -> String {
    let line = |index| match rng.u8(..9) {
        common @ 0..3 if index > 0 => ["}\n", "\n", "    return Ok(());\n"][usize::from(common)].to_owned(),
        _ => format!("    let value_{} = compute({});\n", rng.u32(..), rng.u16(..)),
    };
    (0..lines).map(line).collect()
}

/// Odd blocks are the session's. The even ones between them begin and end with lines of their own.
fn story(rng: &mut Rng) -> Vec<Block> {
    let block = |index: usize| {
        let sizes = [(0, 1), (1, 1), (1, 0), (0, 12), (12, 0), (3, 5), (9, 9), (0, 3)][rng.usize(..8)];
        match index % 2 {
            0 => {
                let length = rng.usize(1..8);
                let kept = code(rng, length) + &code(rng, 1);
                Block { before: kept.clone(), after: kept }
            }
            _ => Block { before: code(rng, sizes.0), after: code(rng, sizes.1) },
        }
    };
    (0..7).map(block).collect()
}

fn before(blocks: &[Block]) -> String {
    blocks.iter().map(|block| block.before.as_str()).collect()
}

fn after(blocks: &[Block]) -> String {
    blocks.iter().map(|block| block.after.as_str()).collect()
}

fn assessment(blocks: &[Block], store: &Store) -> Assessment {
    let (old, new) = (before(blocks), after(blocks));
    let (old_lines, new_lines) = (lines::split(old.as_bytes()), lines::split(new.as_bytes()));
    let segment = Segment {
        hunks: lines::hunks(&old_lines, &new_lines, &lines::differences(&old_lines, &new_lines)),
        lines: (old_lines.len(), new_lines.len()),
        before: store.put(old.clone()),
        after: store.put(new.clone()),
        via: Vec::new(),
        at: Default::default(),
    };
    let file = FileChange { path: "a.rs".to_owned(), segments: vec![segment], ..FileChange::default() };
    Assessment { files: vec![file], ..Assessment::default() }
}

/// Someone else replaces, removes or adds lines, in blocks that the session left alone.
fn edit_elsewhere(blocks: &[Block], rng: &mut Rng) -> Vec<Block> {
    let mut edited = blocks.to_vec();
    for block in edited.iter_mut().step_by(2) {
        let mut lines: Vec<String> = block.before.split_inclusive('\n').map(str::to_owned).collect();
        let at = rng.usize(..lines.len());
        match rng.u8(..4) {
            0 => lines[at] = code(rng, 1),
            1 => drop(lines.remove(at)),
            2 => lines.insert(at, code(rng, 3)),
            _ => {}
        }
        *block = Block { before: lines.concat(), after: lines.concat() };
    }
    edited
}

fn is_linked(assessment: &Assessment, old: String, new: String, on_branch: bool, store: &Store) -> bool {
    let change = Change { path: "a.rs".to_owned(), before: store.put(old), after: store.put(new) };
    let commits = [Commit { id: change.after.unwrap().id, parents: Vec::new(), changes: vec![change] }];
    let contents = Contents::new(store);
    Linker::new(&commits, &contents).link(assessment, on_branch).is_some()
}

fn is_altered(assessment: &Assessment, content: String, store: &Store) -> bool {
    let file = &assessment.files[0];
    !lapse::alterations(file, &[file.segments[0].before], store.put(content), &Contents::new(store)).is_empty()
}

#[test]
fn a_change_is_found_intact_on_any_base_and_among_other_edits() {
    for (seed, mut rng) in seeds(300) {
        let (blocks, store) = (story(&mut rng), Store::default());
        let (assessment, moved) = (assessment(&blocks, &store), edit_elsewhere(&blocks, &mut rng));
        assert!(is_linked(&assessment, before(&moved), after(&moved), false, &store), "rebased, seed {seed}");
        assert!(is_linked(&assessment, before(&blocks), after(&moved), false, &store), "mixed, seed {seed}");
        assert!(!is_altered(&assessment, after(&moved), &store), "seed {seed}");
        assert!(!is_altered(&assessment, after(&moved).replace('\n', "\r\n"), &store), "CRLF, seed {seed}");
    }
}

#[test]
fn other_edits_to_the_same_file_are_not_the_sessions() {
    for (seed, mut rng) in seeds(300) {
        let (blocks, store) = (story(&mut rng), Store::default());
        let (assessment, moved) = (assessment(&blocks, &store), edit_elsewhere(&blocks, &mut rng));
        if before(&moved) != before(&blocks) {
            assert!(!is_linked(&assessment, before(&blocks), before(&moved), false, &store), "elsewhere, seed {seed}");
            assert!(
                !is_linked(&assessment, after(&blocks), after(&moved), true, &store),
                "after it shipped, seed {seed}"
            );
        }
    }
}

#[test]
fn any_part_of_a_change_is_found_and_is_no_alteration() {
    for (seed, mut rng) in seeds(300) {
        let (blocks, store) = (story(&mut rng), Store::default());
        let (assessment, chosen) = (assessment(&blocks, &store), 1 + 2 * rng.usize(..3));
        let part: String = blocks
            .iter()
            .enumerate()
            .map(|(at, block)| if at == chosen { &*block.after } else { &block.before })
            .collect();
        assert!(is_linked(&assessment, before(&blocks), part.clone(), true, &store), "seed {seed}");
        assert!(!is_altered(&assessment, part, &store), "seed {seed}");
    }
}

#[test]
fn changing_any_line_that_the_session_wrote_is_noticed() {
    for (seed, mut rng) in seeds(300) {
        let (blocks, store) = (story(&mut rng), Store::default());
        let assessment = assessment(&blocks, &store);
        let written: Vec<usize> = assessment.files[0].segments[0]
            .hunks
            .iter()
            .flat_map(|hunk| hunk.new.range.0..hunk.new.range.0 + hunk.new.range.1)
            .collect();
        let Some(line) = rng.choice(written) else { continue };
        let altered: String = after(&blocks)
            .split_inclusive('\n')
            .enumerate()
            .map(|(at, text)| if at == line { "evil();\n" } else { text })
            .collect();
        assert!(is_linked(&assessment, before(&blocks), altered.clone(), true, &store), "seed {seed}");
        assert!(is_altered(&assessment, altered, &store), "seed {seed}");
    }
}
