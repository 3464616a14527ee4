//! `flow check`: the static checks, on a file.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::{
    cli::{
        Answer,
        output::{GREEN, Output, RED, YELLOW, line},
    },
    extras::flow::script::{self, Program, Report, Severity, Unfit},
    repo::Location,
    text,
};

#[derive(clap::Args)]
pub struct Check {
    /// A TypeScript module in this repository
    file: PathBuf,
}

impl Check {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let name = self.file.display().to_string();
        let report = match script::read_source(&Location::here()?.root, &self.file) {
            Ok(source) => script::check(&name, &source),
            Err(error) => Report::refusal(&name, error.downcast::<Unfit>()?.reason),
        };
        let program = report.program.as_ref();
        if out.json {
            out.data(&json!({
                "file": name,
                "ok": program.is_some(),
                "diagnostics": report.diagnostics,
                "meta": program.map(|program| &program.meta),
                "calls": program.map(|program| &program.calls),
                "write_set": program.map(Program::write_set),
            }))?;
        } else {
            for diagnostic in &report.diagnostics {
                out.put(line(if diagnostic.severity == Severity::Error { RED } else { YELLOW }, diagnostic));
            }
            if let Some(program) = program {
                out.put(line(GREEN, "ok").and(format!(" {name}: {}", outline(program))));
            }
        }
        Ok(if program.is_some() { Answer::Yes } else { Answer::No })
    }
}

fn outline(program: &Program) -> String {
    let writers: Vec<String> = program.write_set().iter().map(ToString::to_string).collect();
    format!(
        "{}, {}, {}, {}",
        program.meta.name,
        text::count(program.meta.phases.len(), "phase"),
        text::count(program.calls.len(), "agent() call"),
        if writers.is_empty() { "no writers".to_owned() } else { format!("writers: {}", writers.join(", ")) }
    )
}
