//! The SIMD levels that this processor can run.

use fearless_simd::Level;

/// Every usable level with its name, the fastest first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("baseline", Some(Level::baseline())),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [("baseline", Some(best))];
    levels
        .into_iter()
        .filter_map(|(name, level)| Some((name, level?)))
        .collect()
}
