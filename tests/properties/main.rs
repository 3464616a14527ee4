//! Seeded properties of matching and of our own formats. `FOREMAN_FUZZ_ROUNDS` makes them run longer.

mod formats;
mod layout;
mod linking;
mod sides;
mod words;

fn seeds(default: u64) -> impl Iterator<Item = (u64, fastrand::Rng)> {
    let rounds = std::env::var("FOREMAN_FUZZ_ROUNDS").map_or(default, |rounds| rounds.parse().unwrap());
    (0..rounds).map(|seed| (seed, fastrand::Rng::with_seed(seed)))
}
