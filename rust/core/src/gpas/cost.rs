//! The choice of a kernel, by a model of its time. Only speed depends on it.
//!
//! Times are nanoseconds for one draw and labelling. They were fitted on an AMD EPYC with AVX2,
//! but for those of the pair bitsets at other levels.

use fearless_simd::Level;

use super::dense::LANES;
use super::kernel::Kernel;
use super::near_pairs::{self, LABELLINGS_PER_PASS};
use super::pair_bits::PairBits;
use super::study::Study;
use crate::random::Key;

/// More labellings at once would gain little, and each thread keeps counts for every one.
const MAX_RUNS_AT_ONCE: usize = 3 * LABELLINGS_PER_PASS;
const MAX_PAIR_BYTES: usize = 256 << 20;
const CACHED_BYTES: usize = 128 << 10;
const MAX_DENSE_BYTES: usize = 16 << 20;
const SAMPLED_PAIRS: usize = 2000;

/// A kernel, with the labellings that it serves at once and its time.
#[derive(Debug, Clone, Copy)]
pub struct Choice {
    /// The kernel.
    pub kernel: Kernel,
    /// How many labellings share each pass over the draws.
    pub runs_at_once: usize,
    /// Roughly what one draw takes for each labelling.
    pub nanoseconds: f64,
}

impl Choice {
    /// The fastest kernel for `runs` labellings like the study's, or the given one.
    pub fn new(
        study: &Study,
        runs: usize,
        size: usize,
        given: Option<Kernel>,
        level: Level,
    ) -> Self {
        let together = runs.div_ceil(runs.div_ceil(MAX_RUNS_AT_ONCE));
        let near = if runs > 1 {
            near_shares(study, size)
        } else {
            vec![1.0; size + 1]
        };
        let choice = |kernel| {
            let (runs_at_once, nanoseconds) = match kernel {
                Kernel::PairBits => (1, pair_bits(study, size, level)),
                Kernel::Neighbours(depth) => (1, neighbours(study, size, depth.min(size))),
                Kernel::NearPairs(depth) => {
                    let depth = depth.min(size);
                    (
                        together,
                        near_pairs(study, size, depth, together, near[depth]),
                    )
                }
            };
            Self {
                kernel,
                runs_at_once,
                nanoseconds,
            }
        };
        let bits = PairBits::can_weigh(&study.weights).then_some(Kernel::PairBits);
        let shared = (runs > 1 && near_pairs::can_weigh(&study.weights)).then_some(1..=size);
        let kernels = (0..=size).map(Kernel::Neighbours).chain(bits);
        let kernels = kernels.chain(shared.into_iter().flatten().map(Kernel::NearPairs));
        given.map(choice).unwrap_or_else(|| {
            let by_time = |a: &Self, b: &Self| a.nanoseconds.total_cmp(&b.nanoseconds);
            kernels
                .map(choice)
                .min_by(by_time)
                .expect("neighbours serve any study")
        })
    }
}

fn pair_bits(study: &Study, size: usize, level: Level) -> f64 {
    let per_gene = PairBits::bytes_per_gene(&study.weights);
    let in_all = per_gene.saturating_mul(study.states.len());
    if in_all > MAX_PAIR_BYTES {
        return f64::INFINITY;
    }
    let per_byte: f64 = match level {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Avx512(_) => 0.9,
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Avx2(_) => 2.8,
        _ => 6.5,
    };
    let past_cache = if in_all > 16 << 20 { 0.4 } else { 0.0 };
    (400.0 + (per_byte + past_cache) * per_gene as f64) * (size as f64 / 10.0).powi(2)
}

fn neighbours(study: &Study, size: usize, depth: usize) -> f64 {
    let (samples, planes) = (study.states.width() as f64, study.weights.planes() as f64);
    let per_gene = planes * (0.5 * samples + 12.0 * study.weights.sizes.len() as f64);
    let step = |live: usize| live as f64 * per_gene + 2.5 * samples;
    (size - depth + 1..=size).map(step).sum::<f64>() + dense(study, size - depth)
}

fn near_pairs(study: &Study, size: usize, depth: usize, runs: usize, near: f64) -> f64 {
    let samples = study.states.width() as f64;
    let pairs = samples * samples / 2.0;
    let passes = runs.div_ceil(LABELLINGS_PER_PASS) as f64;
    let shared = 0.27 * pairs + passes * (6.0 * samples + 2.0 * near * pairs);
    let deletions = 45.0 * depth as f64 + 0.45 * ((size - depth + 2) << depth) as f64;
    shared / runs as f64 + deletions + dense(study, size - depth)
}

fn dense(study: &Study, genes: usize) -> f64 {
    let vectors = 3usize.pow(genes as u32) * study.weights.planes();
    let per_vector = match vectors * LANES * size_of::<u32>() {
        ..=CACHED_BYTES => 0.13,
        bytes if bytes <= MAX_DENSE_BYTES => 0.2,
        _ => return f64::INFINITY,
    };
    let folding = per_vector * (vectors * (genes + 1)) as f64;
    0.9 * study.states.width() as f64 + folding + 3.0 * (genes * genes) as f64
}

/// For each depth, about what share of the sample pairs differ in no more of a draw's genes.
fn near_shares(study: &Study, size: usize) -> Vec<f64> {
    let (mut shares, mut stream) = (vec![0.0; size + 1], Key([0; 32]).stream(0));
    for _ in 0..SAMPLED_PAIRS {
        let [first, second] = [(); 2].map(|()| stream.below(study.states.width()));
        let genes = (0..size).map(|_| study.states.row(stream.below(study.states.len())));
        let mismatches = genes
            .filter(|states| states[first] != states[second])
            .count();
        for share in &mut shares[mismatches..] {
            *share += 1.0 / SAMPLED_PAIRS as f64;
        }
    }
    shares
}
