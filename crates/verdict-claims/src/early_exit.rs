//! Tells whether the value of a scope is one that `?` leaves with.
//!
//! A scope may return any type, so no trait can be asked. The name of the type and its variant are known all the same.

use std::any::type_name;
use std::mem::discriminant;

pub(crate) enum EarlyExit {
    None,
    Error,
    /// An error for proptest, which discards the input or fails the test.
    OfProperty,
}

/// Whether `value` is of the enum that `sample` is of, whatever its parameters, and of the same variant.
fn is_like<V, S>(value: &V, sample: &S) -> bool {
    type_name::<V>().split('<').next() == type_name::<S>().split('<').next()
        && format!("{:?}", discriminant(value)) == format!("{:?}", discriminant(sample))
}

impl EarlyExit {
    pub(crate) fn of<R>(value: &R) -> Option<Self> {
        let name = type_name::<R>();
        if is_like(value, &None::<()>) {
            Some(Self::None)
        } else if !is_like(value, &Err::<(), ()>(())) {
            None
        } else if name.contains(" proptest::") && name.ends_with("::TestCaseError>") {
            Some(Self::OfProperty)
        } else {
            Some(Self::Error)
        }
    }
}
