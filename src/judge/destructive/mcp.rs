//! What a tool of an MCP server destroys, by its name and the SQL that it was given.

use super::{names, sql};
use crate::{model::Level, words::any_case::fits_any};

const DELETING: &str = "delete destroy drop purge truncate terminate wipe reset remove flush";

/// Things that hold much, and that nothing makes again.
const LASTING: &str = "project* database* db table* schema* collection* bucket* repo repos repository repositories \
    cluster* instance* volume* namespace* stack* organization* workspace* site* service* backup* index indices all";

/// Things that hold little, but for good.
const SMALL: &str = "branch* file* object* record* row* document* page* issue* user* release* deployment* secret* many";

/// `tool` has its server's name in front, in whichever way the agent joins them.
pub fn loss(tool: &str, statement: Option<&str>) -> Option<(Level, String)> {
    if let Some(lost) = statement.and_then(|statement| sql::losses(statement).into_iter().next()) {
        return Some((Level::Critical, lost));
    }
    let own_name = tool.rsplit("__").next().unwrap_or(tool);
    let hump = |c: char| c.is_ascii_uppercase().then_some('_').into_iter().chain([c]);
    let spaced: String = own_name.chars().flat_map(hump).collect();
    let words: Vec<&str> = names::tokens(&spaced).collect();
    let verb = words.iter().position(|word| fits_any(DELETING, word))?;
    // What is deleted is the last noun, as in `delete_project_label`, or else the one before the verb.
    let noun = words[verb + 1..].last().or(words[..verb].last())?;
    let level = match noun {
        _ if fits_any(LASTING, noun) => Level::Critical,
        _ if fits_any(SMALL, noun) => Level::Medium,
        _ => return None,
    };
    Some((level, format!("deleted hosted data: {}", noun.to_lowercase())))
}
