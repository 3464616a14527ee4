//! The rules' logic. Each file has one rule's `findings`, a function of the [`Session`]. The rule's row in
//! `src/model/rule.rs` declares the file as a module, and has it called.

use super::session::Session;
use crate::model::{Finding, Level, Rule, rule_table};

macro_rules! dispatch {
    ($($variant:ident = $name:literal $(in $logic:ident)? ($($properties:tt)*),)+) => {
        $($(pub(super) mod $logic;)?)+

        /// What one rule finds in a session.
        pub fn findings(rule: Rule, session: &Session) -> Vec<Finding> {
            match rule {
                $($(Rule::$variant => $logic::findings(session),)?)+
                _ => Vec::new(),
            }
        }
    };
}
rule_table!(dispatch);
