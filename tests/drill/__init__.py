"""The fault drill: random faults under load, then an audit against a ledger of acknowledged hits."""
