//! The lead: a recorded, read-only session that drafts revisions and summarises runs. It can approve and start nothing.

use std::{sync::atomic::Ordering, thread, time::Duration};

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::{
    context::Context,
    driver::{self, Launch},
    event::{Event, Lead, Summary},
    facts::Facts,
    journal::{Journal, TICK},
    lead_tools, prompts,
    recording::{Recording, SessionRole},
    refusal,
    revision::Revision,
    run::{Interrupt, admission::require_agent, server_arguments},
    script::Cli,
    skills,
    turn::{Scratch, Turn},
};
use crate::{error, error::problem, review::Workspace, secrets};

/// How long the lead may be silent while summarising. A summary delays the end of a run, and can be tried again.
const SUMMARY_SILENCE: Duration = Duration::from_mins(10);
/// How the agents say that they have deleted a session's transcript, as they do after some weeks.
const NO_SESSION: [&str; 2] = ["no conversation found", "no rollout found"];
const NAME_WORDS: usize = 4;

pub struct Drafted {
    pub flow: String,
    pub session: String,
    pub said: String,
    /// The latest that it proposed in this turn.
    pub revision: Option<Revision>,
}

#[derive(Clone, Copy, PartialEq)]
enum Job {
    Draft,
    Summary,
}

/// Passes the user's words to the flow's lead. With no name, it is a new flow, named after them.
pub fn draft(
    workspace: &Workspace,
    name: Option<&str>,
    cli: Option<Cli>,
    request: &str,
    interrupt: &Interrupt,
) -> Result<Drafted> {
    ensure!(!request.trim().is_empty(), problem!("there is nothing to draft from"; "say what the flow should do"));
    let mut journal =
        name.map_or_else(|| unnamed(workspace, request), |name| Journal::at(&workspace.repo.location, name))?;
    let (known, latest) = (journal.flow.lead.as_ref().map(|lead| lead.cli), journal.flow.revisions.len());
    let cli = cli.or(known).or_else(driver::any_installed);
    let cli = cli.ok_or_else(|| refusal("no agent is installed to lead", "install Claude Code or Codex"))?;
    require_agent(cli)?;
    let reply = consult(workspace, &mut journal, cli, Job::Draft, &prompts::draft(request, latest), interrupt)?;
    journal.refresh()?;
    let revision = journal.flow.current().filter(|revision| revision.number > latest).cloned();
    Ok(Drafted { flow: journal.flow.name, session: reply.session, said: reply.text, revision })
}

fn unnamed(workspace: &Workspace, request: &str) -> Result<Journal> {
    let request = secrets::mask(request);
    let words = request.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| (1..=20).contains(&word.len()));
    let stem = words.take(NAME_WORDS).collect::<Vec<_>>().join("-");
    let stem = if stem.is_empty() { "flow" } else { &stem };
    let names = (1..).map(|number| if number == 1 { stem.to_owned() } else { format!("{stem}-{number}") });
    let mut journals = names.map(|name| Journal::at(&workspace.repo.location, &name));
    journals.find(|journal| !journal.as_ref().is_ok_and(Journal::exists)).expect("numbers do not run out")
}

/// Asks the lead to summarise the latest attempt. A failure is journaled, and the summary is then still due.
pub(super) fn summarize(workspace: &Workspace, journal: &mut Journal, interrupt: &Interrupt) -> Result<()> {
    let (flow, facts) = (&journal.flow, Facts::latest(&journal.flow)?);
    let prompt = prompts::summary(&flow.name, &Context::of_run(workspace, flow, &facts)?.text);
    let plan = &flow.revision(facts.revision)?.plan;
    let mut known = flow.lead.iter().map(|lead| lead.cli).chain(plan.fallback_cli).chain(plan.agents());
    let cli = known.find(|&cli| driver::program(cli).is_ok()).or_else(driver::any_installed);
    let summary = cli.context("no agent is installed to write it").and_then(|cli| {
        let reply = consult(workspace, journal, cli, Job::Summary, &prompt, interrupt)?;
        ensure!(!reply.text.is_empty(), "the lead ended its turn without a word");
        Ok(reply)
    });
    journal
        .append(summary.map_or_else(|error| Event::SummaryFailed { cause: error::describe(&error) }, Event::Summarized))
}

/// Runs one turn of the lead. It resumes the session that drafted the flow, if the agent still has that.
fn consult(
    workspace: &Workspace,
    journal: &mut Journal,
    cli: Cli,
    job: Job,
    prompt: &str,
    interrupt: &Interrupt,
) -> Result<Summary> {
    // Two turns at once would fork the session.
    let lock = journal.lock_file("lead")?;
    lock.try_lock()
        .map_err(|_| refusal("the flow's lead is in the middle of a turn", "try again when it has answered"))?;
    journal.refresh()?;
    let lead = journal.flow.lead.clone().filter(|lead| lead.cli == cli && lead.root.is_dir());
    let mut lead_turn = LeadTurn { workspace, journal, cli, job, interrupt };
    let reply = match lead_turn.run(lead.as_ref(), prompt)? {
        Err(cause) if lead.is_some() && NO_SESSION.iter().any(|words| cause.to_lowercase().contains(words)) => {
            lead_turn.run(None, prompt)?
        }
        reply => reply,
    };
    reply.map_err(|cause| anyhow!("the lead failed: {cause}"))
}

struct LeadTurn<'a> {
    workspace: &'a Workspace,
    journal: &'a mut Journal,
    cli: Cli,
    job: Job,
    interrupt: &'a Interrupt,
}

impl LeadTurn<'_> {
    /// The lead's last message, or why its turn failed.
    fn run(&mut self, lead: Option<&Lead>, prompt: &str) -> Result<Result<Summary, String>> {
        let (workspace, cli, flow, library) =
            (self.workspace, self.cli, self.journal.flow.name.clone(), skills::load()?);
        let root = lead.map_or(&workspace.repo.location.root, |lead| &lead.root);
        let briefing = lead.is_none().then(|| format!("\n\n{}", prompts::lead_briefing(&flow, &library)));
        let prompt = format!("{prompt}{}", briefing.unwrap_or_default());
        let (role, tools) = match self.job {
            Job::Draft => ("--drafting", &lead_tools::NAMES[..]),
            // A new revision would keep the run from resuming.
            Job::Summary => ("--summarizing", &lead_tools::NAMES[..1]),
        };
        let (server, resume) = (server_arguments(root, &flow, &[role]), lead.map(|lead| lead.session.as_str()));
        let launch = Launch { cli, dir: root, writes: false, model: None, resume, server, tools, skills: &library };
        let recording = Recording::begin(SessionRole { flow, node: None, cli, writes: false }, root, &prompt)?;
        let mut turn = Turn::spawn(&launch, Scratch::of(&workspace.repo.location, &uuid::Uuid::new_v4().to_string()))?;
        turn.tell(prompt);
        let exit = loop {
            if let Some(exit) = turn.poll()? {
                break exit;
            }
            let silent = self.job == Job::Summary && turn.stream().active.elapsed() > SUMMARY_SILENCE;
            if silent || self.interrupt.load(Ordering::Relaxed) {
                turn.kill();
            }
            thread::sleep(TICK);
        };
        turn.clean_up();
        let (said, session) = (turn.stream().said.clone(), exit.session);
        if lead.is_none() {
            recording.introduce(workspace, &session)?;
        }
        recording.end(workspace, &session, &said, "")?;
        if self.interrupt.load(Ordering::Relaxed) {
            bail!("the lead was interrupted");
        }
        if lead.is_none() && self.job == Job::Draft && exit.failure.is_none() {
            self.journal.append(Event::Lead(Lead { cli, session: session.clone(), root: root.clone() }))?;
        }
        Ok(exit.failure.map_or_else(|| Ok(Summary { text: secrets::mask(said.trim()).into_owned(), session }), Err))
    }
}
