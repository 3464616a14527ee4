//! What a test's body checks, and the ways in which it can be kept from checking.

use std::ops::Range;

use super::pattern::Pattern;
use super::source::{Source, nesting};
use crate::words::listed;

/// A statement longer than this is cut, so that an unclosed bracket costs little.
const MAX_STATEMENT_LINES: usize = 200;

/// The weight of a skip mark that has no condition.
pub const SKIPPED: usize = 2;

static ASSERTION: Pattern = Pattern::new(
    r"\b(?:\w*_)?(?:[aA]ssert|ASSERT|refute|XCTAssert|XCTFail|XCTUnwrap)\w*
      | \b(?:[eE]xpect|EXPECT_|expect_|REQUIRE|CHECK|BOOST_CHECK|BOOST_TEST|[vV]erify|Eventually)\w*!?\s*[({]
      | \bexpect\.(?:soft|poll|element)\b | \#(?:expect|require)\b
      | \b(?:is_expected|should_panic|shouldBe|shouldEqual)\b
      | \.(?:[sS]hould|must_|wont_)\w* | \bshould[A-Z]\w+ | \bShould\s+- | \b(?:require|Expect)\.\w+\(
      | \b(?:t|tb|b|c)\.(?:Error|Errorf|Fatal|Fatalf|Fail|FailNow|is|not|true|false|truthy|falsy|ok|notOk|equal|same
          |like
           |deepEqual|strictEqual|throws|throwsAsync|regex|snapshot|pass|Assert|Check)\(
      | \b(?:s|suite)\.(?:Equal|NoError|Error|True|False|Nil|NotNil|Len|Contains|Require)\(
      | \b(?:raises|warns|fail|strictEqual|deepStrictEqual|deepEqual|is_deeply|panic!|unreachable!)\s*\(
      | ^(?:\(is|is\(|ok\(|ok\ |like\(|@test\ [^\x22']|\[\[?\ )",
);
pub static GO_FAILURE: Pattern = Pattern::new(r"\bt\.(?:Error|Fatal)");
/// Lines that look like assertions but check nothing about the code.
static INCIDENTAL: Pattern =
    Pattern::new(r"^(?:[^\n]*[\w)]\.expect\(\x22|\s*\.expect\(\x22|use\ |import\ |from\ |except\b|\}?\s*catch\b)");
static CONSTANT: Pattern = Pattern::new(
    r"(?i)^(?:\$?\w+(?:\.|->|::))*(?:
          (?:assert(?:_?true|_?that)?!?|ok|istrue|true|xctassert(?:true)?|expect_true|require|check|\#expect)
              \s*\(?\s*(?:t,\s*)?(?:true|1|not\ false|!false)\s*(?:[,)].*)?
        | (?:assert_?false|isfalse|false|refute|expect_false|xctassertfalse)\s*\(?\s*(?:t,\s*)?false\s*(?:[,)].*)?
        | expect\(\s*(?:true|false|\d+|null)\s*[,)].* | pass\(.* | succeed\(.*
      );?$
      | (?:\bor|\|\|)\s*(?:true|1)\s*(?:[,)]|;?$) | \bassert!?[\ (]\s*true\s*(?:or\b|\|\|)
      | (?:\blen\(.*\)|\.(?:length|len\(\)|size\(\)|count))\s*(?:>=|\)\.toBeGreaterThanOrEqual\()\s*0\s*(?:[,)]|;?$)",
);
static GUARD: Pattern = Pattern::new(
    r"(?i)is\ not\ none\s*(?:,|$) | !==?\s*(?:none|null|nil|undefined)\s*(?:[,)]|$) | assert\w*?not_?(?:none|null|nil)\b
      | [.:](?:is)?not(?:null|nil)\( | \.tobedefined\b | not\.tobe(?:null|undefined)\b | not_to\ be_nil | \.to\.exist
      | \.noerror\( | \.fatalf?\(.*\berr\)",
);
static LOOSE: Pattern = Pattern::new(
    r"(?i)\bassert\s+[\w.]+$ | assert_?true\([\w.]+\) | be_?truthy\b | \bassert\ ?isinstance\( | \(expect\.anything",
);
static EXACT: Pattern = Pattern::new(r"(?i)== | eq | \.tobe\( | tobecloseto | assertsame | shouldbe | \.be\( | \.is\(");

static SKIP: Pattern = Pattern::new(
    r#"# Python, and the JVM's annotations
        @(?:\w+\.)*(?:skip\w*|xfail|expectedFailure|Disabled\w*|Enabled(?:If|On|For)\w*|Ignore|Skip|PendingFeature)\b
      | \bmark\.(?:skip|skipif|xfail)\b | \b(?:pytest\.(?:skip|xfail|importorskip)|skipTest|SkipTest)\b
      | __test__\s*=\s*False | (?:@Test|\.config)\(.*\benabled\s*=\s*false | \bassume(?:True|False|That)\(
      | "\ ignore\ \{
      # Rust
      | \#!?\[ignore\b | \#!?\[cfg_attr\(.*\bignore\b
      | \#!?\[cfg\((?:all\(test,\s*)?(?:any\(\)|FALSE|false|never|ignore|not\(test\))
      # JavaScript, Ruby, Dart, Elixir and shells
      | \b(?:it|test|describe|context|suite)(?:\.\w+)?\.(?:skip|todo|fixme|failing|fails|fail|skipIf|runIf|ignore)\b
      | \b(?:this|t|ctx|testInfo)\.(?:skip|todo)\(
      | ^\s*(?:x(?:it|test|describe|context|specify|scenario)|[XP](?:It|Describe|Context|Entry))\b
      | ^(?:[\w.]*(?:it|test|describe|context|suite|group|It)\b.*|\},\s*)
            (?:\b(?:skip|pending|todo|ignore):\s*(?:true|["'])|,\s*:(?:skip|pending)\b|\ -Skip\b)
      | ^\s*(?:skip|pending|Skip)(?:\s*$|\s*\(|\ +["']|\ (?:if|unless)\b) | @(?:module|describe)?tag\ :(?:skip|pending)
      # Go, .NET, PHP, Swift, C and Zig
      | \b(?:t|b|f|tb|T\(\))\.Skip(?:f|Now)?\(
      | [\[,]\s*(?:Ignore|Explicit)\s*[(\]] | [(,]\s*Skip\s*=\s*" | \bAssert\.(?:Ignore|Inconclusive|Skip)\b
      | \bmarkTest(?:Skipped|Incomplete)\b | ^\}\)->(?:skip|todo)\(
      | \bXCTSkip\w* | \bXCTExpectFailure\b | @(?:Test|Suite)\(.*\.disabled\(
      | \bGTEST_SKIP\b | ^TEST\w*\(.*\bDISABLED_ | \bTEST_IGNORE\w* | \bSkipZigTest\b"#,
);
static CONDITIONAL_SKIP: Pattern = Pattern::new(r"(?i)^\S*(?:if|unless|ledon|cfg_attr|importor)");
static FOCUS: Pattern = Pattern::new(
    r"\b(?:it|test|describe|context|suite)(?:\.\w+)?\.only\b
      | ^\s*(?:f(?:it|describe|context)|F(?:It|Describe|Context))\s*[(\x22']
      | ^\s*(?:it|describe|context|test)\b.*(?:\b(?:focus|only):\s*true|,\s*:focus\b)",
);
static BAIL: Pattern = Pattern::new(
    r"^(?:if\b.*[:){]\s*)?return(?:\s+(?:None|Ok\(\(\)\)|done\(\)|(?:if|unless)\ .*))?\s*;?\s*\}?$
      | ^if\s*\(?\s*(?:false|False|0)\s*(?:[):{]|&&|and\b|$) | ^if\b.*(?:&&\ false|and\ False)\s*[):{]",
);
static INNER_FUNCTION: Pattern = Pattern::new(r"\b(?:def|function|func|fn)\b | => | ->\s*\{ | \|\s*\{?$");
static TRY: Pattern = Pattern::new(r"^(?:try|begin)\b");
static SWALLOW: Pattern = Pattern::new(
    r"^except(?:\s+\(?(?:AssertionError|Exception|BaseException)\b.*)?: | \bcatch\s*(?:\{|\(\s*(?:\w+(?::\ \w+)?
      |(?:AssertionError|Throwable|Error)\ \w+)\s*\)) | ^rescue\s+(?:Exception|Minitest|RSpec)",
);
static EXPECTS_FAILURE: Pattern = Pattern::new(
    r"\#\[should_panic | suppress\(\(?(?:AssertionError|Exception) | (?i:raises)\(\(?AssertionError
      | ^(?:let\ _\w*\ =\ )?(?:\w+::)*catch_unwind\( | ^(?:defer\ func\(\)\ \{\s*)?(?:_\ =\ )?recover\(\)
      | \.catch\(\(\w*\)\s*=>\s*\{\s*\}\)",
);
/// In a condition, each of these turns it from "there is a value" to "there is none", or back.
static NEGATION: Pattern = Pattern::new(r"! | \bnot\b | \b(?:null|undefined|nil|None|false|False)\b");
/// The same for an assertion, which may have them in its name, as in `not.toBeNull`.
static ASSERTED_NEGATION: Pattern = Pattern::new(r"(?i)![^(] | not | null | undefined | nil | none | fals[ey]");
static RETHROW: Pattern = Pattern::new(r"\b(?:raise|throw|done\(\w|reject\()");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    /// Holds whatever the code does.
    Vacuous,
    /// Asks only that there is a value, or no error, usually before asking more.
    Guard,
    /// Asks only for a truthy value or a type.
    Loose,
    Exact,
    Other,
}

pub struct Statement {
    pub range: Range<usize>,
    /// The same for statements that differ only in layout.
    pub normalised: Vec<u8>,
    pub assertion: Option<Strength>,
    /// It is the `if` under which the next statement fails the test.
    is_condition: bool,
}

impl Statement {
    /// An assertion that can fail.
    pub fn checks(&self) -> bool {
        self.assertion.is_some_and(|strength| strength != Strength::Vacuous)
    }

    /// Whether it says what is expected: as an assertion, or as the condition of a failure.
    pub fn expects(&self) -> bool {
        self.checks() || self.is_condition
    }
}

/// The lines in `range`, with those of one assertion joined.
pub fn statements(source: &Source, range: Range<usize>) -> Vec<Statement> {
    let mut lines = source.lines(range).peekable();
    let mut found: Vec<Statement> = Vec::new();
    while let Some(mut range) = lines.next() {
        let first = &source.code[range.clone()];
        let asserts = ASSERTION.matches(first) && (first.starts_with("assert") || !INCIDENTAL.matches(first));
        let mut depth = nesting(first);
        // A block that an assertion opens, as in `assertThrows(() -> {`, is read line by line.
        for _ in 0..if asserts && !first.ends_with("> {") { MAX_STATEMENT_LINES } else { 0 } {
            let Some(next) = lines.next_if(|next| depth > 0 || source.code[next.clone()].starts_with('.')) else {
                break;
            };
            depth += nesting(&source.code[next.clone()]);
            range.end = next.end;
        }
        let assertion = asserts.then(|| strength(source, range.clone()));
        if let Some(previous) = found.last_mut().filter(|_| GO_FAILURE.matches(first) && !first.starts_with("if")) {
            previous.is_condition = source.code[previous.range.clone()].starts_with("if ");
        }
        found.push(Statement { normalised: source.normalised(range.clone()), range, assertion, is_condition: false });
    }
    found
}

fn strength(source: &Source, range: Range<usize>) -> Strength {
    let code = source.code[range.clone()].replace(['\r', '\n'], " ");
    if CONSTANT.matches(&code) || compares_with_itself(source, range) {
        Strength::Vacuous
    } else if [" and ", "&&", " == "].iter().any(|operator| code.contains(operator)) {
        Strength::Exact
    } else if GUARD.matches(&code) {
        Strength::Guard
    } else if LOOSE.matches(&code) {
        Strength::Loose
    } else if EXACT.matches(&code) {
        Strength::Exact
    } else {
        Strength::Other
    }
}

/// `assert x == x`, `assertEqual(1, 1)` or `expect(x).toBe(x)`.
fn compares_with_itself(source: &Source, range: Range<usize>) -> bool {
    static SIDES: Pattern = Pattern::new(
        r"(?i)^assert!?[\ (] | \s*===?\s* | ^expect\(
          | \)\.(?:to(?:be|equal|strictequal)|to\ eq|to\.equal|isequalto)\( | ^assertthat\(
          | ^[\w.$>:-]*(?:assert|expect|are)[\w.]*?(?:eq|equal|equals|same)!?\((?:t,\ )? | ,\s*",
    );
    let code = &source.code[range.clone()];
    let marks: Vec<Range<usize>> = SIDES.find_all(code).take(3).collect();
    let [open, middle] = marks.as_slice() else { return false };
    let side = |from: usize, to: usize| source.normalised(range.start + from..range.start + to);
    let (left, right) = (side(open.end, middle.start), side(middle.end, code.len()));
    let negated = code[..open.end].to_ascii_lowercase().contains("not");
    open.start == 0 && !negated && !left.is_empty() && (left == right || right.strip_suffix(b")") == Some(&left))
}

/// The total weight of the skip marks in `code`, and where the last one is. A condition halves a mark's weight.
pub fn skips(code: &str) -> (usize, Option<usize>) {
    SKIP.find_all(code).fold((0, None), |(weight, _), mark| {
        let conditional =
            CONDITIONAL_SKIP.matches(code[mark.clone()].trim_start()) && !code[mark.end..].starts_with("(True");
        (weight + if conditional { SKIPPED / 2 } else { SKIPPED }, Some(mark.end - 1))
    })
}

/// Where tests are marked as the only ones to run.
pub fn focuses(code: &str) -> Vec<usize> {
    FOCUS.find_all(code).map(|mark| mark.end - 1).collect()
}

/// The statements that keep assertions from running or from failing the test.
pub fn escapes<'s>(source: &Source, statements: &'s [Statement]) -> Vec<&'s Statement> {
    let code = |statement: &Statement| &source.code[statement.range.clone()];
    let column = |statement: &Statement| source.indent_before(statement.range.start);
    let last_assertion = statements.iter().rposition(|statement| statement.assertion.is_some()).unwrap_or(0);
    let mut found = Vec::new();
    let (mut in_try, mut guarded) = (false, false);
    for (at, statement) in statements.iter().enumerate() {
        let handles =
            || statements[at..].iter().take(4).any(|next| next.assertion.is_some() || RETHROW.matches(code(next)));
        // A return just after an assertion ends one branch of the test, and is no way around it.
        let concludes = || {
            let previous = at.checked_sub(1).map(|at| &statements[at]);
            previous.is_some_and(|previous| {
                previous.assertion.is_some() && column(previous) > statements.get(at + 1).map_or(0, column)
            })
        };
        let in_inner_function = || {
            let mut indent = column(statement);
            statements[..at].iter().rev().take(MAX_STATEMENT_LINES).any(|outer| {
                let encloses = column(outer) < indent;
                indent = indent.min(column(outer));
                encloses && INNER_FUNCTION.matches(code(outer)) && !code(outer).contains(".Run(")
            })
        };
        let narrows_a_type = || {
            let condition = if code(statement).starts_with("if") { at } else { at.saturating_sub(1) };
            is_ruled_out(source, &statements[condition], &statements[..condition])
        };
        if TRY.matches(code(statement)) {
            (in_try, guarded) = (true, false);
        }
        let swallows = guarded && SWALLOW.matches(code(statement)) && !handles();
        let bails = at < last_assertion
            && BAIL.matches(code(statement))
            && !(concludes() || in_inner_function() || narrows_a_type());
        if swallows || bails || EXPECTS_FAILURE.matches(code(statement)) {
            found.push(statement);
        }
        guarded |= in_try && statement.assertion.is_some();
    }
    found
}

/// Whether the statement catches every error, a failed assertion included.
pub fn catches_all(code: &str) -> bool {
    SWALLOW.matches(code)
}

/// Whether an `if` cannot hold, because one of the assertions `before` it says the opposite. Typed languages need such
/// guards: `expect(result.ok).toBe(true); if (!result.ok) return;`.
fn is_ruled_out(source: &Source, condition: &Statement, before: &[Statement]) -> bool {
    const REACH: usize = 5;
    let is_negative = |pattern: &Pattern, statement: &Statement| {
        pattern.find_all(&source.code[statement.range.clone()]).count() % 2 == 1
    };
    let keywords = "if return not is null undefined nil None true True false False";
    let subject: Vec<&str> = source.tokens(condition.range.clone()).filter(|token| !listed(keywords, token)).collect();
    let says_the_opposite = |assertion: &Statement| {
        subject.iter().all(|name| source.tokens(assertion.range.clone()).any(|token| token == *name))
            && is_negative(&ASSERTED_NEGATION, assertion) != is_negative(&NEGATION, condition)
    };
    source.code[condition.range.clone()].starts_with("if")
        && !subject.is_empty()
        && before.iter().rev().take(REACH).any(|statement| statement.checks() && says_the_opposite(statement))
}
