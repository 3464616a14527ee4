//! Reads source files without a parser for each language: their strings and comments, functions, tests and assertions.

pub mod assertions;
pub mod listing;
pub mod outline;
pub mod pattern;
pub mod source;
pub mod suite;
