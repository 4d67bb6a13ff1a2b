//! The claims that can show an offender, each with the means to. The attributes turn the plain claims into these.

use std::borrow::Borrow;
use std::fmt::Display;

use crate::lines::Dialect;
use crate::{NoResultOrOption, Options, Skip, Verdict, judgement};

pub struct Showing<'a, D>(Options<'a, D>);

impl Verdict {
    #[doc(hidden)]
    pub fn __showing(&self) -> Showing<'_, fn() -> String> {
        Showing(self.options())
    }
}

impl<'a, D> Options<'a, D> {
    #[doc(hidden)]
    pub fn __showing(self) -> Showing<'a, D> {
        Showing(self)
    }
}

impl<D: FnOnce() -> String> Showing<'_, D> {
    #[track_caller]
    pub fn p_all<T, C>(
        self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(&T) -> bool,
        show: impl FnOnce(&T) -> Option<String>,
    ) {
        self.0.report(Dialect::Boolean, label, |floor| judgement::all(floor, xs, f, show));
    }

    #[track_caller]
    pub fn p_alli<T, C>(
        self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        mut f: impl FnMut(usize, &T) -> bool,
        show: impl FnOnce(&T) -> Option<String>,
    ) {
        let mut next = 0;
        let indexed = |x: &T| {
            next += 1;
            f(next - 1, x)
        };
        self.p_all(label, xs, indexed, show);
    }

    #[track_caller]
    pub fn p_none<T, C>(
        self,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        mut f: impl FnMut(&T) -> bool,
        show: impl FnOnce(&T) -> Option<String>,
    ) {
        self.p_all(label, xs, |x| !f(x), show);
    }

    #[track_caller]
    pub fn p_empty<T, C, O>(
        self,
        label: impl Display,
        over: impl IntoIterator + NoResultOrOption<O>,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        show: impl FnOnce(&T) -> Option<String>,
    ) {
        self.0.report(Dialect::Boolean, label, |floor| judgement::empty(floor, over, xs, show));
    }

    #[track_caller]
    pub fn p_all2<A, B, G, W>(
        self,
        label: impl Display,
        got: impl IntoIterator<Item = A> + NoResultOrOption<G>,
        want: impl IntoIterator<Item = B> + NoResultOrOption<W>,
        agree: impl FnMut(&A, &B) -> bool,
        show_got: impl FnOnce(&A) -> Option<String>,
        show_want: impl FnOnce(&B) -> Option<String>,
    ) {
        self.0.report(Dialect::Boolean, label, |floor| {
            judgement::all2(floor, got, want, agree, show_got, show_want)
        });
    }

    #[track_caller]
    pub fn pass_fail_all2<A, B, G, W>(
        self,
        label: impl Display,
        got: impl IntoIterator<Item = A> + NoResultOrOption<G>,
        want: impl IntoIterator<Item = B> + NoResultOrOption<W>,
        agree: impl FnMut(&A, &B) -> bool,
        show_got: impl FnOnce(&A) -> Option<String>,
        show_want: impl FnOnce(&B) -> Option<String>,
    ) {
        self.0.report(Dialect::PassFail, label, |floor| {
            judgement::all2(floor, got, want, agree, show_got, show_want)
        });
    }

    #[track_caller]
    pub fn gated_all<T, C>(
        self,
        open: bool,
        skip: impl Borrow<Skip>,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(&T) -> bool,
        show: impl FnOnce(&T) -> Option<String>,
    ) {
        if open {
            self.p_all(label, xs, f, show)
        } else {
            self.0.scope.skip(skip.borrow(), &label.to_string())
        }
    }

    #[track_caller]
    pub fn gated_alli<T, C>(
        self,
        open: bool,
        skip: impl Borrow<Skip>,
        label: impl Display,
        xs: impl IntoIterator<Item = T> + NoResultOrOption<C>,
        f: impl FnMut(usize, &T) -> bool,
        show: impl FnOnce(&T) -> Option<String>,
    ) {
        if open {
            self.p_alli(label, xs, f, show)
        } else {
            self.0.scope.skip(skip.borrow(), &label.to_string())
        }
    }
}
