//! Each agent's hooks, and setting them up.

mod checks;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod doctor;
mod droid;
mod gemini;
mod opencode;
mod replay;
mod setup;
mod several_repositories;
mod vscode;
