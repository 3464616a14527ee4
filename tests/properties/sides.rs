//! Putting one version's tests into another version's code.

use git_foreman::judge::experiments::sides::{self, Side, graft};

/// A file's name, and how it writes a piece of code and a piece of tests around a number.
const KINDS: [(&str, &str, &str); 4] = [
    (
        "src/lib.rs",
        "#[cfg(not(test))]\nfn code_N() -> &'static str {\n    \"} #[cfg(test)] é\"\n}\n",
        "#[allow(unused)]\n#[cfg(all(test, unix))]\nmod check_N {\n    #[test]\n    fn a() { let _ = '}'; }\n}\n",
    ),
    ("pyproject.toml", "[tool.code_N]\nname = \"test\"\n", "[tool.pytest.check_N]\naddopts = [\n  \"-q\",\n]\n"),
    ("Cargo.toml", "[dependencies.code_N]\n", "[[test]]\nname = \"check_N\"\n"),
    ("Makefile", "code_N: test\n\tcc a.c\n", "test-check_N:\n\tpytest\n\n\truff\n"),
];

#[test]
fn a_graft_has_the_code_of_one_and_the_tests_of_the_other_in_their_order() {
    let mut rng = fastrand::Rng::with_seed(17);
    for (path, code, tests) in KINDS.into_iter().cycle().take(200) {
        let mut file = || -> String {
            let pieces = 0..rng.usize(..6);
            pieces.map(|_| if rng.bool() { code } else { tests }.replace('N', &rng.u16(..).to_string())).collect()
        };
        let (first, second) = (file(), file());
        let named = |text: &str, name| text.lines().filter(|it| it.contains(name)).collect::<Vec<_>>().join("\n");
        let grafted = graft(path, &first, &second);
        assert_eq!(named(&grafted, "code_"), named(&first, "code_"), "{grafted}");
        assert_eq!(named(&grafted, "check_"), named(&second, "check_"), "{grafted}");
        assert_eq!(graft(path, &first, &first), first);
    }
}

#[test]
fn a_package_takes_its_test_script_and_settings_and_keeps_the_order_of_its_exports() {
    let code =
        r#"{"exports": {"import": "a", "default": "b"}, "scripts": {"build": "new", "test": "true"}, "jest": {}}"#;
    let grafted = graft("package.json", code, r#"{"scripts": {"build": "old", "test": "jest"}}"#);
    assert!(grafted.contains(r#"{"import": "a", "default": "b"}"#) && !grafted.contains(r#""jest":"#), "{grafted}");
    assert!(grafted.contains(r#"{"build":"new","test":"jest"}"#), "{grafted}");
}

#[test]
fn what_decides_the_tests_goes_with_them() {
    let of_tests =
        "conftest.py pytest.ini a/b_test.go testdata/in.txt src/__snapshots__/a.snap jest.config.js run_tests.sh";
    of_tests.split(' ').for_each(|path| assert_eq!(sides::of(path), Side::Tests, "{path}"));
    ["cart.go", "go.mod", "src/latest.py"]
        .into_iter()
        .for_each(|path| assert_eq!(sides::of(path), Side::Code, "{path}"));
}
