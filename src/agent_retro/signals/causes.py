"""What tools print when they fail, and the cause that each wording points to.

The first rule that fits a line decides it, and a result's causes come in this order: the environment before the code,
since a test that cannot open a port is no red test.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

Cause = Literal[
    "sandbox", "shell", "directory", "command", "task", "option", "module", "version", "login", "network", "service",
    "port", "permission", "timeout", "git", "git hook", "path", "size", "http", "lint", "compile", "test", "coverage",
    "conflict", "crash", "slip", "other",
]  # fmt: skip

MID_WORK: frozenset[Cause] = frozenset({"compile", "test", "conflict", "slip"})
"""The ordinary failures of work in progress."""


class Rule(NamedTuple):
    cause: Cause
    hint: str
    """Lower-case text that the line must hold. It spares most outputs the pattern."""
    pattern: str = ""
    """Its last matching group is the subject."""
    subject: str = ""
    """The subject where the pattern gives none."""
    beside: str = ""
    """Text that must stand somewhere in the output, for a line that has no hint of its own."""
    below: str = ""
    above: str = ""
    """Patterns for the nearest line that says more, such as a lint rule's message. Their group is the detail."""


_NAME = r"""[`'"‘]?([^\s`'"‘’:,]+)"""
_PATH = r"""[`'"‘]?((?:[A-Za-z]:)?[^\s`'"‘’:]+)[`'"’]?"""
_RELATIVE = rf"(?![/~]|[A-Za-z]:){_PATH}"
_QUOTED = r"""[`'"‘]([^`'"’]+)[`'"’]"""
_FLAG = r"""[`'"‘]?(-{0,2}\w[\w-]*)"""
# A tool that says so has carried on, and fails for another reason.
_FATAL = r"(?i)^(?!\W*warn|.*\b(?:using (?:already|cached|local|the last)|falling back|will retry|continuing))"
_PLACE = r"\.\w+:\d+(?::\d+)?:? "

_ENVIRONMENT = (
    Rule("sandbox", "operation not permitted", r"(?i)\b(?:listen|bind)\b", "local ports"),
    Rule("sandbox", "operation not permitted", r"known_hosts|\.ssh/", "SSH files"),
    Rule("sandbox", "operation not permitted", r"^ssh:|\b(?:connect(?:ing)?|dial)\b", "the network"),
    Rule("sandbox", "sandbox_apply", "", "commands"),
    Rule("sandbox", "operation not permitted", r"\.git[/\\]", ".git"),
    Rule("sandbox", "operation not permitted", r"^(?!.*\b(?:kill|chown|chmod|unlink)\b)", "files outside the project"),
    Rule("sandbox", "unable to create directory for .git/", "", ".git"),
    Rule("sandbox", "read-only file system", r"\.git[/\\]", ".git"),
    Rule("sandbox", "read-only file system", "", "files outside the project"),
    Rule("sandbox", "sandbox", r"(?i)(?:blocked|denied) by (?:the )?sandbox|sandbox (?:denied|violation)", "commands"),
    Rule("sandbox", "bwrap: ", "", "commands"),
    Rule("shell", "no matches found: ", r"found: (?:-|\S*[?\[])", "zsh glob"),
    # `ls *.tmp` that finds nothing has had its answer.
    Rule("slip", "no matches found: ", "", "empty glob"),
    Rule("shell", "bad pattern: ", r"pattern: \S*\[", "zsh glob"),
    Rule("shell", "bad pattern: ", "", "zsh syntax"),
    Rule("shell", " not found", r":\d+: =\S* not found", "zsh equals sign"),
    Rule("shell", "read-only variable: ", "", "zsh variable"),
    Rule("shell", "parse error near", r":\d+: parse error near", "zsh syntax"),
    Rule("shell", "bad substitution", r"^(?:zsh|\(eval\))", "zsh syntax"),
    Rule("shell", "bad substitution", "", "old shell"),
    Rule("shell", "declare: -a: invalid option", "", "old shell"),
    Rule("shell", ": not found", r"sh: \d+: (?:source|\[\[): not found", "old shell"),
    Rule("shell", "fish: ", r"^fish: (?!Unknown command)", "fish syntax"),
    Rule("shell", "syntax error near unexpected token", "", "quoting"),
    Rule("shell", "unexpected eof while looking for", "", "quoting"),
    Rule("shell", ": unmatched ", r":\d+: unmatched ", "quoting"),
    Rule("shell", "event not found", "", "quoting"),
    Rule("shell", "is not a valid statement separator", "", "PowerShell syntax"),
    Rule("shell", "missing file specification after redirection", "", "PowerShell syntax"),
    Rule("shell", "operator is reserved for future use", "", "PowerShell syntax"),
    Rule("shell", "a parameter cannot be found", r"^[A-Z]\w+-[A-Z]\w+ ?: ", "PowerShell syntax"),
    Rule("option", "a parameter cannot be found", rf"name {_QUOTED}"),
    Rule("shell", "parsererror", r"^ParserError:|CategoryInfo.*ParserError", "PowerShell syntax"),
    Rule("shell", "command not found", r"\b(?:Get|Set|New|Select|Remove|Write|Test|Where)-[A-Z]", "PowerShell in bash"),
    Rule("shell", "not found", r"\b[A-Z]:[A-Za-z]{6,}\S*: command not found", "Windows path"),
    Rule("shell", "no such file", r"[ '][A-Z]:[A-Za-z]{6,}[^\s/\\]*: No such file", "Windows path"),
    Rule("shell", "'charmap' codec can't", "", "Windows encoding"),
    Rule("shell", "\\r': command not found", "", "line endings"),
    Rule("shell", "^m: bad interpreter", "", "line endings"),
    Rule("shell", "illegal option -- ", r"^(?:cat|date|stat|readlink|xargs|du|ls|head|cp|sed|sort|wc): ", "BSD tools"),
    Rule("shell", "grep: invalid option -- p", r"-- P$", "BSD tools"),
    Rule(
        "shell", "sed: 1: ", r"invalid command code|extra characters at the end|undefined label|expects \\", "BSD tools"
    ),
    Rule("shell", "-printf: unknown primary", "", "BSD tools"),
    Rule("shell", "head: illegal line count -- -", "", "BSD tools"),
    Rule("shell", "timeout", r"command not found: timeout$|: timeout: command not found", "BSD tools"),
    Rule("directory", "cd:", rf"cd:\d+: no such file or directory: {_RELATIVE}|cd: {_RELATIVE}: No such file"),
    Rule("directory", "can't cd to ", rf"can't cd to {_RELATIVE}"),
    Rule("directory", "set-location", rf"Cannot find path {_QUOTED}"),
    Rule("directory", "not a git repository", r"^fatal: "),
    Rule("directory", "main module", r"(?:does not contain|cannot find) main module"),
    Rule("directory", "go.mod file not found"),
    Rule("directory", "could not find `cargo.toml`"),
    Rule("directory", "package.json", r"(?i)could(?: not|n't) (?:read|find) (?:a )?package\.json|no package\.json"),
    Rule("directory", "no `pyproject.toml` found"),
    Rule("directory", "could not locate gemfile"),
    Rule("directory", "no configuration file provided"),
    Rule("directory", "no makefile found"),
    Rule("directory", "there is no pom in this directory"),
    Rule("directory", "does not contain a gradle build"),
    Rule("directory", "msb1003"),
    Rule("directory", "could not find package.swift"),
    Rule("directory", "could not find a mix.project"),
    Rule("directory", "no pubspec.yaml file found"),
    Rule("directory", "could not open input file: artisan"),
    Rule("command", "command not found", rf"command not found: {_NAME}"),
    Rule("command", "command not found", rf"{_NAME}: command not found"),
    Rule("command", ": not found", rf"sh: (?:line )?\d+: {_NAME}: not found"),
    Rule("command", "is not recognized as", rf"{_QUOTED} is not recognized as"),
    Rule("command", "fish: unknown command", rf"command:? {_NAME}"),
    Rule("command", "env: ", rf"\benv: {_NAME}['’]?: No such file"),
    Rule("command", "failed to spawn: ", rf"spawn: {_NAME}"),
    Rule("command", "python was not found", "", "python"),
    Rule("command", "unable to locate a java runtime", "", "java"),
    Rule("task", "script", r"(?i)(?:missing script:|script not found) ['\"]?([\w:.-]+)"),
    Rule("task", " not found", rf"(?:Command|Task) {_QUOTED} not found"),
    Rule("task", "no rule to make target", rf"target {_QUOTED}\."),
    Rule("task", "does not contain recipe", _QUOTED),
    Rule("task", "don't know how to build task", r"task '([^']+)'"),
    Rule("task", "no task ", rf"no task {_NAME}['`]? found"),
    Rule("task", "command", rf"(?i)(?:unknown|unrecognized|no such) (?:sub)?command:? {_QUOTED}"),
    Rule("task", " is not ", rf"{_QUOTED} is not (?:a \w+ command|defined\.$)"),
    Rule("task", "unknown skill: ", r"skill: (\S+)"),
    Rule("task", "agent type ", rf"Agent type {_QUOTED} not found"),
    Rule("option", "option", rf"(?i)(?:unknown|unrecogni[sz]ed|invalid|illegal|no such|bad) option(?::| --)? {_FLAG}"),
    Rule("option", "option", rf"option {_FLAG}['’]? (?:is ambiguous|takes no value)"),
    Rule("option", "flag", rf"(?:unknown (?:shorthand )?flag:|flag provided but not defined:|parsing flag) {_FLAG}"),
    Rule("option", "unexpected argument", r"argument '[^-]", "further arguments"),
    Rule("option", "unexpected argument", rf"argument {_FLAG}"),
    Rule("option", "argument", rf"(?i)(?:unrecognized arguments?:|unknown argument:?) {_FLAG}"),
    Rule("option", "unknown json field", _QUOTED),
    Rule("option", "unknown switch", _QUOTED),
    Rule("module", "no module named", rf"named {_NAME}"),
    Rule("module", "cannot find ", rf"(?:Error|^error:).*Cannot find (?:module|package) {_QUOTED}"),
    Rule("module", "cannot load such file", r"file -- (\S+)"),
    Rule("module", "no such module", _QUOTED),
    Rule("module", "could not find gem", _QUOTED),
    Rule("module", "missing go.sum entry", "", "go.sum"),
    Rule("module", "vendor/autoload.php", r"(?i)failed (?:to )?open", "vendor/autoload.php"),
    Rule("version", "externally-managed-environment", "", "Python"),
    Rule("version", "requires", r"requires (?:a different )?(Python|go|rustc|PHP|Node(?:\.js)?|Java|JVM)\b.*\d"),
    Rule("version", "engine", r'UNSUPPORTED_ENGINE|engine "node" is incompatible|error code EBADENGINE', "Node.js"),
    Rule("version", "node_module_version", "", "Node.js"),
    Rule("version", "your ruby version is", "", "Ruby"),
    Rule("version", "class file", r"(?i)class file (?:major )?version", "Java"),
    Rule("version", "java_home", r"JAVA_HOME is (?:not set|set to an invalid)", "Java"),
    Rule("version", ".net", r"compatible \.NET SDK was not found|must install or update \.NET|NETSDK1045", ".NET"),
    Rule("network", "could not resolve host", _FATAL),
    Rule("network", "error connecting to "),
    Rule("network", "getaddrinfo ", rf"{_FATAL}.*(?:ENOTFOUND|EAI_AGAIN)"),
    Rule("network", "no such host", _FATAL),
    Rule("network", "failure in name resolution"),
    Rule("network", "nodename nor servname"),
    Rule("network", "network is unreachable", _FATAL),
    Rule("network", "unknownhostexception"),
    Rule("network", "dns error", _FATAL),
    Rule("network", "x509: ", "", "certificate"),
    Rule("network", "certificate_verify_failed", "", "certificate"),
    Rule("login", "permission denied (publickey"),
    Rule("login", "host key verification failed"),
    Rule("login", "login", r"(?i)(?:please|try) run(?:ning)?:? +\W?[\w -]{2,20} login"),
    Rule(
        "login", "token", r"(?i)\btoken (?:in \S+ is invalid|has expired|is expired)|ExpiredToken|missing required sc"
    ),
    Rule("login", "unable to locate credentials"),
    Rule("login", "gpg failed to sign"),
    Rule("service", "docker", r"(?i)cannot connect to the docker daemon|connect to the docker API", "Docker"),
    Rule("service", "econnrefused", r"ECONNREFUSED \S*:(\d+)"),
    Rule("service", "connection refused", r"(?:port |\d:|localhost:)(\d{2,5})\b"),
    Rule("service", "failed to connect to localhost", r"port (\d+)"),
    Rule("port", "already in use", r"(?i)(?:address|port \S+) (?:is |was )?already in use"),
    Rule("port", "port is already allocated"),
    Rule("permission", "permission denied", rf"permission denied: {_PATH}|sh: .*?{_PATH}: Permission denied"),
    Rule("permission", "being used by another process", "", "a locked file"),
    Rule("timeout", "timed out after", r"^[Cc]ommand timed out after"),
    Rule("timeout", "timeout", r"Timeout of \d+ ?ms exceeded|Exceeded timeout of \d|Failed: Timeout [>(]", "of a test"),
    Rule("timeout", "test timed out", r"(?i)\btest timed out (?:in|after) \d", "of a test"),
    # Not Go's "[signal SIGSEGV: …", which is a nil pointer in the code at hand.
    Rule("crash", "sig", r"(?i)(?:code|signal|by|with|received)\W+(?:\d+\W+)?(SIG(?:ABRT|SEGV|BUS|ILL|TRAP))\b(?!:)"),
    Rule("crash", "segmentation fault", "", "SIGSEGV"),
    Rule("crash", "out of memory", r"(?i)fatal|^\S*error", "out of memory"),
)

_GIT = (
    Rule("git", "protected branch", r"rejected|GH006|not allowed", "protected branch"),
    Rule("git", "gh013: ", "", "protected branch"),
    Rule("git", "is not mergeable", r"policy", "branch policy"),
    Rule("git", "are not allowed on this repository", "", "merge method"),
    Rule("git", "[rejected]", r"fetch first|non-fast-forward|stale info", "remote is ahead"),
    Rule("git", "has no upstream branch", "", "no upstream"),
    Rule("git", "must first push the current branch", "", "no upstream"),
    Rule("git", "are ignored by one of your .gitignore", "", "ignored path"),
    Rule("git", "stash entry is kept", "", "stash conflict"),
    Rule("git", "would be overwritten by", "", "uncommitted changes"),
    Rule("git", "you have unstaged changes", r"^error: ", "uncommitted changes"),
    Rule("git", "index.lock", r"File exists", "index lock"),
    Rule("git", "worktree", r"(?:already used by|checked out at|used by) worktree", "branch in another worktree"),
    Rule("git", "is already checked out at", "", "branch in another worktree"),
    Rule("git", "- hook id: no-commit-to-branch", "", "commit to main"),
    Rule("git hook", "- hook id: ", r"id: (\S+)"),
    Rule("git hook", "husky - ", r"husky - (\S+) (?:script failed|hook exited)"),
    Rule("git hook", "commitlint", r"Get help", "commit-msg"),
    Rule("git hook", "pre-", r"(?i)\b(pre-commit|pre-push)\b[\w :-]{0,20}(?:failed|blocked|rejected)"),
)

_MISSING = (
    Rule("path", "no such file", rf"(?i)no such file or directory(?::|, \w+) {_PATH}"),
    Rule("path", "no such file", rf"(?i){_PATH}: (?:\[Errno 2\] )?no such file or directory"),
    Rule("path", "path does not exist: ", rf"exist: {_PATH}"),
    Rule("path", "cannot find path", _QUOTED),
    Rule("path", "did not match any file", rf"pathspec {_QUOTED}"),
    Rule("path", "directory not found", rf"{_PATH}: directory not found"),
    Rule("path", "file or directory not found: ", rf"found: {_PATH}"),
    Rule("http", "404", r"HTTP (404)|status code (404)|(404) Not Found"),
    Rule("http", "(http 4", r"HTTP (4\d\d)"),
)

_CODE = (
    Rule("lint", "lint/", r"\blint/\w+/(\w+)", below=r"(?m)^\s+[!×✖⚠i] (\S.*)"),
    Rule("lint", "clippy", r"rust-clippy/\S+#(\w+)", above=r"(?m)^(?:error|warning): (.+)"),
    Rule("lint", " md0", r" MD\d+/([\w-]+)"),
    Rule("lint", " error ", r"^\s*\d+:\d+\s+error\s.*\s\s(@?[a-z][\w/-]+)$"),
    Rule("lint", ": error", r": error (TS(?:6133|6196|7006|7053|18048|2532|4111|2375|2379|1484)|[A-Z]{0,2}[AE]\d{4}):"),
    Rule("lint", ": error", r"\[(no-untyped-\w+|type-arg|unused-ignore|no-any-return|import-untyped)\]$"),
    Rule("lint", ".rb:", rf"{_PLACE}[CWE]: (?:\[\w+\] )?(\w+/\w+):"),
    Rule("lint", "^", r"\^-*\^? (SC\d{4})\b"),
    Rule("lint", "eslint", r"^\s*[x×] [\w-]+\(([\w/-]+)\): "),
    Rule("lint", " • ", r"\.dart:\d+:\d+ • (\w+)$"),
    Rule("lint", ".py:", rf"{_PLACE}([A-Z]{{1,5}}\d{{3,4}}) "),
    Rule("lint", "", r"^([A-Z]{1,5}\d{3,4}) (?:\[\*\] )?[A-Za-z`]", beside=".py:"),
    Rule("lint", ".go:", r"\.go:\d+(?::\d+)?: .* \((?!typecheck|untyped|variable|value|type|no )([a-z]\w{2,})\)$"),
    *(Rule("lint", suffix, r":\d+:\d+: .* \(([a-z]+(?:[:_-][a-z]+)+)\)$") for suffix in (".py:", ".kt:", ".swift:")),
    *(Rule("lint", suffix, r":\d+(?::\d+)?: .* \[([A-Z]\w+)\]$") for suffix in (".java:", ".kt:")),
    Rule("lint", ">> issue: [", r"\[(B\d+):"),
    Rule("lint", "(report", r" - error: .*\((report[A-Z]\w+)\)$"),
    Rule("lint", "✖ ", r"^✖ +\w.* \[((?:type|scope|subject|header|body|footer)-[a-z-]+)\]$"),
    Rule("lint", "| error ", r"\((\w+(?:\.\w+){2,})\)$"),
    Rule("lint", "would", r"Formatter would have printed|^[Ww]ould reformat", "formatting"),
    Rule("lint", "format", r"(?i)not (?:properly )?formatted|had format violations|formatting issues", "formatting"),
    Rule("lint", "code style issues found", "", "formatting"),
    Rule("lint", "diff in ", r"^Diff in \S+", "formatting"),
    Rule(
        "compile", "error", r"\berror(?:\[E\d+\]| (?:TS|CS|FS)\d+|: could not compile)|:\d+:(?:\d+:)? (?:fatal )?error"
    ),
    # A build tool's own numbered error, in whatever language it is worded.
    Rule("other", ": error ", r": error ([A-Z]{2,}\d{3,}): "),
    Rule("compile", ".go:", r"\.go:\d+:\d+: "),
    Rule("compile", "compil", r"\(CompileError\)|Compilation (?:failed|failure)|COMPILATION ERROR|Failed to compile"),
    Rule("compile", "e: ", r"^e: \S+\.kts?\b"),
    Rule(
        "test",
        "fail",
        r"--- FAIL: (\S+)|^FAILED (\S+::\S+)|^test (\S+) \.\.\. FAILED|\(fail\) (.+?)(?: \[[\d.]+m?s\])?$",
    ),
    Rule("test", "fail", r"^\s*FAIL +(?:\[.*\] )?(\S+\.\w+.*)|^\s*Failed (\S+\.\S+) \[|^(\S+ > .*) FAILED$"),
    Rule("test", "rspec ./", r"^rspec (\S+?):\d"),
    Rule(
        "coverage", "coverage", r"Required test coverage of \S+ not reached|overage (?:threshold )?for .* not me[e]?t"
    ),
    Rule("coverage", "coverage", r"(?i)coverage\b.{0,60}\b(?:below|less than|does not meet)\b.{0,40}\d"),
    Rule("coverage", "fail", r"\d%\s+(?:[\d.]+%\s+)+FAIL"),
    Rule("test", "error: expect("),
    Rule("test", "assert", r"AssertionError|AssertionFailed|assertion .*failed|Failed asserting"),
    Rule(
        "test",
        "fail",
        r"^FAIL\b|^FAILURES!|^FAILED \(|TEST FAILED|(?<![\w.])[1-9]\d* (?:failed|failing|failures?|fail)\b",
    ),
    Rule("test", "fail", r"(?:Failed|Failures): +[1-9]|^# fail [1-9]|^ℹ fail [1-9]"),
    Rule("test", "fail", r"Some tests failed|[1-9]\d* tests? failed|failures, [1-9]\d* errors|^\[error\] Failed"),
    Rule("conflict", "conflict (", r"^CONFLICT \(.*\): (?:Merge conflict in )?(\S+)"),
)

RULES = _ENVIRONMENT + _GIT + _MISSING + _CODE
