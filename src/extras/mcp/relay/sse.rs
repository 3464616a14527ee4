//! Finds the messages in a stream of server-sent events, without holding a line or an event.

use super::scan::{Message, Scanner};

/// Enough to tell `data` and `id`, with a byte-order mark before them.
const MAX_FIELD: usize = 8;

#[derive(Default)]
pub struct Events {
    scanner: Scanner,
    /// The current line up to its colon.
    field: Vec<u8>,
    place: Place,
    after_carriage_return: bool,
    /// An event had an id, with which the client can ask for the rest of a broken stream.
    pub resumable: bool,
}

#[derive(Default, PartialEq)]
enum Place {
    #[default]
    Field,
    /// Where one space is dropped.
    BeforeData,
    Data,
    Other,
}

impl Events {
    pub fn feed(&mut self, mut chunk: &[u8], found: &mut impl FnMut(Message)) {
        while let Some(&first) = chunk.first() {
            let length = memchr::memchr2(b'\r', b'\n', chunk).unwrap_or(chunk.len());
            if length > 0 {
                self.extend_line(&chunk[..length], found);
            } else if !(first == b'\n' && self.after_carriage_return) {
                self.end_line(found);
            }
            self.after_carriage_return = first == b'\r';
            chunk = &chunk[length.max(1)..];
        }
    }

    fn extend_line(&mut self, mut bytes: &[u8], found: &mut impl FnMut(Message)) {
        if self.place == Place::Field {
            let colon = memchr::memchr(b':', bytes);
            self.field.extend(bytes[..colon.unwrap_or(bytes.len())].iter().take(MAX_FIELD - self.field.len()));
            let Some(colon) = colon else { return };
            let field = self.field.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.field);
            self.resumable |= field == b"id";
            self.place = if field == b"data" { Place::BeforeData } else { Place::Other };
            bytes = &bytes[colon + 1..];
        }
        if self.place == Place::BeforeData && !bytes.is_empty() {
            (self.place, bytes) = (Place::Data, bytes.strip_prefix(b" ").unwrap_or(bytes));
        }
        if self.place == Place::Data {
            self.scanner.feed(bytes, found);
        }
    }

    fn end_line(&mut self, found: &mut impl FnMut(Message)) {
        match std::mem::take(&mut self.place) {
            Place::Field if self.field.is_empty() => self.scanner = Scanner::default(),
            Place::BeforeData | Place::Data => self.scanner.feed(b"\n", found),
            Place::Field | Place::Other => {}
        }
        self.field.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_and_every_cut_give_the_same_messages() {
        let stream = ": hello\ndata: not JSON\n\nevent: message\ndata: {\"id\":1,\"result\":{\n: aside\ndata:  \"a\":2}}\n\n\
                      id: 9\ndata:{\"id\":2}\n\n";
        for ending in ["\n", "\r\n", "\r"] {
            for size in 1..12 {
                let (mut events, mut found) = (Events::default(), Vec::new());
                for chunk in stream.replace('\n', ending).as_bytes().chunks(size) {
                    events.feed(chunk, &mut |message| found.push((message.get(&["id"]), message.digest(&["result"]))));
                }
                assert_eq!(found, [(Some(1), Some(crate::text::digest(b"{\n \"a\":2}"))), (Some(2), None)]);
                assert!(events.resumable);
            }
        }
    }
}
