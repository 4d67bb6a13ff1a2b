//! Claims with computed labels. The format and its arguments come first, so a call reads as the method does.

/// [`Verdict::p`](crate::Verdict::p) with a formatted label.
///
/// ```
/// let leg = "fused";
/// verdict::scope(|v| {
///     verdict::pf!(v, "{leg} gradients match at step {}", 3, 1 + 1 == 2);
///     assert_eq!(v.transcript(), "fused gradients match at step 3: true\n");
/// });
/// ```
#[macro_export]
macro_rules! pf {
    ($verdict:expr, $format:literal, $($rest:tt)+) => {
        $crate::__with_label!(one $verdict, p, [$format] $($rest)+)
    };
}

/// [`Verdict::claim`](crate::Verdict::claim) with a formatted label.
///
/// ```
/// verdict::scope(|v| {
///     verdict::claimf!(v, "row {row} fits", row = 2, 2 < 10);
///     assert_eq!(v.passed_labels(), ["row 2 fits"]);
/// });
/// ```
#[macro_export]
macro_rules! claimf {
    ($verdict:expr, $format:literal, $($rest:tt)+) => {
        $crate::__with_label!(one $verdict, claim, [$format] $($rest)+)
    };
}

/// [`Verdict::p_all2`](crate::Verdict::p_all2) with a formatted label.
///
/// ```
/// verdict::scope(|v| verdict::pf_all2!(v.min(2), "{} values match", "fused", [1, 2], [1, 2], |a, b| a == b));
/// ```
#[macro_export]
macro_rules! pf_all2 {
    ($verdict:expr, $format:literal, $($rest:tt)+) => {
        $crate::__with_label!(three $verdict, p_all2, [$format] $($rest)+)
    };
}

/// Moves arguments into the label's brackets until only the claim's own, `one` or `three`, are left.
#[doc(hidden)]
#[macro_export]
macro_rules! __with_label {
    (one $verdict:expr, $claim:ident, [$($label:tt)+] $holds:expr $(,)?) => {{
        let label = ::std::format!($($label)+);
        $verdict.$claim(label, $holds)
    }};
    (three $verdict:expr, $claim:ident, [$($label:tt)+] $got:expr, $want:expr, $agree:expr $(,)?) => {{
        let label = ::std::format!($($label)+);
        $verdict.__showing().$claim(label, $got, $want, $agree, $crate::__shower!(), $crate::__shower!())
    }};
    ($own:ident $verdict:expr, $claim:ident, [$($label:tt)+] $name:ident = $value:expr, $($rest:tt)+) => {
        $crate::__with_label!($own $verdict, $claim, [$($label)+, $name = $value] $($rest)+)
    };
    ($own:ident $verdict:expr, $claim:ident, [$($label:tt)+] $value:expr, $($rest:tt)+) => {
        $crate::__with_label!($own $verdict, $claim, [$($label)+, $value] $($rest)+)
    };
}

/// A closure that shows its argument. It stands at the claim, where the compiler knows whether that is `Debug`.
#[doc(hidden)]
#[macro_export]
macro_rules! __shower {
    () => {
        |value| {
            use $crate::__private::{ByDebug as _, ByType as _, Probe};
            (&Probe(value)).__show()
        }
    };
}
