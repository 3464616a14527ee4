//! A revision: everything that decides what a run may do. It never changes, and an approval signs its hash.

use std::{collections::BTreeMap, path::PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::script::{CallSite, Cli, Limits, NodeId};
use crate::text;

/// A field that is added must stay out of the JSON while it is unset, or earlier approvals would lapse.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Revision {
    pub flow: String,
    /// From 1.
    #[serde(rename = "revision")]
    pub number: usize,
    /// It also keeps an approval from fitting a flow of the same name and text in another clone.
    pub created: Timestamp,
    /// The linked work tree that it was made in, whose commit the inbox offers for approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkout: Option<PathBuf>,
    #[serde(flatten)]
    pub plan: Plan,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    pub source: String,
    #[serde(flatten)]
    pub origin: Origin,
    pub goal: String,
    pub scope: String,
    pub args: Value,
    /// What the user assigned, by node id.
    pub clis: BTreeMap<String, Cli>,
    /// For the nodes that have no other.
    pub fallback_cli: Option<Cli>,
    pub phases: Vec<String>,
    pub calls: Vec<CallSite>,
    pub write_set: Vec<NodeId>,
    pub limits: Limits,
    /// The hash of each managed skill.
    pub skills: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "origin", rename_all = "snake_case")]
pub enum Origin {
    /// A file of the project, which only the user changes.
    Local {
        path: String,
    },
    Generated {
        #[serde(rename = "derivedFrom")]
        derived_from: Option<Pin>,
    },
    Template {
        template: Pin,
    },
}

/// One version of a built-in template.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pin {
    pub id: String,
    pub version: u32,
    pub hash: String,
}

impl Revision {
    pub fn hash(&self) -> String {
        text::digest(&serde_json::to_vec(self).expect("a revision is plain data"))
    }
}

impl Plan {
    /// The name under which errors in the source are reported.
    pub fn file_name(&self) -> String {
        self.origin.file_name()
    }

    pub fn writes(&self) -> bool {
        !self.write_set.is_empty()
    }

    /// The agent of a node whose source names none.
    pub fn assigned(&self, id: &str) -> Option<Cli> {
        self.clis.get(id).copied().or(self.fallback_cli)
    }

    /// The agent of a call's nodes, but for those of a computed id that were assigned one by one.
    pub fn cli_of(&self, call: &CallSite) -> Option<Cli> {
        call.cli.or(match &call.id {
            NodeId::Literal(id) => self.assigned(id),
            NodeId::Prefix(_) | NodeId::Computed => self.fallback_cli,
        })
    }

    /// The calls that have no agent yet.
    pub fn unassigned(&self) -> Vec<String> {
        self.calls
            .iter()
            .filter(|call| self.cli_of(call).is_none() && !call.computes_cli)
            .map(|call| call.id.to_string())
            .collect()
    }

    /// The agents that a run can start, each once.
    pub fn agents(&self) -> Vec<Cli> {
        let mut agents = Vec::new();
        for cli in self.calls.iter().filter_map(|call| self.cli_of(call)).chain(self.clis.values().copied()) {
            if !agents.contains(&cli) {
                agents.push(cli);
            }
        }
        agents
    }
}

impl Origin {
    pub fn file_name(&self) -> String {
        match self {
            Self::Local { path } => path.clone(),
            Self::Generated { .. } => "flow.ts".to_owned(),
            Self::Template { template } => format!("{}.ts", template.id),
        }
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Local { path } => write!(f, "local, from {path}"),
            Self::Generated { derived_from: None } => write!(f, "generated"),
            Self::Generated { derived_from: Some(pin) } => write!(f, "generated, derived from {pin}"),
            Self::Template { template } => write!(f, "template {template}"),
        }
    }
}

impl std::fmt::Display for Pin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} version {} ({:.12})", self.id, self.version, self.hash)
    }
}
