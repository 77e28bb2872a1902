- id: retro-doctor
  name: retro doctor
  description: Checks the team's lessons, guards and settings in .retro/, and the budgets of memory indexes.
  entry: retro doctor --ci
  language: python
  files: ^\.retro/|(^|/)MEMORY\.md$
  pass_filenames: false
- id: retro-rules
  name: retro rules
  description: Fails if an instruction file names a path or a task that is gone, or if no agent loads it.
  entry: retro rules --check
  language: python
  always_run: true
  pass_filenames: false
