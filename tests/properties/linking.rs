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
    passages,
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
        hunks: passages::hunks("a.rs", old.as_bytes(), new.as_bytes(), &lines::differences(&old_lines, &new_lines)),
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
    let commits = [Commit::new(change.after.unwrap().id, Vec::new(), vec![change])];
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
        // A blank line is layout, so code in its place at either end of a passage stands beside the passage.
        if after(&blocks).lines().nth(line) == Some("") {
            continue;
        }
        let altered: String = after(&blocks)
            .split_inclusive('\n')
            .enumerate()
            .map(|(at, text)| if at == line { "evil();\n" } else { text })
            .collect();
        assert!(is_linked(&assessment, before(&blocks), altered.clone(), true, &store), "seed {seed}");
        assert!(is_altered(&assessment, altered.clone(), &store), "seed {seed}:\n{}\n{altered}", before(&blocks));
    }
}

/// The same session, as a record of the first format has it.
fn without_statements(mut assessment: Assessment) -> Assessment {
    for hunk in &mut assessment.files[0].segments[0].hunks {
        (hunk.bare, hunk.sketch) = Default::default();
    }
    assessment
}

fn formatted(code: &str) -> String {
    code.replace("    ", "\t").replace("compute(", "compute(\n").replace(" = ", "=").replace("\n\n", "\n")
}

#[test]
fn a_formatter_neither_hides_a_change_nor_alters_it_nor_makes_it() {
    for (seed, mut rng) in seeds(100) {
        let (blocks, store) = (story(&mut rng), Store::default());
        let (assessment, old, new) = (assessment(&blocks, &store), before(&blocks), after(&blocks));
        assert!(is_linked(&assessment, old.clone(), formatted(&new), false, &store), "seed {seed}");
        assert!(!is_altered(&assessment, formatted(&new), &store), "seed {seed}");
        assert!(!is_linked(&assessment, old.clone(), formatted(&old), true, &store), "never committed, seed {seed}");
        assert!(!is_linked(&assessment, formatted(&new), formatted(&new) + "\n", true, &store), "shipped, seed {seed}");
    }
}

#[test]
fn a_line_inserted_among_written_ones_is_noticed_in_records_of_either_format() {
    for (seed, mut rng) in seeds(30) {
        let (old, length, store) = (code(&mut rng, 1), rng.usize(2..20), Store::default());
        let written: Vec<String> = (0..length).map(|_| code(&mut rng, 1)).collect();
        let blocks = [Block { before: old.clone(), after: old.clone() + &written.concat() }];
        let present = assessment(&blocks, &store);
        for at in 1..length {
            let altered = format!("{old}{}evil();\n{}", written[..at].concat(), written[at..].concat());
            assert!(is_altered(&present, formatted(&altered), &store), "seed {seed}, line {at}");
            assert!(is_altered(&without_statements(present.clone()), altered, &store), "seed {seed}, line {at}");
        }
    }
}

#[test]
fn a_record_of_the_first_format_is_linked_by_its_lines() {
    for (seed, mut rng) in seeds(100) {
        let (blocks, store) = (story(&mut rng), Store::default());
        let (assessment, moved) = (without_statements(assessment(&blocks, &store)), edit_elsewhere(&blocks, &mut rng));
        assert!(is_linked(&assessment, before(&moved), after(&moved), false, &store), "seed {seed}");
        assert!(!is_altered(&assessment, after(&moved), &store), "seed {seed}");
    }
}
