//! Reads code given to an interpreter on the line, for the calls that delete files, run commands or send SQL.
//!
//! Control flow is ignored: every such call becomes a step that may or may not run.

mod calls;
mod tokens;

use std::collections::BTreeMap;

use super::place::joined;
use super::plan::{Plan, PlanStatus, Sources, Step};
use super::text::is_python;
use super::{Args, Command, Word};
use crate::words::listed;
use tokens::{Language, Token, tokens};

const MAX_DEPTH: usize = 24;
const MAX_COMPREHENSION_DEPTH: usize = 3;
/// Longer values are not bound to names or joined, so that copies stay cheap.
const MAX_VALUE: usize = 4096;

pub(super) fn plan(command: &Command, sources: &mut dyn Sources) -> Option<Plan> {
    let (language, code) = code(command, sources)?;
    let tokens = tokens(language, &code.text);
    let mut reader = Reader {
        language,
        tokens: &tokens,
        sources,
        names: BTreeMap::new(),
        steps: Vec::new(),
        databases: None,
        exact: code.known,
        depth: 0,
    };
    while !reader.tokens.is_empty() {
        reader.statement();
    }
    let steps = reader.steps.into_iter().map(|step| Step { optional: true, ..step });
    Some(Plan {
        status: PlanStatus::Independent,
        complete: false,
        consumes_input: true,
        from_file: true,
        ..Plan::of(steps)
    })
}

fn code(command: &Command, sources: &mut dyn Sources) -> Option<(Language, Word)> {
    let program = command.program.as_str();
    let after =
        |name: &str| command.args.iter().take(2).position(|word| word.text == name).map(|at| &command.args[at + 1..]);
    let (language, options, words) = match program {
        _ if is_python(program) || listed("manage.py django-admin", program) => {
            (Language::Python, "-c --command", after("shell").unwrap_or(&command.args))
        }
        "node" | "nodejs" | "bun" | "tsx" | "ts-node" => {
            (Language::JavaScript, "-e --eval -p --print -pe", &command.args[..])
        }
        "deno" => return Some((Language::JavaScript, Args::leading(after("eval")?, "").1.first()?.clone())),
        "ruby" => (Language::Ruby, "-e", &command.args[..]),
        "rails" => return Some((Language::Ruby, after("runner")?.last()?.clone())),
        "perl" => (Language::Perl, "-e -E", &command.args[..]),
        _ => return None,
    };
    let (args, rest) = Args::leading(words, &[options, " -r --require --import -W -X -I -M"].concat());
    let given = args.words(options, &command.dir);
    match rest.first() {
        _ if !given.is_empty() => Some((language, Word::joined(&given, "\n"))),
        // Files are the project's programs, unless the line has just written them.
        Some(file) if file.text != "-" => Some((language, sources.written(&file.place)?)),
        _ => Some((language, command.input.clone()?)),
    }
}

/// What an expression stands for.
#[derive(Clone, Default)]
struct Value {
    /// A string or path, or a list of them. Empty if unknown.
    words: Vec<Word>,
    is_list: bool,
    /// The last name in it, such as `fs` for `require("fs")`.
    name: String,
}

impl Value {
    fn of(word: Word) -> Self {
        Self { words: vec![word], ..Self::default() }
    }

    /// Its words, of which there is at least one.
    fn words(&self) -> Vec<Word> {
        if self.words.is_empty() { vec![Word { text: "${_}".into(), ..Word::default() }] } else { self.words.clone() }
    }

    fn is(&self, text: &str) -> bool {
        matches!(&self.words[..], [word] if word.known && word.text == text)
    }

    fn size(&self) -> usize {
        self.words.iter().map(|word| word.text.len() + 1).sum()
    }

    /// This value followed by `other`, with a slash between them if `as_path`.
    fn join(&self, other: &Value, as_path: bool) -> Value {
        if self.is_list || other.is_list || self.size() + other.size() > MAX_VALUE {
            return Value::default();
        }
        let (left, right) = (self.words().remove(0), other.words().remove(0));
        let text = if as_path { joined(&left.text, &right.text) } else { [&*left.text, &right.text].concat() };
        Value::of(Word { text, ..Word::joined(&[left, right], "") })
    }
}

struct Reader<'a> {
    language: Language,
    tokens: &'a [Token<'a>],
    sources: &'a dyn Sources,
    names: BTreeMap<&'a str, Value>,
    steps: Vec<Step>,
    /// Whether every database opened so far is in memory or temporary.
    databases: Option<bool>,
    /// The shell left no unknown expansions in the code.
    exact: bool,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, mark: char) -> bool {
        let found = self.tokens.first() == Some(&Token::Mark(mark));
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn bind(&mut self, name: &'a str, value: Value) {
        self.names.insert(name, if value.size() > MAX_VALUE { Value::default() } else { value });
    }

    /// Reads a binding or an expression, and at least one token.
    fn statement(&mut self) -> Value {
        use Token::{Mark, Name};
        let (name, rest) = match self.tokens {
            [Name(_), Mark('='), Mark('=' | '>'), ..] => return self.expression(),
            [Name(name), Mark('='), rest @ ..] | [Name(name), Name("in" | "of"), rest @ ..] => (name, rest),
            _ => {
                let value = self.expression();
                if let [Name("as"), Name(name), ..] = self.tokens {
                    self.bind(name, value.clone());
                }
                return value;
            }
        };
        self.tokens = rest;
        let value = self.expression();
        self.bind(name, value);
        Value { name: (*name).to_owned(), ..Value::default() }
    }

    fn expression(&mut self) -> Value {
        let mut value = self.chain();
        loop {
            value = match self.tokens {
                [Token::Mark(operator @ ('+' | '/')), rest @ ..] => {
                    self.tokens = rest;
                    value.join(&self.chain(), *operator == '/')
                }
                [Token::Text(..), ..] if !value.words.is_empty() => value.join(&self.chain(), false),
                _ => return value,
            };
        }
    }

    /// Reads a value with the members and calls that follow it.
    fn chain(&mut self) -> Value {
        let Some((token, rest)) = self.tokens.split_first() else { return Value::default() };
        self.tokens = rest;
        let mut value = match token {
            Token::Text(text, known) => {
                Value::of(Word { known: *known && (self.exact || !text.contains('$')), ..Word::literal(text) })
            }
            Token::Command(code) => {
                self.steps.push(Step::code(code));
                Value::default()
            }
            Token::Name(name) => self.member(Value::default(), name, true),
            Token::Mark('[') => Value {
                words: self.list(']').iter().flat_map(Value::words).collect(),
                is_list: true,
                ..Value::default()
            },
            Token::Mark('(') => self.list(')').into_iter().next().unwrap_or_default(),
            Token::Mark(_) => return Value::default(),
        };
        while let [Token::Mark('.'), Token::Name(name), rest @ ..] = self.tokens {
            self.tokens = rest;
            value = self.member(value, name, false);
        }
        value
    }

    fn member(&mut self, receiver: Value, name: &str, first: bool) -> Value {
        // The parameter of `list.forEach(item => …)` stands for the items.
        if let [Token::Mark('('), Token::Name(item), Token::Mark('='), Token::Mark('>'), ..] = self.tokens {
            self.bind(item, receiver.clone());
        }
        let bare = matches!(self.language, Language::Ruby | Language::Perl) && calls::is_known(name);
        if self.eat('(') {
            let args = self.list(')');
            self.call(receiver, name, &args)
        } else if bare && matches!(self.tokens.first(), Some(Token::Text(..) | Token::Name(_))) {
            let args = self.list(';');
            self.call(receiver, name, &args)
        } else {
            let bound = self.names.get(name).filter(|_| first).cloned();
            bound
                .filter(|value| !value.words.is_empty() || !value.name.is_empty())
                .unwrap_or(Value { name: name.to_owned(), ..Value::default() })
        }
    }

    /// Reads comma-separated values up to `closer`. An item made of several expressions is unknown.
    fn list(&mut self, closer: char) -> Vec<Value> {
        let mut items = Vec::new();
        if self.depth >= MAX_DEPTH {
            return items;
        }
        self.depth += 1;
        let (start, steps) = (self.tokens, self.steps.len());
        let mut starts_item = true;
        while !self.tokens.is_empty() && !self.eat(closer) {
            if self.eat(',') {
                starts_item = true;
            } else if !self.eat(';') {
                let value = self.statement();
                match items.last_mut().filter(|_| !std::mem::take(&mut starts_item)) {
                    Some(item) => *item = Value::default(),
                    None => items.push(value),
                }
                starts_item = false;
            }
        }
        let read = &start[..start.len() - self.tokens.len()];
        let is_comprehension = self.language == Language::Python && closer == ']' && read.contains(&Token::Name("for"));
        if is_comprehension && self.depth <= MAX_COMPREHENSION_DEPTH {
            // A comprehension binds its name after using it, so its first part is read again.
            let rest = std::mem::replace(&mut self.tokens, read);
            self.steps.truncate(steps);
            items = vec![self.expression()];
            while !self.tokens.is_empty() {
                self.statement();
            }
            self.tokens = rest;
        }
        self.depth -= 1;
        items
    }
}
