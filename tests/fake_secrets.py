"""Secrets made up at run time, so that no scanner finds one in the repository."""

import base64
import json
import random
import string

LETTERS = string.ascii_letters + string.digits
URL_SAFE = LETTERS + "_-"
BASE64 = LETTERS + "+/"
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"

# A token's parts: text as it stands, or an alphabet and a length.
TOKENS = {
    "1password": ("ops_eyJ", (LETTERS, 250)),
    "age": ("AGE-SECRET-KEY-1", (UPPER, 58)),
    "airtable": ("pat", (LETTERS, 14), ".", (HEX, 64)),
    "alibaba": ("LTAI", (LETTERS, 20)),
    "anthropic": ("sk-ant-api03-", (URL_SAFE, 93), "AA"),
    "artifactory": ("AKCp", (LETTERS, 69)),
    "atlassian": ("ATATT3", (URL_SAFE, 177), "=", (UPPER, 8)),
    "aws": ("AKIA", (UPPER, 16)),
    "azure": ((LETTERS, 3), "8Q~", (URL_SAFE + "~.", 34)),
    "brevo": ("xkeysib-", (HEX, 64), "-", (LETTERS, 16)),
    "buildkite": ("bkua_", (HEX, 40)),
    "circleci": ("CCIPAT_", (LETTERS, 22), "_", (HEX, 40)),
    "clojars": ("CLOJARS_", (HEX, 60)),
    "crates": ("cio", (LETTERS, 32)),
    "databricks": ("dapi", (HEX, 32)),
    "digitalocean": ("dop_v1_", (HEX, 64)),
    "discord": ("MTA", (LETTERS, 23), ".", (URL_SAFE, 6), ".", (URL_SAFE, 38)),
    "docker": ("dckr_pat_", (URL_SAFE, 27)),
    "doppler": ("dp.st.dev.", (LETTERS, 43)),
    "dropbox": ("sl.", (URL_SAFE, 135)),
    "dynatrace": ("dt0c01.", (UPPER, 24), ".", (UPPER, 64)),
    "facebook": ("EAAG", (LETTERS, 150)),
    "figma": ("figd_", (URL_SAFE, 40)),
    "fly": ("fo1_", (URL_SAFE, 43)),
    "github": ("ghp_", (LETTERS, 36)),
    "gitlab": ("glpat-", (URL_SAFE, 20)),
    "google": ("AIzaSy", (URL_SAFE, 33)),
    "grafana": ("glsa_", (LETTERS, 32), "_", (HEX, 8)),
    "groq": ("gsk_", (LETTERS, 52)),
    "harness": ("pat.", (LETTERS, 22), ".", (LETTERS, 24), ".", (LETTERS, 20)),
    "heroku": ("HRKU-AA", (URL_SAFE, 58)),
    "huggingface": ("hf_", (string.ascii_letters, 34)),
    "jwt": ("eyJhbGciOiJIUzI1NiJ9", ".eyJ", (URL_SAFE, 60), ".", (URL_SAFE, 43)),
    "langsmith": ("lsv2_pt_", (HEX, 32), "_", (HEX, 10)),
    "linear": ("lin_api_", (LETTERS, 40)),
    "mailchimp": ((HEX, 32), "-us14"),
    "mailgun": ("key-", (HEX, 32)),
    "maxmind": ((LETTERS, 6), "_", (LETTERS, 29), "_mmk"),
    "netlify": ("nfp_", (LETTERS, 36)),
    "newrelic": ("NRAK-", (UPPER, 27)),
    "notion": ("ntn_", (LETTERS, 46)),
    "npm": ("npm_", (LETTERS, 36)),
    "nuget": ("oy2", (UPPER.lower(), 43)),
    "openai": ("sk-proj-", (URL_SAFE, 156)),
    "openrouter": ("sk-or-v1-", (HEX, 64)),
    "perplexity": ("pplx-", (LETTERS, 48)),
    "pinecone": ("pcsk_", (LETTERS, 6), "_", (LETTERS, 63)),
    "planetscale": ("pscale_pw_", (URL_SAFE, 43)),
    "posthog": ("phx_", (LETTERS, 47)),
    "postman": ("PMAK-", (HEX, 24), "-", (HEX, 34)),
    "pulumi": ("pul-", (HEX, 40)),
    "pypi": ("pypi-Ag", (URL_SAFE, 150)),
    "render": ("rnd_", (LETTERS, 28)),
    "replicate": ("r8_", (LETTERS, 37)),
    "resend": ("re_", (LETTERS, 8), "_", (LETTERS, 24)),
    "rubygems": ("rubygems_", (HEX, 48)),
    "sendgrid": ("SG.", (URL_SAFE, 22), ".", (URL_SAFE, 43)),
    "sentry": ("sntryu_", (HEX, 64)),
    "shopify": ("shpat_", (HEX, 32)),
    "slack": ("xoxb-", (string.digits, 12), "-", (string.digits, 13), "-", (LETTERS, 24)),
    "sonar": ("squ_", (HEX, 40)),
    "sourcegraph": ("sgp_", (HEX, 16), "_", (HEX, 40)),
    "square": ("sq0atp-", (URL_SAFE, 22)),
    "stripe": ("sk_live_", (LETTERS, 24)),
    "supabase": ("sbp_", (HEX, 40)),
    "tailscale": ("tskey-auth-", (LETTERS, 17), "-", (LETTERS, 32)),
    "tavily": ("tvly-dev-", (LETTERS, 32)),
    "telegram": ((string.digits, 10), ":AA", (URL_SAFE, 33)),
    "terraform": ((LETTERS, 14), ".atlasv1.", (LETTERS, 67)),
    "token": ("sha256~", (URL_SAFE, 43)),
    "twilio": ("SK", (HEX, 32)),
    "vault": ("hvs.", (URL_SAFE, 90)),
    "vercel": ("vck_", (LETTERS, 56)),
    "xai": ("xai-", (LETTERS, 80)),
}

# Where a secret stands, at `{}`, and what it is made of.
PLACES = [
    ("export DB_PASSWORD={}", LETTERS, 12),
    ("PGPASSWORD='{}' psql -h db", LETTERS + "#!^ ", 14),
    ("SMTP_PASS={} ./send", LETTERS, 10),
    ("AWS_SECRET_ACCESS_KEY={}", BASE64, 40),
    ("aws_secret_access_key = {}", BASE64, 40),
    ("aws configure set aws_secret_access_key {}", BASE64, 40),
    ("DATADOG_KEY={}", HEX, 32),
    ("SECRET_KEY_BASE: {}", HEX, 64),
    ("//registry.example.com/:_authToken={}", LETTERS, 36),
    ("  password: {}\n  port: 5432", LETTERS, 14),
    ("- name: API_TOKEN\n  value: {}", LETTERS, 24),
    ('{{"name": "DB_PASSWORD", "value": "{}"}}', LETTERS, 16),
    ('{{"client_secret": "{}", "scope": "read"}}', URL_SAFE, 32),
    ('{{"auths": {{"ghcr.io": {{"auth": "{}"}}}}}}', BASE64, 60),
    ("const apiKey = '{}';", HEX, 32),
    ('token := "{}"', LETTERS, 24),
    ('api_key: str = "{}"', LETTERS, 24),
    ("'password' => '{}',", LETTERS, 10),
    ('os.environ["SERVICE_TOKEN"] = "{}"', LETTERS, 24),
    ('t.Setenv("SERVICE_TOKEN", "{}")', LETTERS, 24),
    ('$env:API_KEY = "{}"', LETTERS, 24),
    ("<password>{}</password>", LETTERS, 12),
    ('<add key="ApiKey" value="{}" />', LETTERS, 32),
    ("Server=db;User Id=sa;Password={};Encrypt=true", LETTERS, 12),
    ("Driver=x;Uid=sa;Pwd={};", LETTERS, 12),
    ("AccountName=a;AccountKey={}==;EndpointSuffix=b", BASE64, 86),
    ("the password is {} for now", string.digits + "abcdefgh", 12),
    ("**API key:** `{}`", LETTERS, 32),
    ("deploy --token {} --prod", LETTERS, 24),
    ("deploy --api-key={}", HEX, 32),
    ("psql --password '{}'", LETTERS, 10),
    ("curl -s -u admin:{} https://example.com", LETTERS, 12),
    ("mysql -u root -p{} shop", LETTERS, 12),
    ("docker login -u me -p {} ghcr.io", LETTERS, 12),
    ("redis-cli -h cache -a {} ping", LETTERS, 12),
    ("sshpass -p '{}' ssh box", LETTERS, 12),
    ("CREATE USER shop IDENTIFIED BY '{}';", LETTERS, 12),
    ("ALTER ROLE shop WITH PASSWORD '{}';", LETTERS, 12),
    ("machine example.com login me password {}\n", LETTERS, 12),
    ("postgres://shop:{}@db:5432/shop", LETTERS + "@%!", 14),
    ("redis://:{}@cache:6379", LETTERS, 14),
    ("shop:{}@tcp(db:3306)/shop", LETTERS, 14),
    ("https://{}@example.com/shop.git", HEX, 40),
    ("https://example.com/v1?access_token={}&page=2", URL_SAFE, 32),
    ("https://example.com/v1?key={}&page=2", LETTERS, 39),
    ("https://a.blob.example.net/c?sv=2024&sig={}%3D", LETTERS, 43),
    ("https://b.example.com/o?X-Amz-Signature={}", HEX, 64),
    ("https://hooks.slack.com/services/T0AAAAAAA/B0BBBBBBB/{}", LETTERS, 24),
    ("https://discord.com/api/webhooks/123456789012345678/{}", URL_SAFE, 68),
    ('curl -H "Authorization: Bearer {}" example.com', BASE64, 32),
    ("Authorization: Basic {}", BASE64, 16),
    ("X-Api-Key: {}", HEX, 32),
    ("Cookie: theme=dark; sid={}", URL_SAFE, 32),
    ("Set-Cookie: sid={}; HttpOnly", URL_SAFE, 32),
    ("API_KEY_WEATHER={}", HEX, 32),
    ("dbPasswordReadOnly = '{}'", LETTERS, 16),
    ("MAIL_PW={}", HEX, 10),
    ("BOARDS_PAT={}", UPPER.lower(), 52),
    ("SESSION_SIGNING={}", LETTERS, 24),
    ("app:{}@db.internal:5432/shop", LETTERS, 20),
    ("postgres://app:a/{}@db/shop", LETTERS, 20),
    ("db.internal:5432:shop:app:{}", LETTERS, 24),
    ("db:\n  password: >-\n    {}\n", LETTERS, 20),
    ("data:\n  dsn: {}\n  user: eA==\nkind: Secret", HEX, 12),
    ("echo '{}' | sudo -S true", string.ascii_lowercase, 12),
    ("printf %s {} | docker login -u me --password-stdin", HEX, 12),
    ("sudo -S true <<< '{}'", HEX, 12),
    ("gh secret set DEPLOY --body '{}'", HEX, 12),
    ("curl -su admin:{} https://example.com", HEX, 12),
    ("curl -u {}: https://example.com", HEX, 24),
    ("unzip -P {} a.zip", LETTERS, 20),
    ("here is my api key: {}", HEX, 32),
    ("log in as admin / {}", LETTERS, 20),
    ("{}", LETTERS, 24),
    ("пароль от базы {}", LETTERS, 20),
    ("postgres://app:${{DB_PASSWORD:-{}}}@db/shop", string.ascii_lowercase, 12),
    ("const secret = process.env.JWT_SECRET || '{}';", HEX, 64),
    ('os.environ.get("SECRET_KEY", "{}")', HEX + "(=#", 50),
    ("setx API_TOKEN {}", HEX, 64),
    ('source.setPassword("{}");', HEX, 12),
    ('variable "db_password" {{\n  type    = string\n  default = "{}"\n}}', HEX, 12),
    ('{{"Name": "/db/password", "Type": "SecureString", "Value": "{}"}}', HEX, 12),
    ("put-parameter --name /db/password --value {}", HEX, 12),
    ("<key>APIKey</key>\n<string>{}</string>", HEX, 40),
    ("redis://:ab/{}=@cache:6379", BASE64, 40),
    ("curl -b 'sessionid={}' example.com", HEX, 32),
    ("sqlplus scott/{}@orcl", LETTERS, 12),
    ("sshpass -p 'two words {}' ssh box", string.ascii_lowercase, 12),
    ("CREATE USER shop IDENTIFIED WITH mysql_native_password BY '{}';", string.ascii_lowercase, 12),
    ("user,password\nann,{}", LETTERS, 20),
]


def characters(alphabet, length, seed=0):
    return "".join(random.Random(f"{alphabet}{length}{seed}").choices(alphabet, k=length))


def token(kind, seed=0):
    parts = TOKENS[kind]
    return "".join(part if isinstance(part, str) else characters(*part, f"{kind}{seed}") for part in parts)


def placed(place, seed=0):
    """The text, and the secret in it."""
    template, alphabet, length = place
    secret = characters(alphabet, length, f"{template}{seed}")
    return template.format(secret), secret


def private_key(label="RSA PRIVATE KEY", seed=0):
    """The lines of a key file."""
    body = base64.b64encode(random.Random(seed).randbytes(400)).decode()
    lines = [body[start : start + 64] for start in range(0, len(body), 64)]
    return [f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"]


def escaped(text, times=1):
    for _ in range(times):
        text = json.dumps(f"out:\n{text}\n")
    return text


def leaks(secret, text):
    """Whether any ten characters in a row of the secret's second half are in the text."""
    size = min(10, len(secret))
    return any(
        secret[start : start + size] in text for start in range((len(secret) - size) // 2, len(secret) - size + 1)
    )
