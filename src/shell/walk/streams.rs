//! Works out where each command's input comes from and where its output goes.

use std::mem::replace;
use std::ops::Range;
use std::rc::Rc;

use super::Walker;
use super::flow::Status;
use crate::shell::syntax::{Node, Redirect};
use crate::shell::{Command, Dialect, Input, Output, Word};

#[derive(Clone, Default)]
pub struct Streams {
    pub stdin: Input,
    pub stdout: Output,
    pub stderr: Output,
    /// The text on standard input, where the line shows it.
    pub text: Option<Word>,
}

impl Streams {
    /// The bytes that a copy takes.
    pub fn size(&self) -> usize {
        let output = |output: &Output| if let Output::File { target, .. } = output { target.text.len() } else { 0 };
        let input = if let Input::File(word) = &self.stdin { Some(word) } else { self.text.as_ref() };
        input.map_or(0, |word| word.text.len()) + output(&self.stdout) + output(&self.stderr)
    }

    fn output(&self, fd: Option<u32>) -> Output {
        match fd {
            Some(1) => self.stdout.clone(),
            Some(2) => self.stderr.clone(),
            _ => Output::Hidden,
        }
    }
}

impl Walker<'_> {
    /// A copy of the current streams to change or to keep.
    pub(super) fn streams(&mut self) -> Streams {
        let size = self.scope.streams.size();
        if size == 0 || self.spend(size / 2) { (*self.scope.streams).clone() } else { Streams::default() }
    }

    /// Applies redirections to the current streams, and returns the files that they open for writing.
    pub(super) fn redirect(&mut self, redirects: &[Redirect]) -> Vec<Output> {
        let mut opened = Vec::new();
        if redirects.is_empty() {
            return opened;
        }
        let mut streams = self.streams();
        for redirect in redirects {
            let (fd, output) = match redirect {
                Redirect::Read(source) => {
                    let (source, first) = (self.string(source), self.commands.len());
                    let process = source.fed_by.filter(|fed_by| source.text.starts_with("<(") && *fed_by < first);
                    (streams.stdin, streams.text) = (process.map_or(Input::File(source), Input::Pipe), None);
                    continue;
                }
                Redirect::Text(body) => {
                    let text = body.get().map(|body| self.string(body)).unwrap_or_default();
                    (streams.stdin, streams.text) = (Input::Text(text.text.clone()), Some(text));
                    continue;
                }
                Redirect::Copy { fd, from } => (fd, streams.output(*from)),
                Redirect::Write { fd, target, append } => {
                    let target = self.string(target);
                    let windows = self.scope.dialect != Dialect::Posix;
                    let output = match target.text.to_ascii_lowercase().as_str() {
                        "/dev/stdout" | "/dev/fd/1" => streams.output(Some(1)),
                        "/dev/stderr" | "/dev/fd/2" => streams.output(Some(2)),
                        "/dev/null" | "/dev/tty" => Output::Hidden,
                        "nul" | "$null" if windows => Output::Hidden,
                        process if process.starts_with("<(") && !target.known => Output::Hidden,
                        _ => {
                            opened.push(Output::File { target, append: *append });
                            opened[opened.len() - 1].clone()
                        }
                    };
                    (fd, output)
                }
            };
            match fd {
                1 => streams.stdout = output,
                2 => streams.stderr = output,
                _ => {}
            }
        }
        self.scope.streams = Rc::new(streams);
        opened
    }

    /// Lists a `:` command for each opened file that no command from `first` on writes to. Opening a file for writing
    /// is enough to empty it.
    pub(super) fn list_unwritten_files(&mut self, opened: Vec<Output>, first: usize) {
        let end = self.commands.len();
        for stdout in opened {
            let writes = |command: &Command| command.stdout == stdout || command.stderr == stdout;
            if !(self.spend(end - first) && self.commands[first..end].iter().any(writes)) {
                let command = self.command(vec![Word::literal(":")]);
                let needs = self.commands.get(first).map_or(command.needs.clone(), |first| first.needs.clone());
                self.commands.push(Command { stdout, needs, fails_line: false, ..command });
            }
        }
    }

    pub(super) fn redirected(&mut self, node: &Node, redirects: &[Redirect]) {
        let outer = self.scope.streams.clone();
        let opened = self.redirect(redirects);
        let (first, mut unopened) = (self.commands.len(), self.flow.clone());
        self.node(node);
        self.scope.streams = outer;
        if !opened.is_empty() || redirects.iter().any(|redirect| matches!(redirect, Redirect::Read(_))) {
            unopened.set(&Status::Known(false));
            let ran = replace(&mut self.flow, unopened);
            self.apply_errexit();
            self.flow.join(ran);
        }
        self.list_unwritten_files(opened, first);
    }

    /// A pipe with a temporary number, since its reader has no index yet. `close_pipe` fills in the real one.
    pub(super) fn open_pipe(&mut self) -> Output {
        Output::Pipe(usize::MAX - self.next_mark())
    }

    /// The last command of this shell in `range` that writes to `pipe`.
    pub(super) fn writer(&self, range: Range<usize>, pipe: &Output) -> Option<usize> {
        let mut own = range.rev().filter(|index| self.commands[*index].parent == self.scope.parent);
        let writes = |index: &usize| self.commands[*index].stdout == *pipe || self.commands[*index].stderr == *pipe;
        own.clone().find(writes).or(own.next())
    }

    pub(super) fn close_pipe(&mut self, range: Range<usize>, pipe: &Output, reader: Option<usize>) {
        let outputs = self.commands[range].iter_mut().flat_map(|command| [&mut command.stdout, &mut command.stderr]);
        outputs
            .filter(|output| *output == pipe)
            .for_each(|output| *output = reader.map_or(Output::Hidden, Output::Pipe));
    }

    pub(super) fn pipeline(&mut self, stages: &[Node]) {
        let mut previous: Option<(Range<usize>, Output)> = None;
        let shell = self.scope.parent.map(|parent| self.commands[parent].program.as_str());
        self.flow.begin_pipeline(shell.is_some_and(|shell| shell == "bash" || shell.ends_with(".sh")));
        for (index, stage) in stages.iter().enumerate() {
            let last = index + 1 == stages.len() || self.is_full();
            let mut streams = self.streams();
            if let Some((range, pipe)) = &previous {
                streams.stdin = self.writer(range.clone(), pipe).map_or(Input::None, Input::Pipe);
                streams.text = self.printed(range.clone(), pipe);
            }
            if !last {
                streams.stdout = self.open_pipe();
            }
            let (first, streams) = (self.commands.len(), Rc::new(streams));
            self.subshell(|walker| {
                walker.scope.streams = streams.clone();
                walker.node(stage);
            });
            self.flow.end_stage(last);
            let range = first..self.commands.len();
            if let Some((writers, pipe)) = previous {
                let reader = range.clone().find(|index| self.commands[*index].stdin == streams.stdin);
                self.close_pipe(writers, &pipe, reader);
            }
            if last {
                break;
            }
            previous = Some((range, streams.stdout.clone()));
        }
    }
}
