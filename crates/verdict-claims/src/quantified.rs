//! Claims about collections. None of them holds for an empty one.

use std::borrow::Borrow;
use std::fmt::Display;

use crate::{Float, Floats, NoResultOrOption, Skip, Verdict};

impl Verdict {
    /// Claims that `xs` has an element, and that `f` holds for every one.
    ///
    /// If there are enough elements, `f` sees each of them in order, even after it has been false.
    ///
    /// ```
    /// verdict::scope(|v| v.p_all("all are even", [2, 4], |n| n % 2 == 0));
    ///
    /// let failures = verdict::control_refusal(|v| v.p_all("all are even", [0; 0], |n| n % 2 == 0));
    /// assert_eq!(failures, ["all are even (empty): false"]);
    /// ```
    #[track_caller]
    pub fn p_all<T, C>(
        &self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(&T) -> bool,
    ) {
        self.options().p_all(label, xs, f);
    }

    /// [`p_all`](Self::p_all), with each element's index.
    ///
    /// ```
    /// verdict::scope(|v| v.p_alli("ids count from zero", [0, 1, 2], |index, &id| id == index));
    /// ```
    #[track_caller]
    pub fn p_alli<T, C>(
        &self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(usize, &T) -> bool,
    ) {
        self.options().p_alli(label, xs, f);
    }

    /// Claims that `xs` has an element, and that `f` holds for none.
    ///
    /// ```
    /// verdict::scope(|v| v.p_none("no name is blank", ["a", "b"], |name| name.is_empty()));
    /// ```
    #[track_caller]
    pub fn p_none<T, C>(
        &self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(&T) -> bool,
    ) {
        self.options().p_none(label, xs, f);
    }

    /// Claims that `f` holds for some element or, after [`min`](Self::min), for at least that many.
    ///
    /// ```
    /// verdict::scope(|v| v.p_exists("one is odd", [1, 2], |n| n % 2 == 1));
    ///
    /// let failures = verdict::control(|v| v.min(2).p_exists("two are odd", [1, 2], |n| n % 2 == 1));
    /// assert_eq!(failures, ["two are odd (only 1 of 2 match): false"]);
    /// ```
    #[track_caller]
    pub fn p_exists<T, C>(
        &self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(&T) -> bool,
    ) {
        self.options().p_exists(label, xs, f);
    }

    /// Claims that `xs` is empty, and that `over`, which it was picked from, is not.
    ///
    /// ```
    /// let rows = [3, 5];
    /// let negative: Vec<_> = rows.iter().filter(|&&row| row < 0).collect();
    /// verdict::scope(|v| v.p_empty("no row is negative", &rows, &negative));
    /// ```
    #[track_caller]
    pub fn p_empty<O, C>(
        &self,
        label: impl Display,
        over: impl IntoIterator + NoResultOrOption<O>,
        xs: impl IntoIterator + NoResultOrOption<C>,
    ) {
        self.options().p_empty(label, over, xs);
    }

    /// Claims that `got` and `want` are equally long, are not empty, and `agree` cell for cell.
    ///
    /// The lengths are compared first, and `agree` sees nothing unless they pass.
    ///
    /// ```
    /// let failures = verdict::control_refusal(|v| v.p_all2("it round-trips", [1], [1, 2], |a, b| a == b));
    /// assert_eq!(failures, ["it round-trips (length 1 vs 2): false"]);
    /// ```
    #[track_caller]
    pub fn p_all2<A, B, G, W>(
        &self,
        label: impl Display,
        got: impl IntoIterator<Item = A> + NoResultOrOption<G>,
        want: impl IntoIterator<Item = B> + NoResultOrOption<W>,
        agree: impl FnMut(&A, &B) -> bool,
    ) {
        self.options().p_all2(label, got, want, agree);
    }

    /// [`p_all2`](Self::p_all2), printed as [`pass_fail`](Self::pass_fail) is.
    ///
    /// ```
    /// let failures = verdict::control_refusal(|v| v.pass_fail_all2("it round-trips", [0; 0], [0; 0], |a, b| a == b));
    /// assert_eq!(failures, ["it round-trips: FAIL (empty)"]);
    /// ```
    #[track_caller]
    pub fn pass_fail_all2<A, B, G, W>(
        &self,
        label: impl Display,
        got: impl IntoIterator<Item = A> + NoResultOrOption<G>,
        want: impl IntoIterator<Item = B> + NoResultOrOption<W>,
        agree: impl FnMut(&A, &B) -> bool,
    ) {
        self.options().pass_fail_all2(label, got, want, agree);
    }

    /// [`p_all2`](Self::p_all2) for floats: each cell is within the absolute `tolerance` of the wanted one. It takes two
    /// numbers alone too.
    ///
    /// A failure names the worst cell. NaN is close to nothing, not even to NaN.
    ///
    /// ```
    /// let failures = verdict::control(|v| v.p_close("it fits", [1.1, 2.5], [1.0, 2.0], 0.01));
    /// assert_eq!(failures, ["it fits (worst cell 1: got 2.5, want 2.0): false"]);
    ///
    /// verdict::scope(|v| v.p_close("the sum is close", 0.1 + 0.2, 0.3, 1e-12));
    /// ```
    #[track_caller]
    pub fn p_close<G, W>(
        &self,
        label: impl Display,
        got: impl Floats<G>,
        want: impl Floats<W>,
        tolerance: impl Float,
    ) {
        self.options().p_close(label, got, want, tolerance);
    }

    /// Claims that `xs` has at least two elements, and that no two are `equal`.
    ///
    /// Every pair may be compared. A failure names the first colliding one, and only then does `to_string` run.
    ///
    /// ```
    /// let failures = verdict::control(|v| {
    ///     v.p_pairwise_distinct("keys differ", ["a", "A"], |a, b| a.eq_ignore_ascii_case(b), |key| key.to_string())
    /// });
    /// assert_eq!(failures, ["keys differ (collision: a = A): false"]);
    /// ```
    #[track_caller]
    pub fn p_pairwise_distinct<T, S: Display, C>(
        &self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        equal: impl FnMut(&T, &T) -> bool,
        to_string: impl FnMut(&T) -> S,
    ) {
        self.options().p_pairwise_distinct(label, xs, equal, to_string);
    }

    /// [`p_all`](Self::p_all) where the gate is `open`. Where it is not, the claim is [`skipped`](Self::skipped), and
    /// neither `xs` nor `f` is read.
    ///
    /// ```
    /// let (has_gpu, from_the_gpu) = (false, Vec::<usize>::new());
    /// let skip = verdict::Skip::backend("cpu");
    /// verdict::scope(|v| v.gated_all(has_gpu, skip, "the GPU agrees", from_the_gpu, |&size| size > 0));
    /// ```
    #[track_caller]
    pub fn gated_all<T, C>(
        &self,
        open: bool,
        skip: impl Borrow<Skip>,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(&T) -> bool,
    ) {
        self.options().gated_all(open, skip, label, xs, f);
    }

    /// [`p_alli`](Self::p_alli) where the gate is `open`. Where it is not, the claim is [`skipped`](Self::skipped), and
    /// neither `xs` nor `f` is read.
    ///
    /// ```
    /// let (has_gpu, from_the_gpu) = (false, Vec::<usize>::new());
    /// let skip = verdict::Skip::backend("cpu");
    /// verdict::scope(|v| v.gated_alli(has_gpu, skip, "the GPU agrees", from_the_gpu, |index, &id| id == index));
    /// ```
    #[track_caller]
    pub fn gated_alli<T, C>(
        &self,
        open: bool,
        skip: impl Borrow<Skip>,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(usize, &T) -> bool,
    ) {
        self.options().gated_alli(open, skip, label, xs, f);
    }

    /// [`p_exists`](Self::p_exists) where the gate is `open`. Where it is not, the claim is [`skipped`](Self::skipped), and
    /// neither `xs` nor `f` is read.
    ///
    /// ```
    /// let (has_gpu, from_the_gpu) = (false, Vec::<usize>::new());
    /// let skip = verdict::Skip::backend("cpu");
    /// verdict::scope(|v| v.gated_exists(has_gpu, skip, "the GPU agrees", from_the_gpu, |&size| size > 8));
    /// ```
    #[track_caller]
    pub fn gated_exists<T, C>(
        &self,
        open: bool,
        skip: impl Borrow<Skip>,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(&T) -> bool,
    ) {
        self.options().gated_exists(open, skip, label, xs, f);
    }
}
