//! Following a run on standard error, and asking its questions if that is a terminal.

use std::{
    io::{self, IsTerminal},
    sync::mpsc::{self, Receiver, TryRecvError},
    thread,
};

use super::parse_json;
use crate::{
    cli::output::{self, note},
    extras::flow::{
        Rejected,
        answers::{self, Replied, Reply},
        event::Question,
        node::Node,
        run::Watcher,
        state::{Progress, Speaker},
    },
    repo::Location,
};

pub struct Terminal<'a> {
    location: &'a Location,
    flow: &'a str,
    attended: bool,
    /// The lines that the user types. A thread reads them from the first question on, so that other nodes keep running.
    typed: Option<Receiver<String>>,
    /// The node and the question that are on the screen.
    asked: Option<(String, String)>,
}

pub fn print(line: &Progress) {
    match line.from {
        Speaker::Phase => note(format!("== {}", line.text)),
        Speaker::Script => line.text.lines().for_each(note),
        Speaker::Runner => note(format!("  {}", line.text)),
    }
}

pub fn question_lines(question: &Question) -> impl Iterator<Item = String> {
    let schema = question.answer_schema.as_ref().map(|schema| format!("The answer must fit {schema}"));
    question.question.lines().map(str::to_owned).chain(schema)
}

pub fn warn_of_masking(replied: &Replied) {
    if replied.redacted {
        note("warning: a secret in the answer was masked, so the agent will not see it");
    }
}

impl<'a> Terminal<'a> {
    pub fn new(location: &'a Location, flow: &'a str) -> Self {
        Self {
            location,
            flow,
            attended: io::stdin().is_terminal() && io::stderr().is_terminal(),
            typed: None,
            asked: None,
        }
    }

    /// A line is JSON if the question takes that, and otherwise text.
    fn answer(&self, node: &str, typed: &str) {
        let reply = |reply| answers::reply(self.location, self.flow, node, reply);
        let answer = |answer| reply(Reply::Answer { answer, note: None });
        let replied = match parse_json(typed) {
            _ if typed.is_empty() => reply(Reply::Dismiss),
            Ok(json) => answer(json).or_else(|error| answer(typed.into()).map_err(|_| error)),
            Err(_) => answer(typed.into()),
        };
        match replied.as_ref().map_err(|error| (error.downcast_ref(), error)) {
            Ok(replied) => warn_of_masking(replied),
            Err((Some(Rejected(lines)), _)) => lines.iter().for_each(note),
            Err((None, error)) => output::complain(error),
        }
    }
}

impl Watcher for Terminal<'_> {
    fn progress(&mut self, line: &Progress) {
        print(line);
    }

    fn note(&mut self, text: &str) {
        note(text);
    }

    fn ask(&mut self, asking: &[&Node]) -> bool {
        let open = || asking.iter().filter_map(|node| Some((&node.id, node.question.as_ref()?)));
        let is_shown = |(id, question): &(&String, &Question)| {
            self.asked.as_ref().is_some_and(|asked| (&asked.0, &asked.1) == (*id, &question.question))
        };
        let shown = open().find(is_shown);
        let Some((id, question)) = shown.or_else(|| open().next()).filter(|_| self.attended) else { return false };
        if shown.is_none() {
            note(format!("{id} asks:"));
            question_lines(question).for_each(|line| note(format!("  {line}")));
            note("Type the answer as JSON or text. An empty line dismisses the question.");
            self.asked = Some((id.clone(), question.question.clone()));
        }
        match self.typed.get_or_insert_with(read_lines).try_recv() {
            Ok(typed) => {
                self.asked = None;
                self.answer(id, typed.trim());
            }
            Err(TryRecvError::Disconnected) => self.attended = false,
            Err(TryRecvError::Empty) => {}
        }
        true
    }
}

fn read_lines() -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    lines
}
