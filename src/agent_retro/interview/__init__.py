"""The batch of worthy sessions, its questions and the ledger."""
