//! `flow templates` and `flow skills`: what flows can be built from.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{
    cli::{
        Answer,
        output::{self, BOLD, DIM, Output, PLAIN, line},
    },
    extras::flow::{
        script::{self, Meta},
        skills,
        templates::{self, Template},
    },
    service::person::require_person,
};

#[derive(clap::Args)]
pub struct Templates {
    /// Print this template's source, to read or to adapt
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(templates::ALL.iter().map(|template| template.id)))]
    id: Option<String>,
}

impl Templates {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        match (self.id.as_deref().and_then(templates::find), out.json) {
            (Some(template), true) => return out.data(&described(template)?),
            (None, true) => return out.data(&templates::ALL.iter().map(described).collect::<Result<Vec<_>>>()?),
            (Some(template), false) => out.document(template.source),
            (None, false) => {
                templates::ALL.iter().try_for_each(|template| introduce(template, out))?;
                out.suggest("git foreman flow add --template ID --args JSON", "make a flow from one");
                out.suggest("git foreman flow templates ID", "print its source");
            }
        }
        Ok(Answer::Yes)
    }
}

fn meta(template: &Template) -> Result<Meta> {
    let program = script::check(template.id, template.source).program;
    Ok(program.with_context(|| format!("the template {} fails its checks", template.id))?.meta)
}

fn described(template: &Template) -> Result<Value> {
    let meta = meta(template)?;
    Ok(json!({
        "id": template.id,
        "version": template.version,
        "hash": template.hash(),
        "description": meta.description,
        "phases": meta.phases,
        "input_schema": meta.input_schema,
        "example_args": meta.example_args,
        "source": template.source,
    }))
}

fn introduce(template: &Template, out: &mut Output) -> Result<()> {
    let Meta { description, input_schema, example_args, .. } = meta(template)?;
    let pin = format!("  version {}, {}", template.version, &template.hash()[..12]);
    out.put(line(BOLD, template.id).then(DIM, pin));
    out.wrapped(line(PLAIN, "  "), PLAIN, &description);
    let is_required = |name: &str| input_schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
    let mut arguments: Vec<_> = input_schema["properties"].as_object().into_iter().flatten().collect();
    arguments.sort_by_key(|(name, _)| !is_required(name));
    for (name, schema) in arguments {
        let label = format!("{name}{}", if is_required(name) { "" } else { "?" });
        out.wrapped(line(PLAIN, format!("    {label:<13}")), DIM, schema["description"].as_str().unwrap_or_default());
    }
    out.put(line(DIM, format!("  for example {}", example_args.unwrap_or_default())));
    out.say("");
    Ok(())
}

#[derive(clap::Args)]
pub struct Skills {
    #[command(subcommand)]
    change: Option<Change>,
}

#[derive(clap::Subcommand)]
enum Change {
    /// Copy a folder with a SKILL.md into your library
    Add { dir: PathBuf },
    /// Delete a skill from your library
    Rm { name: String },
}

impl Skills {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let (data, done) = match self.change {
            None => return list_skills(out),
            Some(Change::Add { dir }) => {
                require_person("flow skills add")?;
                let skill = skills::add(&dir)?;
                (json!(skill), format!("Added the skill {} as {}", skill.name, skill.path.display()))
            }
            Some(Change::Rm { name }) => {
                require_person("flow skills rm")?;
                skills::remove(&name)?;
                (json!({"removed": name}), format!("Removed the skill {name}"))
            }
        };
        if out.json {
            return out.data(&data);
        }
        out.say(done);
        Ok(Answer::Yes)
    }
}

fn list_skills(out: &mut Output) -> Result<Answer> {
    let skills = skills::load()?;
    if out.json {
        return out.data(&skills);
    }
    if skills.is_empty() {
        output::note(format!("There are no skills in {}.", skills::library()?.display()));
        output::note("hint: add one with `git foreman flow skills add DIR`");
    }
    for skill in skills {
        out.put(line(BOLD, &skill.name).then(DIM, format!("  {}", skill.path.display())));
        out.wrapped(line(PLAIN, "  "), PLAIN, &skill.description);
    }
    Ok(Answer::Yes)
}
