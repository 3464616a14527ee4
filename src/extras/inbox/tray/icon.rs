//! The tray icon of Linux and Windows. It serves the inbox for as long as it shows.

use std::{sync::Arc, thread, time::Duration};

use anyhow::{Context, Result, anyhow};
use tray_icon::{
    Icon, MouseButton, MouseButtonState, TrayIconBuilder, TrayIconEvent,
    menu::{Menu, MenuEvent, MenuItem},
};

use crate::{
    error::problem,
    extras::inbox::{Counts, server::Server},
};

const BEAT: Duration = Duration::from_millis(100);
const SIZE: u32 = 32;

/// Returns when the user quits.
pub fn run(server: Server, complain: fn(&anyhow::Error)) -> Result<()> {
    let (server, mut version) = (Arc::new(server), String::new());
    let counts = server.inbox.counts();
    let [summary, open, quit] = [(&*counts.summary(), false), ("Open the inbox", true), ("Quit", true)]
        .map(|(text, enabled)| MenuItem::new(text, enabled, None));
    let tray = TrayIconBuilder::new()
        .with_id("git-foreman")
        .with_icon(dot(counts)?)
        .with_menu(Box::new(Menu::with_items(&[&summary, &open, &quit])?))
        .with_menu_on_left_click(false)
        .build()
        .map_err(|error| anyhow!("{error}"))
        .with_context(|| problem!("there is no tray here"; "`git foreman ui` needs none"))?;
    let serving = thread::spawn({
        let server = server.clone();
        move || server.serve()
    });
    while !serving.is_finished() {
        #[cfg(windows)]
        dispatch_messages();
        let chosen: Vec<MenuEvent> = MenuEvent::receiver().try_iter().collect();
        if chosen.iter().any(|event| event.id == *quit.id()) {
            return Ok(());
        }
        let is_click = |event: &TrayIconEvent| {
            matches!(event, TrayIconEvent::Click { button: MouseButton::Left, button_state: MouseButtonState::Up, .. })
        };
        if TrayIconEvent::receiver().try_iter().filter(is_click).count() > 0
            || chosen.iter().any(|event| event.id == *open.id())
        {
            server.open_in_browser().unwrap_or_else(|error| complain(&error));
        }
        let latest = server.inbox.version();
        if latest != version {
            version = latest;
            let counts = server.inbox.counts();
            summary.set_text(counts.summary());
            tray.set_title(Some(format!("git foreman: {}", counts.summary())));
            tray.set_tooltip(Some(format!("git foreman: {}", counts.summary()))).ok();
            tray.set_icon(Some(dot(counts)?)).ok();
        }
        thread::sleep(BEAT);
    }
    serving.join().map_err(|_| anyhow!("the inbox stopped"))?
}

/// Red while a critical card waits, amber while any does, and otherwise green.
fn dot(counts: Counts) -> Result<Icon> {
    let [red, green, blue] = match counts {
        Counts { pending: 0, .. } => [46, 160, 67],
        Counts { critical: 0, .. } => [227, 160, 8],
        _ => [229, 72, 77],
    };
    let middle = (SIZE - 1) as f32 / 2.0;
    let pixel = |at: u32| {
        let distance = ((at % SIZE) as f32 - middle).hypot((at / SIZE) as f32 - middle);
        [red, green, blue, ((middle - 2.0 - distance).clamp(0.0, 1.0) * 255.0) as u8]
    };
    Ok(Icon::from_rgba((0..SIZE * SIZE).flat_map(pixel).collect(), SIZE, SIZE)?)
}

/// Windows delivers clicks to the thread that made the icon.
#[cfg(windows)]
fn dispatch_messages() {
    use windows_sys::Win32::UI::WindowsAndMessaging::{DispatchMessageW, MSG, PM_REMOVE, PeekMessageW};
    let mut message = MSG::default();
    // SAFETY: `message` outlives both calls, and a null window asks for all of this thread's messages.
    while unsafe { PeekMessageW(&raw mut message, std::ptr::null_mut(), 0, 0, PM_REMOVE) } != 0 {
        unsafe { DispatchMessageW(&raw const message) };
    }
}
