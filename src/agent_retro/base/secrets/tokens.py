"""Secrets that their own shape gives away, most of them by a provider's prefix.

A pattern that can still fail after an open-ended repeat starts with `_ALONE`, so that it is tried once in a run.
"""

from __future__ import annotations

import re
from functools import cache

from agent_retro.base.secrets.patterns import Span, compiled, looks_random

SHORTEST_RUN = 20
"""Every token below holds this many letters, digits, hyphens, underscores, dots, tildes and plus signs in a row."""

_A = "[A-Za-z0-9]"
_U = "[A-Za-z0-9_-]"
_B = "[A-Za-z0-9+/=]"
_H = "[0-9a-f]"
# A token may follow an escape (\n, \u0022, %3D, a colour code), whose last character is a letter or a digit.
_ESCAPED = r"(?<=\\[nrtbf])|(?<=\\u....)|(?<=\\x..)|(?<=%..)|(?<=[\[;][0-9]m)|(?<=[\[;][0-9]{2}m)"
_ALONE = f"(?:(?<!{_U})|{_ESCAPED})"
_WORD_START = f"(?<!{_A})|{_ESCAPED}|(?<=\\s-[a-z])"

# kind, the ways that it can start, the rest
TOKENS = (
    ("1password", "ops_eyJ", f"{_B}{{40,}}"),
    ("age", "AGE-SECRET-KEY-", "[A-Z0-9-]{40,}"),
    ("alibaba", "LTAI", f"{_A}{{16,20}}(?!{_A})"),
    ("anthropic", "sk-ant-", f"{_U}{{20,}}"),
    ("artifactory", "AKCp cmVmdGtu", f"{_A}{{50,}}"),
    ("atlassian", "ATATT ATCTT ATBB", "[A-Za-z0-9_=-]{28,}"),
    ("aws", "AKIA ASIA ABIA ACCA", f"[A-Z0-9]{{16}}(?!{_A})(?:[\\s,;:|]{{1,4}}[A-Za-z0-9+/]{{40}}(?!{_A}))?"),
    ("aws", "ABSK IQoJb3JpZ2lu FwoGZXIvYXdz", f"{_B}{{60,}}"),
    ("brevo", "xkeysib- xsmtpsib-", f"{_U}{{40,}}"),
    ("buildkite", "bkua_ bkct_", f"{_A}{{36,}}"),
    ("circleci", "CCIPAT_ CCIPRJ_", r"\w{40,}"),
    ("clojars", "CLOJARS_", f"{_H}{{60}}"),
    ("crates", "cio", f"{_A}{{32}}(?!{_A})"),
    ("databricks", "dapi", f"{_H}{{32}}(?:-[0-9])?"),
    ("digitalocean", "dop_v1_ doo_v1_ dor_v1_", f"{_H}{{40,}}"),
    ("docker", "dckr_pat_ dckr_oat_", f"{_U}{{20,}}"),
    ("doppler", "dp.pt. dp.st. dp.sa. dp.ct.", rf"(?:[a-z0-9_-]{{1,35}}\.)?{_A}{{40,}}"),
    ("dropbox", "sl.", rf"(?:u\.)?{_U}{{100,}}"),
    ("dynatrace", "dt0c01.", rf"{_A}{{24}}\.{_A}{{64}}"),
    ("facebook", "EAAC EAAG EAAM", f"{_A}{{90,}}(?![+/=])"),
    ("figma", "figd_", f"{_U}{{30,}}"),
    ("fly", "fo1_ fm1a_ fm1r_ fm2_", "[A-Za-z0-9+/=_-]{40,}"),
    ("github", "ghp_ gho_ ghu_ ghs_ ghr_", f"{_A}{{20,}}"),
    ("github", "github_pat_", r"\w{22,}"),
    ("gitlab", "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- glagent-", rf"{_U}{{20,}}(?:\.[0-9a-z]{{2,9}}){{0,2}}"),
    ("google", "AIza", f"{_U}{{30,}}"),
    ("google", "GOCSPX-", f"{_U}{{20,}}"),
    ("google", "ya29.", r"[A-Za-z0-9_.-]{30,}"),
    ("grafana", "glsa_ glc_", "[A-Za-z0-9+/=_]{32,}"),
    ("groq", "gsk_", f"{_A}{{40,}}"),
    ("heroku", "HRKU-", f"{_U}{{30,}}"),
    ("huggingface", "hf_ api_org_", f"{_A}{{30,}}"),
    ("langsmith", "lsv2_pt_ lsv2_sk_", r"\w{32,}"),
    ("linear", "lin_api_ lin_oauth_", f"{_A}{{32,}}"),
    ("mailgun", "key-", f"{_H}{{32}}(?!{_U})"),
    ("netlify", "nfp_", f"{_A}{{36,}}"),
    ("newrelic", "NRAK- NRII- NRJS-", f"{_U}{{19,}}"),
    ("notion", "ntn_ secret_", f"{_A}{{40,}}"),
    ("npm", "npm_", f"{_A}{{30,}}"),
    ("nuget", "oy2", f"[a-z0-9]{{43}}(?!{_A})"),
    ("openrouter", "sk-or-", f"{_U}{{32,}}"),
    ("openai", "sk-", f"{_U}{{20,}}"),
    ("perplexity", "pplx-", f"{_A}{{40,}}"),
    ("pinecone", "pcsk_", r"\w{40,}"),
    ("planetscale", "pscale_tkn_ pscale_pw_ pscale_oauth_", "[A-Za-z0-9_.=-]{30,}"),
    ("posthog", "phx_", f"{_A}{{40,}}"),
    ("postman", "PMAK-", "[0-9a-f-]{50,}"),
    ("private-key", "LS0tLS1CRUdJTiBQUklW LS0tLS1CRUdJTiBSU0EgUFJJ LS0tLS1CRUdJTiBFQyBQUkl", f"{_B}{{40,}}"),
    ("private-key", "b3BlbnNzaC1rZXktdjE LS0tLS1CRUdJTiBPUEVOU1NI", f"{_B}{{40,}}"),
    ("pulumi", "pul-", f"{_H}{{40}}"),
    ("pypi", "pypi-Ag", f"{_U}{{40,}}"),
    ("render", "rnd_", f"{_A}{{24,}}"),
    ("replicate", "r8_", f"{_A}{{32,}}"),
    ("resend", "re_", f"{_A}{{8}}_{_A}{{24}}(?!{_U})"),
    ("rubygems", "rubygems_", f"{_H}{{48}}"),
    ("sendgrid", "SG.", rf"{_U}{{16,32}}\.{_U}{{30,}}"),
    ("sentry", "sntrys_ sntryu_", "[A-Za-z0-9+/=_]{40,}"),
    ("shopify", "shpat_ shpca_ shppa_ shpss_", "[0-9a-fA-F]{32,}"),
    ("slack", "xoxa- xoxb- xoxc- xoxd- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", "[A-Za-z0-9%-]{15,}"),
    ("sonar", "squ_ sqp_ sqa_", f"{_H}{{40}}"),
    ("sourcegraph", "sgp_", "[0-9a-f_]{40,}"),
    ("square", "sq0atp- sq0csp-", f"{_U}{{22,}}"),
    ("stripe", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", "[A-Za-z0-9+/=]{16,}"),
    ("supabase", "sbp_ sb_secret_", f"{_U}{{30,}}"),
    ("tailscale", "tskey-", f"{_U}{{20,}}"),
    ("tavily", "tvly-", f"{_U}{{28,}}"),
    ("twilio", "SK", f"{_H}{{32}}(?!{_A})"),
    ("vault", "hvs. hvb. hvr.", f"{_U}{{24,}}"),
    ("vercel", "vck_ vcp_ vercel_blob_rw_", r"\w{30,}"),
    ("xai", "xai-", f"{_A}{{40,}}"),
)

# Tokens without a prefix of their own: kind, text that one holds, pattern.
SHAPES = (
    ("jwt", "eyJ", rf"{_ALONE}eyJ{_U}{{8,}}\.(?:eyJ{_U}{{8,}}|{_U}*(?=\.[\w-]))(?:\.{_U}+){{0,3}}"),
    ("terraform", ".atlasv1.", rf"{_A}{{14}}\.atlasv1\.[A-Za-z0-9_=-]{{40,}}"),
    ("mailchimp", "-us", f"(?:{_WORD_START}){_H}{{32}}-us[0-9]{{1,2}}(?!{_A})"),
    ("azure", "Q~", rf"{_ALONE}[\w.~-]{{3}}[0-9]Q~[\w.~-]{{31,34}}(?![\w.~-])"),
    ("discord", ".", rf"{_ALONE}[MNO][DTjz][AEIMQUYcgk]{_A}{{21,25}}\.{_U}{{6}}\.{_U}{{27,40}}(?!{_U})"),
    ("telegram", "AA", rf"(?<=[0-9]{{7}}:)AA{_U}{{32,34}}(?!{_U})"),
)

_SHORTEST_SHAPE = 34
_LONGEST_ESCAPE = len("u0022")

# Prefixes that also start ordinary names ("sk-learn-pipeline-tutorial"): the rest has to look random.
_COMMON = ("sk-", "cio", "re_", "hf_", "npm_", "secret_", "api_org_", "sbp_", "vcp_", "rnd_", "glc_", "tskey-", "sl.")
_RULES = {prefix: (kind, rest) for kind, prefixes, rest in TOKENS for prefix in prefixes.split()}


def may_hold_token(run: str, random: bool) -> bool:
    """A quick test that needs nothing but the run, so its answer can be remembered."""
    if "eyJ" in run or (random and len(run) >= _SHORTEST_SHAPE and any(mark in run for _, mark, _ in SHAPES)):
        return True
    for prefix in _prefixes().finditer(run):
        start = prefix.start()
        opens_word = start <= _LONGEST_ESCAPE or not run[start - 1].isalnum()
        if opens_word and (prefix[0] not in _COMMON or looks_random(run[start:]) or random):
            return True
    return False


def tokens_in(text: str, start: int, end: int) -> list[Span]:
    """The tokens that begin in the run from `start` to `end`. They may end beyond it."""
    found = []
    reached = 0
    for prefix in _prefixes().finditer(text, start, end):
        if prefix.start() < reached or not compiled(_WORD_START).match(text, prefix.start()):
            continue
        kind, rest = _RULES[prefix[0]]
        match = compiled(rest).match(text, prefix.end())
        if match:
            reached = match.end()
            if prefix[0] not in _COMMON or looks_random(match[0]):
                found.append((prefix.start(), reached, kind))
    run = text[start:end]
    for kind, mark, pattern in SHAPES:
        if mark in run:
            found += [(match.start(), match.end(), kind) for match in compiled(pattern).finditer(text, start, end)]
    return found


@cache
def _prefixes() -> re.Pattern[str]:
    """One pattern for all prefixes, the longest first, grouped by first letter so that a miss is quick."""
    groups: dict[str, list[str]] = {}
    for prefix in sorted(_RULES, key=len, reverse=True):
        groups.setdefault(prefix[0], []).append(re.escape(prefix[1:]))
    return re.compile("|".join(f"{first}(?:{'|'.join(rests)})" for first, rests in groups.items()))
