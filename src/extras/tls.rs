//! The cryptography behind outgoing HTTPS.

/// Call before making a client.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds without CMake and NASM")]
pub fn prepare() {
    rustls::crypto::ring::default_provider().install_default().ok();
}
