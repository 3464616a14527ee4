//! Flattens Markdown into blocks of plain text, leaving out what the author only quotes or has struck out.

use crate::words::any_case::listed;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// Fence labels under which agents paste what a program printed. Any other label marks source code.
const OUTPUT_LABELS: &str =
    "text txt plain plaintext console terminal output log sh bash zsh shell shell-session powershell cmd";
/// Every row repeats its column's name, so a longer name is cut.
const MAX_COLUMN_BYTES: usize = 60;

pub struct Block {
    pub shape: Shape,
    /// Inline code keeps its backticks.
    pub text: String,
}

#[derive(PartialEq)]
pub enum Shape {
    /// Also a line that is all bold.
    Heading,
    Paragraph,
    /// `done` is the state of a task list's box.
    Item {
        depth: usize,
        done: Option<bool>,
    },
    Row(Vec<Cell>),
    /// A code block that may hold a program's output.
    Output,
}

#[derive(PartialEq)]
pub struct Cell {
    pub column: String,
    pub text: String,
}

pub fn blocks(message: &str) -> Vec<Block> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let mut flat = Flattener::default();
    for event in Parser::new_ext(message, options) {
        flat.event(event);
    }
    flat.blocks
}

#[derive(Default)]
struct Flattener {
    blocks: Vec<Block>,
    text: String,
    depth: usize,
    done: Option<bool>,
    hidden: usize,
    bold: usize,
    /// Whether the line has words outside bold type.
    plain: bool,
    broken: bool,
    is_output: bool,
    columns: Vec<String>,
    cells: Vec<String>,
}

impl Flattener {
    fn event(&mut self, event: Event) {
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::Strikethrough | Tag::Image { .. }) => self.hidden += 1,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::Strikethrough | TagEnd::Image) => self.hidden -= 1,
            _ if self.hidden > 0 => {}
            Event::Text(text) => self.push(&text),
            Event::Code(code) => self.push(&format!("`{}`", code.replace('`', "'"))),
            Event::SoftBreak | Event::HardBreak => self.broken = true,
            Event::InlineHtml(html) if html.starts_with("<br") => self.push("; "),
            Event::TaskListMarker(done) => self.done = Some(done),
            Event::Start(Tag::Strong) => self.bold += 1,
            Event::End(TagEnd::Strong) => self.bold -= 1,
            Event::Start(Tag::List(_)) => {
                self.end_line();
                self.depth += 1;
            }
            Event::End(TagEnd::List(_)) => self.depth -= 1,
            Event::Start(Tag::CodeBlock(kind)) => {
                self.end_line();
                self.is_output = match kind {
                    CodeBlockKind::Fenced(label) => label.is_empty() || listed(OUTPUT_LABELS, &*label),
                    CodeBlockKind::Indented => true,
                };
            }
            Event::End(TagEnd::CodeBlock) if self.is_output => self.end(Shape::Output),
            Event::End(TagEnd::CodeBlock) => self.text.clear(),
            Event::End(TagEnd::Heading(_)) => self.end(Shape::Heading),
            Event::Start(Tag::Heading { .. } | Tag::Table(_)) | Event::End(TagEnd::Paragraph) => self.end_line(),
            Event::End(TagEnd::Item) => {
                self.end_line();
                self.done = None;
            }
            Event::End(TagEnd::TableCell) => self.cells.push(std::mem::take(&mut self.text)),
            Event::End(TagEnd::TableHead) => {
                self.columns = std::mem::take(&mut self.cells);
                self.columns.iter_mut().for_each(|name| name.truncate(name.floor_char_boundary(MAX_COLUMN_BYTES)));
            }
            Event::End(TagEnd::TableRow) => {
                self.text = self.cells.join(" | ");
                let cells = self.columns.iter().cloned().zip(self.cells.drain(..));
                let cells = cells.map(|(column, text)| Cell { column, text }).collect();
                self.end(Shape::Row(cells));
            }
            _ => {}
        }
    }

    fn push(&mut self, text: &str) {
        // Agents break lines to start a new thought; only a line that goes on in lower case was wrapped.
        if std::mem::take(&mut self.broken) {
            let last_word = self.text.rsplit(' ').next().unwrap_or_default();
            let dangling = ["the", "that", "if", "and", "whether", "when"].contains(&last_word);
            let wrapped = text.starts_with(char::is_lowercase) && !text.contains(':') && !self.text.ends_with(':');
            if dangling || wrapped || self.text.ends_with(',') {
                self.text.push(' ');
            } else {
                self.end_line();
            }
        }
        self.plain |= self.bold == 0 && text.contains(char::is_alphanumeric);
        self.text.push_str(text);
    }

    fn end_line(&mut self) {
        let bulleted = self.text.starts_with(['•', '・', '●', '☐']);
        let shape = match self.depth {
            _ if self.text.starts_with('☐') => Shape::Item { depth: self.depth + 1, done: Some(false) },
            0 if bulleted => Shape::Item { depth: 1, done: None },
            0 if self.plain || self.text.ends_with(['.', '!', '。']) => Shape::Paragraph,
            0 => Shape::Heading,
            depth => Shape::Item { depth, done: self.done.take() },
        };
        self.end(shape);
    }

    fn end(&mut self, shape: Shape) {
        let text = self.text.trim().to_owned();
        if !text.is_empty() {
            self.blocks.push(Block { shape, text });
        }
        self.text.clear();
        (self.plain, self.broken) = (false, false);
    }
}
