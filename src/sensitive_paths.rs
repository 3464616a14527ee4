//! Which files are sensitive, told from their paths. The patterns are those of [`crate::paths`].

use crate::{
    agents,
    paths::{self, Parts},
    words::fits_any,
};

const AGENT_SETTINGS: &str = "an agent's settings";

/// Sensitive files: the noun phrase, patterns for the last parts of the path, and folders sensitive throughout.
const SENSITIVE: &[(&str, &str, &str)] = &[
    ("an SSH file", "authorized_keys known_hosts sshd_config ssh_config", ".ssh"),
    (
        "a key or certificate store",
        "*.pem *.key *.p8 *.p12 *.pfx *.jks *.keystore *.ppk *.kdbx *.keytab id_rsa id_dsa id_ecdsa id_ed25519",
        ".gnupg",
    ),
    ("an env file", ".env .env.* .env-* *.env .envrc .flaskenv .dev.vars", ""),
    (
        "a package registry's settings",
        ".npmrc .yarnrc .yarnrc.yml .pypirc pip.conf nuget.config .cargo/credentials* .m2/settings.xml \
         .gem/credentials",
        "",
    ),
    (
        "a credentials file",
        ".netrc _netrc .pgpass .my.cnf .htpasswd .git-credentials .vault-token .s3cfg .docker/config.json kubeconfig \
         *.kubeconfig credentials credentials.json credentials.y*ml credentials.toml *.yml.enc secrets.json \
         secret.y*ml secrets.y*ml secrets.toml .secrets client_secret*.json service-account*.json \
          service_account*.json \
         serviceaccount*.json *.tfstate secret*.tfvars gh/hosts.yml etc/shadow etc/passwd etc/sudoers",
        ".aws .kube .azure .config/gcloud sudoers.d .secrets",
    ),
    ("a CI workflow", paths::CI_FILES, paths::CI_FOLDERS),
    // Those of the agents that we record are in their definitions.
    (AGENT_SETTINGS, ".vscode/mcp.json claude_desktop_config.json .aider.conf.yml mcp_config.json .roo/mcp.json", ""),
    (
        "a git hook",
        ".pre-commit-config.y*ml lefthook*.yml lefthook.yaml lefthook.toml lefthook.json .lefthook*.yml .huskyrc* \
         .overcommit.yml .simple-git-hooks*",
        ".husky .githooks .lefthook .git/hooks",
    ),
    ("git's settings", ".git/config .gitconfig .config/git/config", ""),
    ("the list of code owners", "codeowners", ""),
    ("the secret scanner's settings", ".gitleaks.toml gitleaks.toml .gitleaksignore", ""),
    ("the team's review policy", ".foreman-team/policy.json", ""),
    ("the team's list of signers", ".foreman-team/allowed_signers", ""),
];
const TEMPLATE_WORDS: &str = "example examples sample samples template tmpl tpl dist defaults schema";
const MIGRATION_FOLDERS: &str = "migrations db/migrate db/migration alembic/versions db/changelog flyway liquibase";
const AUTH_WORDS: &str = "auth authn authz authentication authenticate authenticator authorization authorisation \
    authorize authorizer oauth oauth2 oidc saml sso jwt rbac login signin password passwords mfa 2fa totp csrf \
    nextauth permissions";

/// Why a change to this file deserves review, as a noun phrase. Also takes paths outside the work tree.
pub fn sensitive(path: &str) -> Option<&'static str> {
    let parts = Parts::of(path);
    if fits_any(paths::MARKUP, parts.extension())
        || parts.is_under(".foreman-team/packs")
        || agents::all(|agent| agent.instruction_folders).any(|folder| parts.is_under(folder))
        || paths::is_byproduct(path)
    {
        return None;
    }
    let is_template = parts.name().split(['.', '-', '_']).any(|word| fits_any(TEMPLATE_WORDS, word));
    let named = !(is_template || paths::is_fixture(path) || (parts.is_source() && parts.is(".env.*")));
    let rows = || {
        let files = agents::all(|agent| agent.settings_files).map(|file| (AGENT_SETTINGS, file, ""));
        let folders = agents::all(|agent| agent.settings_folders).map(|folder| (AGENT_SETTINGS, "", folder));
        SENSITIVE.iter().copied().chain(files).chain(folders)
    };
    let by_folder = rows().find(|(_, _, folders)| parts.is_under(folders));
    if let Some((what, ..)) = by_folder.or_else(|| rows().find(|(_, names, _)| named && parts.is(names))) {
        return Some(what);
    }
    if paths::is_test(path)
        || parts.is_under("doc docs examples vendor")
        || fits_any("*.stories __init__", parts.stem())
    {
        return None;
    }
    let program = parts.is_source() && !fits_any("css scss sass less html htm", parts.extension());
    if parts.is_under(MIGRATION_FOLDERS) && (program || fits_any("xml yml yaml", parts.extension())) {
        return Some("a database migration");
    }
    // Outside the tree, folder names are the user's own and say nothing about the file.
    let own = if path.starts_with(['/', '~']) { paths::file_name(path) } else { path };
    let words = paths::words(own);
    let about_auth = words.iter().any(|word| fits_any(AUTH_WORDS, word))
        || words.windows(2).any(|pair| fits_any("securityconfig* accesscontrol signin", &pair.concat()));
    (program && about_auth).then_some("authentication code")
}
