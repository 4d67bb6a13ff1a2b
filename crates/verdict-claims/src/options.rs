//! A claim's options, and how each kind of claim is judged and reported under them.

use std::borrow::Borrow;
use std::fmt::{self, Debug, Display};
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::sync::Arc;

use crate::judgement::{self, Floor, Judgement, Objection};
use crate::lines::Dialect;
use crate::shown::if_common;
use crate::state::{Failure, Scope};
use crate::{Float, Floats, NoResultOrOption, Skip};

/// Options for one claim, from [`Verdict::min`](crate::Verdict::min), [`Verdict::may_be_empty`](crate::Verdict::may_be_empty) or [`Verdict::detail`](crate::Verdict::detail). They chain.
///
/// ```
/// let got = [7];
/// let failures = verdict::control_refusal(|v| {
///     v.min(2).detail(|| format!("got {got:?}")).pass_fail_all2("it matches", got, [7], |a, b| a == b)
/// });
/// assert_eq!(failures, ["it matches: FAIL (only 1 of 2; got [7])"]);
/// ```
#[must_use = "options check nothing until a claim is made with them"]
pub struct Options<'a, D = fn() -> String> {
    pub(crate) scope: &'a Arc<Scope>,
    floor: Floor,
    detail: Option<D>,
}

impl<D> Debug for Options<'_, D> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Options").field("floor", &self.floor).finish_non_exhaustive()
    }
}

impl<'a> Options<'a> {
    pub(crate) fn new(scope: &'a Arc<Scope>) -> Self {
        Self { scope, floor: Floor::Usual, detail: None }
    }
}

impl<'a, D: FnOnce() -> String> Options<'a, D> {
    #[track_caller]
    #[inline]
    pub(crate) fn report(
        self,
        dialect: Dialect,
        label: impl Display,
        judge: impl FnOnce(Floor) -> Judgement,
    ) {
        // The label comes first, so that no panic in it can come between a refutation and its record.
        let label = label.to_string();
        let judgement = judge(self.floor);
        self.report_judged(dialect, label, judgement, Location::caller());
    }

    fn report_judged(self, dialect: Dialect, label: String, judgement: Judgement, place: &Location<'_>) {
        let Err(Objection { is_a_refusal, reason, first_offender, values, panic }) = judgement else {
            let line = dialect.held(&label);
            return self.scope.pass(label, line);
        };
        // The failure must count even if describing it panics.
        let detail = self.detail.map(|detail| {
            catch_unwind(AssertUnwindSafe(detail)).unwrap_or_else(|_| "the detail panicked".into())
        });
        let reason = reason.into_iter().chain(detail).reduce(|reason, detail| format!("{reason}; {detail}"));
        let line = dialect.failed(&label, reason.as_deref());
        let stdout = if dialect == Dialect::Silent { String::new() } else { format!("{line}\n") };
        let offender =
            first_offender.map(|index| format!(", first offender at index {index}")).unwrap_or_default();
        self.scope.fail(Failure {
            label,
            lines: vec![line],
            stdout,
            whereabouts: format!("  at {place}{offender}\n{values}"),
            is_a_refusal,
        });
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    /// Adds [`Verdict::min`](crate::Verdict::min).
    pub fn min(self, floor: usize) -> Self {
        Self { floor: self.floor.then(Floor::AtLeast(floor)), ..self }
    }

    /// Adds [`Verdict::may_be_empty`](crate::Verdict::may_be_empty).
    pub fn may_be_empty(self) -> Self {
        Self { floor: self.floor.then(Floor::MayBeEmpty), ..self }
    }

    /// Adds [`Verdict::detail`](crate::Verdict::detail).
    pub fn detail<S: Display>(self, detail: impl FnOnce() -> S) -> Options<'a, impl FnOnce() -> String> {
        Options { scope: self.scope, floor: self.floor, detail: Some(|| detail().to_string()) }
    }

    /// [`Verdict::p`](crate::Verdict::p) with these options.
    #[track_caller]
    pub fn p(self, label: impl Display, holds: bool) {
        self.report(Dialect::Boolean, label, |floor| judgement::boolean(floor, holds));
    }

    /// [`Verdict::p_eq`](crate::Verdict::p_eq) with these options.
    #[track_caller]
    pub fn p_eq<A: PartialEq<B> + Debug, B: Debug>(self, label: impl Display, got: A, want: B) {
        self.report(Dialect::Boolean, label, |floor| judgement::equal(floor, got == want, &got, &want));
    }

    /// [`Verdict::p_ne`](crate::Verdict::p_ne) with these options.
    #[track_caller]
    pub fn p_ne<A: PartialEq<B> + Debug, B: Debug>(self, label: impl Display, one: A, other: B) {
        self.report(Dialect::Boolean, label, |floor| judgement::unequal(floor, one != other, &one, &other));
    }

    /// [`Verdict::claim`](crate::Verdict::claim) with these options.
    #[track_caller]
    pub fn claim(self, label: impl Display, holds: bool) {
        self.report(Dialect::Silent, label, |floor| judgement::boolean(floor, holds));
    }

    /// [`Verdict::pass_fail`](crate::Verdict::pass_fail) with these options.
    #[track_caller]
    pub fn pass_fail(self, label: impl Display, holds: bool) {
        self.report(Dialect::PassFail, label, |floor| judgement::boolean(floor, holds));
    }

    /// [`Verdict::gated`](crate::Verdict::gated) with these options.
    #[track_caller]
    pub fn gated(self, open: bool, skip: impl Borrow<Skip>, label: impl Display, holds: bool) {
        if open { self.p(label, holds) } else { self.scope.skip(skip.borrow(), &label.to_string()) }
    }

    /// [`Verdict::p_all`](crate::Verdict::p_all) with these options.
    #[track_caller]
    pub fn p_all<T, C>(
        self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(&T) -> bool,
    ) {
        self.__showing().p_all(label, xs, f, if_common);
    }

    /// [`Verdict::p_alli`](crate::Verdict::p_alli) with these options.
    #[track_caller]
    pub fn p_alli<T, C>(
        self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(usize, &T) -> bool,
    ) {
        self.__showing().p_alli(label, xs, f, if_common);
    }

    /// [`Verdict::p_none`](crate::Verdict::p_none) with these options.
    #[track_caller]
    pub fn p_none<T, C>(
        self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(&T) -> bool,
    ) {
        self.__showing().p_none(label, xs, f, if_common);
    }

    /// [`Verdict::p_exists`](crate::Verdict::p_exists) with these options.
    #[track_caller]
    pub fn p_exists<T, C>(
        self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(&T) -> bool,
    ) {
        self.report(Dialect::Boolean, label, |floor| judgement::exists(floor, xs, f));
    }

    /// [`Verdict::p_empty`](crate::Verdict::p_empty) with these options.
    #[track_caller]
    pub fn p_empty<O, C>(
        self,
        label: impl Display,
        over: impl IntoIterator + NoResultOrOption<O>,
        xs: impl IntoIterator + NoResultOrOption<C>,
    ) {
        self.__showing().p_empty(label, over, xs, if_common);
    }

    /// [`Verdict::p_all2`](crate::Verdict::p_all2) with these options.
    #[track_caller]
    pub fn p_all2<A, B, G, W>(
        self,
        label: impl Display,
        got: impl IntoIterator<Item = A> + NoResultOrOption<G>,
        want: impl IntoIterator<Item = B> + NoResultOrOption<W>,
        agree: impl FnMut(&A, &B) -> bool,
    ) {
        self.__showing().p_all2(label, got, want, agree, if_common, if_common);
    }

    /// [`Verdict::pass_fail_all2`](crate::Verdict::pass_fail_all2) with these options.
    #[track_caller]
    pub fn pass_fail_all2<A, B, G, W>(
        self,
        label: impl Display,
        got: impl IntoIterator<Item = A> + NoResultOrOption<G>,
        want: impl IntoIterator<Item = B> + NoResultOrOption<W>,
        agree: impl FnMut(&A, &B) -> bool,
    ) {
        self.__showing().pass_fail_all2(label, got, want, agree, if_common, if_common);
    }

    /// [`Verdict::p_close`](crate::Verdict::p_close) with these options.
    #[track_caller]
    pub fn p_close<G, W>(
        self,
        label: impl Display,
        got: impl Floats<G>,
        want: impl Floats<W>,
        tolerance: impl Float,
    ) {
        let has_cells = got.has_cells();
        self.report(Dialect::Boolean, label, |floor| {
            judgement::close(floor, got.cells(), want.cells(), tolerance.widened(), has_cells)
        });
    }

    /// [`Verdict::p_pairwise_distinct`](crate::Verdict::p_pairwise_distinct) with these options.
    #[track_caller]
    pub fn p_pairwise_distinct<T, S: Display, C>(
        self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        equal: impl FnMut(&T, &T) -> bool,
        to_string: impl FnMut(&T) -> S,
    ) {
        self.report(Dialect::Boolean, label, |floor| {
            judgement::pairwise_distinct(floor, xs, equal, to_string)
        });
    }

    /// [`Verdict::gated_all`](crate::Verdict::gated_all) with these options.
    #[track_caller]
    pub fn gated_all<T, C>(
        self,
        open: bool,
        skip: impl Borrow<Skip>,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(&T) -> bool,
    ) {
        self.__showing().gated_all(open, skip, label, xs, f, if_common);
    }

    /// [`Verdict::gated_alli`](crate::Verdict::gated_alli) with these options.
    #[track_caller]
    pub fn gated_alli<T, C>(
        self,
        open: bool,
        skip: impl Borrow<Skip>,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(usize, &T) -> bool,
    ) {
        self.__showing().gated_alli(open, skip, label, xs, f, if_common);
    }

    /// [`Verdict::gated_exists`](crate::Verdict::gated_exists) with these options.
    #[track_caller]
    pub fn gated_exists<T, C>(
        self,
        open: bool,
        skip: impl Borrow<Skip>,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(&T) -> bool,
    ) {
        if open { self.p_exists(label, xs, f) } else { self.scope.skip(skip.borrow(), &label.to_string()) }
    }
}
