//! The rules and parsers, on labelled cases and generated input.

mod asked;
mod checks;
mod claims;
mod decision;
mod destructive;
mod evidence;
mod gamed;
mod journal;
mod judge;
mod passages;
mod paths;
mod secrets;
mod shell;
mod tampering;
mod weakened;
