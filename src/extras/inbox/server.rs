//! The inbox's web server, on loopback.

use std::{
    io,
    net::{Ipv4Addr, TcpListener},
    sync::Arc,
};

use anyhow::{Context, Result};
use axum::{Router, extract::DefaultBodyLimit, middleware, routing::get};

use super::{
    Inbox, assets,
    auth::{self, Auth},
    poller::Poller,
    restore, undo, verdicts, views,
};
use crate::{
    error::problem,
    store::{home::Home, preferences::Preferences},
};

const MAX_REQUEST: usize = 8 << 20;

pub struct Server {
    pub inbox: Arc<Inbox>,
    auth: Arc<Auth>,
    listener: TcpListener,
}

impl Server {
    /// Binds the port, or a free one if none is named and the usual is taken. From here on new cards raise alerts.
    /// `complain` is called with errors in the background.
    pub fn start(port: Option<u16>, complain: fn(&anyhow::Error)) -> Result<Self> {
        let usual = Preferences::load(&Home::locate()?)?.port;
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match bind(port.unwrap_or(usual)) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse && port.is_none() => bind(0),
            bound => bound,
        };
        let listener = listener.with_context(
            || problem!("cannot listen on port {}", port.unwrap_or(usual); "choose another with --port"),
        )?;
        let (inbox, auth) = (Arc::new(Inbox::open()?), Arc::new(Auth::new(listener.local_addr()?.port())?));
        Poller::start(inbox.clone(), complain);
        Ok(Self { inbox, auth, listener })
    }

    pub fn address(&self) -> String {
        self.auth.address()
    }

    pub fn open_in_browser(&self) -> Result<()> {
        open::that_detached(self.auth.address_for_one_visit()?).context("no browser could be started")
    }

    /// Returns only on an error.
    pub fn serve(&self) -> Result<()> {
        let actions = verdicts::routes().merge(restore::routes()).merge(undo::routes());
        let pages = views::routes().merge(actions).with_state(self.inbox.clone());
        let app = Router::new()
            .route("/", get(auth::enter).with_state(self.auth.clone()))
            .route("/assets/{name}", get(assets::serve))
            .nest(&self.auth.path, pages)
            .fallback(auth::locked)
            .layer(DefaultBodyLimit::max(MAX_REQUEST))
            .layer(middleware::from_fn_with_state(self.auth.clone(), auth::guard));
        let listener = self.listener.try_clone()?;
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await })?)
    }
}
