//! Each agent's hooks, and setting them up.

mod checks;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod doctor;
mod gemini;
mod opencode;
mod replay;
mod setup;
