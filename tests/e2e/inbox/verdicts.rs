//! The page approves only what was seen, says only what happened, and can be found one's way around.

use crate::support::Repo;

/// Three high cards, which the queue lists as `first`, `second` and `third`.
fn three_high_cards() -> Repo {
    let repo = Repo::new();
    for session in ["third", "second", "first"] {
        let agent = repo.agent_with_task(session, &format!("Write the {session} part"));
        for file in ["a", "b"] {
            agent.writes(&format!("src/{session}_{file}.py"), &format!("def {session}_{file}():\n    return 1\n"));
        }
        agent.says("All tests pass.");
    }
    repo
}

scenarios! { "verdicts.js":
    a_stray_key_or_click_approves_nothing => stray on three_high_cards();
    code_that_arrives_during_an_action_is_announced_and_not_approved => unseen on three_high_cards();
    undo_is_a_stack_that_outlasts_a_reload => undo on three_high_cards();
    a_restore_is_listed_shown_and_taken_back => restore on three_high_cards();
    a_slow_jira_holds_up_no_verdict => jira on three_high_cards();
    back_a_phone_and_a_link_from_another_site_lead_where_expected => ways on three_high_cards();
}
