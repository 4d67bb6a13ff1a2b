/// A cell that [`Verdict::p_close`](crate::Verdict::p_close) can compare: an `f32`, an `f64`, or a reference to one.
///
/// ```
/// verdict::scope(|v| v.p_close("single precision is close", &vec![0.1f32], [0.1f64], 1e-8));
/// ```
pub trait Float: Sealed {}

impl<T: Sealed> Float for T {}

pub(crate) use sealed::Sealed;

mod sealed {
    #[allow(unreachable_pub, reason = "it bounds a public trait, and must not be nameable")]
    pub trait Sealed {
        fn widened(&self) -> f64;
    }

    impl Sealed for f32 {
        fn widened(&self) -> f64 {
            f64::from(*self)
        }
    }

    impl Sealed for f64 {
        fn widened(&self) -> f64 {
            *self
        }
    }

    impl<T: Sealed> Sealed for &mut T {
        fn widened(&self) -> f64 {
            T::widened(self)
        }
    }

    impl<T: Sealed> Sealed for &T {
        fn widened(&self) -> f64 {
            T::widened(self)
        }
    }
}
