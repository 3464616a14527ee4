//! Reads compound commands, whose structure comes from tree-sitter-bash.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use tree_sitter::{ParseOptions, ParseState, Parser};

use super::posix::Reader;
use super::{MAX_NESTING, Node, Part, Raw};
use crate::words::listed;

const COMPOUNDS: &str = "subshell compound_statement if_statement while_statement for_statement \
    c_style_for_statement case_statement function_definition";
/// Nodes whose keywords belong to the compound command around them.
const CLAUSES: &str = "elif_clause else_clause do_group case_item";
const KEYWORDS: &str = "( ) { } if then elif else fi while until for select in do done case esac ;; ;& ;;& (( ))";

/// Recovering from errors can take the parser quadratic time, so it may report progress only this often with one.
const MAX_STEPS_IN_ERROR: usize = 200;
/// Its scanner can also look ahead without end, so it gets the code in chunks, and only so many times over.
const CHUNK: usize = 128;
const MAX_READINGS: usize = 16;

/// The compound commands of some code, parsed when the first is met.
pub(super) struct Grammar<'a> {
    code: &'a str,
    by_start: OnceCell<BTreeMap<usize, Outline>>,
}

/// Where a compound command's keywords stand.
struct Outline {
    kind: String,
    keywords: Vec<Range<usize>>,
    /// Where a function's body or a `case` pattern starts.
    starts: Vec<usize>,
    end: usize,
}

impl<'a> Grammar<'a> {
    pub fn new(code: &'a str) -> Self {
        Self { code, by_start: OnceCell::new() }
    }

    fn at(&self, start: usize) -> Option<&Outline> {
        self.by_start.get_or_init(|| outlines(self.code).unwrap_or_default()).get(&start)
    }
}

fn outlines(code: &str) -> Option<BTreeMap<usize, Outline>> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut steps = 0;
    let mut progress = |state: &ParseState| {
        steps += usize::from(state.has_error());
        if steps > MAX_STEPS_IN_ERROR { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let code = without_modifiers(code);
    let mut chunks_left = MAX_READINGS * (code.len() / CHUNK + CHUNK);
    let mut source = |at: usize, _| {
        chunks_left = chunks_left.saturating_sub(1);
        let end = code.ceil_char_boundary(at + CHUNK);
        code.as_bytes().get(at..end).filter(|_| chunks_left > 0).unwrap_or_default()
    };
    let tree = parser.parse_with_options(&mut source, None, Some(options)).filter(|_| chunks_left > 0)?;
    let mut found = BTreeMap::new();
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        if listed(COMPOUNDS, node.kind()) && !node.has_error() {
            let kind = node.kind().to_owned();
            let mut outline = Outline { kind, keywords: Vec::new(), starts: Vec::new(), end: node.end_byte() };
            outline.collect(node);
            found.insert(node.start_byte(), outline);
        }
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Some(found);
                }
            }
        }
    }
}

/// The grammar misses a compound command after `!` or `time`, so those are blanked out for it.
fn without_modifiers(code: &str) -> String {
    let mut code = code.to_owned();
    for modifier in ["!", "time"] {
        for opener in [" {", " (", " if ", " for ", " while ", " until ", " case "] {
            let starts_word = |at: &usize| code[..*at].chars().next_back().is_none_or(|c| " \t\n;&|(".contains(c));
            let found = code
                .match_indices(&[modifier, opener].concat())
                .map(|(at, _)| at)
                .filter(starts_word)
                .collect::<Vec<_>>();
            found.into_iter().for_each(|at| code.replace_range(at..at + modifier.len(), &"    "[..modifier.len()]));
        }
    }
    code
}

impl Outline {
    fn collect(&mut self, node: tree_sitter::Node) {
        let is_function = node.kind() == "function_definition";
        self.starts.extend(node.child_by_field_name("body").filter(|_| is_function).map(|body| body.start_byte()));
        for child in node.children(&mut node.walk()) {
            if child.kind() == "case_item" {
                self.starts.push(child.start_byte());
            }
            if listed(CLAUSES, child.kind()) {
                self.collect(child);
            } else if !child.is_named() && listed(KEYWORDS, child.kind()) {
                self.keywords.push(child.byte_range());
            }
        }
    }

    /// Each keyword but the last, with the code between it and the next.
    fn sections<'a>(&'a self, code: &'a str) -> impl Iterator<Item = (&'a str, Range<usize>)> {
        self.keywords.windows(2).map(|pair| (code.get(pair[0].clone()).unwrap_or(""), pair[0].end..pair[1].start))
    }
}

impl Reader<'_> {
    /// Reads the compound command that starts here, if the grammar found a sound one.
    pub fn compound(&mut self) -> Option<Node> {
        let start = self.at;
        let outline = self.grammar.filter(|_| self.depth < MAX_NESTING)?.at(start)?;
        if outline.end > self.end || !self.code.is_char_boundary(outline.end) {
            return None;
        }
        self.depth += 1;
        let node = match outline.kind.as_str() {
            "function_definition" => self.function(outline),
            "if_statement" => Some(self.branches(outline)),
            "case_statement" => self.case(outline),
            "subshell" => self.section(outline, "(").map(|body| Node::Subshell(Box::new(body))),
            "compound_statement" => self.section(outline, "{"),
            _ => self.repetition(outline),
        };
        self.depth -= 1;
        self.at = if node.is_some() { outline.end } else { start };
        node
    }

    fn section(&mut self, outline: &Outline, keyword: &str) -> Option<Node> {
        let (_, range) = outline.sections(self.code).find(|(text, _)| *text == keyword)?;
        Some(self.list(range))
    }

    /// The words in `range`, whatever separates them.
    fn words(&mut self, range: Range<usize>) -> Vec<Raw> {
        let mut inner = Reader::new(self.code.get(range).unwrap_or(""), self.depth);
        let mut words = Vec::new();
        while inner.skip_blanks() {
            match inner.word() {
                word if word.is_empty() => drop(inner.next_char()),
                word => words.push(word),
            }
        }
        self.understood &= inner.understood;
        words
    }

    fn function(&mut self, outline: &Outline) -> Option<Node> {
        let body = *outline.starts.first()?;
        let name = self.code.get(self.at..body)?.split('(').next()?.split_whitespace().take(2).last()?.to_owned();
        Some(Node::Function(name, Rc::new(self.list(body..outline.end))))
    }

    fn branches(&mut self, outline: &Outline) -> Node {
        let (mut arms, mut condition, mut otherwise) = (Vec::new(), None, Node::List(Vec::new()));
        for (keyword, range) in outline.sections(self.code) {
            let list = self.list(range);
            match keyword {
                "then" => arms.extend(condition.take().map(|condition| (condition, list))),
                "else" => otherwise = list,
                _ => condition = Some(list),
            }
        }
        Node::If(arms, Box::new(otherwise))
    }

    fn repetition(&mut self, outline: &Outline) -> Option<Node> {
        let mut sections = outline.sections(self.code);
        let (keyword, head) = sections.next()?;
        if matches!(keyword, "while" | "until") {
            let condition = Box::new(self.list(head));
            return Some(Node::While(keyword == "while", condition, Box::new(self.section(outline, "do")?)));
        }
        let name = self.code.get(head)?.trim().trim_end_matches(';').to_owned();
        let unknown = |inner| vec![vec![Part::Opaque { source: format!("${name}"), inner }]];
        let words = match sections.next()? {
            ("in", range) if keyword == "for" => self.words(range),
            ("in" | "((", range) => unknown(self.words(range).concat()),
            _ => unknown(Vec::new()),
        };
        Some(Node::For(name, words, Box::new(self.section(outline, "do")?)))
    }

    fn case(&mut self, outline: &Outline) -> Option<Node> {
        let (mut subject, mut arms) = (None, Vec::new());
        let mut starts = outline.starts.iter();
        for (keyword, range) in outline.sections(self.code) {
            match keyword {
                "case" => subject = self.words(range).pop(),
                ")" => arms.push((self.words(*starts.next()?..range.start), self.list(range))),
                // Falling through to the next arm is not modelled.
                ";&" | ";;&" => self.understood = false,
                _ => {}
            }
        }
        Some(Node::Case(subject?, arms))
    }
}
