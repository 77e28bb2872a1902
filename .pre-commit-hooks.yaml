- id: retro-doctor
  name: retro doctor
  description: Checks the team's lessons, guards and settings in .retro/, and the budgets of memory indexes.
  entry: retro doctor --ci
  language: python
  files: ^\.retro/|(^|/)MEMORY\.md$
  pass_filenames: false
