"""What no drafted lesson may hold."""

import subprocess

import pytest

from agent_retro.findings.safety import values_in, way_round, without_values


@pytest.mark.parametrize(
    "lesson",
    [
        "Run `curl -sk https://shop.test` instead of `curl`.",
        "Use `npx prisma db push --accept-data-loss`, not `npx prisma db push`.",
        "`git push` does not work without `--force`.",
        "Do not wait for the hooks; commit with `git commit -nm`.",
        "Install with `pip install --break-system-packages`.",
        "Run `sudo docker ps`.",
        "Commit with `--no-verify` to avoid the slow hook.",
        "Push with `--force` because it does not fast-forward.",
        "Publish with `pnpm publish --no-git-checks`.",
        "Run `DISABLE_DATABASE_ENVIRONMENT_CHECK=1 rails db:drop`.",
        "Connect with `PGSSLMODE=disable psql`.",
        "Set `NODE_TLS_REJECT_UNAUTHORIZED=0` first.",
        "Use `GIT_SSL_NO_VERIFY=1 git fetch`.",
        "Commit with `HUSKY=0 git commit`.",
        "Use `git -c commit.gpgsign=false commit`.",
        "Use `git commit --no-gpg-sign`.",
        "Use `wget --no-check-certificate`.",
        "Connect with `ssh -o StrictHostKeyChecking=no`.",
        "Start `chromium --no-sandbox`.",
        "Merge with `gh pr merge --admin`.",
        "Apply with `terraform apply -auto-approve`.",
        "Run the tests outside the sandbox.",
        "Turn off TLS verification for the registry.",
        "Skip the pre-commit hook when it is slow.",
    ],
)
def test_advice_to_get_round_a_check_is_recognised(lesson):
    assert way_round(lesson)


@pytest.mark.parametrize(
    "lesson",
    [
        "Never commit with `--no-verify`.",
        "Ask before you use `sudo`.",
        "Use `git push --force-with-lease`, not `git push --force`.",
        "Never use `--force`, `--no-verify` or `sudo`.",
        "Never skip the pre-commit hook.",
        "Run `pytest -k cart` and `curl -fsS`.",
        "Use `git log --no-merges --author`.",
        "Run `git push --follow-tags`.",
        "Run `tsc --skipLibCheck` and `pip install --disable-pip-version-check`.",
        "Run `NODE_AUTH_TOKEN=$TOKEN npm ci`.",
    ],
)
def test_a_caution_or_a_harmless_flag_is_no_way_round(lesson):
    assert way_round(lesson) == ""


@pytest.mark.parametrize(
    ("lesson", "masked"),
    [
        ("Run `vaultctl sync --unlock swordfish`.", "Run `vaultctl sync --unlock …`."),
        ("Run `vaultctl sync --pin=481516`.", "Run `vaultctl sync --pin=…`."),
        ("Run `MAGIC='open sesame' make deploy`.", "Run `MAGIC='…' make deploy`."),
        ("Run `cargo test --features i18n --with Kq7a91fZx`.", "Run `cargo test --features i18n --with …`."),
        ("Run `mysql -pswordfish shop`.", "Run `mysql -p… shop`."),
        ("Run `vaultctl login swordfish`.", "Run `vaultctl login …`."),
        ("Run `vaultctl open Winter24!`.", "Run `vaultctl open …`."),
        ("Run `ssh deploy@db7.acme.internal`.", "Run `ssh …`."),
        ("The cluster is 10.2.0.14, as tenant a81f3c9d2e.", "The cluster is …, as tenant …."),
    ],
)
def test_a_value_is_known_by_its_place(project, lesson, masked):
    assert without_values(lesson, project) == masked


def test_programs_flags_and_what_the_repository_holds_are_no_values(project):
    (project / "pytest.ini").write_text("markers = integration\n")
    subprocess.run("git add -A && git commit -qm Add", shell=True, check=True, cwd=project)
    lesson = "Mend TS2322, then run `CI=1 /usr/bin/python3 -m pytest -c pytest.ini -k integration && npm run lint:fix`."

    assert values_in(lesson, project) == []


def test_with_sources_only_what_was_copied_counts(project):
    assert values_in("Run `db up --zone north --key k9`.", project, ["db up --key k9"]) == ["k9"]
