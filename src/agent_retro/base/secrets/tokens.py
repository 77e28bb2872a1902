"""Secrets that their own shape gives away, most of them by a provider's prefix.

A pattern that can still fail after an open-ended repeat starts with `_ALONE`, so that it is tried once in a run.
Every token holds 20 letters, digits, hyphens, underscores, dots, tildes and plus signs in a row.
"""

from __future__ import annotations

import re

from agent_retro.base.secrets.patterns import Span, compiled, looks_random

_A = "[A-Za-z0-9]"
_U = "[A-Za-z0-9_-]"
_B = "[A-Za-z0-9+/=]"
_H = "[0-9a-f]"
_REST = "[A-Za-z0-9_=-]{16,}"
# A token may follow an escape (\n, \u0022, %3D, a colour code), whose last character is a letter or a digit.
_ESCAPED = r"(?<=\\[nrtbf])|(?<=\\u....)|(?<=\\x..)|(?<=%..)|(?<=[\[;][0-9]m)|(?<=[\[;][0-9]{2}m)"
_ALONE = f"(?:(?<!{_U})|{_ESCAPED})"
_WORD_START = f"(?<!{_A})|{_ESCAPED}|(?<=\\s-[a-z])"

# kind, the ways that it can start, the rest. Of two that start alike, the longer comes first.
TOKENS = (
    ("1password", "ops_eyJ", f"{_B}{{40,}}"),
    ("age", "AGE-SECRET-KEY-", "[A-Z0-9-]{40,}"),
    ("alibaba", "LTAI", f"{_A}{{16,20}}(?!{_A})"),
    ("anthropic", "sk-ant-", f"{_U}{{20,}}"),
    ("artifactory", "AKCp cmVmdGtu", f"{_A}{{50,}}"),
    ("atlassian", "ATATT ATCTT ATBB", "[A-Za-z0-9_=-]{28,}"),
    ("aws", "AKIA ASIA ABIA ACCA", f"[A-Z0-9]{{16}}(?!{_A})(?:[\\s,;:|]{{1,4}}[A-Za-z0-9+/]{{40}}(?!{_A}))?"),
    ("aws", "ABSK bedrock-api-key- IQoJb3JpZ2lu FwoGZXIvYXdz", f"{_B}{{60,}}"),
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
    ("gitlab", "glffct- glft- glimt- GR1348941", f"{_U}{{20,}}"),
    ("google", "AIza", f"{_U}{{30,}}"),
    ("google", "GOCSPX-", f"{_U}{{20,}}"),
    ("google", "ya29.", r"[A-Za-z0-9_.-]{30,}"),
    ("grafana", "glsa_ glc_ eyJrIjoi", "[A-Za-z0-9+/=_]{32,}"),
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
    ("stripe", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_", "[A-Za-z0-9+/=]{16,}"),
    ("supabase", "sbp_ sb_secret_", f"{_U}{{30,}}"),
    ("tailscale", "tskey-", f"{_U}{{20,}}"),
    ("tavily", "tvly-", f"{_U}{{28,}}"),
    ("token", "p8e- duffel_test_ duffel_live_ EZAK EZTK FLWSECK fio-u- ico- s-s4t2 sha256~ pnu_ rdme_", _REST),
    ("token", "tk-us- sm_aat_ sm_pat_ sm_sat_ shippo_live_ shippo_test_ v1.0- ZXlKaGJHY2lP API- A3- EAAA", _REST),
    ("token", "sk_", f"{_A}{{24,}}"),
    ("twilio", "SK", f"{_H}{{32}}(?!{_A})"),
    ("vault", "hvs. hvb. hvr.", f"{_U}{{24,}}"),
    ("vercel", "vck_ vcp_ vercel_blob_rw_", r"\w{30,}"),
    ("xai", "xai-", f"{_A}{{40,}}"),
)

# Tokens without a prefix of their own: kind, text that one holds, pattern.
SHAPES = (
    ("jwt", "eyJ", rf"{_ALONE}eyJ{_U}{{8,}}\.(?:eyJ{_U}{{8,}}|{_U}*(?=\.[\w-]))(?:\.{_U}+){{0,3}}"),
    ("airtable", "pat", rf"{_ALONE}pat{_A}{{14}}\.{_H}{{64}}"),
    ("harness", "at.", rf"{_ALONE}[ps]at\.{_U}{{22}}\.{_A}{{24}}\.{_A}{{20}}"),
    ("maxmind", "_mmk", rf"{_ALONE}{_A}{{6}}_{_A}{{29}}_mmk"),
    ("terraform", ".atlasv1.", rf"{_A}{{14}}\.atlasv1\.[A-Za-z0-9_=-]{{40,}}"),
    ("mailchimp", "-us", f"(?:{_WORD_START}){_H}{{32}}-us[0-9]{{1,2}}(?!{_A})"),
    ("azure", "Q~", rf"{_ALONE}[\w.~-]{{3}}[0-9]Q~[\w.~-]{{31,34}}(?![\w.~-])"),
    ("discord", ".", rf"{_ALONE}[MNO][DTjz][AEIMQUYcgk]{_A}{{21,25}}\.{_U}{{6}}\.{_U}{{27,40}}(?!{_U})"),
    ("telegram", "AA", rf"(?<=[0-9]{{7}}:)AA{_U}{{32,34}}(?!{_U})"),
)

_SIGNS = re.compile("[_.~+-]").finditer
_SHORTEST_SHAPE = 34
_LONGEST_WORD = 16
_LONGEST_ESCAPE = len("u0022")

# Prefixes that also start ordinary names ("sk-learn-pipeline-tutorial"): the rest has to look random.
_COMMON = (
    *("sk-", "cio", "re_", "hf_", "npm_", "secret_", "api_org_", "sbp_", "vcp_", "rnd_", "glc_", "tskey-", "sl."),
    *("sk_", "ico-", "v1.0-", "API-", "A3-", "EAAA", "bedrock-api-key-"),
)
_RULES: dict[str, list[tuple[str, str, str]]] = {}
"""Each prefix with its kind and its rest, under its first two characters."""
for _kind, _prefixes, _rest in TOKENS:
    for _prefix in _prefixes.split():
        _RULES.setdefault(_prefix[:2], []).append((_prefix, _kind, _rest))


def may_hold_token(run: str, random: bool) -> bool:
    """A quick test that needs nothing but the run, so its answer can be remembered."""
    if "eyJ" in run or (random and len(run) >= _SHORTEST_SHAPE and any(mark in run for _, mark, _ in SHAPES)):
        return True
    # Most runs are names of short words. In those, a token is looked for only at the start.
    if random or not run.islower() or max(map(len, run.replace("-", "_").split("_"))) >= _LONGEST_WORD:
        return any(rule[0] not in _COMMON or random or looks_random(run[at:]) for at, rule in _prefixes_in(run))
    return any(run.startswith(prefix) for prefix, _, _ in _RULES.get(run[:2], ()))


def tokens_in(text: str, start: int, end: int) -> list[Span]:
    """The tokens that begin in the run from `start` to `end`. They may end beyond it."""
    found: list[Span] = []
    run, reached = text[start:end], 0
    for offset, (prefix, kind, rest) in _prefixes_in(run):
        at = start + offset
        if at < reached or (text[at - 1 : at].isalnum() and not compiled(_WORD_START).match(text, at)):
            continue
        if match := compiled(rest).match(text, at + len(prefix)):
            reached = match.end()
            if prefix not in _COMMON or looks_random(match[0]):
                found.append((at, reached, kind))
    for kind, mark, pattern in SHAPES:
        if mark in run:
            found += [(match.start(), match.end(), kind) for match in compiled(pattern).finditer(text, start, end)]
    return found


def _prefixes_in(run: str) -> list[tuple[int, tuple[str, str, str]]]:
    """At the start of the run, after what may be the rest of an escape, and after each sign in it."""
    starts = [*range(_LONGEST_ESCAPE + 1), *(sign.end() for sign in _SIGNS(run, _LONGEST_ESCAPE))]
    return [(at, rule) for at in starts for rule in _RULES.get(run[at : at + 2], ()) if run.startswith(rule[0], at)]
