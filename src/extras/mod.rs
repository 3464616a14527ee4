//! Features built on top of the main job of recording, judging, reviewing and gating.

pub mod alert;
pub mod flow;
pub mod github;
pub mod inbox;
pub mod mcp;
pub mod tls;
pub mod wait;
