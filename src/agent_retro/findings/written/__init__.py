"""Whether, and where, the instructions speak of a finding. In doubt they do not: a wrong `ignored` misleads."""
