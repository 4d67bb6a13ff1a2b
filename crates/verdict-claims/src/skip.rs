use std::fmt::Display;

/// Why a claim was not evaluated in this run, and so where else it has to be.
///
/// ```
/// use verdict::Skip;
///
/// verdict::scope(|v| {
///     v.skipped(Skip::backend("cpu"), "tensor cores are used");
///     v.skipped(Skip::environment("a file system without symlinks"), "links are followed");
///     v.skipped(Skip::outside_sweep("a build without tracing"), "the trace is complete");
/// });
/// ```
#[derive(Clone, Debug)]
pub struct Skip {
    pub(crate) scope: &'static str,
    pub(crate) on: String,
}

impl Skip {
    /// The backend that this run is `on` cannot evaluate the claim. A run on another backend should.
    pub fn backend(on: impl Display) -> Self {
        Self { scope: "backend", on: on.to_string() }
    }

    /// This host or configuration lacks something, which `on` describes. A run on another machine should have it.
    pub fn environment(on: impl Display) -> Self {
        Self { scope: "environment", on: on.to_string() }
    }

    /// A separately checked job owns the claim, so that its absence here shows nothing.
    pub fn outside_sweep(on: impl Display) -> Self {
        Self { scope: "outside-sweep", on: on.to_string() }
    }
}
