//! Finds a file's tests, groups of tests and other functions, by their opening lines, indentation and brackets.

use std::ops::Range;

use super::pattern::Pattern;
use super::source::{Language, Source, nesting};
use crate::words::listed;

/// Blocks nested deeper than this are read as part of their parent.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Test,
    /// A class, module or `describe`.
    Group,
    Function,
}

pub struct Block<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// From the first annotation to the end of the body.
    pub range: Range<usize>,
    /// The opening line, without annotations.
    pub head: Range<usize>,
    pub parent: Option<usize>,
}

static TEST_CALL: Pattern = Pattern::new(
    r#"^(?:await\s+|Deno\.|t\.|QUnit\.)? (?:
        [xf]?(?:it|test|specify|scenario) | [XFP]?(?:It|Entry|Specify) | testWidgets | test_that | @test | @testset
          | subtest
        | TEST_CASE(?:_METHOD)? | SCENARIO | should | property
      ) (?: (?:\.(?:only|skip|todo|each|for|concurrent|serial|failing|fails|fixme|fail|skipIf|runIf|ignore))* \s* \(
            (?: \s*(?:["'`]|$) | .*\)\s*\(\s*["'`] | \s*[\[{] | [\w.]+,\s*(?:async|function|\() )
          | (?:\.\w+)*\.each\s*[`<] | \s+["'] | \s+(?:do\b|\{) )
      | ^(?:it\s+should\s+|def\s+)?"~*"(?:\s+(?:should|must)\s+"~*")?(?:\s+(?:in|ignore)|\(\))?\s*\{$"#,
);
static TEST_MACRO: Pattern = Pattern::new(
    r"^(?:(?:TYPED_)?TEST(?:_F
        |_P)?\s*\(\s*\w+\s*,|BOOST_\w+_TEST_CASE\s*\(|START_TEST\s*\(|\((?:ert-)?deftest\s)\s*([\w-]+)",
);
static GROUP_CALL: Pattern = Pattern::new(
    r#"^(?:RSpec\.|test\.)?(?:[xf]?(?:describe|context|suite|feature)|[XFP]?(?:Describe|Context|When)
        |group)(?:\.\w+)*(?:\s*\(|\s+["'A-Z:])
      | ^var\ _\ =\ [XFP]?Describe"#,
);
static GROUP: Pattern = Pattern::new(
    r"^(?:[a-z]+(?:\(\w+\))?\s+)*?(?:class|mod|module|defmodule|struct|object|enum|interface|trait|contract)\s+(\w+)",
);
static FUNCTION: Pattern = Pattern::new(
    r"^(?:[a-z]+(?:\(\w+\))?\s+)*?(?:defp?|fn|func|function|fun|sub)\s+(?:\([^)]*\)\s*|self\.)?(?:`(~+)`|(\w+))
      | ^(?:export\s+)?(?:const|let)\s+(\w+)(?::[^=]+)?\s*=\s*(?:async\s*)?(?:function\b|\([^()]*\)[^=()]*=>|\w+\s*=>)
      | ^(?:(?:async|static|public|private)\s+)*(\w+)\s*\([^()]*\)(?::[^=;{]+)?\s*\{$",
);
static TYPED_FUNCTION: Pattern =
    Pattern::new(r"^(?:[\w<>\[\],.?*&:]+\s+)+[*&]?(\w+)\s*\((?:[^;]*$|[^;]*\)\s*(?:\{|=>)) | ^-\s*\(void\)\s*(\w+)");
static TEST_ANNOTATION: Pattern = Pattern::new(
    r"\#\[(?:\w+::)*(?:\w+_)?(?:test|rstest|test_case|quickcheck|proptest|Test)\b
      | @(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest|TestFactory|Property)\b
      | [\[,]\s*(?:\w*Fact|\w*Theory|Test|TestCase|TestCaseSource|TestMethod|DataTestMethod)\b",
);
const NOT_NAMES: &str = "if for foreach while switch catch using lock when return await new else throw assert function";

/// The blocks of a file in order of their start. What is inside a test belongs to it, and is not listed.
pub fn outline<'a>(language: Language, source: &Source<'a>) -> Vec<Block<'a>> {
    struct Open {
        block: usize,
        indent: usize,
        depth: isize,
    }
    let by_name = is_named_by_convention(language, source);
    let (mut blocks, mut open): (Vec<Block>, Vec<Open>) = (Vec::new(), Vec::new());
    let (mut depth, mut previous_end) = (0, 0);
    // Where the annotations of the next block start, and the depth of brackets there.
    let mut annotations: Option<(usize, isize)> = None;
    for line in source.lines(0..source.code.len()) {
        let code = &source.code[line.clone()];
        let indent = source.indent_before(line.start);
        let in_annotation = annotations.is_some_and(|(_, outer)| depth > outer);
        let head = line.start + annotation_length(language, code)..line.end;
        let declared = (!in_annotation).then(|| declaration(language, source, &head)).flatten();
        while let Some(top) = open.last().filter(|top| indent <= top.indent) {
            // A declaration ends its predecessor even if a bracket was miscounted.
            let continues = depth > top.depth || code.starts_with('{') || code == "end";
            if continues && declared.is_none() {
                break;
            }
            blocks[top.block].range.end = previous_end;
            open.pop();
        }
        let in_test = open.last().is_some_and(|top| blocks[top.block].kind == Kind::Test);
        if let Some((mut kind, name)) = declared.filter(|_| !in_test && open.len() < MAX_DEPTH) {
            let start = annotations.take().map_or(line.start, |(start, _)| start);
            let above = source.slice(previous_end.min(start)..start);
            let marks = &source.code[start..head.start];
            if kind == Kind::Function
                && is_test_function(name, marks, by_name, language == Language::Php && above.contains("@test"))
            {
                kind = Kind::Test;
            }
            let parent = open.last().map(|top| top.block);
            open.push(Open { block: blocks.len(), indent, depth });
            blocks.push(Block { kind, name, range: start..source.code.len(), head, parent });
        } else if head.is_empty() && !in_annotation {
            annotations = annotations.or(Some((line.start, depth)));
        } else if !in_annotation {
            annotations = None;
        }
        depth += nesting(code);
        previous_end = line.end;
    }
    blocks
}

/// How much of the line's start is decorators, attributes or annotations.
fn annotation_length(language: Language, code: &str) -> usize {
    let mut rest = code;
    loop {
        let mark = match (language, rest.as_bytes()) {
            (Language::Shell, _) => break,
            (Language::Ruby, _) if rest.starts_with("@tag ") || rest.starts_with("@describetag ") => return code.len(),
            (Language::Ruby, _) => break,
            (_, [b'@', ..]) => {
                1 + rest[1..].bytes().take_while(|b| b.is_ascii_alphanumeric() || b"_.".contains(b)).count()
            }
            (_, [b'#', b'[', ..]) => 1,
            (Language::CLike, [b'[', b'A'..=b'Z', ..]) => 0,
            _ => break,
        };
        rest = &rest[mark..];
        if rest.starts_with(['(', '[']) {
            rest = &rest[closing(rest).unwrap_or(rest.len())..];
        }
        rest = rest.trim_start();
    }
    code.len() - rest.len()
}

/// The position just past the bracket that closes the first one in `code`.
pub fn closing(code: &str) -> Option<usize> {
    let mut depth = 0;
    let mut brackets = code.match_indices(['(', '[', '{', ')', ']', '}']);
    let last = brackets.find(|(_, bracket)| {
        depth += nesting(bracket);
        depth <= 0
    });
    last.map(|(at, _)| at + 1)
}

fn declaration<'a>(language: Language, source: &Source<'a>, head: &Range<usize>) -> Option<(Kind, &'a str)> {
    let code = &source.code[head.clone()];
    let named = |pattern: &Pattern| {
        let name = pattern.group(code).map(|name| source.slice(head.start + name.start..head.start + name.end))?;
        let first = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
        let reserved = |word: &str| listed(NOT_NAMES, word);
        let declares = first == "function" || code.contains("fn ") || !(reserved(name) || reserved(first));
        declares.then_some(name)
    };
    let has_calls = !matches!(language, Language::Python | Language::Rust);
    if has_calls && TEST_CALL.matches(code) {
        Some((Kind::Test, title(source, head)))
    } else if has_calls && GROUP_CALL.matches(code) {
        Some((Kind::Group, title(source, head)))
    } else if let Some(name) = has_calls.then(|| named(&TEST_MACRO)).flatten() {
        Some((Kind::Test, name))
    } else if let Some(name) = named(&FUNCTION) {
        Some((Kind::Function, name))
    } else if let Some(name) = named(&GROUP) {
        Some((Kind::Group, name))
    } else {
        let typed = matches!(language, Language::CLike | Language::Keyworded);
        typed.then(|| named(&TYPED_FUNCTION)).flatten().map(|name| (Kind::Function, name))
    }
}

/// The string that names a test or group. After a table or condition, it is in the second pair of brackets.
fn title<'a>(source: &Source<'a>, head: &Range<usize>) -> &'a str {
    const MAX_TABLE: usize = 8192;
    let ahead = &source.code[head.start..source.code.len().min(head.start + MAX_TABLE)];
    let callee = ahead.split(['(', '`', ' ', '\n']).next().unwrap_or_default();
    let curried = [".each", ".for", "If"].iter().any(|modifier| callee.contains(modifier));
    let from = head.start + if curried { ahead.find(")(").or(ahead.find("`(")).map_or(0, |at| at + 1) } else { 0 };
    let wraps = curried
        || source.code[head.clone()].ends_with(['(', '{']) && !source.code[head.clone()].contains(['"', '\'', ')']);
    let to = if wraps { head.start + ahead.len() } else { head.end };
    source.strings(from..to).next().unwrap_or_else(|| source.slice(head.clone()))
}

/// Whether the runner finds tests by their names, rather than only by an annotation.
fn is_named_by_convention(language: Language, source: &Source) -> bool {
    match language {
        Language::Rust | Language::JavaScript => false,
        Language::CLike | Language::Keyworded => {
            let annotated = ["org.junit", "org.testng", "kotlin.test", "Xunit", "NUnit", "UnitTesting"];
            !annotated.iter().any(|library| source.code.contains(library)) && !TEST_ANNOTATION.matches(&source.code)
        }
        _ => true,
    }
}

fn is_test_function(name: &str, annotations: &str, by_name: bool, documented: bool) -> bool {
    let conventional = name.starts_with("test") || name.starts_with("Test") || name.starts_with("Fuzz");
    documented
        || (!annotations.is_empty() && TEST_ANNOTATION.matches(annotations))
        || (by_name && conventional && name != "TestMain" && !annotations.contains("fixture"))
}
