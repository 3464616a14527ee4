//! Modules to test with, and a host whose nodes answer from a function.

use std::collections::VecDeque;

use git_foreman::extras::flow::script::{self, Ended, Host, Limits, Program, Request, Stop};
use serde_json::{Value, json};

pub const IMPORTS: &str = r#"import { agent, log, parallel, phase, pipeline } from "wave-flow";"#;
pub const META: &str = r#"export const meta = { name: "t", description: "T", phases: [{ title: "A" }, { title: "B" }], inputSchema: { type: "object" } };"#;

/// A module whose `run` has this body, from line 4 on.
pub fn module(body: &str) -> String {
    format!("{IMPORTS}\n{META}\nexport default async function run(args: any) {{\n{body}\n}}\n")
}

#[track_caller]
pub fn program(source: &str) -> Program {
    let report = script::check("t.ts", source);
    report.program.unwrap_or_else(|| panic!("{:#?}", report.diagnostics))
}

type Answer<'a> = Box<dyn FnMut(&Request) -> Result<Value, String> + 'a>;

pub struct Scripted<'a> {
    answer: Answer<'a>,
    open: VecDeque<Request>,
    pub requests: Vec<Request>,
    /// Such as "phase A", "log hello", "start a" and "end a".
    pub events: Vec<String>,
    /// Nodes settle newest first.
    pub reversed: bool,
    /// The event that the host refuses, and how.
    pub stop: Option<(&'static str, Stop)>,
}

impl<'a> Scripted<'a> {
    pub fn new(answer: impl FnMut(&Request) -> Result<Value, String> + 'a) -> Self {
        let (open, requests, events) = Default::default();
        Self { answer: Box::new(answer), open, requests, events, reversed: false, stop: None }
    }

    /// Nodes whose ids start with "bad" fail, and the others deliver their id.
    pub fn echo() -> Self {
        Self::new(|node| if node.id.starts_with("bad") { Err("it crashed".into()) } else { Ok(json!({"id": node.id})) })
    }

    #[track_caller]
    pub fn run(&mut self, source: &str, args: Value) -> Ended {
        script::run(&program(source), &args, Limits::GENERATED, self)
    }

    fn note(&mut self, event: String) -> Result<(), Stop> {
        let stop = self.stop.take_if(|(at, _)| *at == event);
        self.events.push(event);
        stop.map_or(Ok(()), |(_, stop)| Err(stop))
    }
}

impl Host for Scripted<'_> {
    fn phase(&mut self, title: &str) -> Result<(), Stop> {
        self.note(format!("phase {title}"))
    }

    fn log(&mut self, text: &str) -> Result<(), Stop> {
        self.note(format!("log {text}"))
    }

    fn start(&mut self, request: Request) -> Result<(), Stop> {
        self.open.push_back(request.clone());
        self.requests.push(request.clone());
        self.note(format!("start {}", request.id))
    }

    fn next(&mut self) -> Result<(String, Result<Value, String>), Stop> {
        let node = if self.reversed { self.open.pop_back() } else { self.open.pop_front() }.expect("a node is open");
        self.note(format!("end {}", node.id))?;
        let result = (self.answer)(&node);
        if let (Some(schema), Ok(result)) = (&node.schema, &result) {
            assert_eq!(script::validate(schema, result), Ok(()), "{}", node.id);
        }
        Ok((node.id, result))
    }
}

#[track_caller]
pub fn returned(ended: Ended) -> Value {
    let Ended::Returned(value) = ended else { panic!("{ended:?}") };
    value
}

#[track_caller]
pub fn threw(ended: Ended, expected: &str) {
    assert!(matches!(&ended, Ended::Threw(message) if message.contains(expected)), "no {expected:?} in {ended:?}");
}
