/// Why a rule could not be decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    AnchorSidecarAbsent,
    BoundTypeMismatch,
    DerivationNotCovered,
    DerivationRuleOpaque,
    DerivedFactsLimit,
    DisjunctionUndecidable,
    ExistsCoverageMissing,
    JoinDisconnected,
    JoinWorkLimit,
    LiteralTypeAmbiguous,
    NegateCoverageMissing,
    NoReferenceClock,
    OpaqueValue,
    SubtypeDerivationOnly,
    TextualNotMechanical,
    ValuesNotComparable,
    XorDisjunctiveUndefined,
    CoordinateRange,
    DateOutOfRange,
    DivisionByZero,
    FloatOverflow,
    ModuloZero,
    NegativeSquareRoot,
    OpaqueDateOperand,
    ValueTooWide,
}

impl Reason {
    /// The `reason_code` of a report.
    pub fn code(self) -> &'static str {
        match self {
            Self::AnchorSidecarAbsent => "anchor-sidecar-absent",
            Self::BoundTypeMismatch => "bound-type-mismatch",
            Self::DisjunctionUndecidable => "guarded-disjunction-undecidable",
            Self::ExistsCoverageMissing => "guarded-exists-coverage-missing",
            Self::JoinDisconnected => "join-disconnected",
            Self::JoinWorkLimit => "join-work-limit",
            Self::LiteralTypeAmbiguous => "literal-type-ambiguous",
            Self::NegateCoverageMissing => "guarded-negate-coverage-missing",
            Self::NoReferenceClock => "no-reference-clock",
            Self::OpaqueValue => "opaque-value",
            Self::SubtypeDerivationOnly => "subtype-derivation-only",
            Self::TextualNotMechanical => "textual-not-mechanical",
            Self::ValuesNotComparable => "values-not-comparable",
            Self::XorDisjunctiveUndefined => "xor-disjunctive-undefined",
            Self::CoordinateRange => "term:haversine-coordinate-range",
            Self::DivisionByZero => "term:div-zero",
            Self::FloatOverflow => "term:float-overflow",
            Self::ModuloZero => "term:mod-zero",
            Self::NegativeSquareRoot => "term:sqrt-negative",
            Self::DerivationNotCovered => "derivation-not-covered",
            Self::DerivationRuleOpaque => "derivation-rule-opaque",
            Self::DerivedFactsLimit => "derived-facts-limit",
            Self::DateOutOfRange => "term:date-out-of-range",
            Self::OpaqueDateOperand => "term:opaque-date-operand",
            Self::ValueTooWide => "term:exact-value-too-wide",
        }
    }
}
