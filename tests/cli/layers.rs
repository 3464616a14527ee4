//! Imports between the modules of `src/` point one way.

use std::{fs, path::Path};

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const ABOVE_THE_CORE: [&str; 4] = ["extras", "cli", "hook", "main"];

/// One file's use of a top-level module.
#[derive(Debug)]
struct Import {
    /// Below `src/`.
    file: String,
    from: String,
    to: String,
}

/// The top-level modules that a source names through `crate::`.
fn modules_named(source: &str) -> Vec<&str> {
    fn name(text: &str) -> &str {
        text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
    }
    let mut names = Vec::new();
    for path in source.split("crate::").skip(1) {
        names.push(name(path));
        let mut depth = 0;
        for (at, c) in path.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => names.push(name(&path[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

fn imports() -> Vec<Import> {
    let src = Path::new(ROOT).join("src");
    let (mut pending, mut imports) = (vec![src.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let file = path.strip_prefix(&src).unwrap().to_string_lossy().replace('\\', "/");
            let from = file.split(['/', '.']).next().unwrap();
            for to in modules_named(&fs::read_to_string(&path).unwrap()) {
                imports.push(Import { file: file.clone(), from: from.to_owned(), to: to.to_owned() });
            }
        }
    }
    imports
}

fn assert_none(is_wrong: impl Fn(&Import) -> bool) {
    let wrong: Vec<String> = imports().into_iter().filter(is_wrong).map(|it| it.file + " imports " + &it.to).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_form_of_import_is_read() {
    let source = "use crate::{\n    a::{b, c},\n    d,\n};\nuse crate::e::{f, g};\nfn h() { crate::i::j(k, l) }";
    assert_eq!(modules_named(source), ["a", "d", "e", "i"]);
}

#[test]
fn the_core_imports_no_extra_and_no_entry_point() {
    let is_above = |module: &str| ABOVE_THE_CORE.contains(&module);
    assert_none(|import| !is_above(&import.from) && is_above(&import.to));
}

#[test]
fn no_module_imports_from_a_later_row_of_the_architecture_page() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let first_cells = Regex::new(r"(?m)^\| (`[^|]+`) \|").unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Layers")).unwrap();
    let rows: Vec<String> = first_cells.captures_iter(section).map(|row| row[1].to_owned()).collect();
    let row = |module: &str| rows.iter().position(|row| row.contains(&format!("`{module}`")));
    assert!(row("model").unwrap() < row("cli").unwrap());
    assert_none(|import| row(&import.from).zip(row(&import.to)).is_some_and(|(from, to)| from < to));
}
