//! What a claim may range over.

/// Anything that can be iterated, except a `Result` or an `Option`.
///
/// Those iterate over their one value, so a forgotten `?` would turn a list into a population of one. If the compiler
/// says that it "cannot infer" a type here, add the `?` or the `unwrap`.
///
/// ```compile_fail,E0283
/// let loaded: Result<Vec<i32>, String> = Ok(Vec::new());
/// verdict::scope(|v| v.p_all2("both agree", &loaded, &loaded, |a, b| a == b));
/// ```
///
/// Stable Rust cannot rule a type out, so those two have a second implementation, which leaves `Choice` ambiguous.
pub trait NoResultOrOption<Choice> {}

#[doc(hidden)]
pub enum AnyCollection {}
#[doc(hidden)]
pub enum AddQuestionMarkOrUnwrap {}

impl<T> NoResultOrOption<AnyCollection> for T {}
impl<T> NoResultOrOption<AddQuestionMarkOrUnwrap> for Option<T> {}
impl<T> NoResultOrOption<AddQuestionMarkOrUnwrap> for &Option<T> {}
impl<T> NoResultOrOption<AddQuestionMarkOrUnwrap> for &mut Option<T> {}
impl<T> NoResultOrOption<AddQuestionMarkOrUnwrap> for std::option::Iter<'_, T> {}
impl<T> NoResultOrOption<AddQuestionMarkOrUnwrap> for std::result::Iter<'_, T> {}
impl<T> NoResultOrOption<AddQuestionMarkOrUnwrap> for std::result::IterMut<'_, T> {}
impl<T> NoResultOrOption<AddQuestionMarkOrUnwrap> for std::result::IntoIter<T> {}
impl<T, E> NoResultOrOption<AddQuestionMarkOrUnwrap> for Result<T, E> {}
impl<T, E> NoResultOrOption<AddQuestionMarkOrUnwrap> for &Result<T, E> {}
impl<T, E> NoResultOrOption<AddQuestionMarkOrUnwrap> for &mut Result<T, E> {}
