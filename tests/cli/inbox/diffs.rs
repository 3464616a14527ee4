//! Diffs as the page gets them.

use serde_json::json;

use crate::support::{
    Repo,
    ui::{Ui, attributes},
};

/// A file's diff with every part loaded and every fold opened.
fn unfolded(ui: &Ui, address: &str) -> String {
    let html = ui.get(address).exits(200).out;
    let pieces = html.split(" data-").enumerate().map(|(index, piece)| {
        let piece = format!("{}{piece}", if index == 0 { "" } else { " data-" });
        let name = ["data-src", "data-load"].into_iter().find(|name| piece.starts_with(&format!(" {name}=")));
        name.map_or(piece.clone(), |name| format!(">{}<i", unfolded(ui, &attributes(&piece, name)[0])))
    });
    pieces.collect()
}

/// The numbered lines of one side, without their markup.
fn side(html: &str, name: &str) -> Vec<(usize, String)> {
    let line = |rest: &str| {
        let code = rest.split_once("<code>").unwrap().1.split_once("</code>").unwrap().0;
        let text = code.split('<').map(|piece| piece.rsplit('>').next().unwrap()).collect();
        (rest.split('"').next().unwrap().parse().unwrap(), text)
    };
    html.split(&format!(" data-{name}=\"")).skip(1).map(line).collect()
}

#[test]
fn the_parts_of_random_diffs_add_up_to_both_versions() {
    let (repo, mut rng) = (Repo::new(), fastrand::Rng::with_seed(6));
    let line = |rng: &mut fastrand::Rng| {
        ["", "é = 1", "  pass", &format!("call({}, x)", rng.u16(..))][rng.usize(..4)].to_owned()
    };
    let versions: Vec<[Vec<String>; 2]> = (0..6)
        .map(|_| {
            let old: Vec<String> = (0..rng.usize(1..400)).map(|_| line(&mut rng)).collect();
            let mut new = old.clone();
            for _ in 0..rng.usize(1..6) {
                let (start, added) = (rng.usize(..=new.len()), rng.usize(1..150));
                new.splice(start..rng.usize(start..=new.len().min(start + 30)), (0..added).map(|_| line(&mut rng)));
            }
            [old, new]
        })
        .collect();
    let text = |lines: &[String]| lines.join("\n") + "\n";
    versions.iter().enumerate().for_each(|(n, [old, _])| repo.write(&format!("f{n}.py"), &text(old)));
    let agent = repo.agent("s1");
    for (n, [_, new]) in versions.iter().enumerate() {
        agent.writes(&format!("f{n}.py"), &text(new));
    }
    let ui = Ui::start(&repo);
    let addresses = attributes(&ui.card("s1").out, "data-diff");
    for (n, [old, new]) in versions.iter().enumerate() {
        let address = addresses.iter().rfind(|address| address.contains(&format!("f{n}.py"))).unwrap();
        let numbered = |lines: &[String]| (1..).zip(lines.iter().cloned()).collect::<Vec<_>>();
        let split = unfolded(&ui, &format!("{address}&split=true"));
        assert_eq!((side(&split, "old"), side(&split, "new")), (numbered(old), numbered(new)));
        assert_eq!(side(&unfolded(&ui, address), "new"), numbered(new));
    }
}

fn diff_of(old: &str, new: &str) -> crate::support::Ran {
    let repo = Repo::new();
    repo.write("src/a.ts", old);
    repo.agent("s1").writes("src/a.ts", new);
    let ui = Ui::start(&repo);
    ui.get(&attributes(&ui.card("s1").out, "data-diff")[0]).exits(200)
}

#[test]
fn syntax_and_changed_words_are_marked() {
    diff_of("const limit = 10; // max\n", "const limit = 25; // max\n")
        .says("<span class=\"keyword\">const</span>")
        .says("<mark>10</mark>")
        .says("<mark>25</mark>")
        .says("class=\"comment\"");
}

#[test]
fn what_would_not_show_is_spelled_out() {
    diff_of("a\nb\nc\n", "a\r\nb\u{202e}<b>\nc").says("CRLF").says("no newline").says("\\u{202e}").never_says("<b>");
    diff_of("ab\n", "a\u{200b}b\n").says("\\u{200b}");
    let repo = Repo::new();
    repo.agent("s1").writes("data.bin", "\0");
    Ui::start(&repo).card("s1").says("binary file");
}

#[test]
fn formatting_and_minified_lines_are_folded_inside_a_file() {
    let middle = "other();\n".repeat(12);
    let old = format!("call(a, b, c, d, e, f, g);\n{middle}limit = 1;\n");
    let new = format!("call(\n a,\n b,\n c,\n d,\n e,\n f,\n g,\n);\n{middle}limit = 2;\n{}\n", "x=1;".repeat(200));
    diff_of(&old, &new).says("in which only formatting changed").says("limit").says("680 more characters");
}

#[test]
fn a_viewed_mark_outlasts_a_restart_and_clears_when_its_file_changes() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.writes("a.py", "a = 1\n").writes("b.py", "b = 1\n");
    let ui = Ui::start(&repo);
    let page = ui.card("s1").says("<output>0</output> of 2").out;
    for (path, version) in attributes(&page, "data-path").iter().zip(attributes(&page, "data-version")) {
        let repo = &attributes(&page, "data-repo")[0];
        ui.post("viewed", json!({"repo": repo, "card": "s1", "path": path, "version": version, "viewed": true}))
            .exits(200);
    }
    drop(ui);
    let ui = Ui::start(&repo);
    ui.card("s1").says("<output>2</output> of 2").never_says("since you viewed");
    agent.writes("b.py", "b = 1\nc = 2\n").writes("c.py", "c = 1\n");
    ui.card("s1")
        .says("<output>1</output> of 3")
        .says("data-first=\"2\" data-last=\"2\" hidden>changed since you viewed it");
}

#[test]
fn the_tree_joins_folders_that_hold_only_another() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    for path in ["top.py", "lib/shop/cart/a.py", "lib/shop/b.py", "lib-2/c.py"] {
        agent.writes(path, path);
    }
    let page = Ui::start(&repo).card("s1").out;
    let tree = page.split_once("aria-label=\"Files\">").unwrap().1.split_once("class=\"files\"").unwrap().0;
    let names: Vec<&str> = tree.split('<').filter_map(|tag| Some(tag.split_once('>')?.1.trim())).collect();
    assert_eq!(
        names.join(" ").split_whitespace().collect::<Vec<_>>(),
        ["lib-2", "c.py", "lib/shop", "cart", "a.py", "b.py", "top.py"]
    );
}
