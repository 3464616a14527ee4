//! The MCP proxy saw a tool that differs from the trusted one.

use super::{Finding, Rule, Session};
use crate::model::Event;

pub fn findings(session: &Session) -> Vec<Finding> {
    let findings = session.events().filter_map(|(_, event)| match event {
        Event::Drift(drift) => Some(Rule::McpToolDrift.finding(drift.detail.clone(), &[&drift.id])),
        _ => None,
    });
    findings.collect()
}
