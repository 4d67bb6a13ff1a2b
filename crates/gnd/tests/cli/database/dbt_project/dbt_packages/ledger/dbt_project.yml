name: ledger
config-version: 2
