//! The proxy for a Streamable HTTP server: a relay on loopback that streams both ways.

use std::{
    convert::Infallible,
    net::{Ipv4Addr, TcpListener},
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use axum::{body::Body, response::IntoResponse};
use hyper::{
    HeaderMap, Request, Response, StatusCode, Uri,
    body::Incoming,
    header::{self, HeaderValue},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use url::Url;

use super::{calls::Tracker, exchange::Exchange};
use crate::{
    error::problem,
    extras::{mcp::receipt_writer::ReceiptWriter, tls},
    store::preferences::{is_loopback, web_address},
};

/// Headers about one connection, which a relay does not pass on.
const HOP_BY_HOP: [&str; 8] = [
    "connection",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
/// Less than the five seconds after which Node.js and uvicorn hang up: a streamed request cannot be sent again.
const POOL_IDLE: Duration = Duration::from_secs(3);

struct Relay {
    server: Url,
    client: reqwest::Client,
    tracker: Arc<Mutex<Tracker>>,
}

/// Reads a server's address. The error does not repeat it, as it may hold a token.
pub fn address(text: &str) -> Result<Url> {
    web_address(text)
        .ok()
        .with_context(|| problem!("--http needs an http or https URL"; "give one such as https://example.com/mcp"))
}

/// Relays until it is interrupted. `ready` gets the URL to give the client.
pub fn relay(server: Url, port: u16, receipt_writer: &ReceiptWriter, ready: impl FnOnce(&str)) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .with_context(|| problem!("cannot listen on port {port}"; "choose another with --port"))?;
    listener.set_nonblocking(true)?;
    let own = listener.local_addr()?;
    ensure!(
        !is_loopback(&server) || server.port() != Some(own.port()),
        problem!("the relay would be its own server"; "choose another port with --port")
    );
    let tracker = Arc::new(Mutex::new(Tracker::new(receipt_writer.clone())));
    let relay = Arc::new(Relay { client: client(&server)?, server, tracker });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let (listener, interrupted) = (tokio::net::TcpListener::from_std(listener)?, interruption()?);
        ready(&format!("http://{own}{}", relay.server.path()));
        tokio::spawn(accept(listener, Arc::clone(&relay)));
        interrupted.await;
        anyhow::Ok(())
    })?;
    // Before the connections are dropped, which would look as if their clients had cancelled.
    super::lock(&relay.tracker).close(|_| true);
    runtime.shutdown_background();
    Ok(())
}

fn client(server: &Url) -> Result<reqwest::Client> {
    tls::prepare();
    let mut builder =
        reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).pool_idle_timeout(POOL_IDLE);
    if is_loopback(server) {
        builder = builder.no_proxy();
    }
    if server.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    builder.build().with_context(|| problem!("cannot set up TLS"; "install your system's CA certificates"))
}

#[cfg(unix)]
fn interruption() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

#[cfg(not(unix))]
fn interruption() -> Result<impl Future<Output = ()>> {
    Ok(async { tokio::signal::ctrl_c().await.unwrap_or_default() })
}

async fn accept(listener: tokio::net::TcpListener, relay: Arc<Relay>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of descriptors, until a connection ends.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        stream.set_nodelay(true).ok();
        let relay = Arc::clone(&relay);
        let service = service_fn(move |request| {
            let relay = Arc::clone(&relay);
            async move { Ok::<_, Infallible>(relay.forward(request).await) }
        });
        tokio::spawn(http1::Builder::new().auto_date_header(false).serve_connection(TokioIo::new(stream), service));
    }
}

/// Whether a request cannot be from a web page elsewhere, even one whose name was made to point here.
fn is_local(headers: &HeaderMap) -> bool {
    let all_loopback = |name, prefix: &str| {
        let parse = |value: &HeaderValue| Url::parse(&format!("{prefix}{}", value.to_str().ok()?)).ok();
        headers.get_all(name).iter().all(|value| parse(value).is_some_and(|url| is_loopback(&url)))
    };
    all_loopback(header::ORIGIN, "") && all_loopback(header::HOST, "http://")
}

fn drop_hop_by_hop(headers: &mut HeaderMap) {
    let listed = headers.get(header::CONNECTION).and_then(|value| value.to_str().ok()).unwrap_or_default().to_owned();
    for name in listed.split(',').map(str::trim).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}

impl Relay {
    async fn forward(&self, request: Request<Incoming>) -> Response<Body> {
        let (mut head, body) = request.into_parts();
        if !is_local(&head.headers) {
            return (StatusCode::FORBIDDEN, "git foreman relays only requests from this machine\n").into_response();
        }
        let (exchange, target) = (Exchange::open(&self.tracker, &head), self.target(&head.uri));
        let own = head.headers.remove(header::HOST);
        drop_hop_by_hop(&mut head.headers);
        // Not every kind of compression can be read on its way through.
        head.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let request = self.client.request(head.method, target).headers(head.headers);
        match request.body(reqwest::Body::wrap(exchange.tap_request(body))).send().await {
            Ok(response) => {
                let (mut head, body) = Response::from(response).into_parts();
                drop_hop_by_hop(&mut head.headers);
                if let Some(location) = own.and_then(|own| self.location_through(&own, &head.headers)) {
                    head.headers.insert(header::LOCATION, location);
                }
                let body = Body::new(exchange.tap_response(&head, body));
                head.version = hyper::Version::default();
                Response::from_parts(head, body)
            }
            Err(error) => {
                exchange.fail();
                let cause = anyhow::Error::from(error.without_url());
                (StatusCode::BAD_GATEWAY, format!("git foreman cannot reach the server: {cause:#}\n")).into_response()
            }
        }
    }

    /// Paths are the server's own, and `/` stands for its endpoint. The query of its URL always goes along.
    fn target(&self, asked: &Uri) -> Url {
        let mut target = self.server.clone();
        if asked.path() != "/" {
            target.set_path(asked.path());
        }
        match (self.server.query(), asked.query()) {
            (Some(own), Some(more)) if !more.contains(own) => target.set_query(Some(&format!("{own}&{more}"))),
            (own, more) => target.set_query(more.or(own)),
        }
        target
    }

    /// A redirect within the server, as from `/mcp` to `/mcp/`, must not lead the client round us.
    fn location_through(&self, own: &HeaderValue, headers: &HeaderMap) -> Option<HeaderValue> {
        let location = Url::parse(headers.get(header::LOCATION)?.to_str().ok()?).ok()?;
        let rest = (location.origin() == self.server.origin()).then(|| &location[url::Position::BeforePath..])?;
        format!("http://{}{rest}", own.to_str().ok()?).parse().ok()
    }
}
