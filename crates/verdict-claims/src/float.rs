/// A cell that [`Verdict::p_close`](crate::Verdict::p_close) can compare: an `f32`, an `f64`, or a reference to one.
///
/// ```
/// verdict::scope(|v| v.p_close("single precision is close", &vec![0.1f32], [0.1f64], 1e-8));
/// ```
pub trait Float: Sealed {}

impl<T: Sealed> Float for T {}

/// What [`Verdict::p_close`](crate::Verdict::p_close) can compare: one [`Float`], or a collection of them. The compiler
/// picks `Choice`.
pub trait Floats<Choice> {
    #[doc(hidden)]
    fn has_cells(&self) -> bool;

    #[doc(hidden)]
    fn cells(self) -> Vec<f64>;
}

#[doc(hidden)]
pub enum Scalar {}
#[doc(hidden)]
pub struct Collection<Choice>(Choice);

impl<F: Float> Floats<Scalar> for F {
    fn has_cells(&self) -> bool {
        false
    }

    fn cells(self) -> Vec<f64> {
        vec![self.widened()]
    }
}

impl<C, I: IntoIterator<Item: Float> + crate::NoResultOrOption<C>> Floats<Collection<C>> for I {
    fn has_cells(&self) -> bool {
        true
    }

    fn cells(self) -> Vec<f64> {
        self.into_iter().map(|cell| cell.widened()).collect()
    }
}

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
