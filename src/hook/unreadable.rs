//! A payload that cannot be read may have been an edit, a command or a claim, so it leaves a gap in its session.

use std::{env, path::PathBuf};

use anyhow::Result;

use crate::{
    agents::{self, Adapter, RUN_SESSION},
    repo::Location,
    store::{gaps, home::Home, journal},
};

/// The fields in which agents name the session.
const SESSION_FIELDS: [&str; 5] = ["conversation_id", "session_id", "sessionId", "sessionID", "thread-id"];

/// Does nothing if the payload does not tell whose it is.
pub fn mark_gap(adapter: &Adapter, payload: &str) -> Result<()> {
    let named = SESSION_FIELDS.iter().find_map(|name| field(payload, name));
    let under_run = env::var(RUN_SESSION).ok().filter(|id| !id.is_empty());
    let inherited = || agents::session_in_environment().filter(|_| !payload.trim().is_empty());
    let session = under_run.or(named).or_else(inherited).filter(|id| journal::is_valid_id(id));
    let folders = [field(payload, "cwd").map(PathBuf::from), env::current_dir().ok()];
    let location = folders.iter().flatten().find_map(|folder| Location::find(folder));
    if let Some((session, location)) = session.zip(location) {
        let cause = "the agent sent its hook something that could not be read";
        gaps::mark(&location, &Home::locate()?, &session, adapter.name, cause);
    }
    Ok(())
}

/// The first string with this name, in JSON that may be broken or cut short elsewhere.
fn field(json: &str, name: &str) -> Option<String> {
    let value = json.split_once(&format!("\"{name}\""))?.1.trim_start().strip_prefix(':')?;
    serde_json::Deserializer::from_str(value).into_iter().next()?.ok()
}
