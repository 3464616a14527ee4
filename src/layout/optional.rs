//! Takes out the punctuation that formatters add and remove because it means nothing.

use super::{
    Syntax::{self, Css, Go, JavaScript, Python, Ruby, Rust, Shell},
    tokens::{Kind, Token, is_word},
};

pub(super) fn remove(syntax: Syntax, tokens: &mut Vec<Token>) {
    let code = Code::new(syntax, tokens);
    let verdicts = Vec::from_iter((0..code.tokens.len()).map(|at| (code.is_optional(at), code.is_quoted_key(at))));
    let (mut verdicts, mut inherited, mut semicolon) = (verdicts.into_iter(), None, false);
    tokens.retain_mut(|token| {
        if token.kind == Kind::Comment {
            return true;
        }
        let (is_optional, is_key) = verdicts.next().expect("all but comments have a verdict");
        // What was in a bracket begins where the bracket did.
        token.gap = inherited.take().unwrap_or(token.gap);
        token.gap.semicolon |= std::mem::take(&mut semicolon);
        if is_key {
            (token.kind, token.text) = (Kind::Word, token.text[1..].to_vec().into());
        }
        if is_optional {
            (inherited, semicolon) = (token.opens().then_some(token.gap), token.is(";"));
        }
        !is_optional
    });
}

/// The tokens that are no comments, with their brackets paired.
struct Code<'t, 'a> {
    syntax: Syntax,
    tokens: Vec<&'t Token<'a>>,
    /// For each token, the opening bracket around it. A closing bracket is inside its own.
    inside: Vec<Option<usize>>,
    /// For each opening bracket.
    brackets: Vec<Bracket>,
}

#[derive(Clone, Default)]
struct Bracket {
    end: Option<usize>,
    commas: usize,
    /// It holds something that cannot stand without it, such as a generator.
    needed: bool,
}

impl<'t, 'a> Code<'t, 'a> {
    fn new(syntax: Syntax, all: &'t [Token<'a>]) -> Self {
        let tokens: Vec<&Token> = all.iter().filter(|token| token.kind != Kind::Comment).collect();
        let (mut inside, mut brackets) = (Vec::with_capacity(tokens.len()), vec![Bracket::default(); tokens.len()]);
        let mut open: Vec<usize> = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            inside.push(open.last().copied());
            if let Some(bracket) = open.last().map(|&start| &mut brackets[start]) {
                bracket.commas += usize::from(token.is(","));
                bracket.needed |= token.is("for yield := ;");
                if token.closes() {
                    bracket.end = Some(at);
                    open.pop();
                }
            }
            open.extend(token.opens().then_some(at));
        }
        Self { syntax, tokens, inside, brackets }
    }

    fn before(&self, at: usize) -> Option<&Token<'a>> {
        Some(self.tokens[at.checked_sub(1)?])
    }

    fn follows(&self, at: usize, list: &str) -> bool {
        self.before(at).is_some_and(|token| token.is(list))
    }

    fn precedes(&self, at: usize, list: &str) -> bool {
        self.tokens.get(at + 1).is_some_and(|token| token.is(list))
    }

    fn is_optional(&self, at: usize) -> bool {
        match (self.tokens[at].kind, &*self.tokens[at].text) {
            _ if self.syntax == Shell => false,
            (Kind::Mark, b",") => self.is_trailing_comma(at),
            (Kind::Mark, b";") => self.is_optional_semicolon(at),
            (Kind::Mark, b"(") => self.only_wraps(at),
            (Kind::Mark, b")") => self.inside[at].is_some_and(|start| self.only_wraps(start)),
            // A union type that is wrapped gets a bar before its first member.
            (Kind::Mark, b"|") => self.syntax == JavaScript && self.follows(at, "= :"),
            _ => false,
        }
    }

    fn is_trailing_comma(&self, at: usize) -> bool {
        if self.syntax == Rust && (self.follows(at, "}") || self.precedes(at, "> {")) {
            return true;
        }
        let makes_a_tuple = |start: usize| {
            let is_applied = self.before(start).is_some_and(|token| token.ends_a_value() || token.is("! >"));
            self.brackets[start].commas == 1 && self.tokens[start].is(if is_applied { "[" } else { "(" })
        };
        let is_needed = match self.syntax {
            Python => self.inside[at].is_some_and(makes_a_tuple),
            Rust => self.precedes(at, ")") && self.inside[at].is_some_and(makes_a_tuple),
            _ => false,
        };
        self.precedes(at, ") ] }") && !self.follows(at, ", [") && !is_needed
    }

    fn is_optional_semicolon(&self, at: usize) -> bool {
        let in_parentheses = self.inside[at].is_some_and(|start| self.tokens[start].is("("));
        let header = self.follows(at, ")").then(|| self.inside[at - 1]).flatten();
        let is_empty_body = self.follows(at, "else") || header.is_some_and(|start| self.follows(start, "if for while"));
        match self.syntax {
            Python | Ruby => true,
            JavaScript => !in_parentheses && !is_empty_body,
            Go => self.tokens.get(at + 1).is_none_or(|next| next.gap.indent.is_some() || next.is("}")),
            Css => self.precedes(at, "}"),
            _ => false,
        }
    }

    /// Whether parentheses go round a whole value, as formatters put them to wrap it, or round a lone parameter.
    fn only_wraps(&self, start: usize) -> bool {
        let Bracket { end: Some(end), commas, needed: false } = self.brackets[start] else { return false };
        if end == start + 1 || !self.tokens[start].is("(") || !self.tokens[end].is(")") {
            return false;
        }
        let (first, next) = (self.tokens[start + 1], self.tokens.get(end + 1));
        match self.syntax {
            Python => {
                let leads = commas == 0 && self.follows(start, "= return if elif while assert");
                let is_whole = next.is_none_or(|next| next.gap.indent.is_some() || next.is(", : ; )"));
                is_whole && (leads || self.follows(start, "import"))
            }
            JavaScript if self.precedes(end, "=>") => end == start + 2 && first.kind == Kind::Word,
            JavaScript if commas == 0 && !first.is("{") => {
                let leads =
                    self.follows(start, "= return throw =>") || (first.is("<") && self.follows(start, "&& ? :"));
                let goes_on = |next: &Token| next.kind != Kind::Word || next.is("as satisfies in instanceof");
                let ends = |next: &Token| next.closes() || next.is("; ,") || (first.is("<") && next.is(":"));
                leads && next.is_none_or(|next| ends(next) || !goes_on(next))
            }
            _ => false,
        }
    }

    /// Whether a string is the key of a JavaScript object, and needs no quotes.
    fn is_quoted_key(&self, at: usize) -> bool {
        let Token { kind, text, .. } = self.tokens[at];
        let is_name = matches!(&**text, [b'"', first, ..] if !first.is_ascii_digit());
        (self.syntax, *kind) == (JavaScript, Kind::Text)
            && is_name
            && text[1..].iter().copied().all(is_word)
            && self.follows(at, "{ ,")
            && self.precedes(at, ":")
    }
}
