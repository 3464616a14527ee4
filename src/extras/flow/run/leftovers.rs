//! Cleaning up the turns that were still open when an earlier runner died.

use std::{thread, time::Instant};

use anyhow::Result;

use crate::{
    extras::flow::{
        event::Step,
        journal::{Journal, TICK},
        node::{Node, OpenTurn},
        recording::SessionRole,
        refusal,
        turn::{LINGER, Scratch},
    },
    review::Workspace,
};

fn open_turns(journal: &Journal) -> impl Iterator<Item = (&Node, &OpenTurn)> {
    journal.flow.run().into_iter().flat_map(|run| &run.nodes).filter_map(|node| Some((node, node.turn.as_ref()?)))
}

fn is_gone(journal: &Journal, turn: &OpenTurn) -> bool {
    !turn.process.is_some_and(|process| process.is_alive()) && !Scratch::of(&journal.location, &turn.key).is_held()
}

pub fn require_writers_gone(journal: &Journal) -> Result<()> {
    let Some((node, turn)) = open_turns(journal).find(|(node, turn)| node.task.writes && !is_gone(journal, turn))
    else {
        return Ok(());
    };
    Err(match turn.process.filter(|process| process.is_alive()) {
        Some(process) => refusal(
            format!("the writer {} is still running, as process {}", node.id, process.pid),
            format!("wait for it, or end it with `git foreman flow stop {}`", journal.flow.name),
        ),
        None => {
            refusal(format!("a process that the writer {} started is still running", node.id), "end it, and try again")
        }
    })
}

/// Kills the read-only agents, whose results can no longer be delivered, and with `writers_too` the others.
pub fn kill(journal: &Journal, writers_too: bool) {
    let doomed = || open_turns(journal).filter(|(node, _)| writers_too || !node.task.writes).map(|(_, turn)| turn);
    doomed().filter_map(|turn| turn.process).for_each(|process| process.kill_with_descendants());
    let began = Instant::now();
    while doomed().any(|turn| !is_gone(journal, turn)) && began.elapsed() < LINGER {
        thread::sleep(TICK);
    }
}

/// Closes the open turns and their cards, except those of writers that still live. Call it after the attempt has ended.
pub fn clear(workspace: &Workspace, journal: &mut Journal) -> Result<()> {
    kill(journal, false);
    let over = open_turns(journal).filter(|(node, turn)| !node.task.writes || is_gone(journal, turn));
    for (node, turn) in over.map(|(node, turn)| (node.clone(), turn.clone())).collect::<Vec<_>>() {
        if let Some(session) = &node.session {
            let (flow, task) = (journal.flow.name.clone(), &node.task);
            let role = SessionRole { flow, node: Some(node.id.clone()), cli: task.cli, writes: task.writes };
            role.abandon(workspace, &journal.flow.require_run()?.opening.root, session)?;
        }
        journal.step(&node.id, Step::TurnEnded)?;
        Scratch::of(&journal.location, &turn.key).remove();
    }
    Ok(())
}
