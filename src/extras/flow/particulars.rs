//! What a revision allows, in the words that the terminal and the inbox both show before an approval.

use super::{approval::Preview, revision::Plan, script::NodeId};
use crate::text;

impl Preview {
    /// Labels and their texts, which may be empty or have several lines.
    pub fn particulars(&self) -> Vec<(&'static str, String)> {
        let mut particulars = settings(&self.revision.plan);
        let pairs = self.earlier.iter().flat_map(settings).zip(&particulars).filter(|(old, new)| old != *new);
        let on_a_line = |text: &str| if text.is_empty() { "none".to_owned() } else { text.replace('\n', "; ") };
        let changes =
            pairs.map(|((label, old), (_, new))| format!("{label}: {} → {}", on_a_line(&old), on_a_line(new)));
        let changes = changes.collect::<Vec<_>>().join("\n");
        let base = or_none(self.base.iter().map(ToString::to_string));
        particulars.extend([("Base", base), ("Worktree", self.place()), ("Changed", changes)]);
        particulars
    }

    fn place(&self) -> String {
        match &self.worktree {
            Some(reused) => {
                let changed = or_none(reused.found.changed_files.iter().cloned());
                format!("{}\n{}\nchanged so far: {changed}", reused.worktree.path.display(), reused.found.fingerprint)
            }
            None if self.revision.plan.writes() => "a new one, made from the base".to_owned(),
            None => "none; it reads this checkout".to_owned(),
        }
    }
}

fn settings(plan: &Plan) -> Vec<(&'static str, String)> {
    let limits = [(plan.limits.agents, "agent() call"), (plan.limits.phases, "phase() call")];
    vec![
        ("Origin", plan.origin.to_string()),
        ("Goal", plan.goal.clone()),
        ("Scope", plan.scope.clone()),
        ("Arguments", plan.args.to_string()),
        ("Phases", plan.phases.join(", ")),
        ("Nodes", nodes(plan)),
        ("Write set", or_none(plan.write_set.iter().map(ToString::to_string))),
        ("Limits", or_none(limits.into_iter().filter_map(|(limit, noun)| Some(text::count(limit?, noun))))),
        ("Skills", or_none(plan.skills.iter().map(|(name, hash)| format!("{name} ({hash:.12})")))),
    ]
}

fn nodes(plan: &Plan) -> String {
    let calls = plan.calls.iter().map(|call| {
        let cli = match plan.cli_of(call) {
            _ if call.computes_cli => "the agent that the script picks".to_owned(),
            cli => cli.map_or("no agent yet".to_owned(), |cli| cli.to_string()),
        };
        format!("{}: {cli}, {}", call.id, if call.writes { "workspace-write" } else { "read-only" })
    });
    let is_literal = |id: &String| plan.calls.iter().any(|call| call.id == NodeId::Literal(id.clone()));
    let assigned =
        plan.clis.iter().filter(|(id, _)| !is_literal(id)).map(|(id, cli)| format!("{id} is assigned to {cli}"));
    calls.chain(assigned).collect::<Vec<_>>().join("\n")
}

fn or_none(items: impl Iterator<Item = String>) -> String {
    Some(items.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty()).unwrap_or_else(|| "none".to_owned())
}
