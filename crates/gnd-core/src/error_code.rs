//! Every code of an error or a warning. A report gives it as the `rule_id`, so its spelling never changes.

/// A row has the codes that share an explanation, what they mean, and an example.
macro_rules! error_codes {
    ($($($code:ident $name:literal),+ => $meaning:literal, $example:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum ErrorCode { $($($code,)+)+ }

        impl ErrorCode {
            /// The names of each row, their meaning and their example.
            pub const EXPLAINED: &[(&[&str], &str, &str)] = &[$((&[$($name),+], $meaning, $example)),+];

            pub fn name(self) -> &'static str {
                match self { $($(Self::$code => $name,)+)+ }
            }
        }
    };
}

error_codes! {
    InputMissing "input:missing", InputDirectory "input:directory", InputUnreadable "input:unreadable" => "the path names no file that can be read", "a misspelt file name";
    InputEmpty "input:empty" => "the file holds nothing", "an export step that did not run";
    InputNotUtf8 "input:not-utf8" => "the file is neither UTF-8 text, nor UTF-16 with a byte order mark", "a file in Windows-1252";
    InputChanged "input:changed" => "the file changed while it was being read", "an export that had not ended";
    InputSyntax "input:syntax" => "the file is not valid YAML or JSON", "a trailing comma in JSON";
    InputTruncated "input:truncated" => "the JSON ends too early", "a download that was cut off";
    InputDuplicateKey "input:duplicate-key" => "a map has one key twice", "two `facts:` sections";
    InputTooLarge "input:too-large", InputTooDeep "input:too-deep", InputAliasExpansion "input:alias-expansion" => "the file is past a limit, which a flag raises", "lists nested 200 deep";
    InputMemory "input:memory" => "the run needs more memory than its budget, which `--max-memory` sets", "`unique` over a billion rows, on a laptop";
    ShapeNotAModel "shape:not-a-model", ShapeNotAPopulation "shape:not-a-population" => "the two files are in the wrong order", "`gnd check facts.yaml model.yaml`";
    ShapeUnknownKey "shape:unknown-key" => "a key does not belong in its map", "`modalty: alethic`";
    ShapeMissingKey "shape:missing-key" => "a key that is needed is not there", "a constraint without `modality`";
    ShapeOneOf "shape:one-of" => "exactly one of some keys must be given", "both `allowed` and `range`";
    ShapeType "shape:type" => "a value is of the wrong kind", "`roles: importer` for `roles: [importer]`";
    ShapeKeyword "shape:keyword" => "a word is not one of those allowed", "`variant: acylic`";
    ShapeIdentifier "shape:identifier" => "an id has characters other than `a`-`z`, digits and `_`", "`id: NoLoops`";
    ShapeLength "shape:length", ShapeRange "shape:range" => "a text, a list or a number is too small or too large", r#"`remedy: ""`"#;
    ShapeDuplicate "shape:duplicate" => "a list repeats an item", "`depends_on: [imports, imports]`";
    ShapeMisplaced "shape:misplaced" => "a constraint stands in the wrong place", "a `ring` at the top level";
    ShapeVersion "shape:version" => "something needs a later version of the format", "`$opaque` without `format_version: 2`";
    SemanticIdUnique "semantic:id-unique" => "two elements have one id", "a fact type and a constraint both called `owns`";
    SemanticRoleRef "semantic:role-ref", SemanticSubtypeRef "semantic:subtype-ref", SemanticOpParamRef "semantic:op-param-ref" => "an object type is not declared", "`object_type: modul`";
    SemanticCrossRef "semantic:cross-ref", SemanticStringRef "semantic:string-ref", SemanticDependsOnRef "semantic:depends-on-ref" => "a fact type, role or object type is not declared", "`role: importr`";
    SemanticGuardedTermRef "semantic:guarded-term-ref", SemanticDerivationTermRef "semantic:derivation-term-ref", SemanticOpAtomRef "semantic:op-atom-ref" => "an atom or a head names a fact type or a role that is not declared", "`bind: {importr: $a}`";
    SemanticGuardedRoleClaim "semantic:guarded-role-claim", SemanticDerivationRoleClaim "semantic:derivation-role-claim", SemanticDerivationHeadRoleClaim "semantic:derivation-head-role-claim", SemanticOpEffectGround "semantic:op-effect-ground" => "an atom or a head leaves a role out", "`bind: {importer: $a}` alone";
    SemanticRoleNamesDistinct "semantic:role-names-distinct", SemanticOpParamNamesDistinct "semantic:op-param-names-distinct", SemanticOpObligationIdsDistinct "semantic:op-obligation-ids-distinct", SemanticAggregateOverDuplicate "semantic:aggregate-over-duplicate" => "one list gives a name twice", "two roles called `module`";
    SemanticReadingPlaceholders "semantic:reading-placeholders" => "a reading does not name its roles' types in order", "`{Module} owns {Team}` for the roles team, module";
    SemanticFactTypeArity "semantic:fact-type-arity" => "`arity` is not the number of roles", "`arity: 3` with two roles";
    SemanticReferenceValueType "semantic:reference-value-type" => "`value_type` names no value type", "it names an entity";
    SemanticExternalRefUc "semantic:external-ref-uc" => "no external `uniqueness` identifies an entity with `mode: external`", "the constraint was left out";
    SemanticStatusSource "semantic:status-source" => "the status does not go with the source", "`source: explicit` with `status: proposed`";
    SemanticImportedProvenance "semantic:imported-provenance", SemanticImportedConfirmedReviewed "semantic:imported-confirmed-reviewed" => "an imported rule's provenance has a blank field", r#"`commit: " "`"#;
    SemanticModalityPolicy "semantic:modality-policy", SemanticOpModalityPolicy "semantic:op-modality-policy" => "a warning: a guess that nobody confirmed can fail a check", "`llm-inferred`, `proposed` and `alethic`";
    SemanticTextualAlethic "semantic:textual-alethic" => "a warning: a rule in prose must hold, so no check can pass", "`type: textual` with `modality: alethic`";
    SemanticRoleSeqArity "semantic:role-seq-arity", SemanticRoleSeqTypeCompat "semantic:role-seq-type-compat" => "two sequences of roles cannot be compared", "teams as a subset of modules";
    SemanticDisjunctiveSubjectType "semantic:disjunctive-subject-type" => "alternative roles are played by different types", "one by Team and one by Module";
    SemanticJoinAnchorAmbiguous "semantic:join-anchor-ambiguous" => "a join could run through either of two roles", "a fact type with two left-out Module roles";
    SemanticRingBinary "semantic:ring-binary" => "a ring's fact type does not relate two things of one type", "a ring on `{Team} owns {Module}`";
    SemanticCountBoundOrder "semantic:count-bound-order", SemanticValueRangeOrder "semantic:value-range-order" => "the ends of a bound or a range are not in order", "`{min: 3, max: 1}`";
    SemanticValueRangeType "semantic:value-range-type" => "the end of a range is not of the type's primitive", "`{min: 1}` on a `Date`";
    SemanticPartitionAssertsNothing "semantic:partition-asserts-nothing" => "a partition is neither exclusive nor exhaustive", "both keys left out";
    SemanticAnchoredInvalid "semantic:anchored-invalid" => "an anchor's role or recogniser does not fit", "`recognise: [integer]` on a `String`";
    SemanticGuardedConsequentGround "semantic:guarded-consequent-ground", SemanticGuardedExistsRange "semantic:guarded-exists-range", SemanticGuardedExistsWhereBound "semantic:guarded-exists-where-bound", SemanticDerivationHeadUnbound "semantic:derivation-head-unbound", SemanticDerivationNegateUnbound "semantic:derivation-negate-unbound", SemanticDerivationTermUnbound "semantic:derivation-term-unbound", SemanticAggregateOfUnbound "semantic:aggregate-of-unbound", SemanticAggregateOverUnbound "semantic:aggregate-over-unbound" => "no positive atom binds a variable", "`$b` used only under `negate`";
    SemanticTermUnbound "semantic:term-unbound" => "a variable in a term is unbound, or has no known primitive", "`add` of a `unit-based` entity";
    SemanticGuardedComparisonType "semantic:guarded-comparison-type", SemanticGuardedExistsWhereType "semantic:guarded-exists-where-type", SemanticTermComparisonType "semantic:term-comparison-type" => "the sides of a comparison are of different primitives, or a filter could never match", "a `String` against `1`";
    SemanticTermShape "semantic:term-shape", SemanticTermFunctionArity "semantic:term-function-arity", SemanticTermArgumentType "semantic:term-argument-type" => "a function is not given what it takes", "`{fn: add, args: [1]}`";
    SemanticTermDepthBudget "semantic:term-depth-budget", SemanticTermNodeBudget "semantic:term-node-budget" => "a term has more than 32 levels or 256 parts", "a generated sum of 300 variables";
    SemanticTermDateLiteral "semantic:term-date-literal" => "a date or a duration is not valid", "`{date: 2026-02-30}`";
    SemanticTemporalSite "semantic:temporal-site" => "a date term or a duration stands where it cannot", "`date_add` in a model of version 2";
    SemanticDerivationRuleShape "semantic:derivation-rule-shape" => "a structured rule's keys do not go together", "both `body` and `clauses`";
    SemanticDerivationStructuredOnObjectType "semantic:derivation-structured-on-object-type" => "only a fact type can have a structured rule", "one on a subtype";
    SemanticDerivationOpaqueDependency "semantic:derivation-opaque-dependency" => "a structured rule reads a fact type whose rule is prose", "nothing could compute its input";
    SemanticDerivationTermType "semantic:derivation-term-type", SemanticDerivationHeadTermType "semantic:derivation-head-term-type", SemanticOpTermTypeCompat "semantic:op-term-type-compat" => "a term cannot play its role", "a Team variable in a Module role";
    SemanticDerivationBodyComponentUnused "semantic:derivation-body-component-unused" => "some atoms have no link to the head", "an atom whose variables occur nowhere else";
    SemanticDerivationHeadNeedsRound "semantic:derivation-head-needs-round", SemanticDerivationFloatHeadUnquantized "semantic:derivation-float-head-unquantized", SemanticAggregateHeadNeedsRound "semantic:aggregate-head-needs-round" => "a head may be a fraction, and needs `round`", "`head: {share: {fn: div, args: [$a, $b]}}`";
    SemanticDerivationUnstratified "semantic:derivation-unstratified" => "a fact type negates or aggregates something that depends on it", "`p` holds where `p` does not";
    SemanticDerivationRecursiveValueInvention "semantic:derivation-recursive-value-invention" => "a recursive rule computes new values, and so might never end", "a distance that adds 1 at each step";
    SemanticAggregateAsNotFresh "semantic:aggregate-as-not-fresh" => "`as` names no new variable", "`as: $a`, where the body binds `$a`";
    SemanticAggregateInputType "semantic:aggregate-input-type" => "`sum`, `min`, `max` and `avg` take only an `Integer`", "the sum of a `Float`";
    SemanticAggregateWhereScope "semantic:aggregate-where-scope", SemanticAggregateHeadScope "semantic:aggregate-head-scope" => "after an aggregate, only its result and the group's variables have values", "a `where` on a variable of `over`";
    SemanticDerivationEffectOnDerived "semantic:derivation-effect-on-derived" => "an operation changes a derived fact type", "`assert` of a computed fact";
    SemanticOpTermRef "semantic:op-term-ref", SemanticOpReadingPlaceholders "semantic:op-reading-placeholders" => "an operation names a parameter that it does not have", "`$whom` for `$who`";
    SemanticOpCreateParam "semantic:op-create-param", SemanticOpCreateRefMode "semantic:op-create-ref-mode" => "an operation creates something that exists, or that nothing identifies", "`create` of a parameter that a precondition needs";
    SemanticOpDynamicFunctional "semantic:op-dynamic-functional", SemanticOpDynamicUntouched "semantic:op-dynamic-untouched" => "a warning: a dynamic rule could never be judged", "its subject has no key";
    PopulationUnknownFactType "population:unknown-fact-type", PopulationUnknownObjectType "population:unknown-object-type", PopulationUnknownCovers "population:unknown-covers" => "the population names what the model does not declare", "`improts: []`";
    PopulationDuplicateCovers "population:duplicate-covers" => "`covers` lists a fact type twice", "`covers: [owns, owns]`";
    PopulationMissingRole "population:missing-role", PopulationExtraRole "population:extra-role" => "a fact does not have exactly the roles of its type", "`{importer: a}`";
    PopulationTypeMismatch "population:type-mismatch" => "a value is not of its role's primitive", r#"`layer: "3"`"#;
    PopulationAnchoredEmptyString "population:anchored-empty-string" => "a value under an `anchored` rule is blank", r#"`importer: ""`"#;
    PopulationModelIdMismatch "population:model-id-mismatch" => "the population is for another model", "the two `model_id`s differ";
    PopulationModelIdAbsent "population:model-id-absent" => "a warning: the model has a `model_id`, and the population does not repeat it", "a header without one";
    PopulationUncoveredStructuredDerivedFacts "population:uncovered-structured-derived-facts" => "a derived fact type has facts but is not in `covers`", "a claim that would not be checked";
    ReferenceDeclaration "reference:declaration" => "a reference population is declared wrongly", "`path: ../shared.json`";
    ReferenceDigestMismatch "reference:digest-mismatch" => "a reference file is not the one that the model pins", "it was edited";
    ReferenceSymlink "reference:symlink" => "a reference file lies behind a symbolic link", "a linked folder";
    ReferenceOwnership "reference:ownership" => "a file has facts of a type that another file owns", "the candidate lists a fixed fact type";
    CheckRuleIdsUnsupported "check:rule-ids-unsupported" => "report version 15 cannot describe temporal terms, redaction or reference populations", "`--baseline` with `redact: true`";
    CheckOwnBase "check:own-base" => "`--baseline` names the folder that is being checked", "`gnd check --baseline .`";
    CheckBaselineUnsupported "check:baseline-unsupported" => "a model with structured derivations cannot have a baseline", "`--baseline`, where `--rule-ids` would do";
    CoverageModelDigestMismatch "coverage:model-digest-mismatch" => "a report was written for another model", "the model was edited after the check";
    CheckNoPopulation "check:no-population" => "a model was given without a population", "`gnd check model.orm.yaml`";
    CheckSelection "check:selection" => "`--select` or `--exclude` matches no rule, or leaves none", "`--select tag:nightyl`";
    CheckVar "check:var" => "`--var` names no variable or gives it a value of another type, or a variable has no value", "`--var since=yesterday`";
    RulesNone "rules:none" => "the rule file has no rules", "`rules: {}`";
    RulesName "rules:name" => "a rule has no name, or that of another", "`orders.types`, where `orders` has `types`";
    RulesKind "rules:kind" => "a rule has no kind, two kinds, or a key of another kind", "both `unique` and `required`";
    RulesUnknownFacts "rules:unknown-facts" => "a rule names facts that are not declared", "`in: order` for `in: orders`";
    RulesUnknownColumn "rules:unknown-column" => "the rule file names a column that the files lack", "`where: status = open` for `'open'`";
    RulesRepeated "rules:repeated" => "one list gives a column or a layer twice", "`unique: [id, ID]`";
    RulesSetting "rules:setting" => "a setting of some facts has a value that it cannot have", "`max_shrink: 0.2` for `20%`";
    RulesReference "rules:reference" => "a reference does not point at the columns of one table", "`references: { customer: customers }`";
    RulesBounds "rules:bounds" => "a count has no bound, crossed bounds, or one that cannot fail", "`min: 3, max: 2`";
    RulesExpression "rules:expression" => "an expression is not valid, or could never be true or false", "`check: total = null`";
    RulesQuery "rules:query" => "a `query` is not one SELECT, or reads no facts and names no database", "two statements with a `;` between them";
    RulesLoop "rules:loop" => "some facts are made from themselves", "`a: { from: b }` beside `b: { from: a }`";
    RulesPattern "rules:pattern" => "the patterns of a graph rule could never find an edge", r#"`between: shop` for `"shop.*"`"#;
    FactsNoFile "facts:no-file", FactsGlob "facts:glob" => "a path names no file, or is no valid glob", "`data/oders.csv`";
    FactsFormat "facts:format", FactsDamaged "facts:damaged" => "the file or folder is of no format that is read, or is truncated", "half of a Parquet file, or a Delta table";
    FactsEncoding "facts:encoding" => "a text file is not in the encoding that it is read in", "Windows-1252 without `encoding`";
    FactsHeader "facts:header" => "the header is not where it is said to be, is repeated, or has full rows above it", "two CSV files joined with `cat`";
    FactsQuote "facts:quote" => "a quote is never closed, or may have swallowed rows", r#"`"5 inch` at the start of a cell"#;
    FactsSurplusCells "facts:surplus-cells" => "a row has more cells than the header", "an unquoted comma in a name";
    FactsShortRow "facts:short-row" => "a row has fewer cells than the header", "a file that was cut short, or a note below the table";
    FactsFooter "facts:footer" => "the last row may be about the table, and no fact of it", "`(3 rows)`, or `Total` with some sums that are off";
    FactsRepeatedColumn "facts:repeated-column" => "a header or an object has a name twice, and a rule reads it", "`id` and `ID`";
    FactsColumnsDisagree "facts:columns-disagree" => "the files of one glob have different columns", "a column renamed in March";
    FactsNestedColumn "facts:nested-column" => "a column is of a type that gnd cannot read", "a union in an Arrow file";
    FactsUnknownPart "facts:unknown-part", FactsAmbiguousPart "facts:ambiguous-part" => "it is not clear which sheet or table is meant", "two tables and no `table`";
    FactsAmbiguousNumber "facts:ambiguous-number" => "a rule needs a number, and no cell of its column shows whether its mark is that of decimals or of thousands", "`6,718` among whole numbers";
    FactsAmbiguousDate "facts:ambiguous-date" => "a rule needs a date, and no cell of its column shows which part is the day, or the century", "`01/02/2026` without `date_format`";
    FactsUnit "facts:unit" => "a rule orders quantities of different units or an unknown spelling, or needs a bare number and finds a unit", "`20%` beside `0.5`";
    FactsShrank "facts:shrank" => "some facts came empty or lost more rows than `max_shrink` allows, so no snapshot is written; in a check, a warning if none of their rules has subjects left", "an export that stopped early";
    InputLfsPointer "input:lfs-pointer" => "the file is a Git LFS pointer", "a clone without `git lfs pull`";
    BaselineMissing "baseline:missing" => "the base does not exist, or the commit lacks the population", "`--baseline main` for `--baseline git:main`";
    BaselineNoRepository "baseline:no-repository", BaselineGit "baseline:git" => "git cannot be run, or cannot give the repository or one of its files", "`git:HEAD` in an unpacked archive";
    BaselineUnknownRevision "baseline:unknown-revision", BaselineShallow "baseline:shallow" => "git does not have the commit", "`git:origin/main...` in a clone of depth 1";
    BaselineSubmodule "baseline:submodule" => "the clone lacks the commit that the base pins of a submodule", "a shallow submodule whose pin has moved";
    BaselineLink "baseline:link" => "a link in the commit leads to something that the commit does not hold", "a link into an ignored folder";
    BaselineLacks "baseline:lacks" => "a warning: the base lacks a file or a column, so its violations are new", "the change that adds a table";
    BaselineSnapshot "baseline:snapshot" => "the file is no snapshot, or is truncated, in conflict, damaged, of a newer version or another rule file's", "`<<<<<<<` left by a merge";
    DatabaseAddress "database:address" => "the address of a database is missing, malformed or unsafe", "`$DATABASE_URL` where that is not set";
    DbtManifest "dbt:manifest" => "a dbt project's manifest is missing, is not that of its files or its target, or lacks the SQL of a test", "a model that was edited after `dbt compile`";
    DbtProfile "dbt:profile" => "the target of a dbt project is not in its profile, or gnd cannot connect in the way that it says", "an `env_var` that is not set";
    DbtTest "dbt:test" => "the engine refuses the SQL of one dbt test", "a test on a column that was renamed";
    DatabaseDriver "database:driver" => "DuckDB's library, or the driver of a warehouse, is not installed or cannot be loaded", "a `query` of files on a machine without DuckDB";
    DatabaseConnection "database:connection" => "the server cannot be reached or trusted, or the connection was lost", "a server that restarted in the middle of a result";
    DatabaseDenied "database:denied" => "the server refused the password, or the user lacks a grant", "a new table without `GRANT SELECT`";
    DatabaseNoTable "database:no-table" => "the database has no such table or view", "`table: sales.order`";
    DatabaseTimeout "database:timeout" => "a query took longer than `--query-timeout`, or than the server allows", "a table that a migration has locked";
    DatabaseQuery "database:query" => "the server could not run a query", "a view that divides by zero";
    DatabaseTooComplex "database:too-complex" => "Trino refuses even the plainest query of a table, for its size", "a view over thousands of others";
    ImportsNoSource "imports:no-source" => "a path of source code holds no source file", "`python: scr/shop`";
    ImportsUnparsed "imports:unparsed" => "a warning: a source file or its configuration does not parse, or nests too deeply", "Python 2's `print x`";
    LintUnparsed "lint:unparsed" => "a warning of `cargo verdict lint`: a Rust file does not parse, or nests too deeply", "a fixture that is broken on purpose, which `--exclude` can leave out";
    ImportsUnresolved "imports:unresolved" => "a warning: an import points into the scanned code, and finds nothing", "`from shop.bd import pool`";
    ImportsUnknown "imports:unknown" => "a warning: an import is no known package and leads to no file, so no rule on those imports passes", "`@app/db`, where only a script defines that alias";
}

impl std::fmt::Display for ErrorCode {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.name())
    }
}
