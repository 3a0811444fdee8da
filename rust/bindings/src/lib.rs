//! `genesift._core`: array conversion and one runner around the kernels of `genesift-core`.

use pyo3::prelude::*;

mod convert;
mod delimited;
mod enrichment;
mod gpas;
mod kmeans;
mod lda;
mod linear;
mod mixture;
mod motif;
mod numbers;
mod pairs;
mod pbs;
mod preprocess;
mod qt;
mod random;
mod runner;
mod states;
mod tsv;
mod univariate;

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

const SUBMODULES: &[(&str, Register)] = &[
    ("univariate", univariate::register),
    ("enrichment", enrichment::register),
    ("delimited", delimited::register),
    ("gpas", gpas::register),
    ("kmeans", kmeans::register),
    ("lda", lda::register),
    ("linear", linear::register),
    ("mixture", mixture::register),
    ("motif", motif::register),
    ("numbers", numbers::register),
    ("pairs", pairs::register),
    ("pbs", pbs::register),
    ("preprocess", preprocess::register),
    ("qt", qt::register),
    ("random", random::register),
    ("states", states::register),
    ("tsv", tsv::register),
];

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    runner::register(module)?;
    let imported = py.import("sys")?.getattr("modules")?;
    for &(name, register) in SUBMODULES {
        let path = format!("genesift._core.{name}");
        let submodule = PyModule::new(py, &path)?;
        register(&submodule)?;
        module.setattr(name, &submodule)?;
        // An extension is not a package, so `import` finds its submodules only here.
        imported.set_item(path, submodule)?;
    }
    Ok(())
}
