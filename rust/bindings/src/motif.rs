//! Bindings of the `motif` kernels. A sequence is a `bytes` of codes: 0 to 3, and 4 for masked.

use genesift_core::motif::{self, Consensus, Occurrence, Settings, Site};
use genesift_core::random::Key;
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::convert::{Matrix, matrix};
use crate::runner::Runner;

/// The default finder, with its sequences and settings.
#[pyclass(frozen, module = "genesift._core.motif")]
struct Finder {
    sequences: Vec<PyBackedBytes>,
    settings: Settings,
}

#[pymethods]
impl Finder {
    #[new]
    #[pyo3(signature = (sequences, *, widths, both_strands, any_number, mask_repeats, key))]
    fn new(
        sequences: Vec<PyBackedBytes>,
        widths: (usize, usize),
        both_strands: bool,
        any_number: bool,
        mask_repeats: bool,
        key: [u8; 32],
    ) -> Self {
        let settings = Settings {
            widths: widths.0..=widths.1,
            both_strands,
            occurrence: if any_number {
                Occurrence::Any
            } else {
                Occurrence::AtMostOne
            },
            mask_repeats,
            key: Key(key),
        };
        Self {
            sequences,
            settings,
        }
    }

    /// Up to `count` motifs, and what they were measured against.
    fn find<'py>(
        &self,
        py: Python<'py>,
        controls: Vec<PyBackedBytes>,
        count: usize,
        runner: &Runner,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (sequences, controls) = (slices(&self.sequences), slices(&controls));
        let found = runner.run(py, |job| {
            motif::find(&sequences, &controls, count, &self.settings, job)
        })?;
        let mut motifs = Vec::new();
        for motif in found.motifs {
            let fields = PyDict::new(py);
            fields.set_item("width", motif.width)?;
            fields.set_item("score", motif.score)?;
            fields.set_item("enrichment", motif.enrichment)?;
            fields.set_item("sites", site_rows(py, &motif.sites)?)?;
            fields.set_item("site_scores", motif.site_scores.into_pyarray(py))?;
            motifs.push(fields);
        }
        let fields = PyDict::new(py);
        fields.set_item("motifs", motifs)?;
        fields.set_item("shares", found.shares)?;
        fields.set_item("order", found.order)?;
        fields.set_item("tandem_letters", found.tandem_letters)?;
        fields.set_item("copied_letters", found.copied_letters)?;
        fields.set_item("families", found.families)?;
        Ok(fields)
    }

    /// The best score in each of `count` shuffles.
    fn shuffled_scores(&self, py: Python<'_>, count: u64, runner: &Runner) -> PyResult<Vec<f64>> {
        let sequences = slices(&self.sequences);
        runner.run(py, |job| {
            motif::shuffled_scores(&sequences, count, &self.settings, job)
        })
    }
}

/// The bits and sites of the best alignments.
#[pyfunction]
#[pyo3(signature = (sequences, *, width, beam, keep, shares, both_strands, runner))]
fn simple_consensus<'py>(
    sequences: Vec<PyBackedBytes>,
    width: usize,
    beam: usize,
    keep: usize,
    shares: [f64; 4],
    both_strands: bool,
    runner: &Bound<'py, Runner>,
) -> PyResult<Vec<(f64, Matrix<'py, i64>)>> {
    let (py, sequences) = (runner.py(), slices(&sequences));
    let settings = Consensus {
        width,
        beam,
        keep,
        shares,
        both_strands,
    };
    let found = runner.get().run(py, |job| {
        motif::simple_consensus(&sequences, &settings, job)
    })?;
    found
        .iter()
        .map(|each| Ok((each.bits, site_rows(py, &each.sites)?)))
        .collect()
}

fn slices(sequences: &[PyBackedBytes]) -> Vec<&[u8]> {
    sequences.iter().map(AsRef::as_ref).collect()
}

/// One row for each site: its sequence, its start, and 1 if it is on the other strand.
fn site_rows<'py>(py: Python<'py>, sites: &[Site]) -> PyResult<Matrix<'py, i64>> {
    let row = |site: &Site| [site.sequence as i64, site.start as i64, site.reverse.into()];
    matrix(py, sites.iter().flat_map(row).collect(), 3)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_WIDTH", motif::MAX_WIDTH)?;
    module.add_class::<Finder>()?;
    module.add_function(wrap_pyfunction!(simple_consensus, module)?)
}
