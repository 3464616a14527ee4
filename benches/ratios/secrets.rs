//! Scanning a large diff for secrets.

use crate::{
    measure::{foreman, git, medians, report},
    support::Repo,
};

const FILES: usize = 500;
const FILE_BYTES: usize = 100_000;

/// Code that keeps the detector busy: names such as "token" and "password", URLs and hashes, but no secret.
fn source(rng: &mut fastrand::Rng) -> String {
    let mut text = String::new();
    while text.len() < FILE_BYTES {
        let (n, hash) = (rng.u32(..), rng.u128(..));
        text += &match rng.u8(..12) {
            0 => format!("    token_{n} = request.headers.get(\"Authorization\")\n"),
            1 => format!("    password = os.environ[\"PASSWORD_{n}\"]\n"),
            2 => format!("    # See https://example.com/issues/{n}, fixed in {hash:032x}\n"),
            3 => format!("    cache[key] = {{\"id\": {n}, \"name\": \"item {n}\"}}\n"),
            4 => format!("\ndef handle_{n}(request, session):\n"),
            _ => format!("    total_{n} = sum(item.price * item.count for item in order.items)\n"),
        };
    }
    text
}

pub fn run() {
    let (repo, mut rng) = (Repo::new(), fastrand::Rng::with_seed(1));
    (0..FILES).for_each(|n| repo.write(&format!("src/bulk/part{n}.py"), &source(&mut rng)));
    repo.commit("Bulk");
    repo.foreman("gate --range HEAD~1..HEAD").exits(0);
    let ours = |_| foreman(&repo, &["gate", "--range", "HEAD~1..HEAD"], "");
    report(
        "`gate` scanning a 50 MB diff for secrets",
        "git diff",
        medians(5, ours, || git(&repo, &["diff", "HEAD~1", "HEAD"])),
    );
}
