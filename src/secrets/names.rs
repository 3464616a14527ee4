//! What a variable, field, flag or header's name says about its value.

use crate::paths::words;
use crate::words::any_case::listed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Password,
    /// An API key, token or other secret made by a machine.
    Secret,
    /// `key`, `auth` or `pass` alone, which mostly name other things.
    Vague,
    Authorization,
    Cookie,
}

pub(super) struct Name {
    pub role: Role,
    /// The name says that its value is made up, public or harmless.
    pub harmless: bool,
}

/// Words at the end of a name that do not change its meaning, as in `SECRET_KEY_BASE`.
const SUFFIXES: &str = "prod production live staging dev value str string b64 base64 hex base old new plain v1 v2";
const PASSWORD_ENDINGS: [&str; 3] = ["password", "passwd", "passphrase"];
const SECRET_ENDINGS: [&str; 7] = ["secret", "token", "apikey", "secretkey", "accesskey", "privatekey", "authkey"];
const SECRET_KEYS: &str = "api secret access private auth signing encryption master app account client service license \
    subscription admin session jwt hmac aes shared consumer webhook deploy role application";
const PLAIN_KEYS: &str = "public pub publishable primary foreign sort partition cache hash index unique row object \
    idempotency storage map lookup group routing site host gpg";
const PLAIN_PASSES: &str =
    "test tests first second next last render all num must should single multi did will compiler";
/// A flag such as `--no-password` takes no value.
const SWITCHES: &str = "no ask prompt with without show skip";
const HARMLESS: &str = "public publishable anon example sample fake dummy mock test expected invalid wrong \
    bad page next \
    continuation csrf xsrf cancel cancellation sync hashed encrypted pagination verification";

pub(super) fn classify(name: &[u8]) -> Option<Name> {
    let name = str::from_utf8(name).ok()?;
    let all = words(name);
    let mut from_last = all.iter().rev().skip_while(|word| listed(SUFFIXES, word) || word.parse::<u8>().is_ok());
    let last = from_last.next()?.trim_end_matches(|c: char| c.is_ascii_digit());
    let previous = from_last.next();
    let follows = |list: &str| previous.is_some_and(|word| listed(list, word));
    let all_capitals = !name.bytes().any(|b| b.is_ascii_lowercase());
    let role = match last {
        _ if name.starts_with('-') && follows(SWITCHES) => return None,
        "authorization" => Role::Authorization,
        "cookie" => Role::Cookie,
        "pass" if follows(PLAIN_PASSES) => return None,
        "pass" if previous.is_none() => Role::Vague,
        "pass" | "pwd" | "pw" | "requirepass" | "sshpass" | "storepass" | "keypass" | "dbpass" => Role::Password,
        "key" if follows(PLAIN_KEYS) => return None,
        "key" if follows(SECRET_KEYS) || (all_capitals && previous.is_some() && !name.starts_with("KEY")) => {
            Role::Secret
        }
        "auth" if name == "_auth" || (all_capitals && previous.is_some()) => Role::Secret,
        "key" | "auth" | "credential" | "credentials" | "bearer" => Role::Vague,
        _ if PASSWORD_ENDINGS.iter().any(|ending| last.ends_with(ending)) => Role::Password,
        _ if SECRET_ENDINGS.iter().any(|ending| last.ends_with(ending)) => Role::Secret,
        _ => return None,
    };
    Some(Name { role, harmless: all.iter().any(|word| listed(HARMLESS, word)) })
}
