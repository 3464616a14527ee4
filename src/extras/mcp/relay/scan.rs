//! Picks a few members out of JSON-RPC messages as their bytes go by, in memory that does not grow with their size.
//!
//! serde cannot be fed a chunk at a time, and would hold a whole result in order to hash it.

use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

const SMALL: usize = 64 << 10;
const MAX_TOOLS: usize = 32 << 20;
/// No wanted member lies deeper, or has a longer name when it is written in escapes.
const MAX_DEPTH: usize = 3;
const MAX_KEY: usize = 128;

/// The members that matter: their paths, how many of their bytes are kept, and whether they are hashed.
const WANTED: &[(&[&str], usize, bool)] = &[
    (&["id"], SMALL, false),
    (&["method"], SMALL, false),
    (&["params", "name"], SMALL, false),
    (&["params", "arguments"], 0, true),
    (&["params", "_meta"], SMALL, false),
    (&["params", "clientInfo", "name"], SMALL, false),
    (&["params", "cursor"], SMALL, false),
    (&["params", "requestId"], SMALL, false),
    (&["params", "taskId"], SMALL, false),
    (&["params", "status"], SMALL, false),
    (&["params", "result"], 0, true),
    (&["params", "result", "isError"], SMALL, false),
    (&["params", "error"], 0, true),
    (&["error"], 0, true),
    (&["result"], 0, true),
    (&["result", "isError"], SMALL, false),
    (&["result", "resultType"], SMALL, false),
    (&["result", "tools"], MAX_TOOLS, true),
    (&["result", "nextCursor"], SMALL, false),
    (&["result", "roots"], SMALL, false),
    (&["result", "task", "taskId"], SMALL, false),
    (&["result", "taskId"], SMALL, false),
    (&["result", "status"], SMALL, false),
    (&["result", "result"], 0, true),
    (&["result", "result", "isError"], SMALL, false),
    (&["result", "error"], 0, true),
];

struct Member {
    path: &'static [&'static str],
    room: usize,
    /// `None` once it has outgrown its room.
    json: Option<Vec<u8>>,
    hash: Option<Sha256>,
}

impl Member {
    fn extend(&mut self, bytes: &[u8]) {
        self.hash.iter_mut().for_each(|hash| hash.update(bytes));
        self.json.take_if(|json| json.len() + bytes.len() > self.room);
        self.json.iter_mut().for_each(|json| json.extend_from_slice(bytes));
    }
}

/// The wanted members of one message. One that is `null` counts as absent.
#[derive(Default)]
pub struct Message(Vec<Member>);

impl Message {
    fn member(&self, path: &[&str]) -> Option<&Member> {
        self.0.iter().find(|member| member.path == path)
    }

    pub fn json(&self, path: &[&str]) -> Option<&[u8]> {
        self.member(path)?.json.as_deref()
    }

    pub fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Option<T> {
        serde_json::from_slice(self.json(path)?).ok()
    }

    pub fn text(&self, path: &[&str]) -> Option<String> {
        self.get(path)
    }

    pub fn digest(&self, path: &[&str]) -> Option<String> {
        Some(hex::encode(self.member(path)?.hash.clone()?.finalize()))
    }
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Token {
    #[default]
    Between,
    String,
    Escape,
    /// A number, `true`, `false` or `null`.
    Bare,
    /// Not JSON, such as a line of a log, or whatever follows the JSON.
    Junk,
}

/// Reads one line, body or event: a message, or a batch of them.
#[derive(Default)]
pub struct Scanner {
    token: Token,
    in_batch: bool,
    /// How many objects and arrays of the message are open.
    depth: usize,
    /// For the outermost of those, the name of the current member; `None` in an array.
    names: Vec<Option<Vec<u8>>>,
    at_name: bool,
    /// The members whose values have begun and not ended, each with where it resumes in the current chunk.
    open: Vec<(Member, usize)>,
    message: Message,
}

impl Scanner {
    /// Gives `found` each message that ends in `chunk`.
    pub fn feed(&mut self, chunk: &[u8], found: &mut impl FnMut(Message)) {
        let mut at = 0;
        while at < chunk.len() {
            at = match self.token {
                Token::Junk => return,
                Token::String => self.string(chunk, at),
                Token::Escape => {
                    self.token = Token::String;
                    self.extend_name(&chunk[at..=at]);
                    at + 1
                }
                Token::Bare if b",]} \t\r\n".contains(&chunk[at]) => {
                    self.end_value(chunk, at);
                    at
                }
                Token::Bare => at + 1,
                Token::Between => {
                    self.punctuation(chunk, at, found);
                    at + 1
                }
            };
        }
        self.open.iter_mut().for_each(|(member, from)| member.extend(&chunk[std::mem::take(from)..]));
    }

    fn string(&mut self, chunk: &[u8], from: usize) -> usize {
        let Some(length) = memchr::memchr2(b'"', b'\\', &chunk[from..]) else {
            self.extend_name(&chunk[from..]);
            return chunk.len();
        };
        let end = from + length + 1;
        self.extend_name(&chunk[from..end]);
        if chunk[end - 1] == b'\\' {
            self.token = Token::Escape;
        } else if self.at_name {
            self.token = Token::Between;
            if let Some(Some(name)) = self.names.last_mut() {
                *name = serde_json::from_slice::<String>(name).unwrap_or_default().into_bytes();
            }
        } else {
            self.end_value(chunk, end);
        }
        end
    }

    fn extend_name(&mut self, bytes: &[u8]) {
        if self.at_name
            && let Some(Some(name)) = self.names.last_mut()
        {
            name.extend(bytes.iter().take(MAX_KEY.saturating_sub(name.len())));
        }
    }

    fn punctuation(&mut self, chunk: &[u8], at: usize, found: &mut impl FnMut(Message)) {
        match (chunk[at], self.depth) {
            (b' ' | b'\t' | b'\r' | b'\n', _) | (0xEF | 0xBB | 0xBF, 0) => {}
            (b'[', 0) if !self.in_batch => self.in_batch = true,
            (b',', 0) if self.in_batch => {}
            (byte, 0) if byte != b'{' => self.token = Token::Junk,
            (byte @ (b'{' | b'['), _) => {
                self.begin_value(chunk, at);
                self.depth += 1;
                if self.depth <= MAX_DEPTH {
                    self.names.push((byte == b'{').then(Vec::new));
                }
                self.expect_name();
            }
            (b'}' | b']', _) => {
                self.depth -= 1;
                self.names.truncate(self.depth);
                self.at_name = false;
                self.end_value(chunk, at + 1);
                if self.depth == 0 {
                    self.token = if self.in_batch { Token::Between } else { Token::Junk };
                    found(std::mem::take(&mut self.message));
                }
            }
            (b',', _) => self.expect_name(),
            (b':', _) => self.at_name = false,
            (b'"', _) if self.at_name => {
                self.token = Token::String;
                self.extend_name(b"\"");
            }
            (byte, _) => {
                self.begin_value(chunk, at);
                self.token = if byte == b'"' { Token::String } else { Token::Bare };
            }
        }
    }

    fn expect_name(&mut self) {
        let name = self.names.get_mut(self.depth - 1).and_then(Option::as_mut);
        self.at_name = name.map(Vec::clear).is_some();
    }

    fn begin_value(&mut self, chunk: &[u8], at: usize) {
        if !(1..=MAX_DEPTH).contains(&self.depth) || self.names.contains(&None) {
            return;
        }
        let names = &self.names;
        let is_below = |path: &[&str]| {
            path.len() >= names.len() && path.iter().zip(names).all(|(a, b)| Some(a.as_bytes()) == b.as_deref())
        };
        // Of two members with one name the later counts, as it does for JavaScript and Python.
        self.message.0.retain(|member| !is_below(member.path));
        let wanted = WANTED.iter().find(|(path, ..)| path.len() == names.len() && is_below(path));
        if let Some(&(path, room, hashed)) = wanted.filter(|_| chunk[at] != b'n') {
            self.open.push((Member { path, room, json: Some(Vec::new()), hash: hashed.then(Sha256::new) }, at));
        }
    }

    fn end_value(&mut self, chunk: &[u8], end: usize) {
        self.token = Token::Between;
        if let Some((mut member, from)) = self.open.pop_if(|(member, _)| member.path.len() == self.depth) {
            member.extend(&chunk[from..end]);
            self.message.0.push(member);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn any(rng: &mut fastrand::Rng, depth: usize) -> Value {
        let name = |rng: &mut fastrand::Rng| rng.choice(["id", "result", "isError", "é\"\\", "}]", "tools"]).unwrap();
        match rng.u8(..if depth == 0 { 3 } else { 5 }) {
            0 => json!(rng.i64(..)),
            1 => json!(rng.bool()),
            2 => json!(name(rng)),
            3 => (0..rng.u8(..3)).map(|_| any(rng, depth - 1)).collect(),
            _ => (0..rng.u8(..4)).map(|_| (name(rng), any(rng, depth - 1))).collect(),
        }
    }

    fn scan(rng: &mut fastrand::Rng, bytes: &[u8]) -> Vec<Message> {
        let (mut scanner, mut found) = (Scanner::default(), Vec::new());
        bytes.chunks(rng.usize(1..20)).for_each(|chunk| scanner.feed(chunk, &mut |message| found.push(message)));
        found
    }

    #[test]
    fn agrees_with_serde_however_the_bytes_are_cut() {
        let rng = &mut fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let batch: Vec<_> = (0..2).map(|_| json!({"result": any(rng, 5), "id": any(rng, 1)})).collect();
            let found = scan(rng, json!(batch).to_string().as_bytes());
            assert_eq!(found.len(), 2);
            for (found, sent) in found.iter().zip(&batch) {
                assert_eq!(found.get::<Value>(&["id"]).as_ref(), sent.get("id"));
                assert_eq!(found.get::<Value>(&["result", "isError"]).as_ref(), sent["result"].get("isError"));
                assert_eq!(found.digest(&["result"]), Some(crate::text::digest(sent["result"].to_string().as_bytes())));
            }
        }
    }

    #[test]
    fn reads_escaped_and_repeated_names_as_clients_do() {
        let rng = &mut fastrand::Rng::with_seed(7);
        let found = scan(rng, br#"{"id":1,"result":{"isError":true}, "\u0069d" : 2 ,"result":{},"error":null}"#);
        assert_eq!(found[0].get(&["id"]), Some(2));
        assert_eq!((found[0].json(&["result", "isError"]), found[0].digest(&["error"])), (None, None));
        assert!(scan(rng, br#"[INFO] {"id":1,"result":{}}"#).is_empty());
    }

    #[test]
    fn survives_any_bytes() {
        let rng = &mut fastrand::Rng::with_seed(7);
        let pieces = ["{", "}", "[", "]", ",", ":", "\"", "\\", "\"id\":", "\"result\":", "1", " "];
        for _ in 0..5_000 {
            let text: String = (0..rng.u8(..40)).map(|_| rng.choice(pieces).unwrap()).collect();
            assert!(scan(rng, format!("{{{text}").as_bytes()).len() <= 1);
        }
    }
}
