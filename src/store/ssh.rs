//! SSH public keys and signatures of any algorithm. Ed25519 is checked here, and the rest by `ssh-keygen`.

use std::{
    fmt, fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use ssh_key::{
    PublicKey, SshSig,
    encoding::{
        Decode, Decoder,
        base64::{Base64, Encoding},
    },
};

use crate::{error::problem, text};

/// A public key, in SSH's wire format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Key(Vec<u8>);

impl Key {
    /// Reads `ALGORITHM BASE64`, and passes over what follows.
    pub fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let (algorithm, key) = (words.next()?, Self(Base64::decode_vec(words.next()?).ok()?));
        (key.algorithm() == algorithm).then_some(key)
    }

    pub fn read(file: &Path) -> Option<Self> {
        Self::parse(&text::decode(&fs::read(file).ok()?))
    }

    pub fn algorithm(&self) -> String {
        decode(&self.0).unwrap_or_default()
    }

    /// As `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        let digest = <sha2::Sha256 as sha2::Digest>::digest(&self.0);
        format!("SHA256:{}", Base64::encode_string(&digest).trim_end_matches('='))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.algorithm(), Base64::encode_string(&self.0))
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.to_string()
    }
}

impl TryFrom<String> for Key {
    type Error = &'static str;

    fn try_from(line: String) -> Result<Self, Self::Error> {
        Self::parse(&line).ok_or("malformed key")
    }
}

const HEADER: &[u8] = b"SSHSIG\0\0\0\x01";

/// An SSHSIG signature, and the key that it names.
pub struct Signature {
    bytes: Vec<u8>,
    pub key: Key,
}

impl Signature {
    pub fn new(bytes: Vec<u8>) -> Option<Self> {
        let after_version = bytes.strip_prefix(HEADER)?;
        Some(Self { key: Key(decode(after_version)?), bytes })
    }

    pub fn from_base64(text: &str) -> Option<Self> {
        Self::new(Base64::decode_vec(text).ok()?)
    }

    /// The namespace that it says it was made in, which follows the header and the key.
    pub fn namespace(&self) -> Option<String> {
        decode(self.bytes.get(HEADER.len() + size_of::<u32>() + self.key.0.len()..)?)
    }

    pub fn to_base64(&self) -> String {
        Base64::encode_string(&self.bytes)
    }

    /// Fails unless its key made it, over this message and in this namespace.
    pub fn verify(&self, namespace: &str, message: &[u8]) -> Result<()> {
        let matches = if self.key.algorithm() == "ssh-ed25519" {
            decode::<SshSig>(&self.bytes)
                .is_some_and(|sig| PublicKey::from(sig.public_key().clone()).verify(namespace, message, &sig).is_ok())
        } else {
            self.passes_ssh_keygen(namespace, message).context("checking its signature needs ssh-keygen")?
        };
        ensure!(matches, "its signature does not match");
        Ok(())
    }

    fn passes_ssh_keygen(&self, namespace: &str, message: &[u8]) -> Result<bool> {
        let dir = tempfile::tempdir()?;
        let (signed, signature) = (dir.path().join("message"), dir.path().join("message.sig"));
        fs::write(&signed, message)?;
        let armored = format!("-----BEGIN SSH SIGNATURE-----\n{}\n-----END SSH SIGNATURE-----\n", self.to_base64());
        fs::write(&signature, armored)?;
        let mut check = Command::new("ssh-keygen");
        check.args(["-Y", "check-novalidate", "-n", namespace, "-s"]).arg(signature).stdin(fs::File::open(signed)?);
        Ok(check.output()?.status.success())
    }

    /// Signs with a key file, or with the agent's key if given a public one. `ssh-keygen` keeps the terminal, to ask
    /// for a passphrase or a touch.
    pub fn by_ssh_keygen(key_file: &Path, namespace: &str, message: &[u8]) -> Result<Self> {
        let dir = tempfile::tempdir()?;
        let signed = dir.path().join("message");
        fs::write(&signed, message)?;
        let mut sign = Command::new("ssh-keygen");
        sign.args(["-q", "-Y", "sign", "-n", namespace, "-f"]).arg(key_file).arg(&signed).stdout(Stdio::null());
        ensure!(
            sign.status().with_context(|| problem!("cannot run ssh-keygen"; "install OpenSSH 8.2 or later"))?.success(),
            problem!("ssh-keygen did not sign with {}", key_file.display(); "unlock or plug in the key, and try again")
        );
        let armored = fs::read_to_string(dir.path().join("message.sig"))?;
        let base64: String = armored.lines().filter(|line| !line.starts_with('-')).collect();
        Self::from_base64(&base64).context("ssh-keygen's signature cannot be read")
    }
}

/// The value that `bytes` start with.
fn decode<T: Decode>(bytes: &[u8]) -> Option<T> {
    T::decode(&mut Decoder::from_bytes(bytes).ok()?).ok()
}
