//! Telling from a commit's author and co-authors that a coding agent made it.

use crate::{agents, repo::history::Credits, text};

/// How agents that we cannot record sign, as in [`agents::Agent::addresses`].
const ADDRESSES: [&str; 4] = ["noreply@aider.chat", "aider@aider.chat", "amp@ampcode.com", "openhands@all-hands.dev"];
const ACCOUNTS: [&str; 2] = ["google-labs-jules[bot]", "devin-ai-integration[bot]"];
const NAMES: [&str; 1] = ["aider ("];

/// The first of a commit's authors that is an agent.
pub fn agent(credits: &Credits) -> Option<&str> {
    [&credits.author].into_iter().chain(&credits.co_authors).map(String::as_str).find(|who| is_agent(who))
}

/// Addresses and names must be an agent's own: a person may share an agent's first name, or work for its maker.
fn is_agent(identity: &str) -> bool {
    let (name, address) = (identity.to_lowercase(), text::address(identity));
    let account = address.strip_suffix("@users.noreply.github.com").and_then(|user| user.rsplit('+').next());
    agents::all(|agent| agent.addresses).chain(ADDRESSES).any(|known| known == address)
        || agents::all(|agent| agent.accounts).chain(ACCOUNTS).any(|known| Some(known) == account)
        || agents::all(|agent| agent.author_names).chain(NAMES).any(|start| name.starts_with(start))
}
