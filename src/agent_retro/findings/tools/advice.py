"""What is known in general about shells and git."""

from __future__ import annotations

# By subject: a title, a lesson, and how likely the owner is to act.
SHELLS = {
    "zsh": (
        "The shell is zsh, and commands written for bash break in it",
        "The shell is zsh: {slips}.",
        0.8,
    ),
    "BSD tools": (
        "The agent uses {tools}, which this machine's BSD tools lack",
        "The command-line tools here are BSD's (macOS): {slips}.",
        0.7,
    ),
    "old shell": (
        "The shell lacks features of a current bash",
        "The shell is `sh` or an old bash: keep to POSIX syntax.",
        0.8,
    ),
    "fish syntax": (
        "The shell is fish, and commands written for bash break in it",
        "The shell is fish: run bash syntax through `bash -c`.",
        0.9,
    ),
    "quoting": (
        "Long inline text breaks the shell's quoting",
        "Put long text and scripts in a file, and pass the file; the shell expands backticks and `$` in double quotes.",
        0.5,
    ),
    "inline script": (
        "Scripts that are given inline, as with `python -c`, arrive broken",
        "Write a script of more than one line to a file and run that; do not pass it with `-c` or `-e`.",
        0.8,
    ),
    "batch shim": (
        "Inline scripts of several lines, as with `python -c`, break: `{program}` is a batch file here",
        "`{program}` is a batch file, which cuts an argument at its first line: put scripts in a file and run that.",
        0.95,
    ),
    "PowerShell syntax": (
        "The shell is PowerShell, and commands written for bash break in it",
        "The shell is PowerShell: use its syntax and its parameters, and no here-documents.",
        0.9,
    ),
    "PowerShell in bash": (
        "The shell is bash, and the agent types PowerShell into it",
        "The shell is bash, also on Windows: use no PowerShell cmdlets in it.",
        0.9,
    ),
    "Windows path": (
        "Bash swallows the backslashes of Windows paths",
        "In bash, write Windows paths with forward slashes, or quote them.",
        0.9,
    ),
    "Windows encoding": (
        "Python uses the Windows code page, and fails on other characters",
        "Run Python with `PYTHONUTF8=1`.",
        0.9,
    ),
    "line endings": (
        "Scripts with Windows line endings fail in the shell",
        "Write shell scripts with LF line endings.",
        0.9,
    ),
}

ZSH = {
    "zsh glob": "quote arguments that hold `*`, `?` or `[`{example}",
    "zsh equals sign": "quote words that start with `=` (`echo '==='`)",
    "zsh variable": "name no variable `status`",
    "zsh syntax": "run the syntax of other shells through them (`bash -c`)",
}
BSD = {
    "timeout": "use the tool's own time limit",
    "cat -A": "use `cat -et`",
    "grep -P": "use `grep -E` or `perl -ne`",
    "date -d": "use `date -v` or `date -j -f`",
    "stat -c": "use `stat -f`",
    "sed -i": "write `sed -i ''`",
    "find -printf": "use `-exec stat -f`",
    "head -n -1": "use `sed '$d'`",
}
"""What to do in place of each GNU form."""

GIT = {
    "protected branch": (
        "{command} is rejected by a protected branch",
        "The main branch is protected: push a branch and open a pull request.",
        0.9,
    ),
    "commit to main": (
        "The agent commits on the main branch, and a git hook stops it",
        "Create a branch before the first commit; nothing is committed on the main branch.",
        0.9,
    ),
    "branch policy": (
        "{command} is refused by the base branch policy",
        "Before {command}, see that the required checks have passed and that every review thread is resolved.",
        0.95,
    ),
    "merge method": ("{command} asks for a merge method that the repository forbids", "", 0.9),
    "remote is ahead": (
        "{command} is rejected because the remote has moved on",
        "Fetch and rebase before {command}.",
        0.3,
    ),
    "no upstream": (
        "{command} fails on a branch that has no upstream",
        "Push a new branch with `git push -u origin HEAD`.",
        0.55,
    ),
    "ignored path": (
        "`git add` is given paths that git ignores",
        "Do not stage generated or ignored paths; see `git status` for what there is to add.",
        0.55,
    ),
    "stash conflict": (
        "`git stash pop` ends in conflicts",
        "To see how the code behaved before a change, use a temporary `git worktree`, not `git stash`.",
        0.9,
    ),
    "uncommitted changes": (
        "git stops at uncommitted changes when the agent switches or updates a branch",
        "Check `git status`, and commit, before switching or updating a branch.",
        0.2,
    ),
    "index lock": (
        "{command} finds the index locked by another process",
        "Run git commands one at a time: another process also uses this checkout.",
        0.5,
    ),
    "branch in another worktree": (
        "{command} trips over a branch that another worktree has checked out",
        "Branches are checked out in other worktrees: work from `origin/<branch>`, and see `git worktree list`.",
        0.6,
    ),
}
