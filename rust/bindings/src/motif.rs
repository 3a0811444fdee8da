//! Bindings of the `motif` kernels. A sequence is a `bytes` of codes: 0 to 3, and 4 for masked.

use genesift_core::motif::{self, Consensus, Occurrence, Request, Settings, Shares, Site};
use genesift_core::random::Key;
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::convert::{Matrix, exception, matrix, rows};
use crate::runner::Runner;

/// The default finder, with its settings and any controls.
#[pyclass(frozen, module = "genesift._core.motif")]
struct Finder {
    settings: Settings,
    controls: Option<motif::Controls>,
}

#[pymethods]
impl Finder {
    #[new]
    #[pyo3(signature = (controls, *, widths, both_strands, any_number, mask_repeats, key, runner))]
    fn new(
        controls: Vec<PyBackedBytes>,
        widths: (usize, usize),
        both_strands: bool,
        any_number: bool,
        mask_repeats: bool,
        key: [u8; 32],
        runner: &Bound<'_, Runner>,
    ) -> PyResult<Self> {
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
        let controls = slices(&controls);
        let prepare = || {
            runner.get().run(runner.py(), |job| {
                motif::Controls::new(&controls, &settings, job)
            })
        };
        let controls = (!controls.is_empty()).then(prepare).transpose()?;
        Ok(Self { settings, controls })
    }

    /// Up to `count` motifs, against the controls that are not at the `excluded` positions.
    #[pyo3(signature = (sequences, excluded, *, count, threshold, stop_at_weak, runner))]
    fn find<'py>(
        &self,
        sequences: Vec<PyBackedBytes>,
        excluded: Vec<usize>,
        count: usize,
        threshold: f64,
        stop_at_weak: bool,
        runner: &Bound<'py, Runner>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, sequences) = (runner.py(), slices(&sequences));
        let request = Request {
            count,
            threshold,
            stop_at_weak,
            controls: self.controls.as_ref().zip(Some(&excluded[..])),
        };
        let found = runner.get().run(py, |job| {
            motif::find(&sequences, request, &self.settings, job)
        })?;
        let mut motifs = Vec::new();
        for motif in found.motifs {
            let fields = PyDict::new(py);
            fields.set_item("width", motif.width)?;
            fields.set_item("score", motif.score)?;
            fields.set_item("enrichment", motif.enrichment)?;
            fields.set_item("other_share", motif.other_share)?;
            fields.set_item("sites", site_rows(py, &motif.sites)?)?;
            fields.set_item("site_scores", motif.site_scores.into_pyarray(py))?;
            motifs.push(fields);
        }
        let fields = PyDict::new(py);
        fields.set_item("motifs", motifs)?;
        fields.set_item("next_score", found.next_score)?;
        fields.set_item("shares", found.shares)?;
        fields.set_item("order", found.order)?;
        fields.set_item("tandem_letters", found.tandem_letters)?;
        fields.set_item("copied_letters", found.copied_letters)?;
        fields.set_item("families", found.families)?;
        Ok(fields)
    }

    /// The best score in each of `count` shuffles.
    fn shuffled_scores(
        &self,
        py: Python<'_>,
        sequences: Vec<PyBackedBytes>,
        excluded: Vec<usize>,
        count: u64,
        runner: &Runner,
    ) -> PyResult<Vec<f64>> {
        let (sequences, controls) = (
            slices(&sequences),
            self.controls.as_ref().zip(Some(&excluded[..])),
        );
        runner.run(py, |job| {
            motif::shuffled_scores(&sequences, controls, count, &self.settings, job)
        })
    }
}

/// Known motifs. Matrices come stacked, as a row of four shares for each column, with their widths.
#[pyclass(frozen, module = "genesift._core.motif")]
struct Collection(motif::Collection);

/// The position of a known motif, its p-value, its offset, and whether it is reversed.
type Match = (usize, f64, isize, bool);

#[pymethods]
impl Collection {
    #[new]
    fn new(
        columns: PyReadonlyArray2<'_, f32>,
        widths: Vec<usize>,
        null_columns: PyReadonlyArray2<'_, f32>,
    ) -> PyResult<Self> {
        let (columns, null_columns) = (shares(&columns)?, shares(&null_columns)?);
        let collection = motif::Collection::new(&matrices(columns, &widths), null_columns);
        collection.map(Self).map_err(exception)
    }

    /// The `keep` best matches of each query.
    #[pyo3(signature = (columns, widths, *, both_strands, keep, runner))]
    fn compare(
        &self,
        columns: PyReadonlyArray2<'_, f32>,
        widths: Vec<usize>,
        both_strands: bool,
        keep: usize,
        runner: &Bound<'_, Runner>,
    ) -> PyResult<Vec<Vec<Match>>> {
        let queries = matrices(shares(&columns)?, &widths);
        let found = runner.get().run(runner.py(), |job| {
            self.0.compare(&queries, both_strands, keep, job)
        })?;
        let fields = |each: &motif::Match| (each.known, each.p_value(), each.offset, each.reverse);
        Ok(found
            .iter()
            .map(|matches| matches.iter().map(fields).collect())
            .collect())
    }
}

fn shares<'a>(columns: &'a PyReadonlyArray2<'_, f32>) -> PyResult<&'a [Shares]> {
    rows(columns)?;
    Ok(columns.as_slice()?.as_chunks().0)
}

/// A matrix that runs past the columns is empty, which the kernel refuses.
fn matrices<'a>(mut columns: &'a [Shares], widths: &[usize]) -> Vec<&'a [Shares]> {
    widths
        .iter()
        .map(|&width| columns.split_off(..width).unwrap_or_default())
        .collect()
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
    module.add("MAX_FAMILIES", motif::MAX_FAMILIES)?;
    module.add("MAX_WIDTH", motif::MAX_WIDTH)?;
    module.add_class::<Collection>()?;
    module.add_class::<Finder>()?;
    module.add_function(wrap_pyfunction!(simple_consensus, module)?)
}
