//! Running a checked module: what the script asks for is held to the contract and the limits, and passed to a host.

mod contract;
mod engine;
mod heap;

use std::{
    collections::HashSet,
    ops::ControlFlow::{self, Break, Continue},
    time::{Duration, Instant},
};

pub(super) use contract::undeclared_phase;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::{
    contract::Contract,
    engine::{Engine, Event, Message},
};
use super::{Cli, Program};

/// How long a script may compute without waiting for a node. The host's own time does not count.
const SCRIPT_TIME: Duration = Duration::from_secs(5);
/// Each call costs the host a journal entry, so an endless loop of them would outlast the time limit by far.
const CALLS_WITHOUT_WAITING: usize = 10_000;
const MAX_LOG_BYTES: usize = 16 << 10;

/// The most calls of `agent()` and `phase()` in one run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub agents: Option<usize>,
    pub phases: Option<usize>,
}

impl Limits {
    /// For source that a lead wrote, and for templates.
    pub const GENERATED: Self = Self { agents: Some(20), phases: Some(50) };
}

/// One `agent()` call that has kept the contract.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    pub prompt: String,
    pub phase: String,
    pub cli: Option<Cli>,
    pub label: Option<String>,
    pub model: Option<String>,
    /// As the script gave it. The host checks that it lies in the run's root.
    pub cwd: Option<String>,
    pub schema: Option<Value>,
    pub input: Option<Value>,
    pub writes: bool,
}

/// What carries out a script's requests.
pub trait Host {
    fn phase(&mut self, title: &str) -> Result<(), Stop>;
    fn log(&mut self, text: &str) -> Result<(), Stop>;
    /// Takes a node on, without waiting for it.
    fn start(&mut self, request: Request) -> Result<(), Stop>;
    /// Waits until a started node settles, and gives its id and result. An `Err` makes its `agent()` call throw.
    fn next(&mut self) -> Result<(String, Result<Value, String>), Stop>;
}

/// Ends the script at once. It cannot be caught.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stop {
    Contract(String),
    Halt,
}

/// Messages begin with the TypeScript `file:line:col`, or with the file alone if no place is to blame.
#[derive(Debug, Clone, PartialEq)]
pub enum Ended {
    /// No node is open.
    Returned(Value),
    /// No node is open.
    Threw(String),
    Contract(String),
    Halted,
}

/// Runs `program` to its end. `args` are passed on as they are: validating them is part of making a revision.
pub fn run(program: &Program, args: &Value, limits: Limits, host: &mut dyn Host) -> Ended {
    let engine = match Engine::start(&program.compiled.code, args) {
        Ok(engine) => engine,
        Err(error) => return Ended::Threw(program.compiled.locate("", &format!("cannot start the script: {error}"))),
    };
    let contract = Contract::new(program, limits);
    let mut run = Run { program, engine, contract, host, open: HashSet::new(), result: None, spent: Spent::default() };
    loop {
        if let Break(ended) = run.step() {
            return ended;
        }
    }
}

struct Run<'r> {
    program: &'r Program,
    engine: Engine,
    contract: Contract<'r>,
    host: &'r mut dyn Host,
    /// Nodes that have started and not settled.
    open: HashSet<String>,
    /// What `run` returned, while nodes that it left unawaited finish.
    result: Option<Value>,
    spent: Spent,
}

/// What the script has used since it last waited for a node.
#[derive(Default)]
struct Spent {
    time: Duration,
    calls: usize,
}

impl Run<'_> {
    fn step(&mut self) -> ControlFlow<Ended> {
        let Message { event, stack } = self.listen()?;
        let done = match event {
            Event::Agent { prompt, options } => self.start(prompt, options),
            Event::Phase { title } => {
                self.contract.enter(&title).map_err(Stop::Contract).and_then(|()| self.host.phase(&title))
            }
            Event::Log { text } if text.len() > MAX_LOG_BYTES => {
                self.host.log(&format!("{}…", &text[..text.floor_char_boundary(MAX_LOG_BYTES)]))
            }
            Event::Log { text } => self.host.log(&text),
            Event::Breach { message } => Err(Stop::Contract(message)),
            Event::Returned { value } => {
                self.result = Some(value);
                Ok(())
            }
            Event::Threw { message } | Event::Died { message } => return self.fail(&stack, &message),
            Event::OutOfMemory => return self.exceeded(stack, format!("{} MiB of heap memory", heap::LIMIT >> 20)),
            Event::Idle if self.open.is_empty() => {
                return match self.result.take() {
                    Some(value) => Break(Ended::Returned(value)),
                    None => self.fail("", "run() awaits a promise that nothing will ever settle"),
                };
            }
            Event::Idle => self.next().map(|node| self.engine.settle(node)),
        };
        done.map_or_else(|stop| Break(self.stopped(&stack, stop)), Continue)
    }

    fn listen(&mut self) -> ControlFlow<Ended, Message> {
        let since = Instant::now();
        let message = SCRIPT_TIME.checked_sub(self.spent.time).and_then(|left| self.engine.listen(left));
        self.spent = Spent { time: self.spent.time + since.elapsed(), calls: self.spent.calls + 1 };
        match message {
            None => self.exceeded(String::new(), format!("{}s of uninterrupted script time", SCRIPT_TIME.as_secs())),
            Some(Message { stack, .. }) if self.spent.calls > CALLS_WITHOUT_WAITING => {
                self.exceeded(stack, format!("{CALLS_WITHOUT_WAITING} API calls without waiting for a node"))
            }
            Some(message) => Continue(message),
        }
    }

    fn start(&mut self, prompt: String, options: Value) -> Result<(), Stop> {
        let request = self.contract.admit(prompt, options).map_err(Stop::Contract)?;
        self.open.insert(request.id.clone());
        self.host.start(request)
    }

    fn next(&mut self) -> Result<(String, Result<Value, String>), Stop> {
        let (id, outcome) = self.host.next()?;
        if !self.open.remove(&id) {
            return Err(Stop::Contract(format!("the node {id:?} settled, but is not open")));
        }
        self.spent = Spent::default();
        Ok((id, outcome))
    }

    /// Stops the script. Nodes that are at work may finish, so that a resumed run has their results.
    fn fail(&mut self, stack: &str, message: &str) -> ControlFlow<Ended> {
        while !self.open.is_empty() {
            if let Err(stop) = self.next() {
                return Break(self.stopped("", stop));
            }
        }
        Break(Ended::Threw(self.program.compiled.locate(stack, message)))
    }

    fn exceeded<T>(&self, stack: String, limit: String) -> ControlFlow<Ended, T> {
        let stack = if stack.is_empty() { self.engine.interrupt() } else { stack };
        Break(self.stopped(&stack, Stop::Contract(format!("the script exceeded the limit of {limit}"))))
    }

    fn stopped(&self, stack: &str, stop: Stop) -> Ended {
        match stop {
            Stop::Contract(message) => Ended::Contract(self.program.compiled.locate(stack, &message)),
            Stop::Halt => Ended::Halted,
        }
    }
}
