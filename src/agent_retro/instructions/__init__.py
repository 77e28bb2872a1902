"""What the agents are told: finding, parsing and splicing those files, what loads, and the budgets."""
