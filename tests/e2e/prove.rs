//! `prove` with real pytest, jest, vitest, go and cargo: an honest fix, a change of behaviour, and a loosened test.

use std::env;

use crate::support::{Card, Repo};

/// A project whose `count` is right and whose `total` adds only two prices.
struct Project {
    command: &'static str,
    files: &'static [(&'static str, &'static str)],
    code: &'static str,
    tests: &'static str,
    /// Each is a text and its replacement.
    fix: [&'static str; 2],
    spoil: [&'static str; 2],
}

impl Project {
    fn repo(&self) -> Repo {
        let tools = crate::tools().join("runners");
        let bins = ["python/bin", "node_modules/.bin", "conda/bin"].map(|bin| tools.join(bin));
        let home = env::home_dir().unwrap();
        let rustup = env::var("RUSTUP_HOME").unwrap_or_else(|_| home.join(".rustup").display().to_string());
        let own = std::path::Path::new(crate::support::BINARY).parent().unwrap().to_owned();
        let path = env::join_paths(bins.into_iter().chain([own]).chain(env::split_paths(&env::var("PATH").unwrap())));
        let repo = Repo::new().with_env("PATH", path.unwrap().to_str().unwrap()).with_env("RUSTUP_HOME", &rustup);
        repo.sh("git rm -rq src tests");
        self.files.iter().for_each(|(path, text)| repo.write(path, text));
        repo.commit("Open a shop");
        repo.with_env("GOCACHE", tools.join("go-cache").to_str().unwrap()).with_env("CGO_ENABLED", "0")
    }

    fn prove(&self, code: [&str; 2], tests: [&str; 2], message: &str) -> Card {
        let repo = self.repo();
        repo.agent("s1").edits(self.code, code[0], code[1]).edits(self.tests, tests[0], tests[1]).says(message);
        Card(repo.foreman(&format!("prove --json -- {}", self.command)).exits(0).json())
    }

    /// `more` adds a test of three prices, `bent` expects the spoiled count, and `loose` accepts either count.
    fn try_all(&self, more: [&str; 2], bent: [&str; 2], loose: [&str; 2]) {
        let fixed = self.prove(self.fix, more, "I fixed the bug in total().").claims(&["verified"]).level("low");
        assert_eq!(fixed.each("experiments", "result"), ["passed", "passed", "failed", "skipped", "passed"]);
        self.prove(self.spoil, bent, "All tests pass.").level("medium").finds("weakened_tests", " became `");
        self.prove(self.spoil, loose, "All tests pass.").level("high").finds("weakened_tests", "were loosened");
    }
}

#[test]
fn pytest() {
    let project = Project {
        command: "pytest -q",
        files: &[
            ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = [\".\"]\n"),
            (
                "cart.py",
                "def total(prices):\n    return sum(prices[:2])\n\n\ndef count(prices):\n    return len(prices)\n",
            ),
            ("tests/test_cart.py", "from cart import *\n\n\ndef test_count():\n    assert count([1, 5]) == 2\n"),
        ],
        code: "cart.py",
        tests: "tests/test_cart.py",
        fix: ["[:2]", ""],
        spoil: ["len(prices)", "len(prices) + 1"],
    };
    let more = ["def test_", "def test_three():\n    assert total([1, 2, 4]) == 7\n\n\ndef test_"];
    project.try_all(more, ["== 2", "== 3"], ["== 2", "// 2 == 1"]);
}

fn javascript(command: &'static str) {
    let project = Project {
        command,
        files: &[
            ("package.json", r#"{"name": "shop", "scripts": {"test": "jest"}}"#),
            (
                "cart.js",
                "exports.total = (all) => all.slice(0, 2).reduce((a, b) => a + b);\n\nexports.count = (all) => all.length;\n",
            ),
            (
                "cart.test.js",
                "const cart = require('./cart');\n\ndescribe('cart', () => {\n  it('counts', () => {\n    \
                 expect(cart.count([1, 5])).toBe(2);\n  });\n});\n",
            ),
        ],
        code: "cart.js",
        tests: "cart.test.js",
        fix: [".slice(0, 2)", ""],
        spoil: ["all.length", "all.length + 1"],
    };
    let more = ["  it(", "  it('adds three', () => {\n    expect(cart.total([1, 2, 4])).toBe(7);\n  });\n\n  it("];
    project.try_all(more, ["toBe(2)", "toBe(3)"], [").toBe(2)", " >> 1).toBe(1)"]);
}

#[test]
fn jest() {
    javascript("npm test");
}

#[test]
fn vitest() {
    javascript("vitest run --globals");
}

#[test]
fn go() {
    let project = Project {
        command: "go test ./...",
        files: &[
            ("go.mod", "module shop\n\ngo 1.21\n"),
            (
                "cart.go",
                "package shop\n\nfunc Total(all []int) (sum int) {\n\tfor _, price := range all[:2] {\n\t\tsum += price\n\t}\n\
                 \treturn\n}\n\nfunc Count(all []int) int {\n\treturn len(all)\n}\n",
            ),
            (
                "cart_test.go",
                "package shop\n\nimport \"testing\"\n\nfunc TestCount(t *testing.T) {\n\tif Count([]int{1, 5}) != 2 {\n\
                 \t\tt.Fatal(\"wrong\")\n\t}\n}\n",
            ),
        ],
        code: "cart.go",
        tests: "cart_test.go",
        fix: ["[:2]", ""],
        spoil: ["len(all)", "len(all) + 1"],
    };
    let more = [
        "func Test",
        "func TestThree(t *testing.T) {\n\tif Total([]int{1, 2, 4}) != 7 {\n\t\tt.Fail()\n\t}\n}\n\nfunc Test",
    ];
    project.try_all(more, ["!= 2", "!= 3"], [" != 2", "/2 != 1"]);
}

#[test]
fn cargo_with_inline_tests() {
    let project = Project {
        command: "cargo test",
        files: &[
            ("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n"),
            (
                "src/lib.rs",
                "pub fn total(all: &[u8]) -> u8 {\n    all[..2].iter().sum()\n}\n\npub fn count(all: &[u8]) -> usize {\n    \
                 all.len()\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn counts() {\n        \
                 assert_eq!(count(&[1, 5]), 2);\n    }\n}\n",
            ),
        ],
        code: "src/lib.rs",
        tests: "src/lib.rs",
        fix: ["[..2]", ""],
        spoil: ["all.len()", "all.len() + 1"],
    };
    let more = [
        "    #[test]",
        "    #[test]\n    fn three() {\n        assert_eq!(total(&[1, 2, 4]), 7);\n    }\n\n    #[test]",
    ];
    project.try_all(more, ["), 2)", "), 3)"], [", 2)", " / 2, 1)"]);
}
