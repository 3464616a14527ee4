//! Enums whose variants have one spelling in JSON, settings and the terminal.

use std::{collections::BTreeSet, sync::Mutex};

/// Declares such an enum. If `or Later` follows, stored JSON may hold words that this version does not know, and they
/// keep their spelling. Parsing what a person typed takes only the known words.
macro_rules! vocabulary {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:expr),+ $(,)? } $(or $later:ident)?) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(into = "&'static str", try_from = "String")]
        pub enum $name {
            $($(#[$doc])* $variant,)+
            $(#[doc = "Read from what a later version wrote."] $later($crate::model::LaterWord),)?
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                    $(Self::$later(word) => word.0,)?
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl From<$name> for &'static str {
            fn from(value: $name) -> Self {
                value.as_str()
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(word: String) -> Result<Self, String> {
                word.parse()$(.or_else(|_| Ok(Self::$later($crate::model::LaterWord::new(&word)))))?
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                Self::ALL.iter().copied().find(|known| known.as_str().eq_ignore_ascii_case(word.trim())).ok_or_else(|| {
                    format!("`{word}` is not one of {}", [$($word),+].join(", "))
                })
            }
        }
    };
}
pub(super) use vocabulary;

/// A word that this version does not know. It is short and plain, so it can be shown wherever a known word is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaterWord(pub(super) &'static str);

impl LaterWord {
    /// Each distinct word is kept once for the life of the process, so that the enums can be `Copy`.
    pub fn new(word: &str) -> Self {
        static WORDS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        let plain = |c: char| if c.is_ascii_alphanumeric() || "_-".contains(c) { c } else { '?' };
        let word: String = word.chars().take(64).map(plain).collect();
        let mut words = WORDS.lock().expect("nothing panics under this lock");
        let kept = words.get(word.as_str()).copied().unwrap_or_else(|| word.leak());
        words.insert(kept);
        Self(kept)
    }
}

impl std::fmt::Display for LaterWord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.0)
    }
}
