//! Puts an offending value into words, without demanding that every element be `Debug`.
//!
//! A generic function cannot ask whether its type is `Debug`. Code at the call can, and the attributes write such code.
//! Elsewhere the common types of the standard library are recognised as the program runs.

#![allow(unsafe_code, reason = "`Any` is only for types without borrows, and elements are often references")]

use std::any::TypeId;
use std::fmt::{self, Debug, Write};
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::lines::one_line;

const SHOWN_BYTES: usize = 2000;

/// Stops a value that is larger than its room, before all of it is formatted.
struct Capped {
    text: String,
    room: usize,
}

impl Write for Capped {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let left = self.room - self.text.len();
        let end = (0..=left.min(piece.len())).rfind(|&end| piece.is_char_boundary(end)).unwrap_or(0);
        self.text.push_str(&piece[..end]);
        if end == piece.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

/// At most `room` bytes of it. The failure must count even if describing it panics.
pub(crate) fn formatted(arguments: fmt::Arguments<'_>, room: usize) -> String {
    let mut out = Capped { text: String::new(), room };
    match catch_unwind(AssertUnwindSafe(|| out.write_fmt(arguments))) {
        Ok(Ok(())) => out.text,
        Ok(Err(_)) => out.text + "…",
        Err(_) => out.text + "(its `Debug` panicked)",
    }
}

pub(crate) fn debugged(value: &dyn Debug) -> String {
    one_line(&formatted(format_args!("{value:?}"), SHOWN_BYTES))
}

/// `(&Probe(value)).__show()` finds [`ByDebug`] if it applies, and else borrows once more and finds [`ByType`].
pub struct Probe<'v, T>(pub &'v T);

/// Shows a value that is `Debug`.
pub trait ByDebug {
    /// The value on one line.
    fn __show(&self) -> Option<String>;
}

impl<T: Debug> ByDebug for Probe<'_, T> {
    fn __show(&self) -> Option<String> {
        Some(debugged(self.0))
    }
}

/// Shows a value of which nothing is known, if its type is a common one.
pub trait ByType {
    /// The value on one line.
    fn __show(&self) -> Option<String>;
}

impl<T> ByType for &Probe<'_, T> {
    fn __show(&self) -> Option<String> {
        if_common(self.0)
    }
}

/// That of `T` with every lifetime made `'static`.
fn type_id<T>() -> TypeId {
    trait Identified {
        fn id(&self) -> TypeId
        where
            Self: 'static;
    }
    impl<T> Identified for PhantomData<T> {
        fn id(&self) -> TypeId
        where
            Self: 'static,
        {
            TypeId::of::<T>()
        }
    }
    // SAFETY: only the bound on the lifetime changes, and a `PhantomData` holds nothing that could outlive it.
    unsafe { std::mem::transmute::<&dyn Identified, &(dyn Identified + 'static)>(&PhantomData::<T>) }.id()
}

/// For numbers, texts, paths and durations, lists of the commonest of those, and references to any of them.
pub(crate) fn if_common<T>(value: &T) -> Option<String> {
    // SAFETY: the pointer is to a live `T`, and the id is that of `T`.
    unsafe { by_id(type_id::<T>(), std::ptr::from_ref(value).cast()) }
}

/// # Safety
///
/// `value` must point to a live value of the type that `id` names, lifetimes aside.
unsafe fn by_id(id: TypeId, value: *const ()) -> Option<String> {
    macro_rules! try_each {
        ($($common:ty),*) => { $(try_each!(@one $common, &$common, &&$common);)* };
        (@one $($exact:ty),*) => { $(
            if id == TypeId::of::<$exact>() {
                // SAFETY: the types differ at most in their lifetimes, and the reference ends with this statement.
                return Some(debugged(unsafe { &*value.cast::<$exact>() }));
            }
        )* };
    }
    try_each!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f32, f64, bool, char, Duration);
    try_each!(String, &str, PathBuf, &Path, &[u8], Vec<u8>, Vec<i32>, Vec<String>);
    None
}
