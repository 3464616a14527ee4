//! Decompresses a body that a server compressed though asked not to. Otherwise a changed tool could go unnoticed there.

use std::sync::Once;

use zlib_rs::{Inflate, InflateFlush, Status};

use crate::extras::mcp::receipt_writer::warn;

/// The largest window, after a gzip or a zlib header.
const GZIP_OR_ZLIB: u8 = 32 + 15;

pub enum Encoding {
    Plain,
    Deflated(Box<Inflate>),
    Unreadable,
}

impl Encoding {
    /// By the value of `Content-Encoding`.
    pub fn named(name: &str) -> Self {
        match name.to_ascii_lowercase().as_str() {
            "" | "identity" => Self::Plain,
            "gzip" | "x-gzip" | "deflate" => Self::Deflated(Box::new(Inflate::new(true, GZIP_OR_ZLIB))),
            _ => Self::Unreadable,
        }
    }

    /// Gives `read` what a chunk stands for, in pieces of bounded size.
    pub fn decode(&mut self, chunk: &[u8], mut read: impl FnMut(&[u8])) {
        static WARNED: Once = Once::new();
        match self {
            _ if chunk.is_empty() => {}
            Self::Plain => read(chunk),
            Self::Deflated(state) => {
                if inflate(state, chunk, &mut read).is_none() {
                    *self = Self::Unreadable;
                    self.decode(chunk, read);
                }
            }
            Self::Unreadable => WARNED.call_once(|| {
                warn(
                    "the server's Content-Encoding cannot be read, so its tools are not compared and its calls count \
                     as unanswered\nhint: have the server honour `Accept-Encoding: identity`",
                );
            }),
        }
    }
}

fn inflate(state: &mut Inflate, mut chunk: &[u8], read: &mut impl FnMut(&[u8])) -> Option<()> {
    let mut room = [0; 16 << 10];
    loop {
        let before = (state.total_in(), state.total_out());
        let status = state.decompress(chunk, &mut room, InflateFlush::NoFlush).ok()?;
        chunk = &chunk[(state.total_in() - before.0) as usize..];
        read(&room[..(state.total_out() - before.1) as usize]);
        match status {
            Status::Ok => {}
            Status::BufError => return Some(()),
            // A gzip body can have several members.
            Status::StreamEnd => *state = Inflate::new(true, GZIP_OR_ZLIB),
        }
    }
}
