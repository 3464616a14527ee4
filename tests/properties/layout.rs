//! What a formatter changes is layout, and nothing else is.

use git_foreman::layout::{self, Syntax, same_code};

use crate::seeds;

#[test]
fn what_formatters_change_is_layout() {
    for (path, old, new) in [
        ("a.py", "def f(a,b = 'x'):\n  return g(a+b)\n", "def f(a, b=\"x\"):\n\treturn g(\n\t\ta + b,\n\t)\n"),
        ("a.py", "if a: b(); c()\n", "if a:\n    b()\n    c()\n"),
        (
            "a.py",
            "x = a and \\\n  b\nfrom m import a, b\n",
            "x = (\n    a\n    and b\n)\nfrom m import (\n    a,\n    b,\n)\n",
        ),
        ("a.py", "def f():\n  '''One.\n\n  Two.\n  '''\n", "def f():\n    \"\"\"One.\n\n    Two.\"\"\"\n"),
        (
            "a.py",
            "x = {'a':[1,2],'b':'it\\'s'}\n",
            "\u{feff}x = {\r\n  \"a\": [1, 2],\r\n  \"b\": \"it's\",\r\n}  # why\r\n",
        ),
        ("a.ts", "const a = 'x'\nlet f = v => v\n;[1].map(f)\n", "const a = \"x\";\nlet f = (v) => v;\n[1].map(f);\n"),
        ("a.js", "function f(){return a&&b}\n", "function f() {\n  return (\n    a &&\n    b\n  );\n}\n"),
        ("a.js", "x = {'k': /['\"]/g, b}\ny = 1\n", "x = {\n  k: /['\"]/g,\n  b,\n};\ny = 1;\n"),
        ("a.jsx", "return <p>Don't</p>\n", "return (\n  <p>\n    Don't\n  </p>\n);\n"),
        (
            "a.rs",
            "fn f<'a>(x:&'a str)->S{S{a:'\"',b:x}}",
            "fn f<'a>(\n x: &'a str,\n) -> S {\n S {\n a: '\"',\n b: x,\n }\n}\n",
        ),
        ("a.go", "func f(){a:=1;\n  g(a)}\n", "func f() {\n\ta := 1\n\tg(a)\n}\n"),
        ("a.yml", "on:\n- a: 'x'\n  b: [1,2]\n", "on:\n    - a: \"x\"\n      b: [1, 2]\n\n# why\n"),
        ("a.yml", "run: |\n  a\n    b\n", "run: |\n    a\n      b\n"),
        ("a.css", "a{color:red}", "a {\n  color: red;\n}\n"),
        ("a.json", "{\"a\":[1,2]}", "{\n  \"a\": [\n    1,\n    2\n  ]\n}\n"),
        ("a.sh", "if a; then\n  b 'x'|c\nfi\n", "if a; then\n\tb \"x\" | c # why\nfi\n"),
    ] {
        assert!(same_code(path, old.as_bytes(), new.as_bytes()), "{path}: {old:?} and {new:?}");
    }
}

#[test]
fn what_changes_the_meaning_is_no_layout() {
    for (path, old, new) in [
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("a.py", "if a: b(); c()\n", "if a: b()\nc()\n"),
        ("a.py", "x = 'a b'\n", "x = 'a  b'\n"),
        ("a.py", "x = '''a\n  b'''\n", "x = '''a\nb'''\n"),
        ("a.py", "x = (a,)\n", "x = (a)\n"),
        ("a.py", "x = ['a', 'b']\n", "x = ['a' 'b']\n"),
        ("a.py", "x = y == (a or b)\n", "x = y == a or b\n"),
        ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
        ("a.py", "x = 1\n", "x = 1  # type: ignore\n"),
        ("a.js", "return x\n", "return\nx\n"),
        ("a.js", "if (a) b()\n", "if (a); b()\n"),
        ("a.js", "a; (b)\n", "a\n(b)\n"),
        ("a.js", "a + +b\n", "a ++b\n"),
        ("a.js", "x = `a\n b`\n", "x = `a\nb`\n"),
        ("a.js", "x = '${a}'\n", "x = `${a}`\n"),
        ("a.js", "x = / a/\n", "x = /a/\n"),
        ("a.js", "f = () => ({})\n", "f = () => {}\n"),
        ("a.js", "// a\nb()\n", "// a b()\n"),
        ("a.rs", "fn f() { a }", "fn f() { a; }"),
        ("a.rs", "let a = r#\"\" x\"#;", "let a = r#\"\"x\"#;"),
        ("a.rs", "/// ```\n/// a()\n/// ```\n", "/// ```\n/// b()\n/// ```\n"),
        ("a.c", "f('a');", "f(\"a\");"),
        ("a.c", "#define A 1\nint b;", "#define A 1 int b;"),
        ("a.go", "a = b\n(c).d()\n", "a = b(c).d()\n"),
        ("a.yml", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n"),
        ("a.yml", "a: 'true'\n", "a: true\n"),
        ("a.yml", "run: |\n  a\n  # b\n", "run: |\n  a\n"),
        ("a.css", "a .b {}", "a.b {}"),
        ("a.sh", "a=b\n", "a = b\n"),
        ("a.sh", "a\nb\n", "a b\n"),
        ("a.sh", "echo '$a'\n", "echo \"$a\"\n"),
        ("a.sh", "cat <<E\n a\nE\n", "cat <<E\na\nE\n"),
        ("Makefile", "a:\n\tb\n", "a:\n b\n"),
    ] {
        assert!(!same_code(path, old.as_bytes(), new.as_bytes()), "{path}: {old:?} and {new:?}");
    }
}

#[test]
fn any_text_is_cut_into_statements_in_the_order_of_its_lines() {
    const BITS: &str = "\n~\n  ~ ~\\~'~\"~`~'''~/*~*/~//~/~#~(~)~[~]~{~}~${~,~;~:~: ~- ~|~=~=>~<<E~E~r~if~return~a~é";
    let bits: Vec<&str> = BITS.split('~').collect();
    for (seed, mut rng) in seeds(300) {
        let text: String = (0..rng.usize(..40)).map(|_| bits[rng.usize(..bits.len())]).collect();
        for extension in "py yml toml rb sh js go rs c php css sql md txt".split(' ') {
            let found = layout::statements(Syntax::of(&format!("a.{extension}")), text.as_bytes());
            let in_order = found.is_sorted_by_key(|it| it.lines.start) && found.is_sorted_by_key(|it| it.lines.end);
            let in_file = found.iter().all(|it| !it.lines.is_empty() && it.lines.end <= text.split('\n').count());
            assert!(in_order && in_file, "seed {seed}, {extension}: {text:?}");
        }
    }
}
