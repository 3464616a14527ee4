//! One HTTP request and its response: reading their bodies as they stream, and what their end means for a call.

use std::{
    pin::Pin,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    task::{Context, Poll, ready},
};

use hyper::{
    HeaderMap, Method, StatusCode,
    body::{Body, Bytes, Frame, SizeHint},
    http::{request, response},
};

use super::{
    calls::{Channel, Tracker, Unanswered},
    encoding::Encoding,
    lock,
    scan::{Message, Scanner},
    sse::Events,
};
use crate::model::CallOutcome;

/// From this version on, hanging up is how a client cancels, and no stream can be resumed.
const STATELESS_ERA: &str = "2026-07-28";

/// It ends when it is dropped, along with both of its bodies.
pub struct Exchange {
    tracker: Arc<Mutex<Tracker>>,
    channel: Channel,
    stateless: bool,
    deletes_session: bool,
    status: OnceLock<StatusCode>,
    /// The server ended the response, not the client.
    server_ended: AtomicBool,
    resumable: AtomicBool,
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

impl Exchange {
    pub fn open(tracker: &Arc<Mutex<Tracker>>, request: &request::Parts) -> Arc<Self> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let session = header(&request.headers, "mcp-session-id").map(str::to_owned);
        Arc::new(Self {
            tracker: Arc::clone(tracker),
            stateless: header(&request.headers, "mcp-protocol-version").is_some_and(|date| date >= STATELESS_ERA),
            deletes_session: request.method == Method::DELETE && session.is_some(),
            channel: Channel {
                session,
                exchange: OPENED.fetch_add(1, Ordering::Relaxed),
                resumes: request.method == Method::GET,
            },
            status: OnceLock::new(),
            server_ended: AtomicBool::new(false),
            resumable: AtomicBool::new(false),
        })
    }

    pub fn tap_request<B>(self: &Arc<Self>, body: B) -> Tap<B> {
        Tap { body, exchange: Arc::clone(self), encoding: Encoding::Plain, reader: Reader::Request(Scanner::default()) }
    }

    pub fn tap_response<B: Body>(self: &Arc<Self>, response: &response::Parts, body: B) -> Tap<B> {
        self.status.get_or_init(|| response.status);
        self.server_ended.store(body.is_end_stream(), Ordering::Relaxed);
        let kind = header(&response.headers, "content-type").unwrap_or_default().to_ascii_lowercase();
        let streams = kind.contains("text/event-stream");
        let reader = if streams { Reader::Events(Events::default()) } else { Reader::Json(Scanner::default()) };
        let encoding = Encoding::named(header(&response.headers, "content-encoding").unwrap_or_default());
        Tap { body, exchange: Arc::clone(self), encoding, reader }
    }

    /// The server gave no response.
    pub fn fail(&self) {
        self.server_ended.store(true, Ordering::Relaxed);
    }

    fn unanswered(&self) -> Unanswered {
        let answers_elsewhere =
            self.resumable.load(Ordering::Relaxed) || self.status.get() == Some(&StatusCode::ACCEPTED);
        match (self.status.get(), self.server_ended.load(Ordering::Relaxed)) {
            (Some(status), _) if status.is_redirection() => Unanswered::Redirected,
            (Some(status), _) if !status.is_success() => Unanswered::Ended(CallOutcome::Error),
            (_, true) if self.stateless || !answers_elsewhere => Unanswered::Ended(CallOutcome::Unanswered),
            (_, false) if self.stateless => Unanswered::Ended(CallOutcome::Cancelled),
            _ => Unanswered::MayResume,
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let mut tracker = lock(&self.tracker);
        tracker.exchange_ended(self.channel.exchange, self.unanswered());
        if self.deletes_session && self.status.get().is_some_and(StatusCode::is_success) {
            tracker.close(|session| *session == self.channel.session);
        }
    }
}

enum Reader {
    Request(Scanner),
    Json(Scanner),
    Events(Events),
}

/// A body that is read as it is passed on.
pub struct Tap<B> {
    body: B,
    exchange: Arc<Exchange>,
    encoding: Encoding,
    reader: Reader,
}

impl<B: Body<Data = Bytes> + Unpin> Body for Tap<B> {
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, B::Error>>> {
        let Self { body, exchange, encoding, reader } = self.get_mut();
        let frame = ready!(Pin::new(&mut *body).poll_frame(context));
        let chunk = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref()).map_or(&[][..], |chunk| chunk);
        let mut asked = |message: Message| lock(&exchange.tracker).client_said(&exchange.channel, &message);
        let mut answered = |message: Message| lock(&exchange.tracker).server_said(&exchange.channel, &message);
        encoding.decode(chunk, |chunk| match reader {
            Reader::Request(scanner) => scanner.feed(chunk, &mut asked),
            Reader::Json(scanner) => scanner.feed(chunk, &mut answered),
            Reader::Events(events) => {
                events.feed(chunk, &mut answered);
                exchange.resumable.store(events.resumable, Ordering::Relaxed);
            }
        });
        if !matches!(reader, Reader::Request(_)) && (!matches!(frame, Some(Ok(_))) || body.is_end_stream()) {
            exchange.server_ended.store(true, Ordering::Relaxed);
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
