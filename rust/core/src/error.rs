//! What can go wrong in a kernel.

/// Why a job did not finish. The text is shown to the user.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The input breaks a rule of the method.
    #[error("{0}")]
    Invalid(String),
    /// The job does not fit in memory or is past a stated limit.
    #[error("{0}")]
    TooLarge(String),
    /// [`Job::cancel`](crate::Job::cancel) was called.
    #[error("the job was cancelled")]
    Cancelled,
}

/// The result of a job.
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
