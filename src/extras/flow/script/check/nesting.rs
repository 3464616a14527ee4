//! Limits on nesting, far above what people write.

use oxc::{
    ast::{AstKind, ast::Program},
    ast_visit::Visit,
    span::{GetSpan, Span},
};

use crate::extras::flow::script::diagnostic::Findings;

pub const MAX_BRACKETS: usize = 256;
/// Chains such as `a + b + c` and `else if` nest in the tree as well.
const MAX_TREE: usize = 2_000;

/// Refuses deep brackets before the parser sees them, as it backtracks over each level. This scan takes regular
/// expressions for code, so it can be misled; `contained` is what makes parsing safe, and this makes refusal quick.
pub fn brackets_are_shallow(source: &str, findings: &mut Findings) -> bool {
    let (bytes, mut open, mut at) = (source.as_bytes(), Vec::new(), 0);
    while let Some(&byte) = bytes.get(at) {
        let (rest, in_template) = (&bytes[at..], open.last() == Some(&b'`'));
        at += 1;
        match byte {
            b'\\' => at += 1,
            b'`' if in_template => drop(open.pop()),
            b'$' if in_template && rest.starts_with(b"${") => {
                open.push(b'{');
                at += 1;
            }
            _ if in_template => {}
            b'/' if rest.starts_with(b"//") => at += memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
            b'/' if rest.starts_with(b"/*") => at += memchr::memmem::find(rest, b"*/").unwrap_or(rest.len()) + 1,
            b'"' | b'\'' => at += string_length(&rest[1..], byte),
            b'`' | b'(' | b'[' | b'{' | b'<' => open.push(byte),
            b'>' => drop(open.pop_if(|last| *last == b'<')),
            // These end a type, so a `<` that is still open was a comparison.
            b')' | b']' | b'}' | b';' | b'=' => {
                while open.pop_if(|last| *last == b'<').is_some() {}
                open.pop_if(|last| b")]}".contains(&byte) && *last != b'`');
            }
            _ => {}
        }
        if open.len() > MAX_BRACKETS {
            findings.error(&Span::empty(at as u32 - 1), too_deep(MAX_BRACKETS));
            return false;
        }
    }
    true
}

/// The bytes up to and with the closing `quote`, or the end of the line.
fn string_length(text: &[u8], quote: u8) -> usize {
    let mut at = 0;
    while let Some(&byte) = text.get(at).filter(|&&byte| byte != quote && byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
    }
    at + 1
}

pub fn tree_is_shallow(tree: &Program, findings: &mut Findings) -> bool {
    let mut counter = DepthCounter::default();
    counter.visit_program(tree);
    counter.too_deep.inspect(|span| findings.error(span, too_deep(MAX_TREE))).is_none()
}

fn too_deep(limit: usize) -> String {
    format!("the code is nested too deeply: the limit is {limit} levels; split it into functions or statements")
}

#[derive(Default)]
struct DepthCounter {
    depth: usize,
    too_deep: Option<Span>,
}

impl<'a> Visit<'a> for DepthCounter {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.depth += 1;
        if self.depth > MAX_TREE {
            self.too_deep.get_or_insert(node.span());
        }
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.depth -= 1;
    }
}
